"""Arrays whose bytes a kernel would misread: structs, orders, views and lazy values."""

import ctypes
import gc
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import lanewise as lw

STRUCT = """
struct S { float a; float2 p; double d; };  // p is at offset 8
__global__ void by_value(S s, float* out) { *out = s.p.x; }
__global__ void by_pointer(const S* s, float* out) { *out = s->p.x; }
"""
COPY = "__global__ void k(const float* x, float* y) { y[threadIdx.x] = x[threadIdx.x]; }"
# Writes past its first array, and reads that back through its second.
REACH = """__global__ void k(int* first, int* second) {
  second[0] = 1;
  first[8] = 2;
  first[0] = second[0];
}"""


def struct(names="a p d", formats=("f4", "2f4", "f8"), offsets=(0, 8, 16)):
    fields = {"names": names.split(), "formats": formats, "offsets": offsets, "itemsize": 24}
    return np.dtype(fields)


def taking(parameter, prelude=""):
    return lw.RawKernel(f"{prelude} __global__ void k({parameter} p) {{}}", "k")


@pytest.mark.parametrize(
    "dtype",
    [
        struct(),
        struct("first x y last", ("f4", "f4", "f4", "f8"), (0, 8, 12, 16)),
        struct("a pad p d", ("f4", "i4", "c8", "f8"), (0, 4, 8, 16)),
        struct(formats=("f4", [("x", "f4"), ("y", "f4")], "V8")),
        np.dtype("V24"),
    ],
)
def test_a_dtype_with_the_structs_layout(dtype):
    module, out = lw.RawModule(STRUCT), np.zeros(1, "f4")
    values = np.arange(6, dtype="f4").view(dtype)
    for name, given in [("by_value", values[0]), ("by_pointer", values)]:
        out[0] = 0
        module.get_function(name)(1, 1, (given, out))
        assert out[0] == 2


@pytest.mark.parametrize(
    ("dtype", "words"),
    [
        (struct(offsets=(0, 4, 16)), "'p' is at offset 4"),
        (struct("a q d", offsets=(0, 4, 16)), "nothing at offset 12"),
        (struct(formats=("i4", "2f4", "f8")), "'a' is int32"),
        (struct(formats=("f4", "f8", "f8")), "'p' is float64"),
        (struct(formats=("f4", [("y", "f4"), ("x", "f4")], "f8")), "'p.x' is at offset 12"),
        (struct(formats=("f4", (">f4", 2), "f8")), "byte order"),
        (struct(formats=(">f4", "2f4", "f8")), "byte order"),
    ],
)
def test_a_dtype_with_another_layout_is_refused(dtype, words, cpu):
    module, out, values = lw.RawModule(STRUCT), np.zeros(1, "f4"), np.zeros(2, dtype)
    for name, given in [
        ("by_value", lambda: values[0]),
        ("by_pointer", lambda: values),
        ("by_pointer", lambda: cpu.upload(values)),
    ]:
        with pytest.raises(lw.UsageError, match=words):
            module.get_function(name)(1, 1, (given(), out))


def test_ctypes_structures_are_compared_too():
    def structure(*middle):
        fields = [("a", ctypes.c_float), *middle, ("p", ctypes.c_float * 2), ("d", ctypes.c_double)]
        return type("S", (ctypes.Structure,), {"_fields_": fields})(p=(5, 6))

    kernel, out = lw.RawKernel(STRUCT, "by_value"), np.zeros(1, "f4")
    kernel(1, 1, (structure(("pad", ctypes.c_int)), out))
    assert out[0] == 5
    with pytest.raises(lw.UsageError, match="offset 4"):
        kernel(1, 1, (structure(), out))


def test_plain_numbers_for_a_vector_type_or_a_struct():
    records = "struct V { float x, y, z, w; }; struct Mixed { float a; int b; };"
    for parameter, good, bad in [
        ("float4*", "f4 c8", "f8 i4 u1 f2"),
        ("uint2*", "u4 i4", "f4 i8"),
        ("V*", "f4 u1", "f8 i4"),
        ("Mixed*", "f4 i4 u1 i8", "f8 f2"),
    ]:
        kernel = taking(parameter, records)
        for dtype in good.split():
            kernel(1, 1, (np.zeros(64, dtype),))
        for dtype in bad.split():
            with pytest.raises(lw.UsageError, match="made of"):
                kernel(1, 1, (np.zeros(64, dtype),))


