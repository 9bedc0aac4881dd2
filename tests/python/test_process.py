"""Being a good neighbour: imports, threads, signals, forks and exit."""

import importlib.util
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw

WAITER = """__global__ void wait(volatile int* flag) { flag[1] = 1; while (!flag[0]) {} }"""
LAUNCH = """
import numpy as np, lanewise as lw
saxpy, x, y = lw.RawKernel(SAXPY, "saxpy"), np.ones(1 << 20, "f4"), np.zeros(1 << 20, "f4")
launch = lambda: saxpy(4096, 256, (x.size, 1, x, y))
launch()
assert y[-1] == 1
"""
USES = {
    "numba": "import numba; assert numba.njit(lambda x: x + 1)(1) == 2",
    "triton": "from triton._C.libtriton import llvm; llvm.init_targets()",
    "torch": "import torch; assert torch.ones(4).sum() == 4",
}


def test_importing_loads_nothing_heavy(script):
    script("""
        import os, sys, lanewise
        assert "numpy" not in sys.modules
        assert len(os.listdir("/proc/self/task")) == 1
    """)


def test_the_cpu_never_loads_the_driver(script):
    script(
        LAUNCH
        + """
lw.RawModule(code=SAXPY).get_function("saxpy").attributes
lw.RawKernel("__global__ void k() {}", "k")(1, 1, ())
assert "libcuda" not in open("/proc/self/maps").read()"""
    )


def test_no_llvm_symbol_is_exported():
    files = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    ours = [file for file in files if "liblanewise" in file or "lanewise/_core" in file]
    assert len(ours) >= 2
    symbols = subprocess.run(["nm", "-DC", *ours], capture_output=True, text=True, check=True)
    assert "llvm::" not in symbols.stdout and "LLVM" not in symbols.stdout


@pytest.mark.parametrize("is_first", [True, False], ids=["first", "last"])
@pytest.mark.parametrize("library", USES)
def test_either_import_order(script, library, is_first):
    if importlib.util.find_spec(library) is None:
        pytest.skip(f"no {library}")
    parts = [LAUNCH, USES[library]] if is_first else [USES[library], LAUNCH]
    script("\n".join([*parts, "saxpy(1, 64, (1, 1, x, y)); assert y[0] == 2"]))


def test_a_forked_child_launches_and_compiles(script):
    script(
        LAUNCH
        + """
import multiprocessing
def work(kernel, block):
    kernel(x.size // block, block, (x.size, 1, x, y))
    return float(y.sum())
with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
    assert pool.starmap(work, [(saxpy, 256), (saxpy, 128)], 1) == [2 * x.size] * 2"""
    )


def test_a_child_forked_while_another_thread_launches(script):
    script(
        LAUNCH
        + """
import os, signal, threading
def forever():
    while True: launch()
threading.Thread(target=forever, daemon=True).start()
for _ in range(10):
    launch()
    if (child := os.fork()) == 0:
        signal.alarm(30)
        launch()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0"""
    )


def test_other_threads_run_during_a_wait():
    flag = np.zeros(2, "i4")

    def release():
        while not flag[1]:
            pass
        flag[0] = 1

    thread = threading.Thread(target=release)
    thread.start()
    lw.RawKernel(WAITER, "wait")(1, 1, (flag,))
    thread.join()
    assert flag.all()


def test_threads_share_a_kernel(saxpy_source):
    kernel = lw.RawKernel(saxpy_source + "// first used by many", "saxpy")

    def work(size):
        x, y = np.ones(size, "f4"), np.zeros(size, "f4")
        for step in range(100):
            kernel(lw.ceil_div(size, 64), 64, (size, 1, x, y))
            assert y[-1] == step + 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [1, 100, 10_000, 300_000]))


