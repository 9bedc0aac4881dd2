import json

import numpy as np
import pytest

JOB = """\
[buffers]
a = { file = "a.npy" }
b = { file = "b.npy" }
bias = { file = "bias.npy" }
c = { type = "float32", shape = [3, 8, 24], output = true }

[[launch]]
matmul = ["a", "b"]
to = "c"
m = 8
n = 24
k = 16
batches = 3
transpose_b = true
stride_b = 0
alpha = 0.5
bias = "bias"
activation = "relu"
"""

random = np.random.default_rng(7)
A, B, BIAS = (random.integers(-9, 9, shape) for shape in [(3, 8, 16), (24, 16), 24])


@pytest.fixture
def product(job):
    job.path.write_text(JOB)
    for name, values in [("a", A), ("b", B), ("bias", BIAS)]:
        job.save(name, np.float32(values))
    return job


def to_bfloat16(values):
    return np.uint16(np.float32(values).view(np.uint32) >> 16)


@pytest.mark.parametrize("convert", [np.float32, np.float16, to_bfloat16])
def test_takes_its_types_from_the_buffers(lanewise, device, product, convert):
    product.save("a", convert(A))
    product.save("b", convert(B))
    lanewise("run", product.path, *device, "--out", product.out)
    np.testing.assert_array_equal(product.output("c"), np.maximum(0.5 * A @ B.T + BIAS, 0))


def test_explains_what_it_ignores_and_counts_its_work(lanewise, product):
    product.edit("alpha = 0.5", 'input = "tf32"\ntile = [128, 64]')
    explained = lanewise("explain", product.path, "--device", "cpu", "--json")
    plan = json.loads(explained.stdout)["steps"][0]["plan"]
    assert (plan["library"], plan["tensor_cores"], len(plan["remarks"])) == ("oneDNN", False, 2)
    timed = json.loads(lanewise("bench", product.path, "--device", "cpu", "--json").stdout)
    operations = timed["gflop_per_s"] * timed["median_ms"] * 1e6
    assert operations == pytest.approx(2 * 3 * 8 * 24 * 16)


def test_run_counts_its_products(lanewise, device, product):
    assert lanewise("run", product.path, *device).stdout.startswith("1 matrix product ran")
    product.edit("alpha = 0.5", "beta = 1\nrepeat = 3")
    assert lanewise("run", product.path, *device).stdout.startswith("3 matrix products ran")


def test_own_kernel_compiles_for_a_gpu(lanewise, product):
    assert "Lanewise, without" in lanewise("explain", product.path, "--device", "sm_90").stdout


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ('["a", "b"]', '["a"]', 8, "a list of two buffers"),
        ("k = 16", "k = 17", 7, "A has 384 elements, but needs 408"),
        ("k = 16", "", 7, "needs the key 'k'"),
        ('"relu"', '"tanh"', 18, "one of none, relu, gelu"),
        ('"float32"', '"float16"', 17, "must hold float16, not float32"),
        ('"float32"', '"int64"', 9, "cannot use a buffer of int64"),
        ("alpha = 0.5", "tile = [64]", 16, "two numbers"),
        ("alpha", "alhpa", 16, "did you mean 'alpha'"),
    ],
)
def test_names_a_mistake_and_its_line(lanewise, product, old, new, line, message):
    product.edit(old, new)
    error = lanewise("run", product.path, "--device", "cpu", status=2).stderr
    assert f"job.toml:{line}:" in error
    assert message in error
