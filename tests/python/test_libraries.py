"""Arrays of PyTorch, CuPy, JAX and Numba. Each test skips if its library is absent."""

import contextlib
import gc

import numpy as np
import pytest

import lanewise as lw

# Slow enough that work which is not ordered with it comes first.
SLOW_ADD = """__global__ void slow_add(const float* x, float* y) {
  float before = x[threadIdx.x];
  for (long long start = clock64(); clock64() - start < 20000000;) {}
  y[threadIdx.x] += before;
}"""


class Torch:
    def __init__(self):
        self.module = pytest.importorskip("torch")
        if not self.module.cuda.is_available():
            pytest.skip("PyTorch has no GPU")
        self.new_stream, self.using = self.module.cuda.Stream, self.module.cuda.stream
        self.wrap = self.module.cuda.ExternalStream

    def zeros(self, size):
        return self.module.zeros(size, device="cuda")

    def stall(self):
        self.module.cuda._sleep(40_000_000)

    @contextlib.contextmanager
    def capture(self):
        graph = self.module.cuda.CUDAGraph()
        with self.module.cuda.graph(graph):
            yield
        graph.replay()


class CuPy:
    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.wrap = self.module.cuda.ExternalStream

    def zeros(self, size):
        return self.module.zeros(size, "f4")

    def new_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def using(self, stream):
        return stream

    def stall(self):
        source = 'extern "C" ' + SLOW_ADD
        self.module.RawKernel(source, "slow_add")((1,), (1,), (self.zeros(1), self.zeros(1)))

    @contextlib.contextmanager
    def capture(self):
        self.module.cuda.Device().synchronize()
        with self.new_stream() as stream:
            stream.begin_capture(self.module.cuda.runtime.streamCaptureModeGlobal)
            yield
            stream.end_capture().launch(stream)
        stream.synchronize()


@pytest.fixture(params=[Torch, CuPy])
def library(request, gpu):
    return request.param()


@pytest.fixture
def slow_add(gpu):
    kernel = lw.RawKernel(SLOW_ADD, "slow_add")
    kernel(1, 32, (gpu.zeros(32), gpu.zeros(32)))  # so that compiling hides no race
    gpu.synchronize()
    return kernel


@pytest.mark.parametrize("way", ["launch", "own stream", "their stream", "prepared", "graph"])
@pytest.mark.parametrize("is_default", [True, False], ids=["default", "side"])
def test_work_is_ordered_with_the_current_stream(library, gpu, slow_add, way, is_default):
    with contextlib.nullcontext() if is_default else library.using(library.new_stream()):
        x, y = library.zeros(32), library.zeros(32)
        with lw.Graph(gpu) as graph:
            slow_add(1, 32, (x, y))
        run = {
            "launch": lambda: slow_add(1, 32, (x, y)),
            "own stream": lambda: slow_add(1, 32, (x, y), stream=gpu.create_stream()),
            "their stream": lambda: slow_add(1, 32, (x, y), stream=library.new_stream()),
            "prepared": slow_add.kernel.prepare(1, 32, x, y).run,
            "graph": graph.compile().run,
        }[way]
        for expected in (2, 8, 22):
            library.stall()
            x += 1
            run()
            y *= 2
            assert y.tolist() == [expected] * 32


def test_a_wrapped_stream_may_be_destroyed(library, gpu, slow_add):
    runtime = CuPy().module.cuda.runtime
    handle, x, y = runtime.streamCreate(), library.zeros(32) + 1, gpu.zeros(32)
    with library.using(library.wrap(handle)):
        slow_add(1, 32, (x, y))
    runtime.streamDestroy(handle)
    assert y.download().tolist() == [1] * 32


def test_two_libraries_and_a_buffer_in_one_launch(gpu, slow_add):
    torch, cupy = Torch(), CuPy()
    with torch.using(torch.new_stream()), cupy.new_stream():
        x, y, z = torch.zeros(32), cupy.zeros(32), gpu.zeros(32)
        for expected in (1, 4):
            torch.stall()
            x += 1
            slow_add(1, 32, (x, y))
            slow_add(1, 32, (y, z))
            assert z.download().tolist() == [expected] * 32


def test_a_buffer_is_shared_in_order(library, gpu, slow_add):
    x, y = gpu.upload(np.ones(32, "f4")), gpu.zeros(32)
    with library.using(library.new_stream()):
        slow_add(1, 32, (x, y))
        shared = library.module.from_dlpack(y)
        assert shared.tolist() == [1] * 32
        slow_add(1, 32, (x, y))
        assert shared.tolist() == [2] * 32