def test_the_sign_of_an_integer_is_free():
    for parameter, dtype in [("unsigned*", "i4"), ("int*", "u4"), ("size_t*", "i8")]:
        taking(parameter)(1, 1, (np.zeros(4, dtype),))
    with pytest.raises(lw.UsageError, match="int64"):
        taking("unsigned*")(1, 1, (np.zeros(4, "i8"),))


def test_bit_fields(device):
    kernel = device.compile("""
        struct S { unsigned a : 3, : 2, b : 9; int c : 4; bool d : 1; short e; };
        __global__ void k(S s, int* o) {
          o[0] = s.a, o[1] = s.b, o[2] = s.c, o[3] = s.d, o[4] = s.e;
        }
    """).kernel("k")
    out = device.zeros(5, "i4")
    for given in [(7, 300, -8, True, 9), {"e": 9, "a": 7, "b": 300, "c": -8, "d": True}]:
        kernel(1, 1, (given, out))
        assert out.download().tolist() == [7, 300, -8, 1, 9]
    for given in [(8, 0, 0, 0, 0), (0, 0, 8, 0, 0), (-1, 0, 0, 0, 0)]:
        with pytest.raises(lw.UsageError, match="does not fit"):
            kernel(1, 1, (given, out))


def test_a_launch_does_not_mix_orders(cpu):
    kernel, matrix = lw.RawKernel(COPY, "k"), np.arange(6, dtype="f4").reshape(2, 3)
    for x in [matrix.T, cpu.upload(matrix.T)]:
        for y in [np.zeros((3, 2), "f4"), cpu.zeros((3, 2))]:
            with pytest.raises(lw.UsageError, match=r"mixes.*strided"):
                kernel(1, 6, (x, y))
    for x, y in [
        (matrix.T, np.zeros((3, 2), "f4", "F")),
        (matrix.T, np.zeros((1, 6), "f4")),
        (lw.strided(matrix.T), np.zeros((3, 2), "f4")),
    ]:
        kernel(1, 6, (x, y))
        assert y.ravel("K").tolist() == list(range(6))


def test_bind_keeps_the_layout(cpu):
    x, y = np.ones((4, 6), "f4"), np.zeros((4, 6), "f4")
    with lw.Graph(cpu) as graph:
        lw.RawKernel(COPY, "k")(1, 24, (x, y))
    step = graph.compile()
    with pytest.raises(lw.UsageError, match="ascontiguousarray"):
        step.bind(x, np.asfortranarray(x))
    with pytest.raises(lw.UsageError, match="6x4"):
        step.bind(x, np.ones((6, 4), "f4"))
    step.bind(x, np.full(24, 2, "f4"))
    step.run()
    assert (y == 2).all()


class Exporter:
    def __init__(self, array, **forced):
        self.array, self.forced = array, forced
        self.__dlpack_device__ = array.__dlpack_device__

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options | self.forced)


def through_torch(whole):
    tensor = pytest.importorskip("torch").from_numpy(whole)
    return tensor[:8], tensor[8:]


def through_two_tensors(whole):
    torch = pytest.importorskip("torch")
    return torch.from_numpy(whole[:8]), torch.from_numpy(whole[8:])


def through_a_buffer(whole):
    buffer = lw.Device.cpu().view(whole)
    return np.asarray(buffer[:8]), np.asarray(buffer[8:])


SPLITS = [
    lambda whole: (whole[:8], whole[8:]),
    lambda whole: tuple(whole.reshape(2, 8)),
    lambda whole: (memoryview(whole)[:8], memoryview(whole)[8:]),
    lambda whole: (Exporter(whole[:8]), Exporter(whole[8:])),
    lambda whole: tuple(lw.Device.cpu().view(half) for half in (whole[:8], whole[8:])),
    through_a_buffer,
    through_torch,
    through_two_tensors,
    lambda whole: tuple(tensor.numpy() for tensor in through_two_tensors(whole)),
]


@pytest.mark.parametrize("split", SPLITS)
def test_a_kernel_indexes_from_one_view_into_the_next(split):
    whole = np.zeros(16, "i4")
    lw.RawKernel(REACH, "k")(1, 1, split(whole))
    assert whole[0] == 2


@pytest.mark.parametrize("split", SPLITS)
def test_so_do_the_nodes_of_a_graph(split, cpu):
    module = lw.RawModule("""
        __global__ void spill(int* first) { first[8 + threadIdx.x] = 7; }
        __global__ void reverse(int* out, const int* second) {
          out[threadIdx.x] = second[7 - threadIdx.x];
        }
    """)
    (first, second), out = split(np.zeros(16, "i4")), np.zeros(8, "i4")
    with lw.Graph(cpu) as graph:
        module.get_function("spill")(1, 8, (first,))
        module.get_function("reverse")(1, 8, (out, second))
    step = graph.compile()
    assert graph.operations()[1].dependencies == [0]
    step.run()
    assert (out == 7).all()


