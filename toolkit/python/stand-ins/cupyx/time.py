import warnings
from typing import Any

from .profiler import benchmark


def repeat(*arguments: Any, **keywords: Any) -> Any:
    warnings.warn("cupyx.time.repeat is deprecated: use cupyx.profiler.benchmark", stacklevel=2)
    return benchmark(*arguments, **keywords)
