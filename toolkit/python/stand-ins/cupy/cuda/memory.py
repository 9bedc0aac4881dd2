"""Managed memory, which kernels and NumPy can both reach. The runtime does the pooling."""

import contextlib
import ctypes
import weakref
from collections.abc import Callable, Iterator
from ctypes import c_size_t, c_void_p
from typing import Any

from . import runtime
from .device import Device
from .stream import Stream, handle_of

_OUT_OF_MEMORY = 2


class OutOfMemoryError(MemoryError):
    pass


class BaseMemory:
    ptr = 0
    size = 0
    device_id = 0

    def __int__(self) -> int:
        return self.ptr


class Memory(BaseMemory):
    _free = runtime.releaser("Free")

    def __init__(self, size: int) -> None:
        self.size = size
        try:
            if size:
                self.ptr = runtime.ask(c_void_p, "MallocManaged", c_size_t(min(size, 2**63)), 1)
        except runtime.CUDARuntimeError as error:
            if error.status == _OUT_OF_MEMORY:
                raise OutOfMemoryError(f"Out of memory allocating {size:,} bytes") from None
            raise

    def __del__(self) -> None:
        if self.ptr:
            self._free(self.ptr)


class UnownedMemory(BaseMemory):
    def __init__(self, ptr: int, size: int, owner: object, device_id: int = -1) -> None:
        self.ptr, self.size, self._owner = ptr, size, owner


def _address(place: Any) -> int:
    return int(place.value or 0) if isinstance(place, c_void_p) else int(place)


class MemoryPointer:
    device_id = 0

    def __init__(self, mem: BaseMemory, offset: int) -> None:
        self.mem, self.ptr = mem, mem.ptr + offset

    def __int__(self) -> int:
        return self.ptr

    def __add__(self, offset: int) -> "MemoryPointer":
        return MemoryPointer(self.mem, self.ptr - self.mem.ptr + offset)

    def __sub__(self, offset: int) -> "MemoryPointer":
        return self + -offset

    @property
    def device(self) -> Device:
        return Device(0)

    def copy_from(self, mem: Any, size: int, stream: Stream | None = None) -> None:
        _copy(self.ptr, _address(mem), size, stream)

    def copy_to_host(self, mem: Any, size: int, stream: Stream | None = None) -> None:
        _copy(_address(mem), self.ptr, size, stream)

    def memset(self, value: int, size: int, stream: Stream | None = None) -> None:
        runtime.call("MemsetAsync", c_void_p(self.ptr), value, c_size_t(size), handle_of(stream))

    copy_from_device = copy_from_host = copy_from_async = copy_from
    copy_from_device_async = copy_from_host_async = copy_from
    copy_to_host_async = copy_to_host
    memset_async = memset


def _copy(to: int, source: int, size: int, stream: Stream | None) -> None:
    handle = handle_of(stream).value or 0
    runtime.memcpyAsync(to, source, size, runtime.memcpyDefault, handle)
    runtime.streamSynchronize(handle)


def malloc_managed(size: int) -> MemoryPointer:
    return MemoryPointer(Memory(size), 0)


Allocator = Callable[[int], MemoryPointer]


class MemoryPool:
    """Counts and limits what it gives out. It holds no free blocks."""

    def __init__(self, allocator: Allocator | None = None) -> None:
        self._allocator = allocator or malloc_managed
        self._blocks: weakref.WeakSet[BaseMemory] = weakref.WeakSet()
        self._limit = 0

    def malloc(self, size: int) -> MemoryPointer:
        if self._limit and self.used_bytes() + size > self._limit:
            raise OutOfMemoryError(
                f"Out of memory allocating {size:,} bytes (limit set to: {self._limit:,} bytes)"
            )
        pointer = self._allocator(size)
        self._blocks.add(pointer.mem)
        return pointer

    def used_bytes(self) -> int:
        return sum(block.size for block in self._blocks)

    total_bytes = used_bytes

    def free_bytes(self) -> int:
        return 0

    n_free_blocks = free_bytes

    def free_all_blocks(self, stream: Stream | None = None) -> None:
        """There are none."""

    def set_limit(self, size: int | None = None, fraction: float | None = None) -> None:
        self._limit = size or int((fraction or 0) * runtime.memGetInfo()[1])

    def get_limit(self) -> int:
        return self._limit


_pool = MemoryPool()
_allocator: Allocator = _pool.malloc


def get_default_memory_pool() -> MemoryPool:
    return _pool


def get_allocator() -> Allocator:
    return _allocator


def set_allocator(allocator: Allocator | None = None) -> None:
    global _allocator
    _allocator = allocator or malloc_managed


@contextlib.contextmanager
def using_allocator(allocator: Allocator | None = None) -> Iterator[None]:
    before = _allocator
    set_allocator(allocator)
    try:
        yield
    finally:
        set_allocator(before)


def alloc(size: int) -> MemoryPointer:
    return _allocator(size)


class PinnedMemoryPool(MemoryPool):
    def malloc(self, size: int) -> Any:
        """A buffer for `numpy.frombuffer`."""
        pointer = super().malloc(max(size, 1))
        buffer: Any = (ctypes.c_char * size).from_address(pointer.ptr)
        buffer.mem, buffer.ptr = pointer.mem, pointer.ptr
        return buffer


_pinned_pool = PinnedMemoryPool()
_pinned_allocator: Callable[[int], Any] = _pinned_pool.malloc


def get_default_pinned_memory_pool() -> PinnedMemoryPool:
    return _pinned_pool


def set_pinned_memory_allocator(allocator: Callable[[int], Any] | None = None) -> None:
    global _pinned_allocator
    _pinned_allocator = allocator or _pinned_pool.malloc


def alloc_pinned_memory(size: int) -> Any:
    return _pinned_allocator(size)
