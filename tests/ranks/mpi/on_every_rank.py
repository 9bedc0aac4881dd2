"""Checks lanewise.mpi with NumPy's arrays. test_mpi.py starts it."""

import os

import numpy as np
import pytest

import lanewise as lw
from lanewise import mpi

world = mpi.communicator()
device = world.device("cpu")
stream = device.default_stream
rank, size = world.rank, world.size
left, right = (rank - 1) % size, (rank + 1) % size
assert (world.local_rank, world.local_size) == (rank, size)
assert device.properties.processors <= lw.ceil_div(len(os.sched_getaffinity(0)), size)

for dtype in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8"):
    everyones = np.array([[other - 1, other + 1] for other in range(size)]).astype(dtype)
    for how, ufunc in {"product": np.multiply, "min": np.minimum, "max": np.maximum}.items():
        values = everyones[rank].copy()
        world.all_reduce(stream, values, how)
        assert values.tolist() == ufunc.reduce(everyones, dtype=dtype).tolist(), (dtype, how)

total = device.upload(np.float32([rank, 1]))
world.all_reduce(stream, total)
assert total.download().tolist() == [sum(range(size)), size]

x = np.array([-1, 10 * rank, 10 * rank + 1, -1])
world.exchange(
    stream, [mpi.Shift(x[1:2], left, x[3:], right), mpi.Shift(x[2:3], right, x[:1], left)]
)
assert x.tolist() == [10 * left + 1, 10 * rank, 10 * rank + 1, 10 * right]
world.exchange(stream, [mpi.Shift(), mpi.Shift(x[:0], left, x[:0], right)])

with pytest.raises(lw.UsageError, match=f"receives 8 bytes, but rank {right} sent 16"):
    world.exchange(stream, [mpi.Shift(x[:2], left, x[3:], right)])
with pytest.raises(lw.UsageError, match="'send'"):
    world.exchange(stream, [mpi.Shift(x[::2], left)])
with pytest.raises(lw.UsageError, match="cannot reduce"):
    world.all_reduce(stream, np.zeros(2, np.float16))
with pytest.raises(lw.UsageError, match="communicate"), lw.Graph(device):
    world.all_reduce(stream, x)
print("passed")
