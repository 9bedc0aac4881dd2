"""The types of translated expressions, and arithmetic by CuPy's rules."""

from typing import Any, NamedTuple

import numpy
from cupy._core.operands import Dtype, c_type

# In the mode "cuda", a type converts to any that follows it.
_ORDER = "?bBhHiIlLqQefdFD"
UINT = numpy.dtype("uint32")


class Array(NamedTuple):
    c_type: str
    element: Dtype
    ndim: int


Type = Dtype | Array


class Value(NamedTuple):
    """What only the launch knows. Anything else is a constant, and is the Python object itself."""

    code: str
    type: Type


def spell(kind: Type) -> str:
    return kind.c_type if isinstance(kind, Array) else c_type(kind)


def type_of_number(number: Any, mode: str) -> Dtype:
    if not isinstance(number, int | float | complex | numpy.generic):
        raise TypeError(f"{number!r} is not a number")
    wide: Dtype = numpy.asarray(number).dtype
    if mode == "numpy" or isinstance(number, bool | numpy.generic):
        return wide
    if isinstance(number, int):
        return numpy.dtype("int32") if -(2**31) <= number < 2**31 else wide
    return numpy.dtype("f" if isinstance(number, float) else "F")


def to_value(each: Any, mode: str) -> Value:
    if isinstance(each, Value):
        return each
    dtype = type_of_number(each, mode)
    if dtype.kind in "biu":
        return Value(f"static_cast<{c_type(dtype)}>({int(each) % 2**64}ull)", dtype)
    parts = [each.real, each.imag] if dtype.kind == "c" else [each]
    bits = (f"__longlong_as_double({numpy.float64(part).view('u8')}ull)" for part in parts)
    return Value(f"{c_type(dtype)}({', '.join(bits)})", dtype)


def dtype_of(value: Value) -> Dtype:
    if isinstance(value.type, Array):
        raise TypeError("an array cannot be used as a number")
    return value.type


def convert(value: Value, dtype: Dtype, casting: Any = "unsafe") -> Value:
    if not numpy.can_cast(dtype_of(value), dtype, casting):
        raise TypeError(f"Cannot cast from {value.type} to {dtype} with casting rule {casting}")
    return Value(f"static_cast<{c_type(dtype)}>({value.code})", dtype)


# By the name of a ufunc. The others have the name of CUDA's function.
_FORMS = {
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "bitwise_and": "{0} & {1}",
    "bitwise_or": "{0} | {1}",
    "bitwise_xor": "{0} ^ {1}",
    "left_shift": "{0} << {1}",
    "right_shift": "{0} >> {1}",
    "logical_and": "{0} && {1}",
    "logical_or": "{0} || {1}",
    "equal": "{0} == {1}",
    "not_equal": "{0} != {1}",
    "less": "{0} < {1}",
    "less_equal": "{0} <= {1}",
    "greater": "{0} > {1}",
    "greater_equal": "{0} >= {1}",
    "logical_not": "!{0}",
    "negative": "-{0}",
    "invert": "~{0}",
    "absolute": "cupy_absolute({0})",
    **{
        name: f"cupy_{name}({{0}}, {{1}})"
        for name in ("floor_divide", "remainder", "power", "minimum", "maximum")
    },
    **{f"arc{name}": f"a{name}({{0}})" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "arctan2": "atan2({0}, {1})",
}
_AS_IN_CUDA = """sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh floor ceil
    trunc rint fabs hypot copysign fmod fmin fmax isnan isinf isfinite"""


def apply(ufunc: numpy.ufunc, arguments: list[Any], mode: str) -> Value:
    name = ufunc.__name__
    if name not in _FORMS and name not in _AS_IN_CUDA.split():
        raise NotImplementedError(f"Lanewise's stand-in for cupyx.jit lacks {name}")
    values = [to_value(each, mode) for each in arguments]
    given = [dtype_of(value).char for value in values]
    are_whole = all(dtype_of(value).kind in "biu" for value in values)

    def fits(source: str, target: str) -> bool:
        if mode == "numpy":
            return target in _ORDER and bool(numpy.can_cast(source, target))
        return _ORDER.index(source) <= _ORDER.find(target)

    for loop in ["dd->d"] if name == "divide" and are_whole else ufunc.types:
        inputs, output = loop.split("->")
        if len(inputs) == len(given) and all(map(fits, given, inputs)):
            pairs = zip(values, map(numpy.dtype, inputs), strict=True)
            # Arithmetic on float16 is done in floats.
            codes = [f"(+{convert(*pair).code})" for pair in pairs]
            form = "!{0}" if (name, inputs) == ("invert", "?") else _FORMS.get(name)
            code = form.format(*codes) if form else f"{name}({', '.join(codes)})"
            return convert(Value(code, numpy.dtype(output)), numpy.dtype(output))
    raise TypeError(f"{name} does not take {', '.join(str(value.type) for value in values)}")
