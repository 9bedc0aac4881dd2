#!/usr/bin/env python3
"""Time CuPy's ElementwiseKernel beside the same formula in NumPy. Run it under `lanewise with`.

Each time is a median, and includes making the result and waiting for it.
"""

import functools
from collections.abc import Callable

import cupy
import harness
import numpy as np

FORMULAS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "x + y": lambda x, y: x + y,
    "(x - y) * (x - y)": lambda x, y: (x - y) * (x - y),
    "exp(-x) * sin(y) + sqrt(x)": lambda x, y: np.exp(-x) * np.sin(y) + np.sqrt(x),
}


def and_wait(kernel: Callable[..., object], *arrays: object) -> None:
    kernel(*arrays)
    cupy.cuda.runtime.deviceSynchronize()


def main() -> None:
    print(f"{'float32, median us':<28}{'elements':>10}{'NumPy':>10}{'Lanewise':>10}{'ratio':>8}")
    for text, formula in FORMULAS.items():
        kernel = cupy.ElementwiseKernel("T x, T y", "T z", f"z = {text}")
        for size in (1_000, 1_000_000, 10_000_000):
            x, y = np.random.default_rng(1).random((2, size), np.float32)
            arrays = cupy.asarray(x), cupy.asarray(y)
            np.testing.assert_allclose(kernel(*arrays).get(), formula(x, y), rtol=1e-5)
            peer = 1e3 * harness.median_ms(functools.partial(formula, x, y))
            ours = 1e3 * harness.median_ms(functools.partial(and_wait, kernel, *arrays))
            print(f"{text:<28}{size:>10}{peer:10.1f}{ours:10.1f}{peer / ours:8.2f}")


if __name__ == "__main__":
    main()
