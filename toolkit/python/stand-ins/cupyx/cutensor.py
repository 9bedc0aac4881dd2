"""cuTENSOR's four operations, on NumPy. Arguments that only choose an algorithm have no effect."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy
from cupy._core.array import HostArray, ndarray
from cupy.cuda import runtime
from cupy_backends.cuda.libs import cutensor as _lib
from cupy_backends.cuda.libs.cutensor import OP_ADD, OP_IDENTITY, CuTensorError

_UNARY: dict[int, Callable[[HostArray], Any]] = {
    OP_IDENTITY: lambda x: x,
    _lib.OP_RELU: lambda x: numpy.maximum(x, 0),
    _lib.OP_SIGMOID: lambda x: 1 / (1 + numpy.exp(-x)),
    _lib.OP_RCP: numpy.reciprocal,
    _lib.OP_NEG: numpy.negative,
}
for _name in "sqrt conj exp log abs ceil floor".split():  # noqa: SIM905
    _UNARY[getattr(_lib, f"OP_{_name.upper()}")] = getattr(numpy, _name)
for _name in ("sin", "cos", "tan", "sinh", "cosh", "tanh"):
    _UNARY[getattr(_lib, f"OP_{_name.upper()}")] = getattr(numpy, _name)
    _UNARY[getattr(_lib, f"OP_A{_name.upper()}")] = getattr(numpy, f"arc{_name}")
_BINARY: dict[int, numpy.ufunc] = {
    OP_ADD: numpy.add,
    _lib.OP_MUL: numpy.multiply,
    _lib.OP_MAX: numpy.maximum,
    _lib.OP_MIN: numpy.minimum,
}

# The combinations that CuPy takes, with the character of each operand's dtype.
_PAIRS = ("ee", "ef", "fe", "ff", "fd", "df", "dd", "FF", "FD", "DF", "DD")
_DTYPES = {
    "elementwise_binary": _PAIRS,
    "elementwise_trinary": tuple(pair[0] + pair for pair in _PAIRS),
    "contraction": ("eee", "fff", "ddd", "FFF", "DDD", "dDD", "DdD"),
    "reduction": ("ee", "ff", "dd", "FF", "DD"),
}


@dataclass(frozen=True)
class Mode:
    _labels: tuple[int, ...]

    @property
    def ndim(self) -> int:
        return len(self._labels)


_Modes = Mode | Iterable[int | str]


def create_mode(*mode: int | str) -> Mode:
    for label in mode:
        if not isinstance(label, int | str):
            raise TypeError(f"a mode is an integer or a character, not {type(label)}")
    return Mode(tuple(ord(label) if isinstance(label, str) else label for label in mode))


def _show(label: int) -> str:
    return repr(chr(label)) if 64 < label < 123 else str(label)


def _look_up(table: dict[int, Any], operator: int) -> Any:
    if operator not in table:
        raise CuTensorError(
            f"{operator} is not a {'unary' if table is _UNARY else 'binary'} operator"
        )
    return table[operator]


class _Tensor:
    def __init__(self, array: ndarray, modes: _Modes, operator: int) -> None:
        if not isinstance(array, ndarray):
            raise TypeError(f"a tensor must be a cupy.ndarray, not {type(array)}")
        self.host = host = array._host
        self.modes = (modes if isinstance(modes, Mode) else create_mode(*modes))._labels
        self.operator = _look_up(_UNARY, operator)
        if host.dtype.char not in "efdFD":
            raise TypeError(f"cuTENSOR does not support the dtype {host.dtype}")
        if host.ndim != len(self.modes):
            raise ValueError(f"ndim mismatch: {len(self.modes)} modes for {host.ndim} axes")
        if len(set(self.modes)) < host.ndim:
            raise CuTensorError("a mode occurs twice in one tensor")
        if any(n > 1 and step <= 0 for n, step in zip(host.shape, host.strides, strict=True)):
            raise CuTensorError(f"strides must be positive, not {host.strides}")

    def values(self, at_least: Any = numpy.float32) -> Any:
        dtype = numpy.result_type(self.host.dtype, at_least, numpy.float32)
        return self.operator(self.host.astype(dtype, copy=False))

    def term(self, factor: Any, output: "_Tensor") -> Any:
        """The scaled values, with the axes of `output`."""
        return output.scale(
            factor, lambda: output.align(self.values(output.host.dtype), self.modes)
        )

    def align(self, values: Any, modes: Iterable[int]) -> Any:
        places = [self.modes.index(mode) for mode in modes]
        absent = tuple(set(range(len(self.modes))) - set(places))
        return numpy.expand_dims(numpy.transpose(values, numpy.argsort(places)), absent)

    def scale(self, factor: Any, compute: Callable[[], Any]) -> Any:
        """With a factor of zero the operand is not read, so it may hold NaNs."""
        factor = numpy.asarray(factor, numpy.promote_types(self.host.dtype, numpy.float32))
        return factor * compute() if factor else factor


def _begin(operation: str, *tensors: _Tensor) -> None:
    """Checks the operands, of which the output is the last, and waits for kernels."""
    dtypes = [tensor.host.dtype for tensor in tensors]
    if "".join(dtype.char for dtype in dtypes) not in _DTYPES[operation]:
        raise ValueError(f"{operation} does not support the dtypes {', '.join(map(str, dtypes))}")
    extents: dict[int, list[int]] = {}
    for tensor in tensors:
        for mode, extent in zip(tensor.modes, tensor.host.shape, strict=True):
            extents.setdefault(mode, []).append(extent)
    for mode, found in extents.items():
        if len(set(found)) > 1:
            raise CuTensorError(f"mode {_show(mode)} has different extents: {found}")
        is_output = mode in tensors[-1].modes
        if operation.startswith("elementwise"):
            if not is_output:
                raise CuTensorError(f"mode {_show(mode)} is missing from the output")
        elif len(found) == 1 and (is_output or operation == "contraction"):
            raise CuTensorError(f"mode {_show(mode)} occurs in only one tensor of the {operation}")
    runtime.deviceSynchronize()


def _output(out: ndarray | None, like: HostArray) -> ndarray:
    if out is None:
        return ndarray(like.shape, like.dtype)
    if not isinstance(out, ndarray):
        raise TypeError(f"`out` must be a cupy.ndarray, not {type(out)}")
    for what in ("dtype", "shape"):
        if (has := getattr(out, what)) != (needs := getattr(like, what)):
            raise ValueError(f"{what} mismatch: `out` has {has}, and C has {needs}")
    return out


def elementwise_binary(
    alpha: Any,
    A: ndarray,
    mode_A: _Modes,
    gamma: Any,
    C: ndarray,
    mode_C: _Modes,
    out: ndarray | None = None,
    op_A: int = OP_IDENTITY,
    op_C: int = OP_IDENTITY,
    op_AC: int = OP_ADD,
    compute_desc: int = 0,
) -> ndarray:
    a, c = _Tensor(A, mode_A, op_A), _Tensor(C, mode_C, op_C)
    out = _output(out, c.host)
    _begin("elementwise_binary", a, c)
    with numpy.errstate(all="ignore"):
        _look_up(_BINARY, op_AC)(a.term(alpha, c), c.term(gamma, c), out=out._host)
    return out


def elementwise_trinary(
    alpha: Any,
    A: ndarray,
    mode_A: _Modes,
    beta: Any,
    B: ndarray,
    mode_B: _Modes,
    gamma: Any,
    C: ndarray,
    mode_C: _Modes,
    out: ndarray | None = None,
    op_A: int = OP_IDENTITY,
    op_B: int = OP_IDENTITY,
    op_C: int = OP_IDENTITY,
    op_AB: int = OP_ADD,
    op_ABC: int = OP_ADD,
    compute_desc: int = 0,
) -> ndarray:
    a, b, c = _Tensor(A, mode_A, op_A), _Tensor(B, mode_B, op_B), _Tensor(C, mode_C, op_C)
    out = _output(out, c.host)
    _begin("elementwise_trinary", a, b, c)
    with numpy.errstate(all="ignore"):
        inner = _look_up(_BINARY, op_AB)(a.term(alpha, c), b.term(beta, c))
        _look_up(_BINARY, op_ABC)(inner, c.term(gamma, c), out=out._host)
    return out


def contraction(
    alpha: Any,
    A: ndarray,
    mode_A: _Modes,
    B: ndarray,
    mode_B: _Modes,
    beta: Any,
    C: ndarray,
    mode_C: _Modes,
    op_A: int = OP_IDENTITY,
    op_B: int = OP_IDENTITY,
    op_C: int = OP_IDENTITY,
    algo: int = _lib.ALGO_DEFAULT,
    jit_mode: int = _lib.JIT_MODE_NONE,
    compute_desc: int = 0,
    ws_pref: int = _lib.WORKSPACE_RECOMMENDED,
) -> ndarray:
    a, b, c = _Tensor(A, mode_A, op_A), _Tensor(B, mode_B, op_B), _Tensor(C, mode_C, op_C)
    _begin("contraction", a, b, c)
    labels = sorted({*a.modes, *b.modes})  # einsum wants small numbers
    i, j, k = ([labels.index(mode) for mode in tensor.modes] for tensor in (a, b, c))
    with numpy.errstate(all="ignore"):
        product = c.scale(
            alpha, lambda: numpy.einsum(a.values(), i, b.values(), j, k, optimize=True)
        )
        numpy.add(product, c.term(beta, c), out=c.host)
    return C


def reduction(
    alpha: Any,
    A: ndarray,
    mode_A: _Modes,
    beta: Any,
    C: ndarray,
    mode_C: _Modes,
    op_A: int = OP_IDENTITY,
    op_C: int = OP_IDENTITY,
    op_reduce: int = OP_ADD,
    compute_desc: int = 0,
) -> ndarray:
    a, c = _Tensor(A, mode_A, op_A), _Tensor(C, mode_C, op_C)
    reduce = _look_up(_BINARY, op_reduce).reduce
    _begin("reduction", a, c)
    axes = tuple(axis for axis, mode in enumerate(a.modes) if mode not in c.modes)
    kept = [mode for mode in a.modes if mode in c.modes]
    with numpy.errstate(all="ignore"):
        total = c.scale(alpha, lambda: c.align(reduce(a.values(), axes), kept))
        numpy.add(total, c.term(beta, c), out=c.host)
    return C
