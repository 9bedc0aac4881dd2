"""What element-wise and reduction kernels share: parameters, their types, and their C++."""

import functools
import math
import re
import struct
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy

from ..cuda import compiler, driver, texture
from .array import HostArray, from_protocols, ndarray
from .raw import to_bytes

Dtype = numpy.dtype[Any]
Shape = tuple[int, ...]

BLOCK = 256
_TEXTURE = numpy.dtype(numpy.uint64)
_ACCEPTED = (ndarray, int, float, complex, numpy.generic, texture.TextureObject)
_C_TYPES = {
    "bool": "bool",
    "int8": "signed char",
    "int16": "short",
    "int32": "int",
    "int64": "long long",
    "uint8": "unsigned char",
    "uint16": "unsigned short",
    "uint32": "unsigned int",
    "uint64": "unsigned long long",
    "float16": "float16",
    "float32": "float",
    "float64": "double",
    "complex64": "thrust::complex<float>",
    "complex128": "thrust::complex<double>",
}


@functools.cache  # NumPy is slow to name a dtype
def c_type(dtype: Dtype) -> str:
    if dtype.name not in _C_TYPES:
        raise ValueError(f"Unsupported dtype {dtype}")
    return _C_TYPES[dtype.name]


class Parameter(NamedTuple):
    name: str
    type: str  # a dtype's name, or one letter that stands for any
    is_raw: bool
    is_output: bool

    @property
    def c_type(self) -> str:
        return self.type if len(self.type) == 1 else c_type(numpy.dtype(self.type))


def parse(text: str, is_output: bool) -> list[Parameter]:
    parameters = []
    for declaration in text.split(",") if text.strip() else ():
        found = re.fullmatch(r"\s*(raw\s+)?(\w+)\s+(\w+)\s*", declaration)
        if not found:
            raise ValueError(f"a parameter is written `[raw] TYPE NAME`, not {declaration!r}")
        raw, kind, name = found.groups()
        if len(kind) > 1 and kind not in _C_TYPES:
            raise ValueError(f"Wrong type name {kind!r}: give a dtype's name, or one letter")
        parameters.append(Parameter(name, kind, bool(raw), is_output))
    return parameters


def accept(value: Any) -> Any:
    if not isinstance(value := from_protocols(value), _ACCEPTED):
        raise TypeError(f"Unsupported type {type(value)}")
    return value


def decide_types(parameters: Sequence[Parameter], values: Sequence[Any]) -> dict[str, Dtype]:
    """The dtype for each type's name. Arrays decide, and numbers are converted."""
    types: dict[str, Dtype] = {p.type: numpy.dtype(p.type) for p in parameters if len(p.type) > 1}
    for parameter, value in zip(parameters, values, strict=False):
        if parameter.is_output and not isinstance(value, ndarray):
            raise TypeError("Output arguments type must be cupy.ndarray")
        if isinstance(value, (ndarray, texture.TextureObject)):
            given = value._host.dtype if isinstance(value, ndarray) else _TEXTURE
            if types.setdefault(parameter.type, given) != given:
                raise TypeError(
                    f"Type is mismatched. {parameter.name} is {given}, not {types[parameter.type]}"
                )
    for parameter in parameters:
        if parameter.type not in types:
            raise TypeError(f"no array decides the type {parameter.type} of {parameter.name}")
    return types


def loop_shapes(parameters: Sequence[Parameter], values: Sequence[Any]) -> list[Shape]:
    pairs = zip(parameters, values, strict=False)
    return [value._host.shape for p, value in pairs if isinstance(value, ndarray) and not p.is_raw]


def stretch(values: HostArray, shape: Shape) -> HostArray:
    return values if values.shape == shape else numpy.broadcast_to(values, shape)


def merge_axes(shape: Shape, arrays: Iterable[HostArray]) -> Shape:
    """The shape with the fewest axes that all of the arrays can be viewed as."""
    strides = [array.strides for array in arrays]
    merged: list[int] = []
    previous = -1
    for axis, size in enumerate(shape):
        if size == 1:
            continue
        if merged and all(each[previous] == each[axis] * size for each in strides):
            merged[-1] *= size
        else:
            merged.append(size)
        previous = axis
    return tuple(merged) or (1,)


def pack_shape(shape: Shape) -> bytes:
    return struct.pack(f"{len(shape) + 1}q", math.prod(shape), *shape)


