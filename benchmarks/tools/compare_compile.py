#!/usr/bin/env python3
"""Time building saxpy with Lanewise and with its peer: PoCL on the CPU, NVRTC on a GPU.

A time runs from the source text to the end of the first launch, because PoCL finishes compiling
only then. Each side runs in new processes, with an empty cache folder and the driver's cache off:

  first compile  the first kernel of a process, which includes starting the compiler
  cold compile   each later kernel that the cache lacks
  warm load      the first kernel of a process, when the cache has it (NVRTC has no such cache)

On a GPU a large grid gets coarsened code, which takes longer to compile, so it has its own table.
The device "absent" builds cubins for sm_90 and launches nothing, so it needs no GPU.
A ratio is the peer's median time over Lanewise's: above 1, Lanewise is faster.
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

SAXPY = Path(__file__).parents[1] / "workloads/cpu/saxpy"
BLOCK = 256
LARGE_GRID = 4096
PROCESSES = 3
ROUNDS = 5

Build = Callable[[str, str], object]  # of a source and its kernel's name


def pocl_builder(blocks: int) -> Build:
    import pyopencl as cl
    from compare_opencl import open_peer

    queue = cl.CommandQueue(open_peer("PoCL"))
    x, y = (cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4 * blocks * BLOCK) for _ in range(2))

    def build(source: str, name: str) -> object:
        # These private classes leave out pyopencl's own caches and code generation.
        program = cl._cl._Program(queue.context, source)
        program._build(b"", None)
        kernel = cl._cl.Kernel(program, name)
        for index, argument in enumerate([np.int32(blocks * BLOCK), np.float32(2), x, y]):
            kernel.set_arg(index, argument)
        cl.enqueue_nd_range_kernel(queue, kernel, (blocks * BLOCK,), (BLOCK,)).wait()
        return kernel

    return build


def nvrtc_builder(blocks: int, has_gpu: bool) -> Build:
    from cuda.bindings import driver, nvrtc
    from reference.toolkit import checked, open_device, pointers_to, toolkit_file

    options = [
        f"-arch={open_device() if has_gpu else 'sm_90'}".encode(),
        f"-I{toolkit_file('include/cuda_fp16.h').parent}".encode(),
    ]
    if tuple(checked(nvrtc.nvrtcVersion())) >= (12, 9):
        options.append(b"--no-cache")
    address = np.array(
        int(checked(driver.cuMemAlloc(4 * blocks * BLOCK))) if has_gpu else 0, np.uint64
    )
    arguments: list[np.ndarray] = [
        np.array(blocks * BLOCK, np.int32),
        np.array(2, np.float32),
        address,
        address,
    ]

    def build(source: str, name: str) -> object:
        program = checked(nvrtc.nvrtcCreateProgram(source.encode(), b"saxpy.cu", 0, [], []))
        checked(nvrtc.nvrtcAddNameExpression(program, name.encode()))
        checked(nvrtc.nvrtcCompileProgram(program, len(options), options))
        cubin = b" " * checked(nvrtc.nvrtcGetCUBINSize(program))
        checked(nvrtc.nvrtcGetCUBIN(program, cubin))
        if has_gpu:
            symbol = checked(nvrtc.nvrtcGetLoweredName(program, name.encode()))
            module = checked(driver.cuModuleLoadData(cubin))
            kernel = checked(driver.cuModuleGetFunction(module, symbol))
            pointers = pointers_to(arguments)
            checked(
                driver.cuLaunchKernel(
                    kernel, blocks, 1, 1, BLOCK, 1, 1, 0, 0, pointers.ctypes.data, 0
                )
            )
            checked(driver.cuCtxSynchronize())
        return program

    return build


def run_peer(device: str, file: str, blocks: str, rounds: str) -> None:
    """Do what lanewise-bench-compile does, and print the same."""
    build = (
        pocl_builder(int(blocks))
        if device == "cpu"
        else nvrtc_builder(int(blocks), device == "cuda")
    )
    source = Path(file).read_text()
    kept = []
    for name in ["saxpy", *(f"saxpy{index}" for index in range(int(rounds)))]:
        start = time.perf_counter()
        kept.append(build(source.replace("saxpy", name), name))
        print(1e3 * (time.perf_counter() - start))


def sample(command: list[str], device: str, file: Path, blocks: int) -> dict[str, list[float]]:
    with tempfile.TemporaryDirectory(prefix="lanewise-compile.") as folder:
        settings = os.environ | {
            "LANEWISE_CACHE": "disk",
            "LANEWISE_CACHE_DIR": f"{folder}/lanewise",
            "POCL_CACHE_DIR": f"{folder}/pocl",
            "CUDA_CACHE_DISABLE": "1",
        }

        def times(rounds: int) -> list[float]:
            output = subprocess.check_output(
                [*command, device, file, str(blocks), str(rounds)], env=settings
            )
            return [float(line) for line in output.split()]

        first, *later = times(ROUNDS)
        return {"first compile": [first], "cold compile": later, "warm load": times(0)}


def compare(title: str, device: str, program: str, file: Path, blocks: int = 1) -> None:
    peer = [sys.executable, __file__, "--peer"]
    twin = file.with_suffix(".cl") if device == "cpu" else file
    rounds = [
        (sample(peer, device, twin, blocks), sample([program], device, file, blocks))
        for _ in range(PROCESSES)
    ]
    print(f"{title:<24}{'PoCL' if device == 'cpu' else 'NVRTC':>10}{'Lanewise':>10}{'ratio':>8}")
    for row in rounds[0][0]:
        theirs, mine = (
            statistics.median(value for one in side for value in one[row])
            for side in zip(*rounds, strict=True)
        )
        if row == "warm load" and device != "cpu":
            print(f"  {row:<22}{'':>10}{mine:>10.2f}", flush=True)
        else:
            print(f"  {row:<22}{theirs:>10.2f}{mine:>10.2f}{theirs / mine:>8.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("device", choices=["cpu", "cuda", "absent"])
    parser.add_argument("program", help="the path of lanewise-bench-compile")
    args = parser.parse_args()
    plain = SAXPY / "kernel.cu"
    print("median ms")
    compare("saxpy, 1 block", args.device, args.program, plain)
    if args.device == "cpu":
        return
    compare(f"saxpy, {LARGE_GRID} blocks", args.device, args.program, plain, LARGE_GRID)
    with tempfile.NamedTemporaryFile("w", suffix=".cu") as file:
        print("#include <cuda_fp16.h>", plain.read_text(), sep="\n", file=file, flush=True)
        compare("the same, cuda_fp16.h", args.device, args.program, Path(file.name), LARGE_GRID)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--peer"]:
        run_peer(*sys.argv[2:])
    else:
        main()
