"""Cases for the stand-in for CuPy. test_stand_ins.py runs them under `lanewise with`."""

import itertools
import math
import pickle
import threading

import cupy as cp
import numpy as np
import pytest
from cupy.cuda import cutensor as ops
from cupy_backends.cuda.libs import cusparse
from cupy_backends.cuda.libs import cusparselt as lt
from cupyx import cutensor, jit, profiler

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


EXTENTS = {"i": 2, "j": 3, "k": 4, "b": 5}


def tensors(*modes, dtype="d"):
    rng = np.random.default_rng(2)
    parts = [rng.uniform(0.1, 0.9, [2, *(EXTENTS[m] for m in each)]) for each in modes]
    return [cp.asarray(x + 1j * y if dtype in "FD" else x, dtype) for x, y in parts]


def elements(*operands):
    """For each value of all the modes, the index into each operand."""
    modes = sorted(set("".join(operands)))
    for values in itertools.product(*(range(EXTENTS[m]) for m in modes)):
        yield [tuple(values[modes.index(m)] for m in operand) for operand in operands]


@pytest.mark.parametrize("dtype", "efD")
@pytest.mark.parametrize("modes", ["ik,kj,ji", "bik,jkb,ibj", "i,j,ji", "ij,ji,"])
def test_a_contraction_agrees_with_loops(modes, dtype):
    i, j, k = modes.split(",")
    a, b, c = tensors(i, j, k, dtype=dtype)
    expected = np.array(c.get().astype("D") / 2)
    for at_a, at_b, at_c in elements(i, j, k):
        expected[at_c] += 3 * a[at_a].item().conjugate() * b[at_b].item()
    assert cutensor.contraction(3, a, i, b, cutensor.create_mode(*j), 0.5, c, k, ops.OP_CONJ) is c
    np.testing.assert_allclose(c.get(), expected, rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("kept", ["bi", "", "kjib"])
def test_a_tensor_reduction_agrees_with_loops_and_ignores_what_zero_scales(kept):
    a, c = tensors("ijkb", kept)
    expected = np.zeros(c.shape)
    for at_a, at_c in elements("ijkb", kept):
        expected[at_c] = max(expected[at_c], 2 * math.acos(a[at_a].item()))
    c.fill(np.nan)
    cutensor.reduction(2, a, "ijkb", 0, c, kept, ops.OP_ACOS, op_reduce=ops.OP_MAX)
    np.testing.assert_allclose(c.get(), expected)


def test_elementwise_tensor_operations_permute_and_broadcast():
    a, b, c = tensors("kij", "ki", "ijk")
    two = cutensor.elementwise_binary(2, a, "kij", 3, c, "ijk", None, ops.OP_RCP, op_AC=ops.OP_MUL)
    three = cp.empty(c.shape, order="F")
    operators = {"op_B": ops.OP_SIGMOID, "op_C": ops.OP_NEG, "op_AB": ops.OP_MIN}
    cutensor.elementwise_trinary(2, a, "kij", 3, b, "ki", 4, c, "ijk", three, **operators)
    for at_a, at_b, at in elements("kij", "ki", "ijk"):
        x, y, z = a[at_a].item(), b[at_b].item(), c[at].item()
        assert two[at].item() == pytest.approx(2 / x * 3 * z)
        assert three[at].item() == pytest.approx(min(2 * x, 3 / (1 + math.exp(-y))) - 4 * z)


def test_tensors_that_do_not_fit_are_refused():
    a, c = tensors("ij", "ij")
    for error, text, x, modes in [
        (TypeError, "cupy.ndarray", a.get(), "ij"),
        (TypeError, "int32", a.astype("i"), "ij"),
        (ValueError, "float16, float64", a.astype("e"), "ij"),
        (ValueError, "ndim", a, "i"),
        (ops.CuTensorError, "'j' has different extents", a, "ji"),
        (ops.CuTensorError, "'k' is missing", a, "ik"),
        (ops.CuTensorError, "strides", a[::-1], "ij"),
    ]:
        with pytest.raises(error, match=text):
            cutensor.elementwise_binary(1, x, modes, 1, c, "ij")
    with pytest.raises(ValueError, match="shape mismatch"):
        cutensor.elementwise_binary(1, a, "ij", 1, c, "ij", out=c.T)


def test_a_benchmark_counts_its_runs():
    calls = []
    times = profiler.benchmark(calls.append, (0,), n_repeat=3, n_warmup=2)
    assert (len(calls), times.cpu_times.shape, times.gpu_times.shape) == (5, (3,), (1, 3))


WEIGHTS = np.random.default_rng(3).uniform(1, 2, (2, 999))
FFT_TYPES = {"f": "Real", "d": "DoubleReal", "F": "Complex", "D": "DoubleComplex"}


def callbacks(loads, stores, version="jit"):
    """The load weighs the real part by its offset, and the store adds to it."""
    load = """#include <cufftXt.h>
    __device__ T weigh(void* in, OFFSET at, void* weights, void*) {
      T x = ((T*)in)[at];
      xPART *= ((double*)weights)[at];
      return x;
    }
    __device__ cufftKINDLoadLETTER d_loadCallbackPtr = weigh;"""
    store = """#include <cufftXt.h>
    __device__ void shift(void* out, OFFSET at, T x, void* weights, void*) {
      xPART += ((double*)weights)[at];
      ((T*)out)[at] = x;
    }
    __device__ cufftKINDStoreLETTER d_storeCallbackPtr = shift;"""

    def fill(code, dtype):
        for word, text in {
            "OFFSET": "unsigned long long" if version == "jit" else "size_t",
            "PART": ".x" * dtype.isupper(),
            "LETTER": "RDCZ"["fdFD".index(dtype)],
            "T": "cufft" + FFT_TYPES[dtype],
            "KIND": "JITCallback" if version == "jit" else "Callback",
        }.items():
            code = code.replace(word, text)
        return code

    first, second = (cp.asarray(row).data for row in WEIGHTS)
    return cp.fft.config.set_cufft_callbacks(
        fill(load, loads),
        fill(store, stores),
        cb_load_data=first,
        cb_store_data=second,
        cb_ver=version,
    )


def between_callbacks(transform, x, order="C"):
    x = x.copy()
    x.real *= WEIGHTS[0, : x.size].reshape(x.shape, order=order)
    y = transform(x)
    return y + WEIGHTS[1, : y.size].reshape(y.shape, order=order)


def signal(dtype):
    return tensors("bjk", dtype=dtype)[0].get()


@pytest.mark.filterwarnings("ignore:The legacy callback")
@pytest.mark.parametrize("version", ["legacy", "jit"])
@pytest.mark.parametrize(
    ("name", "types", "keywords", "divisor"),
    [
        ("fft", "FF", {}, 1),
        ("ifft2", "FF", {}, 12),
        ("fftn", "FF", {"axes": (1, 0)}, 1),
        ("rfftn", "dD", {}, 1),
        ("irfft", "Dd", {"n": 7}, 7),
        ("irfft2", "Dd", {}, 18),
    ],
)
def test_fft_callbacks_run_before_normalisation(name, types, keywords, divisor, version):
    x, plain = signal(types[0]), getattr(np.fft, name)
    with callbacks(*types, version):
        y = getattr(cp.fft, name)(cp.asarray(x), **keywords)
    expected = between_callbacks(lambda x: plain(x, **keywords) * divisor, x) / divisor
    assert y.dtype == types[1]
    np.testing.assert_allclose(y.get(), expected, atol=1e-4)
    after = getattr(cp.fft, name)(cp.asarray(x), **keywords)
    np.testing.assert_array_equal(after.get(), plain(x, **keywords))


def test_fft_callbacks_see_the_arrays_that_cufft_would():
    x = signal("F")
    with callbacks("F", "F"):
        padded = cp.fft.fft(cp.asarray(x), 6, norm="ortho")
        fortran = cp.fft.fft2(cp.asarray(x, order="F"))
        apart = cp.fft.fftn(cp.asarray(x), axes=(0, 2))
    longer = np.concatenate([x, np.zeros((5, 3, 2))], axis=2)
    assert np.allclose(padded.get(), between_callbacks(np.fft.fft, longer) / 6**0.5, atol=1e-4)
    assert np.allclose(fortran.get(), between_callbacks(np.fft.fft2, x, "F"), atol=1e-4)
    twice = between_callbacks(np.fft.fft, between_callbacks(np.fft.fft, x.T).T)
    assert np.allclose(apart.get(), twice, atol=1e-4)
    with callbacks("D", "d"):
        hermitian = cp.fft.hfft(cp.asarray(x := signal("D")))
    assert np.allclose(hermitian.get(), between_callbacks(np.fft.hfft, x))


def test_fft_callbacks_that_do_not_fit_are_refused(capsys):
    with callbacks("f", "D"), pytest.raises(cp.cuda.compiler.CompileException, match="load"):
        cp.fft.rfft(cp.ones(4))
    with pytest.raises(ValueError, match="cb_store_name"):
        cp.fft.config.set_cufft_callbacks(cb_store="// nothing", cb_ver="jit")
    with pytest.raises(NotImplementedError, match="LTO IR"):
        cp.fft.config.set_cufft_callbacks(b"ir", cb_load_name="f", cb_ver="jit")
    cp.fft.config.get_plan_cache().show_info()
    assert "no cuFFT plans" in capsys.readouterr().out


def sparse_product(a, b, c, is_a_sparse=True, transposes_a=False):
    """The handle, the descriptor and the plan for arrays of any order and leading dimension."""
    lt.init(handle := lt.Handle())
    matrices = [lt.MatDescriptor() for _ in range(3)]
    for matrix, x in zip(matrices, (a, b, c), strict=True):
        by_rows = x.strides[1] == x.itemsize
        order = cusparse.CUSPARSE_ORDER_ROW if by_rows else cusparse.CUSPARSE_ORDER_COL
        layout = *x.shape, max(x.strides) // x.itemsize, 16, "f.eb".index(x.dtype.char), order
        if x is (a if is_a_sparse else b):
            lt.structuredDescriptorInit(handle, matrix, *layout, lt.CUSPARSELT_SPARSITY_50_PERCENT)
        else:
            lt.denseDescriptorInit(handle, matrix, *layout)
    product, choice, plan = lt.MatmulDescriptor(), lt.MatmulAlgSelection(), lt.MatmulPlan()
    compute = lt.CUSPARSE_COMPUTE_32I if a.dtype == "b" else lt.CUSPARSE_COMPUTE_32F
    lt.matmulDescriptorInit(handle, product, int(transposes_a), 0, *matrices, matrices[2], compute)
    lt.matmulAlgSelectionInit(handle, choice, product, lt.CUSPARSELT_MATMUL_ALG_DEFAULT)
    lt.matmulPlanInit(handle, plan, product, choice)
    return handle, product, plan


@pytest.mark.parametrize("dtype", "efb")
@pytest.mark.parametrize(("is_a_sparse", "transposes_a"), [(1, 0), (1, 1), (0, 0)])
def test_a_sparse_product_agrees_with_a_dense_one(dtype, is_a_sparse, transposes_a):
    rng = np.random.default_rng(4)
    a, b, c = (cp.asarray(rng.integers(-7, 8, s), dtype) for s in [(32, 96), (96, 64), (32, 96)])
    a, b = a[:, :64], b.T
    stored = a.T if transposes_a else a
    handle, product, plan = sparse_product(stored, b, c, is_a_sparse, transposes_a)
    sparse, verdict = a if is_a_sparse else b.T, cp.empty(1, "i")
    n = 2 if dtype == "f" else 4
    before = sparse.get().reshape(-1, n).tolist()
    lt.spMMAPruneCheck(handle, product, sparse.data.ptr, verdict.data.ptr)
    assert verdict.item() == 1
    lt.spMMAPrune(handle, product, *[sparse.data.ptr] * 2, lt.CUSPARSELT_PRUNE_SPMMA_STRIP)
    for old, new in zip(before, sparse.get().reshape(-1, n).tolist(), strict=True):
        assert sorted(map(abs, new)) == [0] * (n // 2) + sorted(map(abs, old))[n // 2 :]
        assert all(y in (0, x) for x, y in zip(old, new, strict=True))
    lt.spMMAPruneCheck(handle, product, sparse.data.ptr, verdict.data.ptr)
    assert verdict.item() == 0

    packed = cp.empty(lt.spMMACompressedSize(handle, plan)[0], "B")
    lt.spMMACompress(handle, plan, sparse.data.ptr, packed.data.ptr, 0)
    expected = 2 * (a.get().astype(int) @ b.get().astype(int)) - c.get()
    alpha, beta = np.array(2, "f"), np.array(-1, "f")
    left, right, out = (x.data.ptr for x in ((packed, b, c) if is_a_sparse else (a, packed, c)))
    lt.matmul(handle, plan, alpha.ctypes.data, left, right, beta.ctypes.data, out, out, 0)
    np.testing.assert_array_equal(c.get(), expected.clip(-128, 127) if dtype == "b" else expected)


def test_pruning_by_tiles_keeps_the_most_that_it_can():
    a, b, c, pruned = (
        cp.asarray(x, "e") for x in np.random.default_rng(6).normal(size=(4, 16, 16))
    )
    handle, product, _ = sparse_product(a, b, c)
    lt.spMMAPrune(handle, product, a.data.ptr, pruned.data.ptr, lt.CUSPARSELT_PRUNE_SPMMA_TILE)
    for top, left in itertools.product(range(0, 16, 4), repeat=2):
        old, new = (x.get()[top : top + 4, left : left + 4].astype(float) for x in (a, pruned))
        best = max(
            sum(abs(old[row, column]) for row, pair in enumerate(pairs) for column in pair)
            for pairs in itertools.product(itertools.combinations(range(4), 2), repeat=4)
            if sorted(sum(pairs, ())) == [0, 0, 1, 1, 2, 2, 3, 3]
        )
        assert abs(new).sum() == best
        assert {*np.count_nonzero(new, axis=0), *np.count_nonzero(new, axis=1)} == {2}


def test_sparse_products_that_do_not_fit_are_refused():
    a, b, c = cp.ones((3, 16, 16), "e")
    with pytest.raises(cusparse.CuSparseError, match="rows must be a multiple of 16"):
        sparse_product(a[:8], b, c[:8])
    with pytest.raises(cusparse.CuSparseError, match=r"is not \(8, 16\)"):
        sparse_product(a, b, c[:8])
    handle, _, plan = sparse_product(a, b, c)
    with pytest.raises(cusparse.CuSparseError, match="must be pruned"):
        lt.spMMACompress(handle, plan, a.data.ptr, c.data.ptr, 0)
    lt.matmulPlanDestroy(plan)
    with pytest.raises(cusparse.CuSparseError, match="MatmulPlan is not initialised"):
        lt.matmulGetWorkspace(handle, plan)


def test_an_elementwise_kernel_follows_each_calls_layouts_and_numbers():
    kernel = cp.ElementwiseKernel("T x, T y, T a", "T z", "z = a * x + y")
    random = np.random.default_rng(4)
    views = [np.s_[:4, :4], np.s_[1:5, 2:6], np.s_[::2, ::2], np.s_[:1, :4], np.s_[3::-1, :4]]
    for _ in range(40):
        host = random.integers(9, size=(8, 8)).astype(random.choice(["i4", "f8"]))
        x, y, z = (views[i] for i in random.integers([5, 3, 3]))
        whole, a = cp.asarray(host), int(random.integers(9))
        expected = a * host[x] + host[y]
        np.testing.assert_array_equal(kernel(whole[x], whole[y], a).get(), expected)
        np.testing.assert_array_equal(kernel(whole[x], whole[y], a, whole[z]).get(), expected)
