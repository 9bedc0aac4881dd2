"""A reduction is two kernels: one reduces parts of each output's inputs, and one joins them."""

import math
import struct
from collections.abc import Sequence
from typing import Any

import numpy

from ..cuda import driver, memory
from . import operands
from .array import call, from_protocols, ndarray

_ENOUGH_THREADS = 8192
_LEAST_TRIPS = 32  # of a thread, so that joining the parts costs little
_WARP = 32


class ReductionKernel(operands.UserKernel):
    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: object,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Sequence[str] = (),
    ) -> None:
        super().__init__(in_params, out_params, name)
        self.map_expr, self.reduce_expr, self.post_map_expr = map_expr, reduce_expr, post_map_expr
        self.identity = "" if identity is None else str(identity)
        self.reduce_type = reduce_type or self.out_params[0].c_type
        self.reduce_dims, self.preamble, self.options = reduce_dims, preamble, options
        self._modules: dict[object, driver.Module] = {}

    def __call__(
        self,
        *arguments: Any,
        out: ndarray | None = None,
        axis: Any = None,
        keepdims: bool = False,
        stream: Any = None,
    ) -> Any:
        values = list(map(operands.accept, arguments if out is None else (*arguments, out)))
        if len(values) not in (self.nin, self.nargs):
            raise TypeError(f"Wrong number of arguments for {self.name}")
        types = operands.decide_types(self.params, values)
        shape = numpy.broadcast_shapes(*operands.loop_shapes(self.in_params, values))
        every = range(len(shape))
        axes = sorted(
            numpy.lib.array_utils.normalize_axis_tuple(every if axis is None else axis, len(shape))
        )
        if not self.identity and any(shape[each] == 0 for each in axes):
            raise ValueError(f"{self.name} has no identity, so it cannot reduce an empty array")
        result = tuple(1 if i in axes else shape[i] for i in every if keepdims or i not in axes)
        outputs = values[self.nin :] or [ndarray(result, types[p.type]) for p in self.out_params]
        self._check_outputs(outputs, result)
        if math.prod(result):
            self._launch(values[: self.nin] + outputs, types, shape, axes, stream)
        return outputs[0] if self.nout == 1 else tuple(outputs)

    def _launch(
        self,
        values: list[Any],
        types: dict[str, operands.Dtype],
        shape: operands.Shape,
        axes: list[int],
        stream: Any,
    ) -> None:
        kept = [axis for axis in range(len(shape)) if axis not in axes]
        length, count = (math.prod(shape[axis] for axis in group) for group in (axes, kept))
        # Neighbouring threads take neighbouring elements: of one output, or one each of several.
        is_along_rows = count == 1 or len(shape) - 1 in axes
        order = kept + axes if is_along_rows else axes + kept
        given = []
        for parameter, value in zip(self.params, values, strict=True):
            host = value._host if isinstance(value, ndarray) else value
            if isinstance(value, ndarray) and not parameter.is_raw:
                if not parameter.is_output:
                    host = operands.stretch(host, shape).transpose(order)
                host = host.reshape(operands.merge_axes(host.shape, [host]))
            given.append(operands.to_operand(parameter, types[parameter.type], host))

        lanes = _WARP if is_along_rows and length >= 4 * _WARP else 1
        key = (*types.values(), is_along_rows, lanes, *(operand.c_type for operand in given))
        if key not in self._modules:
            code = self._write(given, is_along_rows, lanes)
            self._modules[key] = self._build(code, types, self.options)
        module = self._modules[key]

        chunks = max(1, min(_ENOUGH_THREADS // (count * lanes), length // (lanes * _LEAST_TRIPS)))
        parts = memory.alloc(count * chunks * lanes * module.get_global("_one_part")[1])
        packed = [operand.data for operand in given]
        packed += [struct.pack("q", each) for each in (parts.ptr, count, length, chunks)]
        for name, threads, rows in (("", count * lanes, chunks), ("_join", count, 1)):
            block = _WARP if threads <= 2 * _WARP else operands.BLOCK
            grid = (operands.blocks_for(threads, block), rows)
            module.get_function(self.name + name).launch(grid, (block,), packed, 0, stream)

    def _write(self, given: list[operands.Operand], is_along_rows: bool, lanes: int) -> str:
        pairs = list(zip(self.params, given, strict=True))
        declarations = "".join(f"{operands.declare(*pair)}, " for pair in pairs)
        declarations += "_type_reduce* _parts, ptrdiff_t _count, ptrdiff_t _length, int _chunks"
        place = "_i * _length + _J" if is_along_rows else "_j"
        inputs = " ".join(operands.bind(*pair, place) for pair in pairs[: self.nin])
        outputs = " ".join(operands.bind(*pair, "_i") for pair in pairs[self.nin :])
        start = "const CIndexer<1> _in_ind({_count * _length}), _out_ind({_count});"
        identity = f"_type_reduce({self.identity})"
        reduce = f"const _type_reduce a = _total; _total = ({self._part('reduce_expr')});"
        return f"""{self._part("preamble")}
typedef {self.reduce_type} _type_reduce;
constexpr int _lanes = {lanes};  // the threads that share a chunk of one output
extern "C" {{ __device__ char _one_part[sizeof(_type_reduce)]; }}

extern "C" __global__ void {self.name}({declarations}) {{
  {start}
  const ptrdiff_t _chunk_length = (_length + _chunks * _lanes - 1) / (_chunks * _lanes) * _lanes;
  const ptrdiff_t _i = ptrdiff_t(blockIdx.x) * (blockDim.x / _lanes) + threadIdx.x / _lanes;
  if (_i < _count) {{
    const ptrdiff_t _lane = threadIdx.x % _lanes, _first = blockIdx.y * _chunk_length;
    const ptrdiff_t _end = min(_length, _first + _chunk_length);
    _type_reduce _total = {identity};
    for (ptrdiff_t _J = _first + _lane; _J < _end; _J += _lanes) {{
      const ptrdiff_t _j = _J * _count + _i;
      {inputs}
      const _type_reduce _mapped = static_cast<_type_reduce>({self._part("map_expr")});
      {{ const _type_reduce b = _mapped; {reduce} }}
    }}
    _parts[(blockIdx.y * _count + _i) * _lanes + _lane] = _total;
  }}
}}

extern "C" __global__ void {self.name}_join({declarations}) {{
  {start}
  CUPY_FOR(_i, _count) {{
    _type_reduce _total = {identity};
    for (ptrdiff_t _chunk = 0; _chunk < _chunks; ++_chunk) {{
      for (ptrdiff_t _lane = 0; _lane < _lanes; ++_lane) {{
        const _type_reduce b = _parts[(_chunk * _count + _i) * _lanes + _lane];
        {reduce}
      }}
    }}
    {outputs}
    {{ _type_reduce a = _total; {self._part("post_map_expr")}; }}
  }}
}}
"""

    def _part(self, name: str) -> str:
        return operands.users_code(getattr(self, name), self.name, name)


class create_reduction_func:
    """A reduction of one array, with a kernel for each of `ops`, such as "f->d"."""

    def __init__(
        self,
        name: str,
        ops: Sequence[Any],
        routine: Any = None,
        identity: object = None,
        preamble: str = "",
    ) -> None:
        self._kernels = {}
        for op in ops:
            signature, own = (op, [None] * 4) if isinstance(op, str) else op
            *parts, reduce_type = (a or b for a, b in zip(own, routine or own, strict=True))
            given, result = map(numpy.dtype, signature.split("->"))
            aliases = (
                f"typedef {operands.c_type(given)} type_in0_raw;"
                f"typedef {operands.c_type(result)} type_out0_raw;\n"
            )
            arguments: Any = (
                f"{given} in0",
                f"{result} out0",
                *parts,
                identity,
                name,
                reduce_type,
                True,
                aliases + preamble,
            )
            self._kernels[given, result] = ReductionKernel(*arguments)

    @property
    def _cached_codes(self) -> dict[object, str]:
        return {k: code for each in self._kernels.values() for k, code in each.cached_codes.items()}

    def __call__(
        self, a: Any, axis: Any = None, dtype: Any = None, out: Any = None, keepdims: bool = False
    ) -> Any:
        if not isinstance(a := from_protocols(a), ndarray):
            raise TypeError(f"Argument 'a' has incorrect type: {type(a)}, not cupy.ndarray")
        for (given, result), kernel in self._kernels.items():
            if numpy.can_cast(a._host.dtype, given) if dtype is None else result == dtype:
                converted = call(numpy.asarray, (a, given), {})
                return kernel(converted, out=out, axis=axis, keepdims=keepdims)
        raise TypeError(f"Wrong type ({a._host.dtype}) of arguments")
