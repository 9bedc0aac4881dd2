#!/usr/bin/env python3
"""Time `import lanewise`, and a tiny launch from Python beside its peers.

On the CPU the peer is PyOpenCL on PoCL. On a GPU they are CuPy's RawKernel and cuLaunchKernel
called from C. Whatever is not installed is left out. The cases take turns, and each figure is the
median of its rounds.
"""

from __future__ import annotations

import ctypes
import importlib.util
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import lanewise as lw

SIZE = 32
ROUNDS = 41
LAUNCHES = 500  # in a round: few enough that a GPU's queue never fills
CUDA = """extern "C" __global__ void saxpy(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}"""
OPENCL = """kernel void saxpy(int n, float a, global const float* x, global float* y) {
  int i = get_global_id(0);
  if (i < n) y[i] += a * x[i];
}"""
RAW_LOOP = """
typedef int Launch(void*, int, int, int, int, int, int, int, void*, void**, void**);
int repeat(Launch* launch, void* kernel, int count, int n, void* x, void* y) {
  float a = 2;
  void* arguments[] = {&n, &a, &x, &y};
  int failed = 0;
  while (count--) failed |= launch(kernel, 1, 1, 1, n, 1, 1, 0, 0, arguments, 0);
  return failed;
}"""

Round = Callable[[], object]


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def launches(kernel: Callable[..., object], n: object, a: object, x: object, y: object) -> Round:
    def run() -> None:
        for _ in range(LAUNCHES):
            kernel((1,), (SIZE,), (n, a, x, y))

    return run


def report(cases: dict[str, Round], finish: Callable[[], object]) -> None:
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(ROUNDS):
        for name, run in cases.items():
            start = time.perf_counter()
            run()
            times[name].append((time.perf_counter() - start) / LAUNCHES)
            finish()
    for name, rounds in times.items():
        print(f"{name:44} {statistics.median(rounds) * 1e6:7.2f} µs")


def time_import() -> None:
    code = "import time; t = time.perf_counter(); import lanewise; print(time.perf_counter() - t)"
    seconds = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(9)]
    print(f"{'import lanewise':44} {statistics.median(seconds) * 1e3:7.2f} ms")


def pocl_cases() -> dict[str, Round]:
    import pyopencl as cl
    from compare_opencl import open_peer

    queue = cl.CommandQueue(open_peer("PoCL"))
    kernel = cl.Program(queue.context, OPENCL).build().saxpy
    kernel.set_scalar_arg_dtypes([np.int32, np.float32, None, None])
    x, y = (cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4 * SIZE) for _ in range(2))

    def run(waits_for_each: bool) -> None:
        for _ in range(LAUNCHES):
            kernel(queue, (SIZE,), (SIZE,), SIZE, 2.0, x, y)
            if waits_for_each:
                queue.finish()
        queue.finish()

    return {
        "cpu: PyOpenCL, waiting for each": lambda: run(True),
        "cpu: PyOpenCL, waiting once a round": lambda: run(False),
    }


def time_cpu() -> None:
    cpu, kernel = lw.Device.cpu(), lw.RawKernel(CUDA, "saxpy")
    arrays, buffers = np.zeros((2, SIZE), "f4"), (cpu.zeros(SIZE), cpu.zeros(SIZE))
    cases = {
        "cpu: Lanewise, NumPy arrays": launches(kernel, SIZE, 2.0, *arrays),
        "cpu: Lanewise, buffers": launches(kernel, SIZE, 2.0, *buffers),
    }
    report(cases | (pocl_cases() if is_installed("pyopencl") else {}), cpu.synchronize)


def raw_launches(function: int, x: Any, y: Any) -> Round:
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "loop.so"
        command = ["cc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", str(library)]
        subprocess.run(command, input=RAW_LOOP, text=True, check=True)
        repeat = ctypes.CDLL(str(library)).repeat
    launch = ctypes.CDLL("libcuda.so.1").cuLaunchKernel
    kernel, first, second = map(ctypes.c_void_p, (function, x.data.ptr, y.data.ptr))

    def run() -> None:
        if repeat(launch, kernel, LAUNCHES, SIZE, first, second):
            raise RuntimeError("cuLaunchKernel failed")

    return run


def time_gpu() -> None:
    import cupy
    import torch

    gpu, ours, theirs = lw.Device.cuda(), lw.RawKernel(CUDA, "saxpy"), cupy.RawKernel(CUDA, "saxpy")
    arrays, tensors = cupy.zeros((2, SIZE), "f4"), torch.zeros(2, SIZE, device="cuda")
    scalars = np.int32(SIZE), np.float32(2)
    cases = {
        "gpu: cuLaunchKernel from C": raw_launches(theirs.kernel.ptr, *arrays),
        "gpu: CuPy's RawKernel": launches(theirs, *scalars, *arrays),
        "gpu: Lanewise, CuPy arrays": launches(ours, *scalars, *arrays),
        "gpu: Lanewise, PyTorch tensors": launches(ours, SIZE, 2.0, *tensors),
        "gpu: Lanewise, buffers": launches(ours, SIZE, 2.0, gpu.zeros(SIZE), gpu.zeros(SIZE)),
    }
    side = torch.cuda.Stream()

    def on_side_stream() -> None:
        with torch.cuda.stream(side):
            cases["gpu: Lanewise, PyTorch tensors"]()

    report(
        cases | {"gpu: Lanewise, PyTorch tensors, side stream": on_side_stream},
        torch.cuda.synchronize,
    )


if __name__ == "__main__":
    time_import()
    time_cpu()
    if is_installed("cupy") and is_installed("torch") and lw.Device.cuda_count() > 0:
        time_gpu()