# Runs without PyTorch too. Only storage that PyTorch allocated can be resized.
@pytest.mark.parametrize("is_resizable", [False, True])
def test_tensors_are_separate_only_if_they_own_their_storage(is_resizable, cpu, monkeypatch):
    class Tensor(Exporter):
        def untyped_storage(self):
            return self

        def resizable(self):
            return is_resizable

        def storage_offset(self):
            return 0

        def is_neg(self):
            return False

    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(Tensor=Tensor))
    first, second, ones = Tensor(np.zeros(8, "f4")), Tensor(np.zeros(8, "f4")), np.ones(8, "f4")
    with lw.Graph(cpu) as graph:
        for tensor in (first, second):
            lw.RawKernel(COPY, "k")(1, 8, (ones, tensor))
    assert graph.operations()[1].dependencies == ([] if is_resizable else [0])


def test_a_graph_stays_fused_as_it_moves_through_a_batch(cpu):
    batch, y = np.arange(96, dtype="f4").reshape(3, 32), np.zeros(32, "f4")
    kernel = lw.RawKernel(COPY, "k")
    with lw.Graph(cpu) as graph:
        between = graph.scratch(32)
        kernel(1, 32, (batch[0], between))
        kernel(1, 32, (between, y))
    step = graph.compile()
    for row in batch:
        step.bind(batch[0], row)
        step.run()
        assert (y == row).all() and step.fallback_reason() == ""


def test_a_read_only_array_is_refused_if_a_cast_may_write_it():
    frozen = np.zeros(8, "f4")
    frozen.flags.writeable = False

    def launch(body):
        source = f"""
            __device__ __noinline__ void set(const float* p) {{ *(float*)p = 1; }}
            __global__ void k(float* y, const float* x) {{ {body}; }}"""
        lw.RawKernel(source, "k")(1, 2, (np.zeros(32, "f4"), frozen))

    for body in ["(threadIdx.x ? y : (float*)x)[0] = 1", "set(x)", "*(float*)(size_t)x = 1"]:
        with pytest.raises(lw.UsageError, match="read-only"):
            launch(body)
    launch("y[(size_t)x % 16] = *(threadIdx.x ? y + 20 : x)")
    assert not frozen.any()


def test_an_exported_copy_is_refused():
    with pytest.raises(lw.UsageError, match="copy"):
        taking("float*")(1, 1, (Exporter(np.zeros(4, "f4"), copy=True),))


def test_a_lazily_negated_tensor_is_refused():
    negated = pytest.importorskip("torch").tensor([1 + 2j]).conj().imag
    with pytest.raises(lw.UsageError, match="resolve_neg"):
        taking("const float*")(1, 1, (negated,))


def test_bfloat16_is_exported_as_bfloat16(device):
    buffer = device.upload(np.array([0x3FC0, 0xC000], "u2")).reinterpret("bfloat16")
    assert np.asarray(buffer, "f4").tolist() == [1.5, -2]
    assert not hasattr(buffer, "__cuda_array_interface__")
    torch = pytest.importorskip("torch")
    for tensor in [torch.from_dlpack(buffer), torch.from_dlpack(buffer.__dlpack__(copy=True))]:
        assert tensor.dtype == torch.bfloat16 and tensor.tolist() == [1.5, -2]


def test_a_protocol_on_an_instance(device):
    class Holder:
        pass

    holder, buffer = Holder(), device.zeros(4, "f4")
    if device.kind == "cpu":
        holder.__dlpack__, holder.__dlpack_device__ = buffer.__dlpack__, buffer.__dlpack_device__
    else:
        holder.__cuda_array_interface__ = buffer.__cuda_array_interface__
    lw.RawKernel("__global__ void k(float* y) { y[threadIdx.x] = 3; }", "k")(1, 4, (holder,))
    assert (buffer.download() == 3).all()


def test_a_variable_keeps_its_array(cpu):
    program = cpu.compile("__device__ float* p; __global__ void k(float* y) { *y = p[9]; }")
    program.write_symbol("p", np.full(1 << 20, 3, "f4"))
    gc.collect()
    out = np.zeros(1, "f4")
    program.kernel("k")(1, 1, (out,))
    assert out[0] == 3
