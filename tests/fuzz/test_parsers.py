"""Whatever a file holds, the command accepts it or refuses it with a reason: it never crashes."""

import io
import os
import random
import subprocess

import numpy as np
import pytest
from mutation import change_bytes, mutate, seeds

SOURCE = """\
struct Span { float lo, hi; int* data; short marks[2]; };
__constant__ float bias[2];
__device__ Span whole;
__global__ void scale(int n, float a, const float* x, float* y) {
  if (threadIdx.x < n) y[threadIdx.x] = a * x[threadIdx.x] + bias[1];
}
template <int N> __global__ void clip(Span span, bool on, unsigned long long key, int** rows) {
  if (on) span.data[N] = span.lo + whole.hi + key + **rows;
}
"""

PLAIN_JOB = b"""\
source = "kernel.cu"
options = ["-DTILE=16", "-std=c++17"]
[buffers]
x = { file = "x.npy" }
y = { type = "float32", shape = [8, 8], output = true, expect = "x.npy", rtol = 1e-6, atol = 0 }
[[launch]]
kernel = "scale"
grid = [1, 1]
block = [64]
shared_bytes = 16
args = [64, 1.0, "x", "y"]
"""

RICH_JOB = b"""\
source = ["kernel.cu"]
plan = { lanes = 8, unroll = 2, threads = 1 }
[buffers]
x = { file = "x.npy", type = "float32", shape = [8, 8] }
y = { type = "float32", shape = [8, 8], output = true }
z = { type = "float32", shape = [8, 8] }
n = { type = "int32", shape = [4, 8], output = true }
picture = { type = "uint8", shape = [8, 8, 3], output = true, png = true }
rows = { pointers = ["n", { buffer = "n", offset = 8 }, "nullptr"] }
[symbols]
bias = { value = [1.5, 2] }
whole = { value = { lo = 0, hi = 1, data = "n", marks = [1, 2] } }
[[launch]]
fill = { buffer = "y", offset = 4 }
value = 2.5
count = 8
[[launch]]
repeat = 3
swap = [["y", "z"]]
[[launch.steps]]
copy = "x"
to = "z"
count = 16
[[launch.steps]]
kernel = "clip<2>"
grid = [2]
block = [4, 2]
cooperative = false
args = [{ lo = 0.5, hi = 2, data = "n", marks = [3, 4] }, true, "0xffffffffffffffff", "rows"]
[[launch]]
matmul = ["x", "z"]
to = "y"
m = 8
n = 8
k = 8
"""

JOB_WORDS = b"""bool int8 uint64 float16 float64 complex64 false nullptr engine fibers block_order
blocks_per_task batch alpha beta bias lda transpose_a""".split()

PTX = b"""\
add.cc.u32 %0, %0, 5; addc.u32 %0, %0, 0; mad.wide.s32 %1, %0, 3, %1; mul.hi.u64 %1, %1, 7;

{ .reg .pred p, q; .reg .b32 t<2>; setp.lt.s32 p|q, %0, 8; @!p mov.b32 t1, 0x10;
selp.b32 %0, t1, 2, q; }

fma.rz.ftz.f32 %2, %2, 0f3F800000, 1.5e-3; cvt.rni.sat.s32.f32 %0, %2; ex2.approx.f32 %2, %2;

{ .reg .b16 a, b; mov.b32 {a, b}, %0; add.f16 a, a, b; cvt.f32.f16 %2, a; mov.b32 %0, {b, a}; }

ld.global.v2.u32 {%0, _}, [%3 + 8]; st.release.gpu.u64 [%3], %1;
atom.global.cas.b32 %0, [%3 + -4], 1, %0;

bfe.u32 %0, %0, 4, 8; lop3.b32 %0, %0, 1, 2, 0xe8; prmt.b32 %0, %0, 3, 0x3210;
shf.l.wrap.b32 %0, %0, 1, 3;

{ .reg .pred p; shfl.sync.down.b32 %0|p, %0, 1, 31, -1; vote.sync.ballot.b32 %0, p, -1;
redux.sync.add.s32 %0, %0, -1; }

{ .reg .pred p; again: sub.s32 %0, %0, 1; setp.gt.s32 p, %0, 0; @p bra again; bar.sync 0;
mov.u32 %0, %%laneid; }

cp.async.ca.shared.global [%0], [%3], 16, 8; cp.async.wait_group 0;
ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%0];

mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %0}, {%0}, {%0}, {%0, %0};
dp4a.u32.s32 %0, %0, 2, %0;
""".split(b"\n\n")