def test_ctrl_c_interrupts_a_wait_behind_another_thread(script):
    script(f"""
        import os, signal, threading, time, numpy as np, lanewise as lw
        kernel, flag = lw.RawKernel({WAITER!r}, "wait"), np.zeros(2, "i4")
        threading.Thread(target=kernel, args=(1, 1, (flag,)), daemon=True).start()
        while not flag[1]: time.sleep(0.01)
        try:
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            kernel(1, 1, (flag,))
        except KeyboardInterrupt:
            flag[0] = 1
        kernel(1, 1, (flag,))
    """)


def test_ctrl_c_stops_a_kernel_and_the_device_goes_on(script):
    script(f"""
        import os, signal, threading, time, numpy as np, lanewise as lw
        flag = np.zeros(2, "i4")
        def interrupt():
            while not flag[1]: time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)
        threading.Thread(target=interrupt).start()
        kernel = lw.RawKernel({WAITER!r}, "wait")
        try:
            kernel(64, 32, (flag,))
            raise AssertionError
        except KeyboardInterrupt:
            lw.Device.cpu().synchronize()
        flag[:] = 1, 0
        kernel(64, 32, (flag,))
        assert flag[1] == 1
    """)


def test_ctrl_c_stops_a_kernel_that_was_brief_the_last_time(script):
    script("""
        import os, signal, threading, numpy as np, lanewise as lw
        source = "__global__ void k(float* x, long n) { while (n--) *x = *x * 0.5f + 1; }"
        kernel, x = lw.RawKernel(source, "k"), np.zeros(1, "f4")
        for _ in range(20): kernel(1, 1, (x, 1))
        try:
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            kernel(1, 1, (x, 1 << 60))
            raise AssertionError
        except KeyboardInterrupt:
            x[0] = 0
        kernel(1, 1, (x, 1))
        assert x[0] == 1
    """)


def test_exit_with_work_in_flight(script, device):
    script(f"""
        import threading, numpy as np, lanewise as lw
        device = lw.Device({device.id!r})
        kernel, x = device.compile(SAXPY).kernel("saxpy"), device.zeros(1 << 22)
        view = lw.Device.cpu().view(np.zeros(4))
        with lw.Graph(device) as graph:
            kernel(1 << 14, 256, (x.size, 1, x, x))
        step, meter = graph.compile(), lw.Meter(device)
        def forever():
            while True: step.run(); device.synchronize()
        threading.Thread(target=forever, daemon=True).start()
        for _ in range(20): kernel(1 << 14, 256, (x.size, 1, x, device.empty(1 << 22)))
    """)


def test_children_forked_during_compiles(script):
    script("""
        import os, signal, threading, time, numpy as np, lanewise as lw
        source = "template <int N> __global__ void k(float* y) { y[0] = sinf(y[0]) + N; }"
        program = lw.Device.cpu().compile(source)
        for n in range(12):
            def launch():
                y = np.zeros(1, "f4")
                program.kernel(f"k<{n}>")(1, 1, (y,))
                return y[0] == n
            thread = threading.Thread(target=launch)
            thread.start()
            time.sleep(n * 0.002)
            if (child := os.fork()) == 0:
                signal.alarm(30)
                os._exit(0 if launch() else 1)
            thread.join()
            assert os.waitpid(child, 0)[1] == 0
    """)


CRASH = """
import ctypes, faulthandler, os, resource, signal, numpy as np, lanewise as lw
kernel = lw.RawKernel("__global__ void k(float* y, long i) { y[i] = 1; }", "k")
y = np.zeros(4, "f4")
def crash():
    try:
        kernel(1, 1, (y, 1 << 44))
    except lw.DeviceError:
        return
    assert False
crash()
"""


def test_a_later_signal_handler_gets_only_the_hosts_faults(script):
    script(
        CRASH
        + """
read, write = os.pipe()
for _ in range(50):
    faulthandler.enable(write)
    crash()
    faulthandler.disable()
    crash()
signal.signal(signal.SIGSEGV, signal.SIG_DFL)
crash()
faulthandler.enable(write)
crash()
if (child := os.fork()) == 0:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.alarm(20)
    ctypes.string_at(8)
assert os.WTERMSIG(os.waitpid(child, 0)[1]) == signal.SIGSEGV
assert os.read(read, 4096).count(b"Segmentation fault") == 1"""
    )


