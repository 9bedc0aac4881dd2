import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy

from ..cuda import driver
from . import operands
from .array import ndarray

_LONG_ROW = 32
_MOST_ROWS = 65535  # of a grid
_MOST_PLANS = 256
_FLAT_LOOP = "CUPY_FOR(i, _ind.size()) { _ind.set(i);"
_LOOP_BY_ROWS = """const ptrdiff_t _width = _shape.sizes[_ind.ndim - 1];
  for (ptrdiff_t _row = blockIdx.y; _row * _width < _ind.size(); _row += gridDim.y)
  CUPY_FOR(_column, _width) {
    const ptrdiff_t i = _row * _width + _column;
    _ind.set(_row, _column);"""


class _Plan(NamedTuple):
    """What calls have in common if their arrays have the same layouts."""

    shape: operands.Shape
    types: dict[str, operands.Dtype]
    function: driver.Function | None = None  # unless there are no elements
    grid: operands.Shape = ()
    block: operands.Shape = ()
    layouts: Sequence[bytes] = ()  # what follows each array's address
    extents: bytes = b""


class ElementwiseKernel(operands.UserKernel):
    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Sequence[str] = (),
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        super().__init__(in_params, out_params, name)
        if any(parameter.name == "i" for parameter in self.params):
            raise ValueError("Can not use 'i' as a parameter name")
        self.operation, self.preamble, self.reduce_dims = operation, preamble, reduce_dims
        self.no_return, self.return_tuple = no_return, return_tuple
        self._options, self._loop_prep, self._after_loop = options, loop_prep, after_loop
        self._functions: dict[object, driver.Function] = {}
        self._plans: dict[object, _Plan] = {}

    def __call__(
        self, *arguments: Any, size: int = -1, block_size: int = operands.BLOCK, stream: Any = None
    ) -> Any:
        if len(arguments) not in (self.nin, self.nargs):
            raise TypeError(
                f"Wrong number of arguments for {self.name!r}. It takes {self.nin}, or "
                f"{self.nargs} with its outputs, but was given {len(arguments)}."
            )
        if block_size <= 0:
            raise ValueError("block_size must be greater than zero")
        values = list(map(operands.accept, arguments))
        if outputs := values[self.nin :]:
            values[: self.nin] = [_apart_from(outputs, value) for value in values[: self.nin]]
        key = (size, block_size, *map(_layout_of, values))
        if (plan := self._plans.get(key)) is None:
            plan = self._plan(values, size, block_size)
            if len(self._plans) == _MOST_PLANS:
                self._plans.clear()
            self._plans[key] = plan
        if not outputs:
            outputs = self._allocate(plan.shape, plan.types)
            values += outputs
        if plan.function:
            packed = [
                value._address + layout
                if layout
                else operands.to_operand(parameter, plan.types[parameter.type], value).data
                for parameter, value, layout in zip(self.params, values, plan.layouts, strict=True)
            ]
            plan.function.launch(plan.grid, plan.block, [*packed, plan.extents], 0, stream)
        if self.no_return:
            return None
        return outputs[0] if self.nout == 1 and not self.return_tuple else tuple(outputs)

    def _loop_shape(self, values: list[Any], size: int) -> operands.Shape:
        shapes = operands.loop_shapes(self.params, values)
        if shapes and size != -1:
            raise ValueError("Specified 'size' can be used only if all of the arrays are 'raw'.")
        if not shapes and size == -1:
            raise ValueError("Loop size is undecided.")
        if len(set(shapes)) > 1:
            return numpy.broadcast_shapes(*shapes)
        return shapes[0] if shapes else (size,)

    def _allocate(self, shape: operands.Shape, types: dict[str, operands.Dtype]) -> list[ndarray]:
        return [ndarray(shape, types[parameter.type]) for parameter in self.out_params]

    def _plan(self, values: list[Any], size: int, block: int) -> _Plan:
        whole = shape = self._loop_shape(values, size)
        types = operands.decide_types(self.params, values)
        if len(values) == self.nin:
            if size == -1 and any(parameter.is_raw for parameter in self.out_params):
                raise ValueError("Output array size is Undecided")
            values = values + self._allocate(shape, types)
        self._check_outputs(values[self.nin :], shape)
        if not math.prod(shape):
            return _Plan(shape, types)
        hosts = [value._host if isinstance(value, ndarray) else value for value in values]
        looped = {
            i: operands.stretch(hosts[i], shape)
            for i, parameter in enumerate(self.params)
            if isinstance(values[i], ndarray) and not parameter.is_raw
        }
        if self.reduce_dims:
            shape = operands.merge_axes(shape, looped.values())
        for i, array in looped.items():
            hosts[i] = array.reshape(shape)
        given = [
            operands.to_operand(parameter, types[parameter.type], host)
            for parameter, host in zip(self.params, hosts, strict=True)
        ]
        size = math.prod(shape)
        indexer = f"CIndexer<{len(shape)}, {int(size < 2**31)}>"
        # With a row to each block, a thread's place in each array needs no division of its own.
        is_by_rows = len(shape) > 1 and shape[-1] >= _LONG_ROW
        key = (*types.values(), indexer, is_by_rows, *(operand.c_type for operand in given))
        if key not in self._functions:
            module = self._build(self._write(given, indexer, is_by_rows), types, self._options)
            self._functions[key] = module.get_function(self.name)
        layouts = [operand.data[8:] if operand.is_array else b"" for operand in given]
        width = shape[-1] if is_by_rows else size
        if is_by_rows and width < block:
            block = _LONG_ROW
        grid = (operands.blocks_for(width, block), min(size // width, _MOST_ROWS))
        extents = operands.pack_shape(shape)
        return _Plan(whole, types, self._functions[key], grid, (block,), layouts, extents)

    def _write(self, given: list[operands.Operand], indexer: str, is_by_rows: bool) -> str:
        pairs = list(zip(self.params, given, strict=True))
        declarations = "".join(f"{operands.declare(*pair)}, " for pair in pairs)
        elements = " ".join(
            operands.bind(parameter, operand, "i" if operand.is_contiguous else "_ind.get()")
            for parameter, operand in pairs
        )
        return f"""{operands.users_code(self.preamble, self.name, "preamble")}
extern "C" __global__ void {self.name}({declarations}CShape<{indexer}::ndim> _shape) {{
  {indexer} _ind(_shape);{operands.users_code(self._loop_prep, self.name, "loop_prep")};
  {_LOOP_BY_ROWS if is_by_rows else _FLAT_LOOP}
    {elements}{operands.users_code(self.operation, self.name, "operation")};
  }}{operands.users_code(self._after_loop, self.name, "after_loop")};
}}
"""


def _layout_of(value: Any) -> object:
    if isinstance(value, ndarray):
        return value._host.dtype, value._host.shape, value._host.strides
    return type(value)


def _apart_from(outputs: list[Any], value: Any) -> Any:
    """A copy of an input that an output overlaps without being it."""
    if isinstance(value, ndarray) and any(
        value is not output
        and isinstance(output, ndarray)
        and numpy.may_share_memory(value._host, output._host)
        for output in outputs
    ):
        return value.copy()
    return value
