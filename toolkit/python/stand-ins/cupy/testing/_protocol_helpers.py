"""Objects that are arrays only by a protocol."""

from typing import Any


class DummyObjectWithCuPyGetNDArray:
    def __init__(self, a: Any) -> None:
        self.__cupy_get_ndarray__ = lambda: a


class DummyObjectWithCudaArrayInterface:
    def __init__(self, a: Any) -> None:
        self.a = a
        self.__cuda_array_interface__ = a.__cuda_array_interface__