def test_their_capture_takes_launches_and_survives_our_destructors(library, gpu, saxpy_source):
    def make_everything():
        kernel = gpu.compile(saxpy_source).kernel("saxpy")
        x, stream = gpu.zeros(1 << 20), gpu.create_stream()
        hinted = kernel.with_(scheduling="dynamic", persist="x")
        hinted(4096, 256, (x.size, 1, x, x), stream=stream)
        with lw.Graph(gpu) as graph:
            kernel(1, 32, (32, 1, x, x))
        step = graph.compile()
        step.run()
        stream.matmul(lw.Matmul(m=64, n=64, k=64), x, x, gpu.zeros(4096))
        return [kernel, hinted, x, stream, stream.record(), step, gpu.pinned(64), gpu.view(y)]

    saxpy, x, y = lw.RawKernel(saxpy_source, "saxpy"), library.zeros(32) + 1, library.zeros(32)
    ours = gpu.upload(np.ones(32, "f4"))
    saxpy(1, 32, (32, 1, x, y))
    everything = make_everything()
    with library.capture():
        saxpy(1, 32, (32, 2, x, y))
        everything.clear()
        gc.collect()
        gpu.trim()
        saxpy(2, 16, (32, 4, ours, y))  # a new block shape, compiled and loaded meanwhile
        with lw.Graph(gpu) as graph:
            saxpy(1, 32, (32, 8, x, y))
        with pytest.raises(lw.UsageError, match="capture"):
            graph.compile().run()
    assert y.tolist() == [7] * 32
    gpu.synchronize()


def test_wrong_gpu_arrays(library, saxpy):
    x = library.zeros(64)
    with pytest.raises(lw.UsageError, match=r"x\): the array is on cpu"):
        saxpy(1, 32, (32, 1, np.zeros(32, "f4"), x))
    with pytest.raises(lw.UsageError, match=r"y\): the array is a strided"):
        saxpy(1, 32, (32, 1, x, x[::2]))
    with pytest.raises(lw.UsageError, match=r"x\): .*not memory of cuda:0"):
        saxpy(1, 32, (32, 1, 4096, x))
    saxpy(1, 32, (32, 1, x.reshape(8, 8).T, lw.strided(x[::2])))


def test_cupys_pointers_and_constants(gpu):
    cupy = pytest.importorskip("cupy")
    source = "__constant__ float c[2]; __global__ void k(float* y) { y[0] = c[1]; }"
    module, y = lw.RawModule(code=source), cupy.zeros(1, "f4")
    constants = cupy.ndarray((2,), cupy.float32, module.get_global("c"))
    kernel = module.get_function("k")
    for value, pointer in enumerate([y, y.data, y.data.ptr], 1):
        constants[...] = value
        kernel((1,), (1,), (pointer,))
        assert y.tolist() == [value]


def test_torch_on_the_cpu(saxpy):
    torch = pytest.importorskip("torch")
    x, y = torch.ones(1 << 20, requires_grad=True), torch.nn.Parameter(torch.zeros(1 << 20))
    saxpy(4096, 256, (1 << 20, 2, x, y))
    assert y[-1] == 2
    halves = torch.zeros(4, dtype=torch.bfloat16)
    source = "#include <cuda_bf16.h>\n__global__ void k(__nv_bfloat16* x) { x[1] = 1.5f; }"
    lw.RawKernel(source, "k")(1, 1, (halves[2:],))
    assert torch.from_dlpack(lw.Device.cpu().zeros(1, torch.bfloat16)).dtype == torch.bfloat16
    assert halves.tolist() == [0, 0, 0, 1.5]
    for wrong in (x.double(), x.detach().to_sparse(), x.to("meta"), x.to(torch.cfloat).conj()):
        with pytest.raises(lw.UsageError, match="argument 3"):
            saxpy(1, 1, (1, 1, wrong, y))


def test_jax_arrays_are_inputs(device, saxpy, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    place = jax.devices("cpu" if device.kind == "cpu" else "gpu")[0]
    x, y = jax.device_put(np.ones(32, "f4"), place), device.zeros(32)
    saxpy(1, 32, (32, 2, x + 1, y))
    assert jax.dlpack.from_dlpack(y).tolist() == [4] * 32
    with pytest.raises(lw.UsageError, match="read-only"):
        saxpy(1, 32, (32, 2, y, x))


def test_the_cuda_array_interface(gpu, saxpy):
    class Lent:
        def __init__(self, buffer):
            self.buffer = buffer

        @property
        def __cuda_array_interface__(self):
            return self.buffer.__cuda_array_interface__

    x, y = gpu.upload(np.ones(32, "f4")), gpu.zeros(32)
    saxpy(1, 32, (32, 2, Lent(x), Lent(y)))
    assert y.download().tolist() == [2] * 32
