import io

import numpy as np
import pytest
from numpy.lib import format as npy

TYPES = ["bool", "float16", "float32", "float64", "complex64", "complex128"]
TYPES += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def random_array(rng, name):
    shape = rng.choice([0, 1, 2, 3, 7], rng.integers(0, 5), p=[0.04, 0.2, 0.26, 0.3, 0.2])
    dtype = np.dtype(name)
    raw = rng.integers(0, 2 if name == "bool" else 256, shape.prod() * dtype.itemsize, np.uint8)
    return raw.view(dtype).reshape(shape)


@pytest.mark.parametrize("seed", range(3))
def test_whatever_numpy_writes_comes_back_the_same(lanewise, job, device, seed):
    rng = np.random.default_rng(seed)
    arrays = {f"a{i}": random_array(rng, name) for i, name in enumerate(TYPES * 12)}
    for name, array in arrays.items():
        stored = array.astype(array.dtype.newbyteorder(rng.choice(["<", ">"])))
        with (job.folder / f"{name}.npy").open("wb") as file:
            version = (int(rng.integers(1, 4)), 0)
            npy.write_array(file, np.asarray(stored, order=rng.choice(["C", "F"])), version)
    job.launch_once("\n".join(f'{n} = {{ file = "{n}.npy", output = true }}' for n in arrays))

    lanewise("run", job.path, "--out", job.out, *device)

    for name, array in arrays.items():
        got = job.output(name)
        assert (got.dtype, got.shape, got.tobytes()) == (array.dtype, array.shape, array.tobytes())


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def with_header(text):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + bytes(16)


def with_shape(shape):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}")


GOOD = saved(np.zeros(4, np.float32))
BAD_FILES = {
    "empty": (b"", "not a .npy file"),
    "short header": (GOOD[:20], "ends too early"),
    "short data": (GOOD[:-1], "truncated: float32[4] needs 16 bytes of data, but it has 15"),
    "version": (GOOD.replace(b"\x01\x00", b"\x09\x00", 1), "version, 9.0"),
    "huge header": (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", "header has 4294967295 bytes"),
    "long_complex": (saved(np.zeros(4, np.clongdouble)), "'<c32', is not supported"),
    "text": (saved(np.array(["a"])), "'<U1', is not supported"),
    "objects": (saved(np.array([None])), "'|O', is not supported"),
    "structs": (saved(np.zeros(4, "f4,i4")), "structured type"),
    "no shape": (with_header("{'descr': '<f4', 'fortran_order': False}"), "lacks"),
    "open string": (with_header("{'descr': '<f4"), "malformed"),
    "negative": (with_shape("(-4,)"), "negative extent"),
    "overflow": (with_shape("(4294967296, 4294967296)"), "too large"),
    "endless number": (with_shape(f"({10**30},)"), "a 64-bit integer"),
    "false promise": (with_shape(f"({10**15},)"), "truncated"),
}


@pytest.mark.parametrize(("contents", "cause"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_is_named_with_its_fault(lanewise, job, contents, cause):
    (job.folder / "x.npy").write_bytes(contents)
    error = lanewise("run", job.path, status=2).stderr
    assert "x.npy" in error
    assert cause in error


def test_a_header_from_python_2_is_read(lanewise, job):
    (job.folder / "x.npy").write_bytes(with_shape("(2L, 2L)"))
    job.launch_once('x = { file = "x.npy", output = true }')
    lanewise("run", job.path, "--out", job.out)
    assert job.output("x").shape == (2, 2)
