"""Writes _core.pyi: what nanobind knows of the extension, with the types that it leaves open."""

import importlib
import re
import sys
from pathlib import Path

from nanobind.stubgen import StubGen

CALL = '''
    def __call__(
        self,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        args: tuple[object, ...] | list[Any] = (),
        *,
        shared_mem: int = 0,
        cooperative: bool = False,
        stream: object = None,
    ) -> None:
        """Checks the arguments and submits the kernel."""
'''
REPAIRS = [
    (r"\n    def __call__\(.*\n.*\n", CALL),
    (r"\A", "import builtins\n"),
    (r"\*\w+(?=(, \*\*\w+)?\) ->)", r"\g<0>: Any"),
    (r"__eq__\(self, arg: \w+", "__eq__(self, arg: object"),
    (r"__buffer__\(self, flags, /\)", "__buffer__(self, flags: int, /) -> memoryview"),
    (r"(__dlpack__\(.*\) -> )object", r"\1Any"),
    (r"arg: slice", "arg: builtins.slice"),
    (r"os\.PathLike\b(?!\[)", "os.PathLike[str]"),
    (r"(?<=: )Callable\b(?!\[)", "Callable[..., object]"),
    (r"(?<=: )Iterable\b(?!\[)", "Iterable[Any]"),
    (r"-> dict:", "-> dict[str, Any]:"),
    (r"-> tuple:", "-> tuple[Any, ...]:"),
]


def write_stub(file: Path) -> None:
    sys.path.insert(0, str(file.parents[1]))
    module = importlib.import_module("lanewise._core")
    generator = StubGen(module, include_private=True)
    generator.put(module)
    text = generator.get()
    for pattern, replacement in REPAIRS:
        text = re.sub(pattern, replacement, text)
    file.write_text(text)


if __name__ == "__main__":
    write_stub(Path(sys.argv[1]))
