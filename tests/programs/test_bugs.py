"""`lanewise check` and compute-sanitizer, on the planted bugs in bugs/ and on correct programs."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SOURCES = sorted((HERE / "bugs").glob("*.cu"))
KINDS = dict(
    pair for source in SOURCES for pair in re.findall(r'BUG\((\w+), "([\w-]+)"', source.read_text())
)
WARNINGS = {"leak", "unread-error", "lockstep"}


def place_of(bug):
    for source in SOURCES:
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if bug in line.partition("// here:")[2].split():
                return f"{source.name}:{number}"
    raise LookupError(bug)


@pytest.fixture(scope="module")
def bugs(command, tmp_path_factory):
    program = tmp_path_factory.mktemp("bugs") / "planted bugs"
    names = [source.name for source in SOURCES]
    subprocess.run([command, "nvcc", "-O2", *names, "-o", program], cwd=HERE / "bugs", check=True)
    return program


def summary(done):
    """The kind and the count of each report."""
    return [(kind, int(count)) for count, kind in re.findall(r"(?m)^ +(\d+) x (\S+)", done.stderr)]


@pytest.mark.parametrize("bug", KINDS)
def test_a_planted_bug_is_reported_at_its_line_and_its_fix_is_not(lanewise, bugs, bug):
    done = lanewise("check", bugs, bug, status=0 if KINDS[bug] in WARNINGS else 3)
    assert [kind for kind, _ in summary(done)] == [KINDS[bug]]
    assert re.search(rf"\b{place_of(bug)}\b", done.stderr), done.stderr
    assert done.stdout.endswith("ended\n")
    assert lanewise("check", bugs, bug, "fixed").stderr == "lanewise check: 0 errors, 0 warnings\n"


def test_a_report_has_the_calls_on_both_sides(lanewise, bugs):
    text = lanewise("check", bugs, "read_before_start", status=3).stderr
    assert re.search(r"in left_of at memory.cu:\d+\n +called from shift at memory.cu", text)
    assert re.search(r"launched in read_before_start\S* at \S*memory.cu:\d+", text)
    assert re.search(r"allocated in Array.* at \S*bugs.h:\d+", text)


@pytest.mark.parametrize(
    "folder", sorted((HERE / "recorded").iterdir()), ids=lambda path: path.name
)
def test_a_correct_program_has_no_errors(lanewise, folder, tmp_path):
    sources = sorted(path for path in folder.iterdir() if path.suffix in (".cu", ".cpp", ".c"))
    flags = (folder / "flags").read_text().split() if (folder / "flags").exists() else []
    lanewise("nvcc", "-O2", "-arch=sm_90", *sources, *flags, "-o", tmp_path / "app")
    done = lanewise("check", tmp_path / "app")
    assert {kind for kind, _ in summary(done)} <= {"leak", "unread-error"}
    assert done.stdout == (folder / "expected.txt").read_text()


TWO_BUGS = """
#include <cstdio>
#include <cstdlib>
__global__ void theirs(int* p) { *p += threadIdx.x; }
__global__ void mine(int* p) { p[8] = 1; }
int main(int count, char** words) {
  int* p;
  cudaMallocManaged(&p, 32);
  for (int i = 0; i < 5; ++i) theirs<<<1, 4>>>(p);
  mine<<<1, 1>>>(p);
  printf("%s %s\\n", cudaGetErrorName(cudaDeviceSynchronize()), count > 2 ? words[2] : "");
  return count > 1 ? atoi(words[1]) : 0;
}
"""


@pytest.fixture
def two_bugs(lanewise, write):
    write({"mon é.cu": TWO_BUGS})
    lanewise("nvcc", "mon é.cu")


def test_it_goes_on_and_groups_repeats_across_processes(lanewise, two_bugs):
    done = lanewise("check", "sh", "-c", "./a.out 0 --strict && ./a.out", status=3)
    assert summary(done) == [("race", 10), ("out-of-bounds", 2), ("leak", 2)]
    assert done.stdout.split() == ["cudaSuccess", "--strict", "cudaSuccess"]
    assert "2 errors, 1 warning" in done.stderr


def test_suppressions_and_statuses(lanewise, two_bugs, write):
    write({"known": "\ufeff# Not ours.\r\n race: the*\r\n\r\n*:mon é.cu:5\r\n", "bad": "\nrase:x"})
    done = lanewise("check", "--suppressions", "known", "./a.out", "7", status=7)
    assert "0 errors, 1 warning, 2 suppressed" in done.stderr
    lanewise("check", "--suppressions", "known", "./a.out")
    lanewise("check", "--strict", "--suppressions", "known", "--", "./a.out", status=3)
    write({"folder": "*:*/mon é.cu"})
    assert "0 errors" in lanewise("check", "--suppressions", "folder", "./a.out").stderr
    done = lanewise("check", "--suppressions", "bad", "./a.out", status=2)
    assert "bad:2: unknown kind 'rase'" in done.stderr
    assert done.stdout == ""


def test_sarif(lanewise, two_bugs):
    assert not lanewise("check", "--sarif", "s.json", "--log", "log", "./a.out", status=3).stderr
    assert "2 errors" in Path("log").read_text()
    run = json.loads(Path("s.json").read_text())["runs"][0]
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert [place["region"]["startLine"] for place in places] == [4, 5, 8]
    assert {place["artifactLocation"]["uri"] for place in places} == {"mon%20%C3%A9.cu"}
    assert [result["level"] for result in run["results"]] == ["error", "error", "warning"]


def test_as_compute_sanitizer(lanewise, two_bugs):
    def errors(*options, status):
        done = lanewise("with", "compute-sanitizer", *options, "./a.out", status=status)
        return int(re.search(r"(?m)^========= ERROR SUMMARY: (\d+) error", done.stdout)[1])

    assert errors(status=3) == 2
    assert errors("--tool", "memcheck", "--leak-check=full", "--error-exitcode", "9", status=9) == 2
    assert errors("--tool=racecheck", "--racecheck-report", "all", status=3) == 1
    assert errors("--tool", "initcheck", status=0) == 0
    assert errors("--kernel-name-exclude", "kns=heir", "--error-exitcode=0", status=0) == 1


def test_run_with_check(lanewise, write):
    write({"app.cu": TWO_BUGS})
    assert "2 errors" in lanewise("run", "--check", "app.cu", status=3).stderr


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["true"], "ran no device code through Lanewise"),
        (["./missing"], "cannot run './missing'"),
        (["--sarrif", "x", "true"], "unknown option '--sarrif'"),
        ([], "give a program"),
    ],
)
def test_it_never_passes_without_checking(lanewise, words, complaint):
    assert complaint in lanewise("check", *words, status=2).stderr


# The launches repeat until they run without checks, and then one thing changes.
LATE_BUGS = """
#include <cstdio>
#include <string>
struct Shape { float gain; int count; };
__constant__ int shift;
__global__ void gather(float* out, const float* in, const int* index, Shape shape, int skip) {
  __shared__ int staged[256];
  const int i = blockIdx.x * 256 + threadIdx.x;
  staged[threadIdx.x] = index[i];
  __syncthreads();
  if (i < shape.count) out[i + skip] = shape.gain * in[staged[255 - threadIdx.x] + shift];
}
__global__ void set(int* p, int value) { *p = value; }
int main(int, char** words) {
  const std::string change = words[1];
  const int n = 1 << 16;
  float *in, *out, *unset;
  int* index;
  for (float** p : {&in, &unset}) cudaMalloc(p, 4 * n);
  cudaMalloc(&out, 4 * n - 4);
  cudaMalloc(&index, 4 * n);
  cudaMemset(in, 0, 4 * n);
  cudaMemset(index, 0, 4 * n);
  cudaStream_t other;
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  for (int step = 0; step < 10; ++step)
    gather<<<n / 256, 256>>>(out, in, index, {1.f * step, n - 1}, 0);
  if (change == "index") set<<<1, 1>>>(index + 777, n);
  if (change == "constant") cudaMemcpyToSymbol(shift, &n, 4);
  if (change == "freed") cudaFree(in);
  if (change == "unset") cudaMemcpy(in, unset, 4, cudaMemcpyDeviceToDevice);
  cudaDeviceSynchronize();
  gather<<<n / 256, 256>>>(out, in, index, {1, n - (change != "field")}, change == "argument");
  if (change == "stream") cudaMemsetAsync(out + 5, 0, 4, other);
  cudaDeviceReset();
}
"""


def test_a_launch_that_repeats_is_checked_again_when_it_could_differ(lanewise, write):
    write({"app.cu": LATE_BUGS})
    lanewise("nvcc", "app.cu")
    assert summary(lanewise("check", "./a.out", "nothing")) == []
    expected = dict.fromkeys(["index", "constant", "field", "argument"], "out-of-bounds")
    expected |= {"freed": "use-after-free", "unset": "uninitialised", "stream": "stream-race"}
    for change, kind in expected.items():
        assert summary(lanewise("check", "./a.out", change, status=3)) == [(kind, 1)], change


def test_repeats_run_without_checks(command, lanewise, write, tmp_path):
    write({"app.cu": LATE_BUGS})
    lanewise("nvcc", "app.cu")
    environment = os.environ | {
        "LANEWISE_CACHE": "disk",
        "LANEWISE_CACHE_DIR": str(tmp_path / "cache"),
    }
    subprocess.run([command, "check", "./a.out", "nothing"], env=environment, check=True)
    entries = subprocess.check_output([command, "cache", "list"], env=environment, text=True)
    assert len(re.findall(r"cpu_object.*gather", entries)) == 2


ASSERTS = """
#include <cassert>
__global__ void fail() { assert(threadIdx.x == 0); }
int main(int count, char**) {
  fail<<<1, 2>>>();
  cudaDeviceSynchronize();
  return count > 1 && cudaGetLastError() != cudaErrorAssert;
}
"""


def test_a_fault_is_an_error_unless_the_program_reads_it(lanewise, write):
    write({"app.cu": ASSERTS})
    lanewise("nvcc", "app.cu")
    assert summary(lanewise("check", "./a.out", status=3)) == [("fault", 1)]
    assert summary(lanewise("check", "./a.out", "reads")) == []
