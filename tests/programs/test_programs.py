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
