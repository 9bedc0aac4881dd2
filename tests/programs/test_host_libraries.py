"""The headers and the manual of CUDA's libraries, and the modules that the driver API loads."""

import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
HEADERS = ["cublas_v2.h", "cublasLt.h", "cufftXt.h", "curand.h", "cusparse.h", "cuda.h", "nvrtc.h"]
INCLUDES = "".join(f"#include <{name}>\n" for name in HEADERS)


@pytest.fixture
def toolkit(lanewise):
    return Path(lanewise("toolkit").stdout.strip())


@pytest.fixture
def defined(toolkit):
    files = [toolkit / f"lib64/liblanewise_{name}.so" for name in ("cuda", "cumath")]
    table = subprocess.check_output(["nm", "-D", "--defined-only", *files], text=True)
    return set(re.findall(r" [Ti] ((?:cu|nvrtc)\w+)", table))


def plain(names):
    return {re.sub(r"(_v2|_64|_ptsz|_internal)+$", "", name) for name in names}


def test_the_manual_lists_the_functions_that_there_are(defined):
    page = (HERE.parents[1] / "docs/reference/host-libraries.md").read_text()
    patterns = " ".join(re.findall(r"```text\n(.*?)```", page, re.DOTALL)).split()
    assert all(re.fullmatch(r"[\w{},]+", pattern) for pattern in patterns)
    listed = subprocess.check_output(["bash", "-c", "echo " + " ".join(patterns)], text=True)
    assert set(listed.split()) == plain(defined)


def test_the_headers_declare_those_functions(toolkit, defined):
    def declared(text):
        names = re.findall(r"(?:Status_t|Result|CUresult|char\*)\s+((?:cu|nvrtc)\w+)\(", text)
        return {name for name in names if not name.startswith("cuda")}

    text = subprocess.check_output(
        ["g++", "-E", "-xc++", "-I", toolkit / "include", "-"], input=INCLUDES, text=True
    )
    absent = declared((toolkit / "include/lanewise/driver/undefined.h").read_text())
    assert plain(declared(text) - absent) == plain(defined)


@pytest.mark.parametrize("compiler", [["gcc", "-xc", "-std=c99"], ["g++", "-xc++", "-std=c++11"]])
def test_a_host_compiler_takes_the_headers(toolkit, compiler):
    source = INCLUDES + "#include <nvml.h>\n#include <nvtx3/nvToolsExtCudaRt.h>\n"
    options = ["-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I", toolkit / "include", "-"]
    assert subprocess.run([*compiler, *options], input=source, text=True).returncode == 0


def test_a_host_compiler_takes_narrow_floats_and_thrust(lanewise, start, write):
    source = """#include <cuda_fp4.h>
    #include <thrust/host_vector.h>
    #include <cstdio>
    int main() {
      const thrust::host_vector<float> x(1, 1.3f);
      printf("%g %d %g %g", float(__nv_fp8_e4m3(x[0])), int((signed char)__nv_fp8_e5m2(1000)),
             float(__nv_fp8_e8m0((1L << 60) + 1)) / 0x1p60, float(__nv_fp4_e2m1(x[0])));
    }"""
    write({"app.cpp": source})
    lanewise("nvcc", "-std=c++17", "app.cpp")
    assert start("./a.out").stdout == "1.25 127 2 1.5"


LOADER = """#include <cuda.h>
#include <stdio.h>
int main(int count, char** words) {
  CUcontext context; CUmodule module; CUfunction kernel; CUdeviceptr address; int answer = 0;
  void* arguments[] = {&address};
  cuInit(0);
  cuCtxCreate(&context, NULL, 0, 0);
  const char* name;
  cuGetErrorName(cuModuleLoad(&module, words[1]), &name);
  if (name[5] == 'E') return printf("%s", name) < 0;
  cuModuleGetFunction(&kernel, module, "answer");
  cuMemAlloc(&address, 4);
  cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
  cuMemcpyDtoH(&answer, address, 4);
  printf("%d", answer);
}"""


@pytest.fixture
def load(lanewise, start, write, on):
    write({"loader.c": LOADER})
    lanewise("nvcc", "loader.c", "-lcuda", "-o", "loader")
    return lambda path: start("./loader", path, on=on)


@pytest.mark.parametrize("kind", ["ptx", "cubin", "fatbin"])
def test_a_module_from_nvcc_survives_as_text(lanewise, load, kind):
    lanewise("nvcc", f"-{kind}", HERE / "stored/module_1.cu")
    text = Path(f"module_1.{kind}").read_text(encoding="ascii")
    Path("as säved").write_bytes(text.strip().replace("\n", "\r\n").encode("utf-8-sig"))
    assert load(f"module_1.{kind}").stdout == load("as säved").stdout == "42"


def test_a_module_from_an_earlier_release_loads(load):
    assert load(HERE / "stored/module_1.ptx").stdout == "42"


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda text: text[: len(text) // 2], "cut short or damaged"),
        (lambda text: text.replace(b"00", b"01", 9), "cut short or damaged"),
        (lambda text: text.replace(b"module 1", b"module 2"), "a later release"),
        (lambda _: b"\x7fELF\x02\x01\x01", "a cubin from NVIDIA's tools"),
        (lambda _: b".version 8.0\n.target sm_80\n", "is PTX"),
    ],
)
def test_another_file_is_refused_with_the_reason(load, change, complaint):
    Path("changed").write_bytes(change((HERE / "stored/module_1.ptx").read_bytes()))
    done = load("changed")
    assert done.stdout == "CUDA_ERROR_INVALID_IMAGE"
    assert complaint in done.stderr


MISTAKES = """#include <cublas_v2.h>
#include <curand.h>
#include <cusparse.h>
int main() {
  float *x, one = 1;
  int* index;
  cudaMalloc(&x, 40);
  cudaMallocManaged(&index, 4);
  cublasHandle_t blas;
  cublasCreate(&blas);
  puts(cublasGetStatusName(cublasSscal(blas, 11, &one, x, 1)));
  printf("%d\\n", cublasSger(blas, 3, 3, &one, x, 1, x, 1, x, /*lda=*/2));
  curandGenerator_t generator;
  printf("%d\\n", curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_MT19937));

  cusparseHandle_t sparse; cusparseSpMatDescr_t a; cusparseDnVecDescr_t v;
  cusparseCreate(&sparse);
  *index = 1 << 30;
  cusparseCreateCoo(&a, 9, 9, 1, index, index, x, CUSPARSE_INDEX_32I, {}, CUDA_R_32F);
  cusparseCreateDnVec(&v, 9, x, CUDA_R_32F);
  cusparseSpMV(sparse, {}, &one, a, v, &one, v, CUDA_R_32F, {}, nullptr);
  puts(cudaGetErrorName(cudaDeviceSynchronize()));
}"""


def test_the_cpu_names_the_function_and_its_mistake(lanewise, start, write):
    write({"app.cu": MISTAKES})
    lanewise("nvcc", "app.cu", "-lcublas", "-lcurand", "-lcusparse")
    done = start("./a.out")
    assert done.stdout == "CUBLAS_STATUS_INVALID_VALUE\n7\n103\ncudaErrorIllegalAddress\n"
    assert "cublasSscal_v2: x needs 11 elements" in done.stderr
    assert "curandCreateGenerator: a Mersenne Twister is not supported" in done.stderr
    assert "cusparseSpMV: an index or an offset" in done.stderr
