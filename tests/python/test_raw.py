"""RawKernel and RawModule, as CuPy's users expect them."""

import copy
import io
import pickle

import numpy as np
import pytest

import lanewise as lw

MODULE = """
__constant__ float weights[2][2];
__device__ int calls = 0;
template <class T, int N> __global__ void scale(T* x) { x[threadIdx.x] *= N; }
extern "C" __global__ void weigh(float* x) {
  x[threadIdx.x] = weights[1][threadIdx.x] + OFFSET;
  atomicAdd(&calls, 1);
}
"""


def test_it_compiles_at_the_first_call_only(saxpy_source):
    before = lw.compile_count()
    kernel = lw.RawKernel(saxpy_source + "// unseen", "saxpy")
    assert lw.compile_count() == before
    x, y = np.ones(1 << 20, "f4"), np.zeros(1 << 20, "f4")
    kernel((4096,), (256,), (x.size, 2, x, y))
    assert (y == 2).all()
    compiled = lw.compile_count()
    kernel(grid=[1], block=[np.int32(256)], args=[5, 0.5, x, y])
    assert lw.compile_count() == compiled > before
    assert y[4:6].tolist() == [2.5, 2]


def test_errors_come_at_the_call():
    with pytest.raises(lw.CompileError, match="undeclared identifier 'oops'"):
        lw.RawKernel("__global__ void k() { oops; }", "k", device="cpu")(1, 1, ())
    with pytest.raises(lw.UsageError, match="no kernel 'j'"):
        lw.RawModule(code="__global__ void k() {}").get_function("j")


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({}, "either"),
        ({"code": "", "options": "-DA"}, "sequence of strings"),
        ({"code": "", "backend": "gcc"}, "backend"),
        ({"code": "", "colour": 1}, "no option 'colour'"),
        ({"code": "", "device": "tpu"}, "no device 'tpu'"),
        ({"path": "kernel.cubin"}, "source only"),
    ],
)
def test_wrong_keywords(keywords, cause):
    with pytest.raises(lw.UsageError, match=cause):
        lw.RawModule(**keywords)


def test_templates_options_and_variables(device):
    module = lw.RawModule(
        code=MODULE, options=("-DOFFSET=10",), name_expressions=["scale<int, 3>"], device=device
    )
    numbers, x = device.upload([1, 2], "i4"), device.zeros(2)
    module.get_function("scale<int, 3>")((1,), (2,), (numbers,))
    module.program().symbol("weights").write([[1, 2], [3, 4]])
    module.get_function("weigh")((1,), (2,), (x,))
    module.get_function("scale<float, 2>")((1,), (2,), (x,))
    assert numbers.download().tolist() == [3, 6]
    assert x.download().tolist() == [26, 28]
    assert module.program().symbol("calls").download().tolist() == [2]


def test_get_global_is_memory_for_an_array():
    module = lw.RawModule(code=MODULE, options=("-DOFFSET=0",), device="cpu")
    weights = np.ndarray((4,), np.float32, module.get_global("weights"))
    weights[...] = [1, 2, 3, 4]
    x = np.zeros(2, "f4")
    module.get_function("weigh")((1,), (2,), (x,))
    assert x.tolist() == [3, 4]


def test_a_variable_on_another_device_is_not_ignored(gpu):
    module = lw.RawModule(code=MODULE, options=("-DOFFSET=0",))
    module.get_global("weights")
    with pytest.raises(lw.UsageError, match="pass device='cpu'"):
        module.get_function("weigh")(1, 2, (np.zeros(2, "f4"),))


