from typing import Any


def csrsort(x: Any) -> None:
    x.sort_indices()


cscsort = csrsort
