"""Cases for the stand-in for CuPy. test_stand_ins.py runs them under `lanewise with`."""

import pickle
import threading

import cupy as cp
import numpy as np
import pytest
from cupyx import jit

SCALE = """extern "C" __global__ void scale(float* x, float by, size_t n) {
  if (threadIdx.x < n) x[threadIdx.x] *= by;
}"""
PARENT = "__global__ void parent(float* x) { scale<<<1, 1>>>(x, 2, 1); }"


def random_view(rng, shape):
    """The same integers for both libraries, broadcast, strided, reversed and transposed."""
    shape = [1 if rng.random() < 0.2 else size for size in shape]
    order = rng.permutation(len(shape))
    steps = rng.choice([1, 1, 2, -1], len(shape))
    values = rng.integers(-9, 9, [shape[a] * abs(s) for a, s in zip(order, steps, strict=True)])
    index = tuple(slice(None, None, int(step)) for step in steps)
    back = np.argsort(order).tolist()
    return values[index].transpose(back), cp.asarray(values)[index].transpose(back)


MIX = cp.ElementwiseKernel("T x, T y", "T z", "z = 3 * x - y + i", "mix")
DOT = cp.ReductionKernel("T x, T y", "T z", "x * y", "a + b", "z = a - 1", "0", "dot")


@pytest.mark.parametrize("seed", range(12))
def test_kernels_agree_with_numpy_for_any_layout(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 2, 5, 33, 300], rng.integers(1, 4), p=[0.1, 0.2, 0.3, 0.2, 0.2])
    (x, device_x), (y, device_y) = random_view(rng, shape), random_view(rng, shape)
    mixed = 3 * x - y
    mixed = mixed + np.arange(mixed.size).reshape(mixed.shape)
    np.testing.assert_array_equal(MIX(device_x, device_y).get(), mixed, strict=True)
    axis = tuple(np.flatnonzero(rng.random(len(shape)) < 0.6).tolist())
    keeps = bool(seed % 2)
    total = DOT(device_x, device_y, axis=axis, keepdims=keeps).get()
    np.testing.assert_array_equal(total, (x * y).sum(axis, keepdims=keeps) - 1)


def test_a_reduction_may_have_a_struct_and_know_its_index():
    where = cp.ReductionKernel(
        "T x",
        "int64 place",
        "Best(x, _J)",
        "a.value > b.value ? a : b",
        "place = a.place",
        "-1e30, -1",
        reduce_type="Best",
        preamble="""struct Best {
          double value; long long place;
          __device__ Best(double value, long long place) : value(value), place(place) {}
        };""",
    )
    x = np.random.default_rng(1).random((7, 5000))
    for axis in (None, 0, 1):
        np.testing.assert_array_equal(where(cp.asarray(x), axis=axis).get(), x.argmax(axis))


def test_an_input_that_overlaps_the_output_is_read_first():
    x = cp.arange(5000)
    cp.ElementwiseKernel("T x", "T y", "y = x")(x[:-1], x[1:])
    assert x.tolist() == [0, *range(4999)]


def test_a_raw_array_has_its_shape_and_strides():
    flip = cp.ElementwiseKernel(
        "raw T x", "T y", "int at[] = {int(i % x.shape()[0]), int(i / x.shape()[0])}; y = x[at]"
    )
    x = cp.arange(24).reshape(4, 6)[:, ::2]
    assert flip(x, cp.empty((3, 4), int)).tolist() == x.get().T.tolist()


def test_a_kernel_writes_through_a_view_from_any_thread():
    x = cp.ones(8, cp.float32)
    arguments = (1,), (32,), (x[2:], cp.float32(3), 4)
    thread = threading.Thread(target=cp.RawKernel(SCALE, "scale"), args=arguments)
    thread.start()
    thread.join()
    assert x.tolist() == [1, 1, 3, 3, 3, 3, 1, 1]


def test_results_are_arrays_and_views_share_memory():
    x = cp.arange(6.0).reshape(2, 3)
    for result in (x.sum(), x[0, 0], cp.allclose(x, x), np.sin(x), np.mean(x), cp.linalg.norm(x)):
        assert isinstance(result, cp.ndarray)
    assert cp.asarray(x) is x
    assert cp.add(x, 1, out=x) is x
    assert x.T.data.ptr == x.data.ptr == x[1].data.ptr - 24
    x[0, 0][...] = 7
    assert pickle.loads(pickle.dumps(x)).tolist() == [[7, 2, 3], [4, 5, 6]]
    assert cp.random.rand(3, dtype=cp.float32).dtype == cp.float32


