"""The other spellings of options' values, and what to say of a wrong one."""

import contextlib
import enum
import re
import sys
from typing import Any

from ._errors import UsageError

# By the name of a member of OptimizationLevel or Engine, how jobs and the command spell it.
_AS_IN_JOBS = {"o0": "O0", "o1": "O1", "o2": "O2", "o3": "O3", "size": "Os", "automatic": "auto"}


def accept_spellings(*kinds: type[enum.Enum]) -> None:
    for kind in kinds:
        for member in kind:
            kind._value2member_map_[_AS_IN_JOBS.get(member.name, member.name)] = member


def as_in_jobs(value: object) -> object:
    return _AS_IN_JOBS.get(value, value) if isinstance(value, str) else value


def _name_of_dtype(value: Any) -> str:
    import numpy

    is_torchs = type(value).__module__ == "torch"
    return str(value).removeprefix("torch.") if is_torchs else numpy.dtype(value).name


def set_dtype_or_refuse(record: object, name: str, value: object) -> None:
    """For a value that a field did not take. Its setter's signature says what it takes."""
    setter = getattr(getattr(type(record), name), "fset", None)
    found = re.search(r"arg: (.*), /\)", setter.__doc__ or "") if setter else None
    if not found:
        raise UsageError(f"{name} cannot be {value!r}")
    taken = re.sub(r"(\w+\.)+", "", found[1])
    kind = getattr(sys.modules["lanewise"], taken.removesuffix(" | None"), None)
    if taken.startswith("NumberType") and value is not None:
        with contextlib.suppress(TypeError, ValueError):
            return setattr(record, name, _name_of_dtype(value))
    if isinstance(kind, enum.EnumType):
        wanted = "choose among " + ", ".join(str(as_in_jobs(each)) for each in kind.__members__)
    else:
        wanted = f"it takes {taken}"
    raise UsageError(f"{name} cannot be {value!r}; {wanted}")
