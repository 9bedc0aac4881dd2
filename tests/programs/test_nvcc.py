"""Our nvcc, as build files and people call it."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PRINTS_VALUE = """#include <cstdio>
__global__ void get(int* out) { *out = VALUE; }
int main() {
  int* out;
  cudaMallocManaged(&out, 4);
  get<<<1, 1>>>(out);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;
  printf("%d", *out);
}
"""
CALLS_HELPER = "__device__ int helper(int);\n#define VALUE helper(20)\n" + PRINTS_VALUE
HELPER = "__device__ int helper(int x) { return 2 * x + 2; }"


@pytest.fixture
def nvcc(lanewise):
    return lambda *words, **options: lanewise("nvcc", *words, **options)


@pytest.mark.parametrize(
    "options",
    [
        ["-DVALUE=42"],
        ["--define-macro", "UNUSED=1,VALUE=max(42,1)"],
        ["-Xcompiler", "-fPIC,-DVALUE=42"],
        ["-Xcompiler=-Wall -Werror -fno-gnu-unique -DVALUE=42"],
        ["--options-file", "a b.txt"],
        ["@a b.txt"],
        ["-I", "dossier é", "-include", "value.h", "-std=c++11", "-G", "-lineinfo", "-lcuda"],
        ["-DVALUE=42", "-gencode", "arch=compute_60,code=[sm_60,compute_60]", "-cudart", "shared"],
        ["-DVALUE=42", "-ccbin", "gcc", "-Xlinker", "--as-needed,-z,now", "-O0", "-g"],
    ],
)
def test_options(nvcc, start, write, options):
    files = {
        "a b.txt": '\ufeff-O1\r\n"-DVALUE=40 + 2"\r\n',
        "dossier é/value.h": "#define VALUE 42",
    }
    write(files | {"mon été.cu": "\ufeff" + PRINTS_VALUE.replace("\n", "\r\n")})
    assert nvcc("mon été.cu", *options, "-o", "mon app").stderr == ""
    assert start("./mon app").stdout == "42"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "800"),
        (["-arch=sm_52"], "800"),
        (["-arch=sm_75"], "750"),
        (["-arch=sm_90"], "900"),
        (["-arch=sm_90", "-gencode=arch=compute_80,code=sm_80"], "800"),
    ],
)
def test_the_cpu_runs_the_nearest_architecture(nvcc, start, write, options, expected):
    value = "#ifdef __CUDA_ARCH__\n#define VALUE __CUDA_ARCH__\n#else\n#define VALUE 0\n#endif\n"
    write({"app.cu": value + PRINTS_VALUE})
    nvcc("app.cu", *options)
    assert start("./a.out").stdout == expected


def test_code_that_fails_only_for_a_newer_gpu_is_a_warning(nvcc, start, write):
    write({"app.cu": "#if __CUDA_ARCH__ >= 900\n#error too new\n#endif\n" + PRINTS_VALUE})
    assert (
        "sm_90, which does not compile: too new"
        in nvcc("app.cu", "-DVALUE=1", "-arch=sm_90").stderr
    )
    assert start("./a.out").stdout == "1"


def test_an_archive_gives_what_only_kernels_need(nvcc, start, write, on):
    write({"app.cu": CALLS_HELPER, "helper.cu": HELPER})
    nvcc("-dc", "app.cu")
    nvcc("-lib", "-rdc=true", "helper.cu", "-o", "libhelper.a")
    nvcc("-dlink", "app.o", "-L.", "-lhelper", "-o", "link.o")
    nvcc("app.o", "link.o", "-L.", "-lhelper")
    assert start("./a.out", on=on).stdout == "42"


def test_sources_keep_their_own_static_kernels_and_variables(nvcc, start, write):
    part = """static __device__ int own = N; static __global__ void add(int* p) { *p += own; }
    void NAME(int* p) { int more = 10 * N; add<<<1, 1>>>(p);
                        cudaMemcpyToSymbol(own, &more, 4); add<<<1, 1>>>(p); }"""
    main = """#include <cstdio>
    void one(int*); void two(int*);
    int main() { int* p; cudaMallocManaged(&p, 4); *p = 0; one(p); two(p);
                 cudaDeviceSynchronize(); printf("%d", *p); }"""
    write({"part.cu": part, "main.cu": main})
    for mode in ("-c", "-dc"):
        nvcc(mode, "part.cu", "-DN=1", "-DNAME=one", "-o", "one.o")
        nvcc(mode, "part.cu", "-DN=2", "-DNAME=two", "-o", "two.o")
        nvcc("main.cu", "one.o", "two.o")
        assert start("./a.out").stdout == "33"


def test_a_shared_library_is_loaded_and_unloaded(nvcc, start, write):
    source = PRINTS_VALUE.replace("int main()", 'extern "C" int run()').replace(
        "printf(", "return ("
    )
    script = """import _ctypes, ctypes
