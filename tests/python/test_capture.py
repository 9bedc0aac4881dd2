"""Other libraries' CUDA graphs and streams. Each test skips without a GPU or its library."""

import gc

import numpy as np
import pytest

import lanewise as lw

CONSTANT = """__constant__ float gain = 3;
__global__ void k(float* y) { y[threadIdx.x] = gain; }"""
NESTED = """__global__ void child(float* y) { y[threadIdx.x] += 1; }
__global__ void k(float* y) { if (threadIdx.x == 0) child<<<1, 32>>>(y); }"""
ADD = "__global__ void k(float* y) { y[threadIdx.x] += 1; }"
SLOW = """
__device__ void stall() { for (long long start = clock64(); clock64() - start < 200000000;) {} }
__global__ void set(float* y, float v) { stall(); y[threadIdx.x] = v; }
__global__ void copy(const volatile float* x, float* y) {
  stall();
  y[threadIdx.x] = x[threadIdx.x];
}
"""


@pytest.fixture
def cp(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture(params=[True, False], ids=["non_blocking", "blocking"])
def stream(cp, request):
    return cp.cuda.Stream(non_blocking=request.param)


def capture(stream, work):
    stream.synchronize()
    with stream:
        stream.begin_capture()
        try:
            work()
        finally:
            graph = stream.end_capture()
    return graph


def zeros(cp, shape=32):
    array = cp.zeros(shape, "f4")
    cp.cuda.Device().synchronize()
    return array


def replay(cp, graph):
    graph.launch()
    cp.cuda.Device().synchronize()


def forget(cp, gpu):
    """Makes Lanewise drop what it can, and gives the memory to others."""
    gc.collect()
    for _ in range(3):
        with cp.cuda.Stream(non_blocking=True) as other:
            lw.RawKernel(ADD, "k")(1, 32, (cp.zeros(32, "f4"),))
            other.synchronize()
    gpu.synchronize()
    gpu.trim()
    return [gpu.upload(np.full(32, -9, "f4")) for _ in range(8)]


def test_constants_around_a_capture(cp, gpu, stream):
    program, y = gpu.compile(CONSTANT), zeros(cp)
    kernel = program.kernel("k")
    first = capture(stream, lambda: kernel(1, 32, (y,)))
    with stream:
        kernel(1, 32, (y,))
        assert y.get()[0] == 3
    second = capture(stream, lambda: kernel(1, 32, (y,)))
    for gain, graph in [(7, second), (8, first)]:
        program.write_symbol("gain", gain)
        replay(cp, graph)
        assert y.get()[0] == gain


def test_constants_in_pytorchs_graphs(gpu):
    torch = pytest.importorskip("torch")
    program, y = gpu.compile(CONSTANT), torch.zeros(32, device="cuda")
    graphs = [torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()]
    for graph in graphs:
        with torch.cuda.graph(graph):
            program.kernel("k")(1, 32, (y,))
    program.write_symbol("gain", 7)
    graphs[1].replay()
    assert y[0].item() == 7


def test_a_replay_that_writes_a_constant(cp, gpu, stream):
    program, y, gain = gpu.compile(CONSTANT), zeros(cp), zeros(cp, 1)
    graph = capture(stream, lambda: gpu.adopt_stream(stream).copy(program.symbol("gain"), gain))
    for value in (4, 5):
        gain.fill(value)
        replay(cp, graph)
        program.kernel("k")(1, 32, (y,))
        assert y.get()[0] == value


@pytest.mark.parametrize(
    ("source", "choices"), [(ADD, ""), (NESTED, ""), (ADD, "scheduling=dynamic")]
)
@pytest.mark.parametrize("by_number", [False, True])
def test_a_graph_outlives_its_kernel_its_buffers_and_its_stream(
    cp, gpu, stream, source, choices, by_number
):
    y = zeros(cp)

    def work():
        kernel, between = gpu.compile(source).kernel("k").with_(choices), gpu.zeros(32, "f4")
        kernel(1, 32, (between,), stream=stream.ptr if by_number else stream)
        gpu.adopt_stream(stream.ptr).copy(y, between)

    graph = capture(stream, work)
    others = forget(cp, gpu)
    for count in (1, 2):
        replay(cp, graph)
        assert y.get()[0] == count
    assert all((other.download() == -9).all() for other in others)


def test_a_captured_product_outlives_its_stream(cp, gpu):
    a, c = cp.ones((64, 65536), "f4"), zeros(cp, (64, 64))
    stream = cp.cuda.Stream()
    handle = stream.ptr
    graph = capture(stream, lambda: gpu.adopt_stream(handle).matmul(lw.Matmul(), a, a.T, c))
    del stream
    forget(cp, gpu)
    replay(cp, graph)
    assert (c.get() == 65536).all()


def test_what_a_graph_kept_is_freed_with_it(cp, gpu, stream):
    kernel, y = gpu.compile(NESTED).kernel("k"), zeros(cp)

    def free_after_a_graph():
        replay(cp, capture(stream, lambda: kernel(1, 1, (y,))))
        gpu.trim()
        return cp.cuda.runtime.memGetInfo()[0]

    free = [free_after_a_graph() for _ in range(128)]
    # Each has 128 MiB. Other processes may come and go meanwhile.
    assert free[0] - free[-1] < 8 << 30


def test_nothing_spoils_the_capture_of_a_stream_of_ours(cp, gpu):
    ours, spare, y = gpu.create_stream(), [gpu.zeros(1024, "f4")], zeros(cp)
    kernel, meter = gpu.compile(ADD).kernel("k"), lw.Meter(gpu)

    def work():
        kernel(1, 32, (y,), stream=ours)
        spare.clear()
        gpu.zeros(4).download()
        gpu.trim()
        assert meter.total().operations == 0 and not gpu.is_idle()
        kernel(1, 32, (y,))

    replay(cp, capture(cp.cuda.ExternalStream(ours.native_handle), work))
    assert y.get()[0] == 2


def test_a_buffer_that_starts_pytorchs_use_of_the_gpu(gpu, script):
    pytest.importorskip("torch")
    script(f"""
        import lanewise as lw, torch
        gpu = lw.Device.cuda()
        kernel, buffer = gpu.compile({SLOW!r}).kernel("set"), gpu.zeros(32, "f4")
        kernel(1, 32, (buffer, 1))
        tensor = torch.as_tensor(buffer, device="cuda")
        assert tensor.cpu()[0] == 1
        with torch.cuda.stream(torch.cuda.Stream()):
            kernel(1, 32, (buffer, 2))
            assert tensor.cpu()[0] == 2
    """)


@pytest.mark.parametrize("is_prepared", [False, True])
def test_the_stream_that_an_array_names_waits_for_its_reader(cp, gpu, is_prepared):
    class Lent:
        pass

    x, y, lent = zeros(cp), gpu.zeros(32, "f4"), Lent()
    owners = lent.stream = cp.cuda.Stream(non_blocking=True)
    lent.__cuda_array_interface__ = x.__cuda_array_interface__ | {"stream": owners.ptr}
    kernel = gpu.compile(SLOW).kernel("copy")
    run = kernel.prepare(1, 32, lent, y).run if is_prepared else lambda: kernel(1, 32, (lent, y))
    for value in (1, 2):
        with owners:
            x.fill(value)
        run()
        with owners:
            x.fill(-1)
        assert y.download()[0] == value


def test_views_of_one_array_on_a_gpu(cp):
    source = "__global__ void k(int* a, int* b) { b[0] = 1; a[8] = 2; a[0] = b[0]; }"
    for library in (cp, pytest.importorskip("torch")):
        whole = cp.zeros(16, "i4")
        shared = whole if library is cp else library.from_dlpack(whole)
        lw.RawKernel(source, "k")(1, 1, (shared[:8], shared[8:]))
        assert whole.get()[0] == 2


def test_a_forked_child_is_told_why_it_has_no_gpu(gpu, script):
    script("""
        import os, lanewise as lw
        kernel = lw.Device.cuda().compile("__global__ void k() {}").kernel("k")
        kernel(1, 1, ())
        for use in (lambda: kernel(1, 1, ()), lambda: lw.Device.cuda().zeros(1 << 20)):
            if (child := os.fork()) == 0:
                try:
                    use()
                except lw.DeviceError as error:
                    os._exit("forked" not in str(error))
                os._exit(2)
            assert os.waitpid(child, 0)[1] == 0
    """)
