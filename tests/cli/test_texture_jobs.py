import json

import numpy as np
import pytest

SOURCE = """\
__constant__ cudaTextureObject_t fixed;
__global__ void shift(cudaSurfaceObject_t to, cudaTextureObject_t from) {
  surf1Dwrite(tex1D<float>(from, threadIdx.x + 1.5f), to, 4 * threadIdx.x);
}
__global__ void add(float* sum, const cudaTextureObject_t* table) {
  sum[threadIdx.x] = tex1D<float>(table[1], threadIdx.x) + tex1D<float>(fixed, 0);
}
"""

JOB = """\
source = "kernel.cu"

[buffers]
x = { file = "x.npy" }
now = { type = "float32", shape = [4], array = true, output = true }
next = { type = "float32", shape = [4], array = true }

[textures]
from = { buffer = "now", address = "border", border = [9] }

[surfaces]
to = { buffer = "next" }

[[launch]]
copy = "x"
to = "now"

[[launch]]
kernel = "shift"
grid = [1]
block = [4]
args = ["to", "from"]
repeat = 3
swap = ["now", "next"]
"""


@pytest.fixture
def shifting(job):
    job.source.write_text(SOURCE)
    job.path.write_text(JOB)
    return job


def test_a_view_goes_with_its_buffers_name(lanewise, device, shifting):
    lanewise("run", shifting.path, *device, "--out", shifting.out)
    assert shifting.output("now").tolist() == [4, 9, 9, 9]


def test_tables_and_symbols_hold_handles(lanewise, device, job):
    job.launch_once(
        """
        x = { file = "x.npy" }
        copied = { type = "float32", shape = [4], array = true }
        table = { pointers = ["nullptr", "t"] }
        sum = { type = "float32", shape = [1], output = true }
        [textures]
        t = { buffer = "copied" }
        [symbols]
        fixed = { value = "t" }
        [[launch]]
        copy = "x"
        to = "copied"
        """,
        "add",
        '"sum", "table"',
        SOURCE,
    )
    lanewise("run", job.path, *device, "--out", job.out)
    assert job.output("sum") == np.float32(2)
    assert "agree" in lanewise("compare", job.path, *device, "--between", "fusion").stdout


def test_compiles_for_a_gpu_that_is_not_here(lanewise, shifting):
    listing = lanewise("explain", shifting.path, "--device", "sm_90", "--ptx").stdout
    assert "tex.1d" in listing
    assert "sust.b.1d" in listing


def test_a_profile_warms_the_code_for_its_formats(lanewise, shifting, tmp_path, monkeypatch):
    profile, report = tmp_path / "profile.json", tmp_path / "report.json"
    run = ["run", shifting.path, "--device", "cpu", "--no-fuse"]
    monkeypatch.delenv("LANEWISE_CACHE")
    monkeypatch.setenv("LANEWISE_CACHE_DIR", str(tmp_path / "first"))
    lanewise(*run, "--profile", profile)
    monkeypatch.setenv("LANEWISE_CACHE_DIR", str(tmp_path / "second"))
    lanewise("cache", "warm", profile, "--device", "cpu")
    lanewise(*run, "--report", report)
    assert json.loads(report.read_text())["compiles"] == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"border",', '"repeat",', "job.toml:9: 'address' of texture 'from' must be one of wrap"),
        ('"border",', '"wrap",', "job.toml:9: texture 'from': the address modes wrap and mirror"),
        ("border = [9]", 'border = ["a"]', "must be a number"),
        ("border = [9]", "width = 2", "since its buffer is an array"),
        ('buffer = "next"', 'buffer = "x"', "give buffer 'x' the key array = true"),
        ('buffer = "next"', 'buffer = "nxt"', "no buffer named 'nxt'"),
        ("to = { buffer", "x = { buffer", "the name of surface 'x' is already taken"),
        ("true, output", "true, channels = 2, output", "its channels as its last axis"),
        ("true, output", "true, layered = true, output", "an axis for its layers"),
        ('["to", "from"]', '["from", "to"]', "cannot take a texture"),
        ('copy = "x"', 'copy = "from"', "'from' is a texture or a surface, not a buffer"),
        ('to = "now"', 'to = "now"\ncount = 2', "an array cannot be sliced"),
        ('["now", "next"]', '["now", "x"]', "they differ in array"),
    ],
)
def test_says_what_is_wrong(lanewise, shifting, old, new, message):
    shifting.edit(old, new)
    assert message in lanewise("run", shifting.path, "--device", "cpu", status=2).stderr
