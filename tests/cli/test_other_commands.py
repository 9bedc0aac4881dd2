import json
import os
import re

import pytest


def test_version(lanewise):
    assert re.fullmatch(r"lanewise \d+\.\d+\.\d+\n", lanewise("--version").stdout)


@pytest.mark.parametrize("command", ["run", "bench", "compile", "devices"])
def test_each_command_has_help(lanewise, command):
    assert command in lanewise("--help").stdout
    assert f"lanewise {command}" in lanewise(command, "--help").stdout


def test_devices_lists_the_cpu_with_its_threads(lanewise):
    environment = os.environ | {"LANEWISE_THREADS": "3"}
    cpu = json.loads(lanewise("devices", "--json", env=environment).stdout)[0]
    assert (cpu["id"], cpu["processors"]) == ("cpu", 3)
    text = lanewise("devices").stdout
    assert cpu["name"] in text
    assert text.count("(default)") == 1


def test_only_run_shows_what_a_kernel_prints(lanewise, job, device):
    job.launch_once("", "greet", "7", '__global__ void greet(int n) { printf("hi %d\\n", n); }')
    assert lanewise("run", job.path, *device).stdout.startswith("hi 7\n")
    timing = json.loads(lanewise("bench", job.path, "--json", *device).stdout)
    assert 0 < timing["min_ms"] <= timing["median_ms"]
    assert timing["runs"] >= 7


def test_bench_prints_a_summary(lanewise, job):
    assert re.match(r"median \S+ ms, fastest \S+ ms", lanewise("bench", job.path).stdout)


@pytest.mark.parametrize(
    "words", ["kernel.cu -DT=double -Isub -std=c++17", "-I sub -D T=double kernel.cu --fmad=false"]
)
def test_compile_takes_nvcc_options_and_lists_kernels(lanewise, job, device, words):
    (job.folder / "sub").mkdir()
    (job.folder / "sub/empty.h").write_text("")
    job.source.write_text("#include <empty.h>\nnamespace n { __global__ void f(double* p, T) {} }")
    listing = lanewise("compile", *words.split(), *device, cwd=job.folder).stdout
    assert "n::f(double *p, double)" in listing


def test_compile_lists_kernels_that_share_a_name(lanewise, job, device):
    job.source.write_text("""
        __global__ void f(int*) {}
        __global__ void f(float*) {}
        template <class F> __global__ void each(F body) { body(); }
        int main() { each<<<1, 1>>>([] __device__ {}); each<<<1, 1>>>([] __device__ {}); }""")
    listing = lanewise("compile", job.source, *device).stdout
    assert "f(int *)" in listing
    assert "f(float *)" in listing
    assert listing.count("each<") == 2


def test_compile_says_why_a_kernel_needs_fibers(lanewise, job):
    job.source.write_text(
        "__device__ int fib(int n) {\n"
        "  __syncthreads(); return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
        "__global__ void f(int* p) { *p = fib(*p); }\n"
    )
    listing = lanewise("compile", job.source, "--device", "cpu").stdout
    assert re.search(r"engine: fibers .*recurs", listing)
    refusal = lanewise("compile", job.source, "--device", "cpu", "--engine", "vector", status=2)
    assert "recurs" in refusal.stderr
