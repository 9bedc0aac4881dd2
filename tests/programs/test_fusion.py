"""The launches of an unchanged program are fused, and nothing but its speed shows it."""

import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent / "fusion"
FIRST_SEED, LAST_SEED = map(int, os.environ.get("LANEWISE_FUZZ_SEEDS", "1-40").split("-"))


@pytest.fixture
def build(lanewise, tmp_path):
    def build_program(name, *words):
        lanewise("nvcc", "-O2", "-std=c++20", HERE / name, *words, "-o", tmp_path / "app")
        return tmp_path / "app"

    return build_program


def test_random_programs_see_the_same_however_they_are_fused(build, start, on):
    program = build("random_program.cu")
    # So small a cache makes the CPU run even small arrays tile by tile.
    tiled = {"LANEWISE_CPU_TILE_CACHE_BYTES": "4096", "LANEWISE_THREADS": "3"}
    for first in range(FIRST_SEED, LAST_SEED + 1, 200):
        seeds = (str(first), str(min(200, LAST_SEED + 1 - first)))
        expected = start(program, *seeds, on=on, LANEWISE_FUSE="0").stdout
        fused = start(program, *seeds, on=on, LANEWISE_FUSE="always", LANEWISE_FUSE_LOG="1")
        assert fused.stdout == expected
        assert fused.stderr.count(" run as ") >= int(seeds[1]) // 2
        assert start(program, *seeds, on=on, LANEWISE_FUSE="always", **tiled).stdout == expected
        assert start(program, *seeds, on=on).stdout == expected


@pytest.mark.parametrize(
    "case", ["temporary", "poll", "events", "constant", "fault", "fork", "exit"]
)
def test_a_promise_holds_while_launches_are_held_back(build, start, on, case):
    if case == "fork" and on == "cuda":
        pytest.skip("a GPU's memory does not outlive a fork")
    program = build("promises.cu")
    always = start(program, case, on=on, LANEWISE_FUSE="always", LANEWISE_FUSE_LOG="1")
    assert re.search(r"32 launches of add, copy_back run as [12]\n", always.stderr)
    for done in (always, start(program, case, on=on)):
        assert done.stdout.endswith("checks hold\n")
        assert case != "fault" or re.search(r"kernel '.*copy_back.*' (failed|crashed)", done.stderr)


def test_a_program_may_end_while_its_code_is_being_made(build, start, on, tmp_path):
    program = build("promises.cu")
    for delay in range(0, 200, 25):
        cache = str(tmp_path / f"cache{delay}")
        start(program, "exit", str(delay), on=on, LANEWISE_CACHE="disk", LANEWISE_CACHE_DIR=cache)


def test_nothing_is_fused_when_that_is_turned_off(build, start):
    done = start(build("promises.cu"), "temporary", LANEWISE_FUSE="0", LANEWISE_FUSE_LOG="1")
    assert done.stderr == ""


def test_a_bad_setting_is_named(build, start):
    done = start(build("promises.cu"), "exit", status=1, LANEWISE_FUSE="yes")
    assert "LANEWISE_FUSE is 'yes'; use 0, 1 or always" in done.stderr


BESIDE_A_LIBRARY = """
extern "C" int read_on_default_stream(const int*);
__global__ void count(int* p) { ++p[threadIdx.x]; }
int main() {
  int* p;
  cudaMalloc(&p, 128);
  cudaMemset(p, 0, 128);
  for (int total = 0; total < 4000;) {
    for (int i = 0; i < 101; ++i, ++total) count<<<1, 32>>>(p);
    if (read_on_default_stream(p) != total) return 1;
  }
}
"""


def test_a_library_that_we_do_not_wrap_sees_all_earlier_work(lanewise, start, write, on, tmp_path):
    if on != "cuda":
        pytest.skip("such a library needs a GPU")
    write({"app.cu": BESIDE_A_LIBRARY})
    library = tmp_path / "libforeign.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", HERE / "foreign_library.c", "-o", library], check=True
    )
    lanewise("nvcc", "app.cu", library)
    done = start("./a.out", on=on, LANEWISE_FUSE="always", LANEWISE_FUSE_LOG="1")
    assert "libforeign.so may use the GPU too" in done.stderr