def test_dynamic_shared_memory_and_attributes(device):
    source = """__global__ void __launch_bounds__(64) k(int* out) {
        __shared__ int fixed[64];
        extern __shared__ int more[];
        fixed[threadIdx.x] = more[20000 + threadIdx.x] = threadIdx.x;
        __syncthreads();
        out[threadIdx.x] = more[20063 - threadIdx.x] + fixed[1]; }"""
    kernel, out = lw.RawKernel(source, "k", device=device), device.zeros(64, "i4")
    kernel.max_dynamic_shared_size_bytes = 81000
    kernel.preferred_shared_memory_carveout = 100
    kernel((1,), (64,), (out,), shared_mem=81000)
    assert out.download().tolist() == list(range(64, 0, -1))
    attributes = kernel.attributes
    assert attributes["max_threads_per_block"] == 64
    assert attributes["shared_size_bytes"] == 256
    assert attributes["max_dynamic_shared_size_bytes"] == 81000
    assert attributes["preferred_shared_memory_carveout"] == 100
    assert (attributes["num_regs"] > 0) == (device.kind == "cuda")
    with pytest.raises(lw.UsageError, match="room for"):
        kernel.max_dynamic_shared_size_bytes = 1 << 20


def test_cooperative_groups(device):
    source = """#include <cooperative_groups.h>
        __global__ void k(int* x, int* y) {
          x[blockIdx.x] = blockIdx.x;
          cooperative_groups::this_grid().sync();
          y[blockIdx.x] = x[3 - blockIdx.x]; }"""
    x, y = device.zeros(4, "i4"), device.zeros(4, "i4")
    lw.RawKernel(source, "k", enable_cooperative_groups=True)((4,), (1,), (x, y))
    assert y.download().tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize("clone", [lambda x: pickle.loads(pickle.dumps(x)), copy.deepcopy])
def test_pickling(clone):
    module = lw.RawModule(code=MODULE, options=("-DOFFSET=1",), device="cpu", engine="fibers")
    kernel, x = module.get_function("scale<float, 3>"), np.ones(1, "f4")
    kernel.max_dynamic_shared_size_bytes = 64
    for each in (kernel, clone(kernel), clone(module).get_function("scale<float, 3>")):
        each(1, 1, (x,))
        assert each.kernel.compile(1).engine == "fibers"
    assert x[0] == 27
    assert clone(kernel).max_dynamic_shared_size_bytes == 64


def test_settings_pickle_with_the_kernel(saxpy_source):
    kernel = lw.RawKernel(saxpy_source, "saxpy", choices=lw.CodeChoices(lanes=8), device="cpu")
    x = np.ones(64, "f4")
    launch = pickle.loads(pickle.dumps(kernel)).kernel.prepare(1, 64, 64, 1, x, x)
    assert ("lanes", 8) in launch.plan().choices.entries()


@pytest.mark.parametrize(
    ("include", "options"),
    [
        ('#include "value.h"', []),
        ("#include <value.h>", ["-I{}"]),
        ("#include <value.h>", ["", "-isystem", "{}"]),
        ("#include <value.h>", ["--include-path={}"]),
        ("#include <{}/value.h>", []),
        ('#define HEADER "value.h"\n#include HEADER', []),
    ],
)
def test_a_new_kernel_sees_a_changed_header(tmp_path, monkeypatch, include, options):
    monkeypatch.chdir(tmp_path)
    source = include.format(tmp_path) + "\n__global__ void k(int* x) { *x = VALUE; }"
    x = np.zeros(1, "i4")
    for value in (1, 22):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}")
        lw.RawKernel(source, "k", [each.format(tmp_path) for each in options])(1, 1, (x,))
        assert x[0] == value


def test_a_source_file_and_its_warnings(tmp_path):
    file, log = tmp_path / "é k.cu", io.StringIO()
    file.write_text('#warning "mind"\n__global__ void k() {}')
    lw.RawModule(path=file).compile(log_stream=log)
    assert "mind" in log.getvalue()


@pytest.mark.parametrize(
    "directive",
    ['#embed "value"', '#include "value"', '# /**/ inc\\\nlude "value"', "%:include NAME"],
)
def test_a_new_kernel_sees_a_changed_file(directive, tmp_path, monkeypatch):
    source = f"""#define NAME "value"
        __global__ void k(int* y) {{ *y = (\n{directive}\n) % 48; }}"""
    y = np.zeros(1, "i4")
    for folder, value in [("a", 1), ("a", 2), ("b", 3)]:
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        (tmp_path / folder / "value").write_text(str(value))
        lw.RawKernel(source, "k")(1, 1, (y,))
        assert y[0] == value
