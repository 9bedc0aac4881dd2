"""cuFFT's load and store callbacks, each run by a kernel of its own."""

import re
import threading
import warnings
from dataclasses import dataclass
from typing import Self

from .._core import RawModule, ndarray
from ..cuda import MemoryPointer

_TYPES = {"f": "float", "d": "double", "F": "float2", "D": "double2"}
_BLOCK = 256
# These take the callback by pointer, so that one for another type of element does not compile.
_STEPS = {
    "load": """T (*callback)(void*, Offset, void*, void*), void* data, T* own, size_t i,
        void* info) { own[i] = callback(data, i, info, nullptr); }""",
    "store": """void (*callback)(void*, Offset, T, void*, void*), void* data, T* own, size_t i,
        void* info) { callback(data, i, own[i], info, nullptr); }""",
}
_KERNEL = """
#line 1 "cufft_{side}_callback"
template <class T, class Offset> __device__ void __lw_{side}({step}
extern "C" __global__ void cufft_{side}_callback(void* data, {type}* own, size_t n, void* info) {{
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) __lw_{side}(::{name}, data, own, i, info);
}}
"""


@dataclass(frozen=True)
class Callback:
    side: str  # "load" or "store"
    code: str
    name: str  # of the function, or of a pointer to it
    info: MemoryPointer | None
    options: tuple[str, ...]

    def run(self, data: ndarray, own: ndarray) -> None:
        """The callback sees `data`. `own` takes what it loads, or has what it is to store."""
        values = own._host
        code = self.code + _KERNEL.format(
            side=self.side, step=_STEPS[self.side], type=_TYPES[values.dtype.char], name=self.name
        )
        kernel = RawModule(code, options=self.options).get_function(f"cufft_{self.side}_callback")
        if values.size:
            kernel((-(-values.size // _BLOCK),), (_BLOCK,), (data, own, values.size, self.info))


class _Active(threading.local):
    def __init__(self) -> None:
        self.stack: list[dict[str, Callback]] = [{}]


_active = _Active()


def current() -> dict[str, Callback]:
    """This thread's callbacks, by side."""
    return _active.stack[-1]


def _info(side: str, data: MemoryPointer | None, array: ndarray | None) -> MemoryPointer | None:
    if array is not None:
        text = f"cb_{side}_aux_arr is deprecated: pass the array's `data` as cb_{side}_data"
        warnings.warn(text, DeprecationWarning, stacklevel=3)
        if data is not None:
            raise ValueError(f"give cb_{side}_data or cb_{side}_aux_arr, not both")
        data = array.data
    if not isinstance(data, MemoryPointer | None):
        raise TypeError(f"cb_{side}_data must be a MemoryPointer, not {type(data).__name__}")
    return data


def _name(side: str, code: str, given: str | None, is_legacy: bool) -> str:
    pointer = f"d_{side}CallbackPtr"
    if is_legacy:
        if pointer not in code:
            raise ValueError(f"cb_{side} must define {pointer}")
        return pointer
    if given:
        return given
    if not (assigned := re.search(pointer + r"\s*=\s*(\w+)\s*;", code)):
        raise ValueError(f"cb_{side}_name is needed, since cb_{side} does not set {pointer}")
    return assigned[1]


class set_cufft_callbacks:
    def __init__(
        self,
        cb_load: str | None = None,
        cb_store: str | None = None,
        *,
        cb_load_aux_arr: ndarray | None = None,
        cb_store_aux_arr: ndarray | None = None,
        cb_load_name: str | None = None,
        cb_store_name: str | None = None,
        cb_load_data: MemoryPointer | None = None,
        cb_store_data: MemoryPointer | None = None,
        cb_ver: str = "legacy",
        nvrtc_options: tuple[str, ...] = (),
    ) -> None:
        if cb_ver not in ("legacy", "jit"):
            raise ValueError(f"cb_ver must be 'legacy' or 'jit', not {cb_ver!r}")
        if not (cb_load or cb_store):
            raise ValueError("cb_load or cb_store is needed")
        if not (isinstance(cb_load, str | None) and isinstance(cb_store, str | None)):
            raise NotImplementedError("a callback must be source code: LTO IR is not supported")
        if is_legacy := cb_ver == "legacy":
            text = "The legacy callback is considered deprecated: use cb_ver='jit'"
            warnings.warn(text, DeprecationWarning, stacklevel=2)
        # Legacy callbacks share a file, which nvcc compiles with its own defaults.
        shared = f"#include <cufftXt.h>\n#line 1\n{cb_load or ''}\n#line 1\n{cb_store or ''}"
        options = ("-ftz=false",) if is_legacy else nvrtc_options
        self._callbacks = {}
        for side, code, name, info in (
            ("load", cb_load, cb_load_name, _info("load", cb_load_data, cb_load_aux_arr)),
            ("store", cb_store, cb_store_name, _info("store", cb_store_data, cb_store_aux_arr)),
        ):
            if code:
                name = _name(side, code, name, is_legacy)
                source = shared if is_legacy else code
                self._callbacks[side] = Callback(side, source, name, info, options)
            elif info is not None:
                raise ValueError(f"cb_{side}_data is given without cb_{side}")

    def __enter__(self) -> Self:
        _active.stack.append(self._callbacks)
        return self

    def __exit__(self, *exception: object) -> None:
        _active.stack.pop()
