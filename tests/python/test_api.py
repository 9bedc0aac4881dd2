"""Devices, buffers, streams, plans, the cache and metrics."""

import gc
import json
import pickle
import weakref

import numpy as np
import pytest

import lanewise as lw


@pytest.fixture
def kernel(device, saxpy_source):
    return device.compile(saxpy_source).kernel("saxpy")


def test_devices(device):
    assert device in lw.Device.all()
    assert {device: 1}[pickle.loads(pickle.dumps(device))] == 1
    assert lw.Device(device.id) == device != "cpu"
    assert device.properties.max_block == (1024, 1024, 64)


def test_each_way_to_launch(device, kernel):
    x, y, stream = device.upload(np.ones(8, "f4")), device.zeros(8), device.default_stream
    kernel(1, 8, (8, 1, x, y))
    kernel.launch((1, 1), 8, 8, 2, x, y, shared_bytes=16)
    kernel.launch(stream, lw.LaunchConfig(grid=1, block=8), 8, 4, x, y)
    kernel.prepare(1, 8, (8, 8, x, y)).run(stream)
    assert y.download().tolist() == [15] * 8
    assert [each.name for each in kernel.signature.parameters] == ["n", "a", "x", "y"]


def test_compile_options(cpu):
    source = '#include "a.h"\n__global__ void k(int* x) { *x = A + B; }'
    program = cpu.compile(
        source, lw.CompileOptions(flags=["-DB=2"]), headers={"a.h": "#define A 1"}, engine="fibers"
    )
    x = np.zeros(1, "i4")
    launch = program.kernel("k").prepare(1, 1, x)
    launch.run()
    assert (x[0], launch.code.engine) == (3, lw.Engine.fibers)
    with pytest.raises(lw.UsageError, match="engine cannot be 'steam'"):
        cpu.compile(source, engine="steam")


def test_a_diagnostic_that_is_not_utf8(cpu, tmp_path):
    (tmp_path / "k.cu").write_bytes(b"#error caf\xe9")
    with pytest.raises(lw.CompileError, match="caf"):
        cpu.compile_file(tmp_path / "k.cu")


@pytest.mark.parametrize("dtype", ["f2", "f8", "i1", "u8", "?", "c8", "f4,i2"])
@pytest.mark.parametrize("order", "CF")
def test_a_buffer_keeps_shape_order_and_type(device, dtype, order):
    values = np.arange(6).reshape(2, 3).astype(dtype, order=order)
    buffer = device.upload(values)
    assert (buffer.shape, buffer.dtype, buffer.size_bytes) == ((2, 3), dtype, values.nbytes)
    for back in (buffer.download(), np.asarray(buffer)):
        np.testing.assert_array_equal(back, values, strict=True)
    assert buffer.slice(1, 1).download()[0] == values.ravel(order)[1]


def test_buffers_refuse_what_cannot_be(device):
    buffer = device.zeros(4)
    for wrong, cause in [
        (lambda: device.zeros(-1), "shape"),
        (lambda: device.zeros((1 << 40, 1 << 40)), "shape"),
        (lambda: device.empty(1, object), "dtype object"),
        (lambda: buffer.write(np.zeros(2)), "float64"),
        (lambda: buffer.write(device.zeros(4, "i4")), "int32"),
        (lambda: device.zeros((2, 3)).write(np.zeros((3, 2), "f4")), "3x2"),
        (lambda: buffer.write([1, 2]), "16 bytes"),
        (lambda: buffer.read_only().write([1] * 4), "read-only"),
        (lambda: buffer[::2], "step"),
    ]:
        with pytest.raises(lw.UsageError, match=cause):
            wrong()


@pytest.mark.parametrize("share", [np.asarray, np.from_dlpack])
def test_a_shared_buffer_is_finished_when_numpy_looks(cpu, saxpy_source, share):
    x, y = cpu.upload(np.ones(1 << 22, "f4")), cpu.zeros(1 << 22)
    view = share(y)
    cpu.compile(saxpy_source).kernel("saxpy")(1 << 14, 256, (1 << 22, 3, x, y))
    assert view[-1] == 3
    assert not share(x.read_only()).flags.writeable
    del y
    assert (view == 3).all()


def test_kept_work_finishes_for_a_buffer_that_is_shared_later(cpu, saxpy_source):
    x, y = cpu.upload(np.ones(1 << 22, "f4")), cpu.zeros(1 << 22)
    launch = cpu.compile(saxpy_source).kernel("saxpy").prepare(1 << 14, 256, 1 << 22, 1, x, y)
    with lw.Graph(cpu) as graph:
        launch.run()
    step, view = graph.compile(), np.asarray(y)
    for count, work in enumerate((step, launch), 1):
        work.run()
        assert view[-1] == count


def test_a_shared_variable_is_finished_when_numpy_looks(cpu):
    program = cpu.compile("""__device__ float all[1 << 22];
        __global__ void k() { all[blockIdx.x * 256 + threadIdx.x] += 1; }""")
    kernel, view = program.kernel("k"), np.asarray(program.symbol("all"))
    kernel(1 << 14, 256, ())
    assert view[-1] == 1


def test_dlpack_copies_when_asked(cpu):
    buffer = cpu.upload([1.0, 2.0])
    np.from_dlpack(buffer, copy=True)[0] = 5
    assert np.from_dlpack(buffer, copy=True).tolist() == [1, 2]


