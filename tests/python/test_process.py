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


def test_ctrl_c_interrupts_a_wait_and_the_array_outlives_it(script):
    script(f"""
        import os, signal, threading, time, weakref, numpy as np, lanewise as lw
        flag = np.zeros(2, "i4")
        def interrupt():
            while not flag[1]: time.sleep(0.01)
            os.kill(os.getpid(), signal.SIGINT)
        threading.Thread(target=interrupt).start()
        kernel, watch = lw.RawKernel({WAITER!r}, "wait"), weakref.ref(flag)
        try:
            kernel(1, 1, (flag,))
        except KeyboardInterrupt:
            del flag
        watch()[0] = 1
        lw.Device.cpu().synchronize()
        while watch() is not None: time.sleep(0.01)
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
