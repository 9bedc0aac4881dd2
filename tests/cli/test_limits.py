"""The limits of docs/reference/limits.md that a job can reach, under a cap on memory and time."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

BUFFER = 'p = { type = "int32", shape = [1024], output = true }'
MACROS = "#define A0 1 +\n" + "".join(f"#define A{i + 1} A{i} A{i}\n" for i in range(50))
INLINING = "__device__ int f0(int* p, int x) { return p[x & 7] * x; }\n" + "".join(
    f"__device__ int f{i + 1}(int* p, int x) {{ return f{i}(p, f{i}(p, x) + 1); }}\n"
    for i in range(40)
)
TEMPLATES = """template <int N, class T> struct Tree {
  static constexpr int n = Tree<N - 1, T*>::n ^ Tree<N - 1, T* const>::n;
};
template <class T> struct Tree<0, T> { static constexpr int n = 1; };
"""
# The first two run away in Clang, and the last in LLVM.
ENDLESS_COMPILES = {
    "macros": (MACROS, "*p = A50 1;"),
    "templates": (TEMPLATES, "*p = Tree<60, int>::n;"),
    "inlining": (INLINING, "*p = f40(p, 1);"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    if "ASAN_OPTIONS" not in os.environ:  # which maps terabytes
        resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))


def write_kernel(job, before, body, block=1):
    job.launch_once(BUFFER, "k", '"p"', f"{before}\n__global__ void k(int* p) {{ {body} }}\n")
    job.edit("block = [1]", f"block = [{block}]")


@pytest.fixture
def run(lanewise, job):
    def run_capped(*options, status=0, path=job.path, **settings):
        env = {**os.environ, "LANEWISE_THREADS": "2", **settings}
        words = ["run", path, "--device", "cpu", "--out", job.out, *options]
        return lanewise(*words, status=status, env=env, preexec_fn=cap).stderr

    return run_capped


@pytest.mark.parametrize("name", ["kernel.cu", "header.h", "job.toml"])
def test_a_file_over_64_mib_is_refused(run, job, name):
    write_kernel(job, '#include "header.h"', "")
    (job.folder / "header.h").touch()
    os.truncate(job.folder / name, 1 << 40)
    message = run(status=2)
    assert name in message
    assert "too large" in message


def test_a_job_with_no_end_is_refused(run):
    assert "the limit is 64 MiB" in run(path="/dev/zero", status=2)


def test_a_large_source_compiles(run, job):
    table = ", ".join(map(str, range(300_000)))
    comments = "// generated\n" * 2_000_000
    write_kernel(
        job, f"{comments}__device__ int table[] = {{{table}}};", "*p = table[*p + 299999];"
    )
    run()
    assert job.output("p")[0] == 299_999


@pytest.mark.parametrize("key", ["{}b = 1", "[{}b]"])
def test_a_key_with_endless_parts_is_refused(run, job, key):
    job.edit("[buffers]", key.format('a."=".' * 100_000) + "\n[buffers]")
    assert "job.toml:3: a key has more than 256 parts" in run(status=2)


@pytest.mark.parametrize("kind", ENDLESS_COMPILES)
def test_a_compile_is_stopped_when_its_time_is_up(run, job, kind):
    write_kernel(job, *ENDLESS_COMPILES[kind])
    assert "over 1 s of compile time" in run(status=2, LANEWISE_COMPILE_MAX_SECONDS="1")


@pytest.mark.parametrize(
    "source", [MACROS + "int n = A50 1;", '#include "/dev/zero"'], ids=["macros", "include"]
)
def test_a_compile_is_stopped_when_its_memory_is_used(run, job, source):
    write_kernel(job, source, "")
    assert "over 200 MiB of memory" in run(status=2, LANEWISE_COMPILE_MAX_BYTES=str(200 << 20))


@pytest.mark.parametrize("launches", [100_001, 1 << 62])
def test_too_many_launches_are_refused(run, job, launches):
    job.edit("grid = [1]", f"grid = [1]\nrepeat = {launches}")
    assert "100000" in run(status=2)


def test_the_most_launches_run(run, job):
    write_kernel(job, "", "++*p;")
    job.edit("grid = [1]", "grid = [1]\nrepeat = 100000")
    run()
    assert job.output("p")[0] == 100_000


USES_LOCAL_MEMORY = """template <int N> __device__ int use(int* p) {
  int a[N];
  for (int i = 0; i < N; ++i) a[i] = i + threadIdx.x;
  __syncthreads();
  return a[N - 1 - p[1000]];
}"""


@pytest.mark.parametrize("engine", ["vector", "fibers"])
def test_a_thread_has_512_kib_which_calls_may_use_in_turn(run, job, engine):
    write_kernel(job, USES_LOCAL_MEMORY, "p[threadIdx.x] = use<131072>(p) + use<131071>(p);", 32)
    run("--engine", engine)
    assert job.output("p")[31] == 131_071 + 131_070 + 2 * 31


@pytest.mark.parametrize("device", ["cpu", "sm_90"])
@pytest.mark.parametrize("count", [131_073, 1 << 30])
def test_more_local_memory_is_refused(lanewise, job, device, count):
    write_kernel(job, USES_LOCAL_MEMORY, f"*p = use<{count}>(p);")
    message = lanewise("compile", job.source, "--device", device, status=2).stderr
    assert f"each thread needs {4 * count} bytes of local memory; the limit is 512 KiB" in message
    assert "kernel.cu:" in message


def write_recursion(job, action, depth):
    function = f"""__device__ int f(int* p, int n) {{
      {action}
      return n == 0 ? 0 : max(f(p, n - 1), p[n & 1]) + 1;
    }}"""
    write_kernel(job, function, f"p[threadIdx.x + 8] = f(p, p[0] + {depth});", 32)


@pytest.mark.parametrize(("action", "depth"), [("", 100_000), ("__syncthreads();", 2000)])
def test_deep_recursion_works(run, job, action, depth):
    write_recursion(job, action, depth)
    run()
    assert job.output("p")[39] == depth


def test_a_setting_lets_a_gpu_recurse_deeper(lanewise, job, gpu):
    write_recursion(job, "", 200)
    assert "kernel 'k' crashed" in lanewise("run", job.path, *gpu, status=3).stderr
    env = {**os.environ, "LANEWISE_CUDA_STACK_BYTES": "16384"}
    lanewise("run", job.path, *gpu, "--out", job.out, env=env)
    assert job.output("p")[39] == 200


@pytest.mark.parametrize("action", ["", "__syncthreads();", "atomicAdd(p + 2, 1);"])
def test_endless_recursion_is_a_fault_at_its_line_of_the_job(run, job, action):
    write_recursion(job, action, -1)
    message = run(status=3)
    assert "kernel 'k' failed: stack overflow" in message
    assert "job.toml:4: note: 'k' is launched here" in message


@pytest.mark.parametrize(
    "body",
    [
        "for (long i = 0;; ++i) p[i] = -1;",
        "p[-1000000 * (int)threadIdx.x] = -1;",
        "extern __shared__ int s[]; s[100000 * threadIdx.x] = -1; __syncthreads(); *p = s[*p];",
    ],
)
def test_a_write_far_out_of_bounds_is_a_fault(run, job, body):
    write_kernel(job, "", body, 256)
    assert "kernel 'k' failed: illegal" in run(status=3)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def running_in_group(group):
    """The processor time, in ticks, of each process of the group that has not ended."""
    ticks = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = stat.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        if int(fields[2]) == group and fields[0] != "Z":
            ticks.append(int(fields[11]) + int(fields[12]))
    return ticks


def interrupt(command, job, options, is_time):
    """Presses Ctrl-C, which a terminal sends to the whole group, once `is_time` of the group."""
    words = [command, "run", job.path, "--out", job.out, *options]

    def start():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(words, start_new_session=True, preexec_fn=start) as process:
        try:
            wait_until(lambda: is_time(process.pid))
            os.killpg(process.pid, signal.SIGINT)
            status = process.wait(30)
            wait_until(lambda: not running_in_group(process.pid))
        finally:
            process.kill()
    return status


def has_worked(group):
    return max(running_in_group(group)) > 0.3 * os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize(
    "kernel",
    [
        ("", "while (*(volatile int*)p == 0) {}"),
        ("", "while (true) ++p[threadIdx.x];"),
        ("", "for (;;) {}"),
        ENDLESS_COMPILES["templates"],
    ],
    ids=["waiting", "counting", "idle", "compiling"],
)
def test_ctrl_c_stops_everything(command, job, device, kernel):
    write_kernel(job, *kernel, 64)
    assert interrupt(command, job, device, has_worked) == -signal.SIGINT
    assert not list(job.out.glob("*"))


def test_ctrl_c_leaves_no_half_written_file(command, job):
    job.launch_once('big = { type = "uint8", shape = [100_000_000], output = true }')
    job.out.mkdir()
    interrupt(command, job, ["--device", "cpu"], lambda _: os.listdir(job.out))
    assert os.listdir(job.out) == ["big.npy"]
    assert job.output("big").size == 100_000_000