class Operand(NamedTuple):
    """An argument's type in C++, and its bytes."""

    c_type: str
    data: bytes
    is_array: bool = False
    is_contiguous: bool = False


def to_operand(parameter: Parameter, dtype: Dtype, value: Any) -> Operand:
    if isinstance(value, texture.TextureObject):
        return Operand(parameter.c_type, to_bytes(value))
    if not isinstance(value, numpy.ndarray):
        with numpy.errstate(all="ignore"):
            is_whole = isinstance(value, int) and dtype.kind in "iu"
            number = numpy.asarray(value % 2**64 if is_whole else value).astype(dtype)
        return Operand(parameter.c_type, number.tobytes())
    is_contiguous = value.flags.c_contiguous
    kind, layout = _lay_out(parameter, value.itemsize, value.shape, value.strides, is_contiguous)
    return Operand(kind, struct.pack("Q", value.ctypes.data) + layout, True, is_contiguous)


@functools.lru_cache(maxsize=1024)
def _lay_out(
    parameter: Parameter, itemsize: int, shape: Shape, strides: Shape, is_contiguous: bool
) -> tuple[str, bytes]:
    """An array's type in C++, and the bytes that follow its address."""
    size = math.prod(shape)
    last_step = {0: 0, itemsize: 1}.get(strides[-1], -1) if shape else 0
    traits = f"{len(shape)}, {int(is_contiguous)}, {int(size < 2**31)}, {last_step}"
    layout = struct.pack(f"{2 * len(shape) + 1}q", size, *shape, *strides)
    return f"CArray<{parameter.c_type}, {traits}>", layout


def declare(parameter: Parameter, operand: Operand) -> str:
    is_looped = operand.is_array and not parameter.is_raw
    qualifier = "" if parameter.is_output else "const "
    return f"{qualifier}{operand.c_type} {'_raw_' if is_looped else ''}{parameter.name}"


def bind(parameter: Parameter, operand: Operand, index: str) -> str:
    """Gives an array's element the parameter's name."""
    if parameter.is_raw or not operand.is_array:
        return ""
    kind = f"{parameter.c_type}&" if parameter.is_output else f"const {parameter.c_type}"
    return f"{kind} {parameter.name} = _raw_{parameter.name}[{index}];"


def users_code(code: str, name: str, part: str) -> str:
    """Messages and reports then give the line within the part that the user wrote."""
    return f'\n#line 1 "{name}.{part}"\n{code}\n#line 1 "{name}"\n'


def build(code: str, types: dict[str, Dtype], options: Iterable[str]) -> tuple[str, driver.Module]:
    aliases = [
        f"typedef {c_type(dtype)} {name};\n" for name, dtype in types.items() if len(name) == 1
    ]
    code = "".join(aliases) + code
    # CuPy always includes this, but it is slow to parse.
    needs_complex = re.search("complex|thrust", code) is not None
    code = "#include <cupy/complex.cuh>\n" * needs_complex + "#include <cupy/carray.cuh>\n" + code
    return code, compiler.compile_module(code, tuple(options), ())


def blocks_for(threads: int, block: int) -> int:
    return min(-(-threads // block), 2**31 - 1)


class UserKernel:
    def __init__(self, in_params: str, out_params: str, name: str) -> None:
        self.in_params = parse(in_params, is_output=False)
        self.out_params = parse(out_params, is_output=True)
        self.params = self.in_params + self.out_params
        self.nin, self.nout = len(self.in_params), len(self.out_params)
        self.nargs = len(self.params)
        if not re.fullmatch("[a-zA-Z_][a-zA-Z_0-9]*", name):
            raise ValueError(f"Invalid kernel name: {name!r}")
        self.name = self.__name__ = name
        self._cached_codes: dict[object, str] = {}

    @property
    def cached_codes(self) -> dict[object, str]:
        return dict(self._cached_codes)

    def _check_outputs(self, outputs: list[ndarray], shape: Shape) -> None:
        for parameter, output in zip(self.out_params, outputs, strict=True):
            if not parameter.is_raw and output._host.shape != shape:
                raise ValueError(f"Out shape is mismatched: {output._host.shape}, not {shape}")

    def _build(self, code: str, types: dict[str, Dtype], options: Iterable[str]) -> driver.Module:
        code, module = build(code, types, options)
        self._cached_codes.setdefault(tuple(types.values()), code)
        return module
