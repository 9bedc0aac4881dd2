"""The runtime API, through the programs in this folder."""

import re
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def name_of(path):
    return path.stem


@pytest.mark.parametrize("folder", sorted((HERE / "recorded").iterdir()), ids=name_of)
def test_it_prints_what_it_did_with_nvcc(lanewise, start, on, folder, tmp_path):
    sources = sorted(path for path in folder.iterdir() if path.suffix in (".cu", ".cpp", ".c"))
    flags = (folder / "flags").read_text().split() if (folder / "flags").exists() else []
    lanewise("nvcc", "-O2", "-arch=sm_90", *sources, *flags, "-o", tmp_path / "app")
    assert start(tmp_path / "app", on=on).stdout == (folder / "expected.txt").read_text()


@pytest.mark.parametrize("source", sorted((HERE / "own").glob("*.cu")), ids=name_of)
def test_it_passes_its_own_checks(lanewise, start, on, source, tmp_path):
    def listed(label):
        return " ".join(re.findall(rf"^// {label}: (.*)", source.read_text(), re.MULTILINE)).split()

    lanewise("nvcc", "-O2", source, *listed("FLAGS"), "-o", tmp_path / "app")
    settings = dict(setting.split("=") for setting in listed("ENV"))
    assert re.fullmatch(
        r"[1-9]\d* checks hold\n", start(tmp_path / "app", on=on, **settings).stdout
    )


@pytest.mark.parametrize("stored", sorted((HERE / "stored").glob("*.o")), ids=name_of)
def test_an_object_from_an_earlier_release_runs(lanewise, start, on, stored, tmp_path):
    lanewise("nvcc", stored, "-o", tmp_path / "app")
    assert start(tmp_path / "app", on=on).stdout == "63 42 7.5\n"


def test_an_object_from_a_later_release_is_refused(lanewise, start, tmp_path):
    stored = (HERE / "stored/format_1.o").read_bytes()
    (tmp_path / "later.o").write_bytes(stored.replace(b"LANEWISE\1\0", b"LANEWISE\x63\0"))
    lanewise("nvcc", tmp_path / "later.o", "-o", tmp_path / "app")
    assert "has format 99" in start(tmp_path / "app", status=1).stderr


FAULTS = """
#include <cstdio>
__global__ void scribble(int* p) { p[threadIdx.x] = 1; }
int main() {
  scribble<<<1, 32>>>((int*)16);
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
  puts(cudaGetErrorName(cudaFree(nullptr)));
}
"""


def test_a_fault_names_its_kernel_once(lanewise, start, write, on):
    write({"app.cu": FAULTS})
    lanewise("nvcc", "app.cu")
    done = start("./a.out", on=on)
    assert done.stdout.split() == ["cudaErrorIllegalAddress"] * 2
    assert done.stderr.count("kernel 'scribble'") == 1


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"on": "tpu"}, "LANEWISE_DEVICE is 'tpu'; use cpu or cuda"),
        ({"LANEWISE_CPU_DEVICES": "0"}, "LANEWISE_CPU_DEVICES is 0; use a number from 1 to 64"),
        ({"on": "cuda", "CUDA_VISIBLE_DEVICES": ""}, "no GPU"),
        ({"on": "", "CUDA_VISIBLE_DEVICES": ""}, "no GPU, so kernels run on the CPU"),
    ],
)
def test_the_choice_of_device_is_explained(lanewise, start, write, settings, complaint):
    write({"app.cu": "int main() { cudaFree(nullptr); cudaFree(nullptr); }"})
    lanewise("nvcc", "app.cu")
    (line,) = start("./a.out", **settings).stderr.splitlines()
    assert complaint in line


def test_kernels_print_when_the_host_waits(lanewise, start, write, on):
    source = """#include <cstdio>
    __global__ void greet() { printf("kernel\\n"); }
    int main() { greet<<<1, 1>>>(); puts("before"); cudaDeviceSynchronize(); puts("after"); }"""
    write({"app.cu": source})
    lanewise("nvcc", "app.cu")
    assert start("./a.out", on=on).stdout.split() == ["before", "kernel", "after"]


def test_checked_mode_knows_the_bounds_of_raw_pointers(lanewise, write):
    source = """__global__ void overrun(int* p) { p[threadIdx.x] = 1; }
    int main() { int* p; cudaMalloc(&p, 124); overrun<<<1, 32>>>(p);
                 return cudaDeviceSynchronize() == cudaSuccess ? 0 : 9; }"""
    write({"app.cu": source})
    assert "app.cu:1" in lanewise("run", "--check", "app.cu", status=3).stderr


def test_launches_block_when_asked_to(lanewise, write, start):
    source = """__global__ void stop() { __trap(); }
    int main() { stop<<<1, 1>>>(); return cudaGetLastError() == cudaSuccess ? 0 : 9; }"""
    write({"app.cu": source})
    lanewise("nvcc", "app.cu")
    start("./a.out", status=9, CUDA_LAUNCH_BLOCKING="1")


def test_the_drivers_deprecated_launch_and_its_copies_of_arrays(lanewise, write, start, on):
    kernel = """extern "C" __global__ void add(float* x, float y) {
      x[blockIdx.x * 2 + threadIdx.x] += y;
    }"""
    host = """#include <assert.h>
    #include <cuda.h>
    #define OK(call) assert(call == CUDA_SUCCESS)
    int main() {
      CUcontext context, same; CUmodule module; CUfunction add; CUdeviceptr x; CUarray array;
      OK(cuInit(0)); OK(cuCtxCreate(&context, 0, 0, 0));
      OK(cuCtxAttach(&same, 0)); OK(cuCtxDetach(same));
      OK(cuModuleLoad(&module, "add.ptx")); OK(cuModuleGetFunction(&add, module, "add"));
      CUDA_ARRAY_DESCRIPTOR shape = {4, 0, CU_AD_FORMAT_FLOAT, 2}, found;
      OK(cuArrayCreate(&array, &shape)); OK(cuArrayGetDescriptor(&found, array));
      assert(found.Width == 4 && found.Format == CU_AD_FORMAT_FLOAT && found.NumChannels == 2);
      float values[8] = {0, 1, 2, 3, 4, 5, 6, 7};
      OK(cuMemcpyHtoA(array, 0, values, 32));
      OK(cuMemAlloc(&x, 16)); OK(cuMemcpyAtoD(x, array, 8, 16));
      OK(cuFuncSetBlockShape(add, 2, 1, 1)); OK(cuParamSetv(add, 0, &x, 8));
      OK(cuParamSetf(add, 8, 10)); OK(cuParamSetSize(add, 12)); OK(cuLaunchGrid(add, 2, 1));
      OK(cuMemcpyDtoA(array, 16, x, 16)); OK(cuMemcpyAtoH(values, array, 0, 32));
      assert(values[3] == 3 && values[4] == 12 && values[7] == 15);
      OK(cuCtxDetach(context));
      assert(cuCtxSynchronize() == CUDA_ERROR_INVALID_CONTEXT);
    }"""
    write({"add.cu": kernel, "host.c": host})
    lanewise("nvcc", "-ptx", "add.cu")
    lanewise("nvcc", "host.c", "-lcuda")
    start("./a.out", on=on)
