"""A job with a cache folder of its own."""

import json

import numpy as np
import pytest

SOURCE = """\
#include "value.h"
__global__ void fill(int* x) { x[threadIdx.x] = VALUE; }
__global__ void twice(const int* x, int* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }
"""

JOB = """\
source = "kernel.cu"
[buffers]
x = { type = "int32", shape = [32] }
y = { type = "int32", shape = [32], output = true, expect = "want.npy" }
[[launch]]
kernel = "fill"
grid = [1]
block = [32]
args = ["x"]
[[launch]]
kernel = "twice"
grid = [1]
block = [32]
args = ["x", "y"]
"""


class Project:
    """A job whose result is checked on every run, and the folder of its cache."""

    def __init__(self, root, lanewise):
        self.lanewise = lanewise
        self.root = root
        self.job = root / "my jöb/job.toml"
        self.cache = root / "cäche"
        self.job.parent.mkdir()
        self.job.write_text(JOB)
        self.job.with_name("kernel.cu").write_text(SOURCE)
        self.set_value(21)

    def set_value(self, value, header=""):
        self.job.with_name("value.h").write_text(f"#define VALUE {value}\n{header}")
        np.save(self.job.with_name("want.npy"), np.full(32, 2 * value, np.int32))

    def run(self, *options, **process):
        """Returns the report, with the warnings."""
        done = self.lanewise(
            "run", self.job, *(options or ["--device", "cpu"]), "--report", "/dev/stdout", **process
        )
        report = json.loads(done.stdout[done.stdout.index("{") :])
        return report | {"warnings": done.stderr.splitlines()}

    def entries(self):
        return json.loads(self.lanewise("cache", "list", "--json").stdout)

    def files(self):
        return sorted(path for path in self.cache.rglob("*") if path.is_file())


@pytest.fixture
def project(tmp_path, lanewise, monkeypatch):
    made = Project(tmp_path, lanewise)
    monkeypatch.delenv("LANEWISE_CACHE")
    monkeypatch.setenv("LANEWISE_CACHE_DIR", str(made.cache))
    return made
