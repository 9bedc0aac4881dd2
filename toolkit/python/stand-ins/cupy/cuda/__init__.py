import os

from lanewise_with import TOOLKIT

from . import compiler as compiler
from . import device as device
from . import driver as driver
from . import memory as memory
from . import runtime as runtime
from . import stream as stream
from . import texture as texture
from .device import Device as Device
from .device import get_device_id as get_device_id
from .memory import BaseMemory as BaseMemory
from .memory import Memory as Memory
from .memory import MemoryPointer as MemoryPointer
from .memory import MemoryPool as MemoryPool
from .memory import PinnedMemoryPool as PinnedMemoryPool
from .memory import UnownedMemory as UnownedMemory
from .memory import alloc as alloc
from .memory import alloc_pinned_memory as alloc_pinned_memory
from .memory import get_allocator as get_allocator
from .memory import malloc_managed as malloc_managed
from .memory import set_allocator as set_allocator
from .memory import set_pinned_memory_allocator as set_pinned_memory_allocator
from .memory import using_allocator as using_allocator
from .stream import Event as Event
from .stream import ExternalStream as ExternalStream
from .stream import Stream as Stream
from .stream import get_current_stream as get_current_stream
from .stream import get_elapsed_time as get_elapsed_time


def is_available() -> bool:
    return True


def get_cuda_path() -> str:
    return TOOLKIT


def get_nvcc_path() -> str:
    return os.path.join(TOOLKIT, "bin", "nvcc")
