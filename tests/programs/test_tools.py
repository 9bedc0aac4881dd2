"""gdb, `lanewise cover` and `lanewise profile` on whole programs."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

APP = """#include <cstdio>
struct Params { float gain; int count; };
__constant__ float bias = 0.5f;
__device__ float square(float v) {
  float result = v * v;
  return result;
}
template <class T>
__global__ void scale(T* data, Params params) {
  __shared__ T tile[64];
  extern __shared__ int more[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = data[i];
  more[threadIdx.x] = i;
  __syncthreads();
  T value = tile[63 - threadIdx.x];
  if (i < params.count) {
    value = square(value) * params.gain + bias;
  } else if (i > 100000) {
    value = 0;
  }
  for (int k = 0; k < 3; ++k) value += more[k];
  data[i] = value;
}
__global__ void scribble(int* good, int* bad) {
  good[threadIdx.x] = 1;
  bad[threadIdx.x] = 2;
}
int main(int count, char**) {
  float* data;
  cudaMallocManaged(&data, 256 * sizeof(float));
  for (int i = 0; i < 256; ++i) data[i] = i;
  scale<<<4, 64, 256>>>(data, Params{2.0f, 200});
  if (count > 1) scribble<<<1, 32>>>((int*)data, (int*)16);
  cudaDeviceSynchronize();
  printf("%g\\n", data[70]);
  cudaDeviceReset();
}
"""
RESULT = "29477.5\n"


@pytest.fixture
def build(lanewise, write):
    write({"mon dossier/app.cu": APP})
    return lambda *options: lanewise("nvcc", "mon dossier/app.cu", *options)


def debug(*commands):
    """Runs gdb in another folder than the build's."""
    words = [word for command in commands for word in ("-ex", command)]
    done = subprocess.run(
        ["gdb", "-q", "-nx", "-batch", *words, Path("a.out").resolve()],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
        cwd="/",
        env=os.environ | {"LANEWISE_DEVICE": "cpu"},
    )
    return done.stdout, re.findall(r"(?m)^\$\d+ = (.*)", done.stdout)


@pytest.mark.parametrize("options", [["-G"], ["-g", "-G", "-O2"]])
def test_gdb_breaks_at_a_kernel_and_steps(build, options):
    build(*options)
    shown = ["threadIdx", "params", "blockDim.x"]
    steps = ["next", "next", "print tile[0] + i"]
    text, values = debug("break scale", "run", *(f"print {each}" for each in shown), *steps)
    assert values == ["{x = 0, y = 0, z = 0}", "{gain = 2, count = 200}", "64", "0"], text
    assert re.findall(r"(?m)^(\d+)\t", text) == ["12", "13", "14"]
    assert "tile[threadIdx.x] = data[i];" in text


@pytest.mark.parametrize("condition", ["threadIdx.x == 5 && blockIdx.x == 1", "i == 69"])
def test_gdb_breaks_at_a_line_in_one_thread(build, condition):
    build("-g", "-G")
    shown = [f"print {each}" for each in ["value", "tile[1]", "more[2]", "bias"]]
    within = ["step", "backtrace", "next", "print result", "print threadIdx.x", "continue"]
    text, values = debug(f"break app.cu:18 if {condition}", "run", *shown, *within)
    assert values == ["122", "65", "66", "0.5", "14884", "5"], text
    assert re.search(r"#0  square \(v=122\) at .*app.cu:5\n#1 .* scale<float> .*app.cu:18", text)
    assert text.count("Breakpoint 1") == 2
    assert RESULT in text


def test_gdb_names_a_fault_in_optimised_code(build):
    build("-O2")
    text, _ = debug("run faults", "backtrace 1")
    assert re.search(r"#0 .*scribble.* at .*app.cu:27", text), text


@pytest.mark.parametrize("option", ["-lineinfo", "-G"])
def test_a_fault_names_its_line(build, start, option):
    build(option)
    assert f"at {Path.cwd()}/mon dossier/app.cu:27" in start("./a.out", "faults").stderr


def test_debug_information_changes_no_result(build, start, on):
    build("-G")
    assert start("./a.out", on=on).stdout == RESULT
    assert start("./a.out", on=on, LANEWISE_DEBUG="1").stdout == RESULT


def test_coverage(build, lanewise):
    build("-O2")
    done = lanewise(
        "cover", "-o", "counts.info", "sh", "-c", "cd / && $OLDPWD/a.out && $OLDPWD/a.out"
    )
    assert done.stdout == 2 * RESULT
    text = Path("counts.info").read_text()
    assert re.findall(r"SF:(.*)", text) == [f"{Path.cwd()}/mon dossier/app.cu"]
    lines = {int(line): int(count) // 2 for line, count in re.findall(r"(?m)^DA:(\d+),(\d+)", text)}
    assert [lines[line] for line in (5, 12, 18, 19, 20, 22, 26)] == [200, 256, 200, 56, 0, 1024, 0]
    assert re.findall(r"BRDA:(17|19),0,\d,(\d+)", text) == [
        ("17", "400"),
        ("17", "112"),
        ("19", "0"),
        ("19", "112"),
    ]
    assert "FNDA:0,_Z8scribblePiS_" in text
    words = ["genhtml", "--branch-coverage", "counts.info", "-o", "html"]
    html = subprocess.run(words, capture_output=True, text=True, check=True)
    assert "2 of 3 functions" in html.stdout
    assert "5 of 6 branches" in html.stdout
    assert "WARNING" not in html.stderr


STEPS = """
__global__ void add(float* x, float y) { x[blockIdx.x * 256 + threadIdx.x] += y; }
__global__ void twice(float* out, const float* in) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  out[i] = 2 * in[i];
}
__global__ void child() {}
__global__ void parent() { child<<<1, 1>>>(); }
int main() {
  float *x, *y;
  cudaMalloc(&x, 1 << 20);
  cudaMalloc(&y, 1 << 20);
  cudaMemset(x, 0, 1 << 20);
  for (int step = 0; step < 40; ++step) {
    add<<<1024, 256>>>(x, 1);
    twice<<<1024, 256>>>(y, x);
    cudaDeviceSynchronize();
  }
  parent<<<1, 7>>>();
}
"""


def test_profile(lanewise, write, on, monkeypatch):
    write({"app.cu": STEPS})
    lanewise("nvcc", "-rdc=true", "app.cu")
    monkeypatch.setenv("LANEWISE_DEVICE", on)
    monkeypatch.setenv("LANEWISE_CACHE", "disk")
    monkeypatch.setenv("LANEWISE_CACHE_DIR", "cache")

    def profile(fusing):
        monkeypatch.setenv("LANEWISE_FUSE", fusing)
        done = lanewise("profile", "--json", "p.json", "--trace", "t.json", "./a.out")
        figures = json.loads(Path("p.json").read_text())
        return done.stderr, {row["name"]: row for row in figures["rows"]}

    text, rows = profile("0")
    assert {name: row["count"] for name, row in rows.items()} == dict(
        add=40, twice=40, parent=1, fill=1
    )
    assert (rows["add"]["bytes"], rows["add"]["float_operations"]) == (40 << 21, 40 << 18)
    assert "parent, with 7 nested launches to depth 1" in text
    assert re.search(r"(?m)^ +[\d.]+ +[\d.]+% +40 .*\(\d+%\).*  add$", text)
    events = json.loads(Path("t.json").read_text())["traceEvents"]
    assert sum(event["name"] == "twice" for event in events) == 40

    text, rows = profile("always")
    assert rows["add+twice"]["bytes"] == rows["add+twice"]["count"] * (3 << 20)
    assert "fusion: 2 launches of add, twice run as 1" in text
    assert re.search(r"cache: [1-9]\d* hits", text)
