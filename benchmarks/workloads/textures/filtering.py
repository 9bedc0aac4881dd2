"""The reference for linear filtering, with exact weights."""

import itertools

import numpy as np


def sample(texels: np.ndarray, places: list[np.ndarray], mode: str = "clip") -> np.ndarray:
    """`places` count texels along each axis, in the array's order. `mode` is "clip" or "wrap"."""
    lows = [np.floor(place - 0.5).astype(np.int64) for place in places]
    shares = [place - 0.5 - low for place, low in zip(places, lows, strict=True)]
    rows = texels.reshape(np.prod(texels.shape[: len(places)]), -1)
    total = 0
    for corner in itertools.product((0, 1), repeat=len(places)):
        at = [low + step for low, step in zip(lows, corner, strict=True)]
        weight = np.prod([s if step else 1 - s for s, step in zip(shares, corner, strict=True)], 0)
        index = np.ravel_multi_index(at, texels.shape[: len(places)], mode)
        total = total + weight[..., None] * rows[index]
    return total.reshape(places[0].shape + texels.shape[len(places) :])
