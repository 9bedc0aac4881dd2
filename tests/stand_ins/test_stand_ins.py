"""Python's CUDA libraries under `lanewise with`."""

import importlib.util
import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def needs(name):
    return pytest.mark.skipif(not importlib.util.find_spec(name), reason=f"no {name}")


def test_the_cases_for_cupy(python):
    words = ["-q", "--noconftest", "-p", "no:cacheprovider", str(HERE / "cupy_cases.py")]
    python(f"import pytest; raise SystemExit(pytest.main({words!r}))")


def test_a_real_cupy_is_hidden_only_on_the_cpu(python, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/cupy.py").write_text("__version__ = 'real'")
    (tmp_path / "site/sitecustomize.py").write_text("print('theirs')")
    source, path = "import cupy; print(cupy.__version__)", str(tmp_path / "site")
    assert re.fullmatch(r"theirs\n.*\+lanewise\n", python(source, PYTHONPATH=path).stdout)
    assert python(source, PYTHONPATH=path, LANEWISE_DEVICE="cuda").stdout == "theirs\nreal\n"


def test_check_finds_an_overrun_in_an_elementwise_kernel(python):
    source = """
        import cupy as cp
        shift = cp.ElementwiseKernel("raw T x", "T y", "y = x[i + {}]", "shift")
        total = cp.ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0")
        print(total(shift(cp.ones(99), cp.empty(99))))
    """
    assert "0 errors, 0 warnings" in python(source.format(0), "check").stderr
    report = python(source.format(1), "check", status=3).stderr
    assert "shift.operation:1: error: out-of-bounds read of 8 bytes" in report


def test_check_names_the_lines_of_python(python):
    source = """
        import threading
        import cupy as cp
        clear = cp.RawKernel('extern "C" __global__ void k(float* x) { x[threadIdx.x] = 0; }', "k")
        def make():
            return cp.zeros(8, cp.float32)
        def use(x):
            clear((1,), (9,), (x,))
        thread = threading.Thread(target=use, args=[make()])
        thread.start()
        thread.join()
    """
    report = python(source, "check", status=3).stderr
    assert re.search(r"launched in use at .*:8\n    called from run at .*threading.py", report)
    assert re.search(r"allocated in make at .*:6\n    called from <module> at .*:9\n\n", report)


@needs("cuda")
def test_cuda_bindings_compile_and_launch(python):
    python("""
        import ctypes
        import numpy as np
        from cuda.bindings import driver, nvrtc

        def ok(answer):
            assert answer[0] == 0, answer
            return answer[-1]

        source = b'extern "C" __global__ void square(int* x) { x[threadIdx.x] *= x[threadIdx.x]; }'
        program = ok(nvrtc.nvrtcCreateProgram(source, b"square.cu", 0, [], []))
        ok(nvrtc.nvrtcCompileProgram(program, 1, [b"--gpu-architecture=compute_80"]))
        code = b" " * ok(nvrtc.nvrtcGetPTXSize(program))
        ok(nvrtc.nvrtcGetPTX(program, code))
        ok(driver.cuInit(0))
        ok(driver.cuCtxCreate(None, 0, ok(driver.cuDeviceGet(0))))
        kernel = ok(driver.cuModuleGetFunction(ok(driver.cuModuleLoadData(code)), b"square"))
        x = np.arange(5, dtype=np.int32)
        address = ok(driver.cuMemAlloc(x.nbytes))
        ok(driver.cuMemcpyHtoD(address, x, x.nbytes))
        arguments = (int(address),), (ctypes.c_void_p,)
        ok(driver.cuLaunchKernel(kernel, 1, 1, 1, 5, 1, 1, 0, 0, arguments, 0))
        ok(driver.cuMemcpyDtoH(x, address, x.nbytes))
        assert x.tolist() == [0, 1, 4, 9, 16]
    """)


EXTENSION = '''
import torch, torch.utils.cpp_extension as builder
module = builder.load_inline("shift", "torch::Tensor shift(torch::Tensor x, int64_t by);", """
    #include <ATen/cuda/CUDAContext.h>
    #include <c10/cuda/CUDAGuard.h>
    #include <torch/library.h>

    template <class T> __global__ void move(const T* x, T* y, int by) {
      y[threadIdx.x + by] += x[threadIdx.x];
    }
    torch::Tensor shift(torch::Tensor x, int64_t by) {
      TORCH_CHECK(x.is_cuda() && x.device().type() == at::DeviceType::CUDA);
      const at::cuda::OptionalCUDAGuard guard(device_of(x));
      auto y = torch::empty({x.numel() + 1}, x.options().device(torch::kCUDA));
      C10_CUDA_CHECK(cudaMemset(y.data_ptr(), 0, y.nbytes()));
      AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "shift", [&] {
        move<<<1, x.numel(), 0, at::cuda::getCurrentCUDAStream()>>>(
            x.data_ptr<scalar_t>(), y.data_ptr<scalar_t>(), by);
      });
      C10_CUDA_KERNEL_LAUNCH_CHECK();
      return y;
    }
    torch::Tensor same(torch::Tensor x, int64_t) { return x; }
    TORCH_LIBRARY(own, m) { m.def("shift(Tensor x, int by) -> Tensor"); }
    TORCH_LIBRARY_IMPL(own, CUDA, m) { m.impl("shift", shift); }
    TORCH_LIBRARY_IMPL(own, CPU, m) { m.impl("shift", same); }
""", functions=["shift"], build_directory=".")
assert not torch.cuda.is_available() or torch.version.cuda
assert module.shift(torch.tensor([1.0, 2.0]), 1).tolist() == [0, 1, 2]
assert torch.ops.own.shift(torch.tensor([1.0, 2.0]).double(), 0).tolist() == [1, 2, 0]
'''


@needs("torch")
def test_a_pytorch_extension_runs_and_is_checked(python):
    python(EXTENSION)
    report = python(EXTENSION + "module.shift(torch.ones(2), 2)", "check", status=3).stderr
    assert "out-of-bounds" in report
    assert "1 error" in report


def test_coverage_lists_only_the_users_files(python, tmp_path):
    (tmp_path / "twice.h").write_text("__device__ float twice(float x) { return 2 * x; }\n")
    python(
        """
        import cupy
        more = {"preamble": '#include "twice.h"', "options": ("-I.",)}
        kernel = cupy.ElementwiseKernel("float32 x", "float32 y", "y = twice(x)", **more)
        assert kernel(cupy.ones(4, "float32")).sum() == 8
        """,
        tool="cover",
    )
    (counts,) = tmp_path.glob("*.info")
    files = [line[3:] for line in counts.read_text().splitlines() if line.startswith("SF:")]
    assert [tmp_path / name for name in files] == [tmp_path / "twice.h"]
