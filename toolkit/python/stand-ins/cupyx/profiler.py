"""Times a function on the host and on the current stream."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy
from cupy import cuda
from cupy._core.array import HostArray


@dataclass(repr=False, eq=False)
class _Timings:
    name: str
    cpu_times: HostArray  # in seconds
    gpu_times: HostArray  # a row for each device

    def to_str(self, show_gpu: bool = False) -> str:
        text = f"{self.name:20}:"
        for label, times in [("CPU", self.cpu_times), ("GPU-0", self.gpu_times)][: 1 + show_gpu]:
            us = times * 1e6
            text += f"    {label}: {us.mean():9.3f} us   +/- {us.std():6.3f}"
            text += f" (min: {us.min():9.3f} / max: {us.max():9.3f}) us"
        return text

    def __repr__(self) -> str:
        return self.to_str(show_gpu=True)


def benchmark(
    func: Callable[..., object],
    args: tuple[Any, ...] = (),
    kwargs: dict[str, Any] | None = None,
    n_repeat: int = 10000,
    *,
    name: str | None = None,
    n_warmup: int = 10,
    max_duration: float = math.inf,
    devices: tuple[int, ...] | None = None,
) -> _Timings:
    if not isinstance(args, tuple):
        raise ValueError(f"`args` must be a tuple, not {type(args).__name__}")
    if n_repeat < 1:
        raise ValueError(f"`n_repeat` must be at least 1, not {n_repeat}")
    if devices not in (None, (0,)):
        raise ValueError(f"`devices` must be (0,), since there is one device, not {devices}")
    for _ in range(n_warmup):
        func(*args, **kwargs or {})
    cuda.get_current_stream().synchronize()
    start, end = cuda.Event(), cuda.Event()
    host, device = [], []
    deadline = time.perf_counter() + max_duration
    for _ in range(n_repeat):
        start.record()
        start.synchronize()  # or the event could be stamped after NumPy has begun
        before = time.perf_counter()
        func(*args, **kwargs or {})
        host.append(time.perf_counter() - before)
        end.record()
        end.synchronize()
        device.append(cuda.get_elapsed_time(start, end) / 1000)
        if time.perf_counter() > deadline:
            break
    return _Timings(name or func.__name__, numpy.array(host), numpy.array([device]))