PTX_WORDS = b"""
b8 b16 b64 b128 u8 u16 s16 s64 f16 f16x2 bf16 bf16x2 tf32 f32 f64 pred v4 v8 x4 rn rp sat lo hi wide
div rem abs neg min not shl shr popc clz bfind brev bfi bmsk szext sad set slct testp copysign rcp
sqrt cvta isspacep red exch inc match any bfly local trans
""".split()


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "kernel.cu").write_text(SOURCE)
    (tmp_path / "job.toml").write_bytes(PLAIN_JOB)
    np.save(tmp_path / "x.npy", np.arange(64, dtype=np.float32).reshape(8, 8))
    return tmp_path


@pytest.fixture
def survives(command, folder):
    """Writes a file, runs the command with a cache of its own, and returns the exit status."""

    def run(name, data, *words, statuses=(0, 2)):
        (folder / name).write_bytes(data)
        env = {**os.environ, "LANEWISE_CACHE": "disk", "LANEWISE_CACHE_DIR": str(folder / "cache")}
        done = subprocess.run(
            [command, *words, "--device", "cpu"],
            cwd=folder,
            env=env,
            capture_output=True,
            timeout=120,
        )
        message = done.stderr.decode(errors="replace")
        story = f"{data[:2000]!r}\nended with {done.returncode}: {message[-3000:]}"
        assert done.returncode in statuses, story
        assert "crashed" not in message, story
        assert done.returncode == 0 or message, story
        return done.returncode

    return run


def test_jobs(survives):
    # Not `run`: a changed job may rightly fault, or take hours.
    for job in [PLAIN_JOB, RICH_JOB]:
        survives("job.toml", job, "explain", "job.toml", statuses=[0])
    for seed in seeds("1-150"):
        survives(
            "job.toml",
            mutate(seed, [PLAIN_JOB, RICH_JOB, RICH_JOB], JOB_WORDS),
            "explain",
            "job.toml",
        )


def npy(array, version):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def test_arrays(survives, folder):
    """What is accepted must also be read as NumPy reads it, if NumPy accepts it."""
    grid = np.arange(24).reshape(2, 3, 4)
    examples = [
        npy(grid.astype("<f4"), (1, 0)),
        npy(np.asfortranarray(grid.astype(">i2")), (2, 0)),
        npy(np.array(2j), (3, 0)),
        npy(np.zeros((0, 3), bool), (1, 0)),
    ]
    (folder / "job.toml").write_text(
        '[buffers]\nx = { file = "x.npy", output = true }\nt = { type = "int8", shape = [1] }\n'
        '[[launch]]\nfill = "t"\nvalue = 1\n'
    )
    for seed in seeds("1-150"):
        data = mutate(seed, examples, b"True False u1 i8 f2 c8 O V4 U1".split())
        if survives("x.npy", data, "run", "job.toml", "--out", "out") != 0:
            continue
        try:
            want = np.load(io.BytesIO(data))
        except Exception:  # NumPy's parser fails in many ways
            continue
        got = np.load(folder / "out/x.npy")
        assert (got.shape, got.tobytes()) == (want.shape, want.astype(got.dtype).tobytes()), data


def test_inline_ptx(survives):
    def kernel(ptx):
        text = b"".join(b"\\%03o" % byte if byte in b'\0\r\n"\\' else bytes([byte]) for byte in ptx)
        return (
            b"""__global__ void k(int* p, long* q, float* r) {
          asm volatile("%s" : "+r"(p[threadIdx.x]), "+l"(*q), "+f"(*r) : "l"(p)); }"""
            % text
        )

    for ptx in PTX:
        survives("kernel.cu", kernel(ptx), "compile", "kernel.cu", statuses=[0])
    for seed in seeds("1-100"):
        survives("kernel.cu", kernel(mutate(seed, PTX, PTX_WORDS)), "compile", "kernel.cu")


def test_cache_entries(survives, folder):
    """A damaged file in the cache is a miss, so the job still gives what it expects."""
    survives("job.toml", PLAIN_JOB, "run", "job.toml", statuses=[0])
    files = {
        path: path.read_bytes() for path in sorted((folder / "cache").rglob("*")) if path.is_file()
    }
    assert len(files) >= 2
    for seed in seeds("1-50"):
        path, data = random.Random(seed).choice(list(files.items()))
        # Half of the changes go to the header and the metadata.
        split = 300 if seed % 2 else len(data)
        damaged = mutate(seed, [data[:split]], changes=[change_bytes]) + data[split:]
        survives(path, damaged, "run", "job.toml", statuses=[0])


def test_profiles(survives, folder):
    survives("job.toml", RICH_JOB, "run", "job.toml", "--profile", "fused.json", statuses=[0])
    survives(
        "job.toml",
        RICH_JOB,
        "run",
        "job.toml",
        "--profile",
        "plain.json",
        "--no-fuse",
        statuses=[0],
    )
    examples = [(folder / name).read_bytes() for name in ["fused.json", "plain.json"]]
    for seed in seeds("1-100"):
        survives(
            "profile.json",
            mutate(seed, examples, b"null false nvrtc fibers O0".split()),
            "cache",
            "warm",
            "profile.json",
        )