for _ in range(2):
    library = ctypes.CDLL("./libapp.so")
    print(library.run())
    _ctypes.dlclose(library._handle)"""
    write({"app.cu": source})
    nvcc("-shared", "-Xcompiler", "-fPIC", "-DVALUE=42", "app.cu", "-o", "libapp.so")
    assert start(sys.executable, "-c", script).stdout.split() == ["42", "42"]


def test_host_compilers_share_the_headers_and_their_types(nvcc, start, write):
    files = {
        "half.cpp": """#include <cuda_bf16.h>
        __half add(__half a, __nv_bfloat16 b) { return a + __float2half(b); }""",
        "size.c": """#include <cuda_runtime_api.h>
        float last(void) { return make_float4(1, 2, 3, sizeof(struct cudaDeviceProp)).w; }""",
        "main.cu": """#include <cuda_bf16.h>
        __half add(__half, __nv_bfloat16); extern "C" float last();
        int main() { printf("%g %g", float(add(1.5f, 2.25f)), last()); }""",
    }
    write(files)
    assert nvcc(*files, "-Xcompiler", "-Wall,-Wextra").stderr == ""
    assert start("./a.out").stdout == "3.75 1008"


def test_the_host_rounds_to_half_as_numpy_does(nvcc, write):
    numpy = pytest.importorskip("numpy")
    source = """#include <cuda_fp16.h>
    extern "C" unsigned short narrow(double x) { return __half_as_ushort(__double2half(x)); }
    extern "C" float widen(unsigned short x) { return __ushort_as_half(x); }"""
    write({"half.cpp": source})
    nvcc("-shared", "-Xcompiler", "-fPIC", "-cudart=none", "half.cpp", "-o", "half.so")
    library = ctypes.CDLL("./half.so")
    library.narrow.restype, library.widen.restype = ctypes.c_ushort, ctypes.c_float
    halves = numpy.arange(0x7C01, dtype=numpy.uint16).view(numpy.float16).astype(float)
    assert [library.widen(bits) for bits in range(0x7C01)] == list(halves)
    values = numpy.concatenate([halves, -(halves[1:] + halves[:-1]) / 2, halves * 1.0003, [7e4]])
    with numpy.errstate(over="ignore"):
        expected = values.astype(numpy.float16).view(numpy.uint16)
    assert [library.narrow(ctypes.c_double(value)) for value in values] == list(expected)


def test_dependencies_come_from_both_passes(nvcc, write):
    source = '#ifdef __CUDA_ARCH__\n#include "a b.h"\n#else\n#include "host.h"\n#endif\n'
    write({"app.cu": source, "a b.h": "", "host.h": ""})
    nvcc("-c", "app.cu", "-MMD", "-MP", "-o", "out.o")
    rule, *phonies = Path("out.d").read_text().replace(" \\\n    ", " ").split("\n\n")
    assert rule.replace("./", "") == "out.o : app.cu host.h a\\ b.h"
    assert len(phonies) == 2
    assert nvcc("-M", "-MT", "x", "app.cu").stdout.startswith("x :")
    assert "a b.h" in nvcc("-E", "app.cu").stdout


@pytest.mark.parametrize(
    ("source", "options", "complaint"),
    [
        ("int main() {\n return nothing; }", [], "app.cu:2:9: error: use of undeclared identifier"),
        ("#ifdef __CUDA_ARCH__\n#error no\n#endif", ["-c"], "app.cu:2:2: error: no"),
        (CALLS_HELPER, ["-c"], "app.cu:4: error: function 'helper(int)' has no definition"),
        (CALLS_HELPER, ["-rdc=true"], "undefined reference to `helper(int)"),
        ("#include <cudnn.h>", ["-c"], "'cudnn.h' file not found"),
        (
            "#include <cuda.h>\nint main() { cuGreenCtxDestroy(0); }",
            ["-lcuda"],
            "`cuGreenCtxDestroy'",
        ),
        ("", ["--use_fast_maht"], "did you mean '--use_fast_math'"),
        ("", ["-arch=fast"], "needs an architecture"),
        ("", ["absent.cu"], "absent.cu"),
        ("", ["-ccbin", "/absent/g++"], "/absent/g++"),
        ("", ["-c", "-optix-ir"], "'-optix-ir' is not supported"),
        ("", ["-optf", "loop.txt"], "include each other"),
    ],
)
def test_an_error_names_its_cause_and_leaves_no_output(nvcc, write, source, options, complaint):
    write({"app.cu": source, "loop.txt": "@loop.txt"})
    errors = nvcc("app.cu", *options, "-o", "out", status=1).stderr
    assert errors.count(complaint) == 1, errors
    assert sorted(os.listdir()) == ["app.cu", "loop.txt"]


def test_the_host_compiler_can_be_asked_for_its_version(nvcc):
    expected = subprocess.check_output(["g++", "-dumpfullversion"], text=True)
    assert nvcc(".c", "-Xcompiler", "-dumpfullversion -dumpversion").stdout == expected


def test_the_hosts_warnings_spare_the_devices_functions(nvcc, write):
    source = """__device__ int twice(int x) {
    #ifdef __CUDA_ARCH__
      return 2 * x;
    #endif
    }
    int on_host(int unused) { return 0; }"""
    write({"app.cu": source})
    warnings = nvcc("-c", "app.cu", "-Xcompiler", "-Wall,-Wextra").stderr
    assert warnings.count("warning:") == 1
    assert "unused parameter 'unused'" in warnings


def test_the_output_never_replaces_a_source(nvcc, write):
    write({"app.cu": "int main() {}"})
    assert "would replace" in nvcc("app.cu", "-o", "./app.cu", status=1).stderr
    assert Path("app.cu").read_text() == "int main() {}"


def test_a_macro_may_have_any_one_letter_name_that_nvcc_allows(nvcc, write):
    write({"app.cu": "__global__ void k(float* p) { *p = fma(*p, X, Y) + pow(*p, Z); }"})
    nvcc("-c", "app.cu", *(f"-D{letter}=4" for letter in "ABCDEFGHIJKLMNOPQRSUVWXYZ"))
    assert Path("app.o").exists()


def test_pytorchs_headers_are_precompiled_and_kept_current(nvcc, start, write, monkeypatch):
    monkeypatch.setenv("LANEWISE_HEADER_CACHE", "kept é")
    header = "#pragma once\ntemplate <class T> __host__ __device__ T value() { return %d; }\n"
    source = """// An extension.
    #include <torch/value.h>
    __global__ void k() { printf("%d", value<int>()); }
    int main() { printf("%d ", value<int>()); k<<<1, 1>>>(); cudaDeviceSynchronize(); }"""
    Path("system/torch").mkdir(parents=True)
    write({"app.cu": source})
    for kept, value in [(0, 1), (2, 1), (2, 1), (2, 23)]:
        if kept == 0 or value != 1:
            write({"system/torch/value.h": header % value})
        nvcc("-isystem", "system", "-c", "app.cu", "-MD", "-MF", "app.d")
        nvcc("app.o")
        assert start("./a.out").stdout == f"{value} {value}"
        assert len(list(Path("kept é").glob("*.pch"))) == kept
        assert "value.h" in Path("app.d").read_text()
        assert "kept" not in Path("app.d").read_text()


def test_a_nested_launch_names_the_option_that_it_needs(nvcc, write):
    write({"app.cu": "__global__ void c() {} __global__ void p() { c<<<1, 1>>>(); }"})
    assert "-rdc=true" in nvcc("-c", "app.cu", status=1).stderr


def test_run_builds_and_runs_a_source(lanewise, write):
    write({"app.cu": 'int main(int n, char** words) { printf("%s %d", words[1], N); return n; }'})
    done = lanewise("run", "app.cu", "--device", "cpu", "-DN=7", "--", "a b", "c", status=3)
    assert (done.stdout, os.listdir()) == ("a b 7", ["app.cu"])
    lanewise("run", "app.cu", status=2)


def test_make_links_with_the_host_compiler(lanewise, start, write):
    makefile = "app: app.o\n\tg++ $^ -L$(CUDA_HOME)/lib64 -lcudart -o $@\n"
    write({"Makefile": makefile + "%.o: %.cu\n\tnvcc -DVALUE=42 -c $<\n", "app.cu": PRINTS_VALUE})
    lanewise("with", "make")
    assert start("./app").stdout == "42"


CMAKE = """cmake_minimum_required(VERSION 3.25)
project(app CXX CUDA)
find_package(CUDAToolkit 13 REQUIRED)
add_library(helper STATIC helper.cu)
add_executable(app app.cu empty.cpp)
set_target_properties(helper app PROPERTIES CUDA_SEPARABLE_COMPILATION ON CUDA_ARCHITECTURES native)
target_link_libraries(app helper)
add_executable(plain plain.cpp)
target_link_libraries(plain CUDA::cudart)
enable_testing()
add_test(NAME app COMMAND app)
set_tests_properties(app PROPERTIES PASS_REGULAR_EXPRESSION 42)
add_test(NAME plain COMMAND plain)
"""


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_cmake_builds_and_tests(lanewise, start, write, generator):
    plain = "#include <cuda_runtime.h>\nint main() { return cudaFree(nullptr); }"
    files = {
        "CMakeLists.txt": CMAKE,
        "app.cu": CALLS_HELPER,
        "helper.cu": HELPER,
        "plain.cpp": plain,
        "empty.cpp": "",  # so that the host compiler links
    }
    write({f"mon projet/{name}": text for name, text in files.items()})
    lanewise("with", "cmake", "-S", "mon projet", "-B", "build", "-G", generator)
    subprocess.run(["cmake", "--build", "build"], check=True, capture_output=True)
    assert "100% tests passed" in start("ctest", "--test-dir", "build").stdout
    assert lanewise("toolkit").stdout.strip() in Path("build/CMakeCache.txt").read_text()


MPI = """#include <mpi.h>
__global__ void fill(int* p, int rank) { *p = rank + 1; }
int main() {
  MPI_Init(nullptr, nullptr);
  int rank, sum, cores, *p;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  cudaMalloc(&p, 4);
  fill<<<1, 1>>>(p, rank);
  cudaDeviceSynchronize();
  MPI_Allreduce(MPI_IN_PLACE, p, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  cudaMemcpy(&sum, p, 4, cudaMemcpyDeviceToHost);
  cudaDeviceGetAttribute(&cores, cudaDevAttrMultiProcessorCount, 0);
  printf("%d %d\\n", sum, cores);
  MPI_Finalize();
}
"""


@pytest.mark.skipif(not shutil.which("mpirun"), reason="no MPI")
def test_ranks_pass_device_pointers_and_share_the_cores(nvcc, start, write):
    write({"app.cu": MPI})
    nvcc("-ccbin", "mpicxx", "app.cu")
    options = ["--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2"]
    (first, some), (second, others) = (
        map(int, line.split()) for line in start("mpirun", *options, "./a.out").stdout.splitlines()
    )
    assert first == second == 3
    assert some + others <= max(len(os.sched_getaffinity(0)), 2)