@pytest.mark.parametrize("prelude", ["", "ctypes.CDLL('libgomp.so.1')"], ids=["ours", "the host's"])
def test_openmps_binding_leaves_our_threads_free(script, prelude):
    script(f"""
        import ctypes, os, numpy as np, lanewise as lw
        os.environ["OMP_PROC_BIND"] = "true"
        cores = os.sched_getaffinity(0)
        {prelude}
        hosts, x = os.sched_getaffinity(0), np.ones((512, 512), "f4")
        lw.Device.cpu().default_stream.matmul(lw.Matmul(), x, x, x.copy())
        assert os.sched_getaffinity(0) == hosts
        tasks = [int(task) for task in os.listdir("/proc/self/task")]
        ours = [task for task in tasks if open(f"/proc/{{task}}/comm").read() == "lanewise\\n"]
        assert ours and all(os.sched_getaffinity(task) == cores for task in ours)
    """)


def test_numbers_are_rounded_to_nearest_in_any_mode_of_the_host(script):
    script("""
        import ctypes, numpy as np, lanewise as lw
        source = "__global__ void k(float* y, float a, float b, float c) {"
        source += "y[0] = a, y[1] = b, y[2] = c; }"
        y, expected = np.zeros(3, "f4"), np.array([0.1, 1e-41, 1e-41], "f4")
        narrow, libm, mode = expected[2], ctypes.CDLL("libm.so.6"), (ctypes.c_uint * 8)()
        libm.fegetenv(mode)
        mode[7] |= 0xE040  # round toward zero, and flush
        libm.fesetenv(mode)
        lw.RawKernel(source, "k")(1, 1, (y, 0.1, 1e-41, narrow))
        assert y.tobytes() == expected.tobytes()
    """)


def test_many_buffers_and_trim(script):
    script("""
        import numpy as np, lanewise as lw
        cpu = lw.Device.cpu()
        resident = lambda: int(open("/proc/self/statm").read().split()[1]) * 4096
        before = resident()
        small = [cpu.zeros(size, "u1") for size in (2000, 100_000) for _ in range(1000)]
        assert resident() - before > 100e6
        del small
        cpu.trim()
        assert resident() - before < 10e6
        held = [cpu.empty(128 << 10, "u1") for _ in range(70_000)]
        assert np.diff(sorted(buffer.address for buffer in held)).min() >= 128 << 10
        held[-1].write(np.ones(128 << 10, "u1"))
    """)


def test_a_damaged_entry_and_a_failed_plan_warn_once(script, tmp_path):
    output = script(f"""
        import os, pathlib, lanewise as lw
        cpu, warnings = lw.Device.cpu(), []
        log = lambda level, text: level == "warning" and warnings.append(text)
        for _ in range(2):
            cpu.set_cache(lw.KernelCache(folder={str(tmp_path)!r}, log=log))
            kernel, x, y = cpu.compile(SAXPY).kernel("saxpy"), cpu.zeros(64), cpu.zeros(64)
            kernel(1, 64, (64, 1, x, y))
            for entry in pathlib.Path({str(tmp_path)!r}).glob("entries/*.lwc"):
                entry.write_bytes(entry.read_bytes()[:-1])
        with lw.Graph(cpu) as graph:
            for _ in range(20000): kernel(1, 64, (64, 1, x, y))
        os.environ["LANEWISE_COMPILE_MAX_BYTES"] = "1"
        assert graph.compile().fallback_reason() and graph.compile().fallback_reason()
        print(*warnings, sep="\\n")
    """)
    damaged, failed = output.splitlines()
    assert "is damaged" in damaged and "run one by one" in failed
