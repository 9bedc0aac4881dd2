#!/usr/bin/env python3
"""Time `lanewise.torch.load` of a small extension, each time in a new process. It needs PyTorch."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

BINDING = """#include <torch/extension.h>
torch::Tensor add(torch::Tensor x);
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("add", &add); }
"""
KERNEL = """#include <torch/types.h>
__global__ void kernel(float* x) { x[threadIdx.x] += %d; }
torch::Tensor add(torch::Tensor x) { kernel<<<1, x.numel()>>>(x.data_ptr<float>()); return x; }
"""
LOAD = """import sys, time, torch, lanewise.torch
start = time.perf_counter()
module = lanewise.torch.load("timed", ["binding.cpp", "kernel.cu"])
print(time.perf_counter() - start)
assert module.add(torch.zeros(4)).tolist() == 4 * [int(sys.argv[1])]
"""
STEPS = [
    ("first build", 1),
    ("unchanged", 1),
    ("after an edit of the kernel, which precompiles", 2),
    ("after another edit", 3),
]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"TORCH_EXTENSIONS_DIR": folder}
        Path(folder, "binding.cpp").write_text(BINDING)
        written = None
        for name, addend in STEPS:
            if written != addend:
                Path(folder, "kernel.cu").write_text(KERNEL % addend)
                written = addend
            command = [sys.executable, "-c", LOAD, str(addend)]
            seconds = float(subprocess.check_output(command, cwd=folder, env=environment))
            print(f"{name:<48}{seconds:6.2f} s")


if __name__ == "__main__":
    main()