def test_memory_is_freed_with_its_last_view():
    pool = cp.get_default_memory_pool()
    before = pool.used_bytes()
    view = cp.zeros(1000)[5:]
    assert pool.used_bytes() == before + 8000
    del view
    assert pool.used_bytes() == before


@pytest.mark.parametrize(
    ("error", "line"),
    [
        (TypeError, "x + np.ones(4)"),
        (TypeError, "np.ones(4) + x"),
        (TypeError, "x * [1, 2, 3, 4]"),
        (TypeError, "np.asarray(x)"),
        (TypeError, "cp.sum([1, 2])"),
        (TypeError, "cp.concatenate([x, np.ones(4)])"),
        (TypeError, "MIX(x, np.ones(4, 'f'))"),
        (TypeError, "MIX(x, x.astype(int))"),
        (TypeError, "scale((1,), (1,), (np.ones(4, 'f'), cp.float32(1), 4))"),
        (TypeError, "scale((1,), (1,), (x, cp.float32(1), cp.int32(4)))"),
        (TypeError, "scale((1,), (1,), (x,))"),
        (ValueError, "x[:] = np.ones(4)"),
        (ValueError, "cp.array(['text'])"),
        (AttributeError, "cp.geomspace"),
        (cp.cuda.compiler.CompileException, "cp.RawModule(SCALE + PARENT).compile()"),
        (MemoryError, "cp.empty(2**50)"),
    ],
)
def test_what_would_fail_on_a_gpu_is_refused(error, line):
    with pytest.raises(error):
        exec(line, globals(), {"x": cp.ones(4, cp.float32), "scale": cp.RawKernel(SCALE, "scale")})


def test_a_nested_launch_needs_its_option_only_in_live_code():
    cp.RawModule(SCALE + PARENT, options=("-dc",)).compile()
    assert cp.RawKernel(f"{SCALE}// {PARENT}", "scale").shared_size_bytes == 0


def test_an_error_names_the_users_line():
    with pytest.raises(cp.cuda.compiler.CompileException, match=r"wrong\.operation:2:.*unknown"):
        cp.ElementwiseKernel("T x", "T y", "y = x;\ny += unknown", "wrong")(cp.ones(1))


def test_a_texture_is_filtered():
    texture, runtime = cp.cuda.texture, cp.cuda.runtime
    channel = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    array = texture.CUDAarray(channel, 4)
    array.copy_from(cp.array([0, 2, 6, 8], cp.float32))
    handle = texture.TextureObject(
        texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array),
        texture.TextureDescriptor([runtime.cudaAddressModeClamp], runtime.cudaFilterModeLinear),
    )
    fetch = cp.ElementwiseKernel("U image", "float32 y", "y = tex1D<float>(image, i + 1)")
    assert fetch(handle, size=3).tolist() == [1, 4, 7]


def formula(a, b):
    while a > 20:
        a -= 7
    for step in range(6, 0, -2):
        a, b = b + step, a
    return a // (b * b + 1) + a % -3 + min(a, b) ** 2 if a != b and not a < -9 else -a


def test_a_kernel_in_python_computes_what_python_does():
    on_device = jit.rawkernel(device=True)(formula)

    @jit.rawkernel()
    def table(x, y, out, total):
        column, row = jit.grid(2)
        copy = jit.shared_memory(cp.int32, 64)
        copy[column] = y[min(column, len(y) - 1)]
        jit.syncthreads()
        if column < out.shape[1]:
            out[row, column] = on_device(x[row], copy[len(y) - 1 - column])
            jit.atomic_add(total, 0, cp.sqrt(cp.float64(column * column)) / 2)

    x, y = np.random.default_rng(5).integers(-40, 40, (2, 50), np.int32)
    out, total = cp.empty((50, 50), cp.int32).T, cp.zeros(1)
    table[(1, 50), 64](cp.asarray(x), cp.asarray(y), out, total)
    assert out.tolist() == [[formula(a, b) for b in y.tolist()[::-1]] for a in x.tolist()]
    assert total.item() == 50 * sum(range(50)) / 2


def test_a_variable_of_a_kernel_in_python_keeps_its_type():
    @jit.rawkernel()
    def widen(x):
        value = 0
        value = x[value]

    with pytest.raises(TypeError, match="mismatch of variable `value`"):
        widen[1, 1](cp.ones(1))