def test_a_copy_does_not_scramble_an_array(cpu):
    columns, flat = np.arange(6.0).reshape(3, 2).T, np.zeros(6)
    for copy in (cpu.default_stream.copy, lw.Graph(cpu).copy):
        with pytest.raises(lw.UsageError, match="Fortran"):
            copy(np.zeros((2, 3)), columns)
    cpu.default_stream.copy(flat, columns)
    assert flat.tolist() == list(range(6))


def test_a_view_holds_its_array_and_then_lets_go(cpu):
    values = np.arange(4, dtype="f4")
    watch, part = weakref.ref(values), cpu.view(values)[2:]
    del values
    assert part.download().tolist() == [2, 3]
    del part
    gc.collect()
    assert watch() is None


def test_streams_and_events(device, kernel):
    first, second = device.create_stream(), device.create_stream()
    x, y, host = device.upload(np.ones(64, "f4")), device.zeros(64), device.pinned(64)
    start = first.record()
    kernel(1, 64, (64, 5, x, y), stream=first)
    done = first.record()
    second.wait(done)
    second.copy(host, y)
    second.synchronize()
    assert np.asarray(host).tolist() == [5] * 64
    assert done.is_done() and done.milliseconds_since(start) > 0


def test_a_crash_is_an_exception(cpu):
    kernel = cpu.compile("__global__ void k(int* x, int* y) { *y = *x; }").kernel("k")
    with pytest.raises(lw.DeviceError, match="'k'"):
        kernel(1, 1, (None, np.zeros(1, "i4")))


def test_the_checked_mode_knows_an_arrays_bounds(saxpy_source):
    values = np.zeros(64, "f4")
    with pytest.raises(lw.CheckError, match="saxpy"):
        lw.RawKernel(saxpy_source, "saxpy", check=True)(1, 32, (9, 1, values[:16], values[32:40]))


def test_matmul(cpu):
    a, b = np.arange(6, dtype="f4").reshape(2, 3), np.ones((3, 4), "f4")
    c, bias = np.zeros((2, 4), "f4"), np.full(4, -5, "f4")
    cpu.default_stream.matmul(lw.Matmul(m=2, n=4, k=3, activation="relu"), a, b, c, bias)
    np.testing.assert_array_equal(c, np.maximum(a @ b + bias, 0))


def test_plans_and_tuning(cpu, saxpy_source):
    kernel = cpu.compile(saxpy_source).kernel("saxpy").with_("unroll=2", lanes=8)
    x, y = np.ones(4096, "f4"), np.zeros(4096, "f4")
    launch = kernel.prepare(16, 256, 4096, 2, x, y)
    plan = launch.plan()
    assert plan.requested == lw.PlanChoices(lanes=8, unroll=2)
    assert (plan.choices.code.lanes, plan.analysis.kind) == (8, "elementwise")
    assert "saxpy" in repr(plan) and "<td" in plan._repr_html_()
    trials = []
    assert lw.tune(launch, time_limit=0.3, progress=trials.append).planned_ms > 0
    assert all(trial.kernel == "saxpy" for trial in trials)
    assert not y.any()


def test_the_cache(cpu, saxpy_source, tmp_path):
    cache, before = lw.KernelCache(folder=tmp_path), cpu.cache
    cpu.set_cache(cache)
    try:
        cache.start_recording()
        key = cpu.compile(saxpy_source).kernel("saxpy").compile(64).cache_key
        profile = cache.stop_recording()
    finally:
        cpu.set_cache(before)
    assert cache.describe(key).metadata.format == "cpu_object"
    own = cache.make_key("mine", b"\0")
    cache.add_or_update(own, lw.CacheEntry(b"\0\1"))
    assert cache.try_get(own).bytes == b"\0\1"
    assert cache.clear() == 3
    names = []
    cache.warm(profile, cpu, lambda done, total, name: names.append(name))
    assert "saxpy" in names and cache.try_get(key)


def test_metrics_and_traces(device, kernel):
    x, meter, trace = device.zeros(4), lw.Meter(device), lw.Trace()
    for _ in range(3):
        kernel(1, 4, (4, 1, x, x))
    assert meter.of(kernel).operations == meter.by_name()["saxpy"].successes == 3
    assert any(event.get("name") == "saxpy" for event in json.loads(trace.to_json())["traceEvents"])


@pytest.mark.parametrize("level", ["Os", "size", lw.OptimizationLevel.size])
def test_options_take_the_same_spellings_everywhere(level):
    assert lw.CompileOptions(optimization=level).optimization == lw.OptimizationLevel.size
    assert lw.PlanChoices(optimization=level).optimization == lw.OptimizationLevel.size
    assert lw.CompileOptions(engine="auto").engine == lw.Engine.automatic
    for dtype in ("float16", "f2", np.float16, np.dtype("f2")):
        assert lw.Matmul(type=dtype).type == lw.NumberType.float16


@pytest.mark.parametrize(
    ("fields", "wanted"),
    [
        ({"optimization": 2}, "choose among O0, O1, O2, O3, Os"),
        ({"flags": "-O2"}, r"it takes Sequence\[str\]"),
        ({"check": "yes"}, "it takes bool"),
        ({"directory": float}, "it takes str"),
    ],
)
def test_a_wrong_option_is_told_what_is_wanted(fields, wanted):
    with pytest.raises(lw.UsageError, match=wanted):
        lw.CompileOptions(**fields)
