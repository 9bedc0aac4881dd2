"""`lanewise compare`. A kernel that reads the clock, or races, stands for a compiler's fault."""

import json

import pytest

SOURCE = """\
__global__ void count(int* p) { p[threadIdx.x] += threadIdx.x; printf("counted\\n"); }
__global__ void stamp(long long* p) { p[5] = clock64(); }
__global__ void echo(long long* to, const long long* from) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void point(int** p, int* to) { *p = to + 3; }
__global__ void crash(int* p) { *p = 1; }
// A race: on fibers each warp sees what the one before it wrote, and in one wide tile none does.
__global__ void race(float* p, const int* next, float value) {
  int warp = threadIdx.x / 32;
  float seen = p[warp];
  p[next[warp] + warp + 1] = warp == 1 ? value : seen;
}
"""

BUFFERS = """\
source = "kernel.cu"
[buffers]
a = { type = "int32", shape = [8], output = true }
b = { type = "int32", shape = [8] }
scratch = { type = "int64", shape = [2, 4] }
result = { type = "int64", shape = [8], output = true }
address = { type = "uint64", shape = [1], output = true }
table = { pointers = ["a", "result"] }
real = { type = "float32", shape = [9] }
"""


def launch(kernel, args, more="", block=8):
    shape = f"grid = [1]\nblock = [{block}]"
    return f'[[launch]]\nkernel = "{kernel}"\n{shape}\nargs = [{args}]\n{more}\n'


COUNT = launch("count", '"a"', 'repeat = 3\nswap = ["a", "b"]')
STAMP = launch("stamp", '"scratch"')
ECHO = launch("echo", '"result", "scratch"')


@pytest.fixture
def compare(lanewise, job):
    def run(launches, *options, status=0):
        job.source.write_text(SOURCE)
        job.path.write_text(BUFFERS + launches)
        return lanewise("compare", job.path, *options, status=status)

    return run


@pytest.fixture(params=["fusion", "engines", "devices"])
def between(request):
    if request.param == "devices":
        request.getfixturevalue("gpu")
    return ["--between", request.param]


def test_equal_runs_agree_although_their_pointers_differ(compare, between):
    done = compare(COUNT + launch("point", '"address", "a"'), *between)
    assert done.stdout.endswith("agree bit for bit (0 ULPs) over 4 launches\n")
    assert "counted" not in done.stdout


def test_the_first_launch_buffer_and_element_are_named(compare, between):
    launches = COUNT + STAMP + COUNT + ECHO
    text = compare(launches, *between, status=1).stdout
    for part in ["job.toml:17:", "launch 4 of 8, kernel 'stamp'", "'scratch', element [1, 1]"]:
        assert part in text
    found = json.loads(compare(launches, *between, "--json", status=1).stdout)["difference"]
    assert (found["launch"], found["buffer"], found["elements"]) == (4, "scratch", 1)
    assert found["ulps"] == abs(int(found["values"][0]) - int(found["values"][1])) > 0


def test_the_default_follows_the_device(compare, device):
    sides = json.loads(compare(COUNT, *device, "--json").stdout)["sides"]
    assert sides == (["fused", "unfused"] if "cpu" in device else ["cpu", "cuda:0"])


def test_a_difference_that_is_overwritten_is_still_found(compare):
    launches = STAMP + '[[launch]]\nfill = "scratch"\nvalue = 0\n'
    assert "launch 1 of 2" in compare(launches, "--between", "engines", status=1).stdout


@pytest.mark.parametrize(
    ("value", "ulps"), [("4.2e-45", 3), ("-0.0", 1), ("1.0", 0x3F800000), ("nan", None)]
)
def test_floats_are_measured_in_ulps(compare, value, ulps):
    race = launch("race", f'"real", "a", {value}', block=128)
    engines = ["--between", "engines", "--plan", "lanes=128", "--json"]
    found = json.loads(compare(race, *engines, status=1).stdout)["difference"]
    assert (found["element"], found["ulps"]) == ([3], ulps)
    if ulps is not None:
        compare(race, *engines, "--ulps", ulps - 1, status=1)
        assert json.loads(compare(race, *engines, "--ulps", ulps).stdout)["allowed_ulps"] == ulps


def test_a_fault_names_its_launch(compare):
    done = compare(COUNT + launch("crash", '"nullptr"'), "--between", "engines", status=3)
    assert "job.toml:17: on cpu, kernel 'crash' failed" in done.stderr
