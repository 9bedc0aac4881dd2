import numpy as np
import pytest

SOURCE = """\
__constant__ float bias[2];
__global__ void scale(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + bias[i % 2];
}
__global__ void nothing() {}
"""

JOB = """\
source = "kernel.cu"

[buffers]
x = { file = "x.npy" }
y = { type = "float32", shape = [4], output = true, expect = "want.npy" }

[[launch]]
kernel = "scale"
grid = [1]
block = [32]
args = [4, 2.0, "x", "y"]
"""


class JobFolder:
    """A job that passes, for a test to change."""

    def __init__(self, folder):
        self.folder = folder
        self.path = folder / "job.toml"
        self.source = folder / "kernel.cu"
        self.out = folder / "out"
        self.path.write_text(JOB)
        self.source.write_text(SOURCE)
        self.save("x", np.float32([1, 2, 3, 4]))
        self.save("want", np.float32([2, 4, 6, 8]))

    def save(self, name, array):
        np.save(self.folder / f"{name}.npy", array)

    def output(self, name):
        return np.load(self.out / f"{name}.npy")

    def edit(self, old, new):
        text = self.path.read_text()
        assert old in text
        self.path.write_text(text.replace(old, new))

    def launch_once(self, buffers, kernel="nothing", args="", source=SOURCE):
        """Replace the job with one that runs a single thread."""
        self.source.write_text(source)
        self.path.write_text(
            f'source = "kernel.cu"\n[buffers]\n{buffers}\n'
            f'[[launch]]\nkernel = "{kernel}"\ngrid = [1]\nblock = [1]\nargs = [{args}]\n'
        )


@pytest.fixture
def job(tmp_path):
    folder = tmp_path / "my jöb"
    folder.mkdir()
    return JobFolder(folder)
