"""Matrices whose rows keep two elements of each four, or one of each two if they are float32."""

import itertools
from typing import Any

import numpy
from cupy._core.array import HostArray


def _group(dtype: numpy.dtype[Any]) -> int:
    return 2 if dtype.itemsize == 4 else 4


def _groups(matrix: HostArray) -> HostArray:
    return matrix.reshape(-1, _group(matrix.dtype))


def _magnitudes(matrix: HostArray) -> HostArray:
    """Wide enough for -128 and for exact sums of halves, and finite, so that masks can multiply."""
    return numpy.asarray(numpy.fmin(abs(matrix.astype(float)), 1e300))


def _largest(groups: HostArray) -> HostArray:
    """The places of the larger half of each group."""
    return numpy.argsort(-_magnitudes(groups), kind="stable")[:, : groups.shape[1] // 2]


def is_pruned(matrix: HostArray) -> bool:
    return bool(numpy.count_nonzero(_groups(matrix), axis=1).max() <= _group(matrix.dtype) // 2)


def prune_strips(matrix: HostArray) -> HostArray:
    compress(matrix, packed := numpy.empty(compressed_size(matrix.size, matrix.dtype), "u1"))
    return expand(packed, matrix.shape, matrix.dtype)


def prune_tiles(matrix: HostArray) -> HostArray:
    """Each square tile keeps the largest sum of magnitudes that halves its rows and columns."""
    n = _group(matrix.dtype)
    rows = [row for row in itertools.product((1, 0), repeat=n) if sum(row) == n // 2]
    masks = numpy.array(list(itertools.product(rows, repeat=n)))
    masks = masks[(masks.sum(axis=1) == n // 2).all(axis=1)]
    pruned = numpy.empty(matrix.shape, matrix.dtype)
    for top in range(0, len(matrix), n):  # a band at a time, as a tile has up to 90 scores
        tiles = matrix[top : top + n].reshape(n, -1, n).swapaxes(0, 1)
        best = numpy.tensordot(_magnitudes(tiles), masks, ((1, 2), (1, 2))).argmax(axis=1)
        pruned[top : top + n] = numpy.where(masks[best], tiles, 0).swapaxes(0, 1).reshape(n, -1)
    return pruned


def compressed_size(elements: int, dtype: numpy.dtype[Any]) -> int:
    """The values that are kept come first, and then two bits for the place of each."""
    return elements // 2 * dtype.itemsize + elements // 8


def compress(matrix: HostArray, packed: HostArray) -> None:
    groups = _groups(matrix)
    places = _largest(groups)
    values = numpy.take_along_axis(groups, places, 1).ravel().view("u1")
    packed[: values.size] = values
    packed[values.size :] = numpy.packbits(places[..., None] & (2, 1))


def expand(packed: HostArray, shape: tuple[int, ...], dtype: numpy.dtype[Any]) -> HostArray:
    matrix = numpy.zeros(shape, dtype)
    groups, end = _groups(matrix), matrix.nbytes // 2
    places = numpy.unpackbits(packed[end:]).reshape(len(groups), -1, 2) @ (2, 1)
    numpy.put_along_axis(groups, places, packed[:end].view(dtype).reshape(places.shape), 1)
    return matrix
