import threading
from collections.abc import Callable
from ctypes import c_float, c_void_p
from typing import Any, ClassVar, Self

from . import runtime

_NOT_READY = 600


class Event:
    ptr = 0
    _destroy = runtime.releaser("EventDestroy")

    def __init__(
        self, block: bool = False, disable_timing: bool = False, interprocess: bool = False
    ) -> None:
        flags = block | disable_timing << 1 | interprocess << 2
        self.ptr = runtime.ask(c_void_p, "EventCreateWithFlags", flags)

    def __del__(self) -> None:
        if self.ptr:
            self._destroy(self.ptr)

    @property
    def done(self) -> bool:
        return not runtime.call("EventQuery", c_void_p(self.ptr), allowed=_NOT_READY)

    def record(self, stream: "Stream | None" = None) -> None:
        runtime.call("EventRecord", c_void_p(self.ptr), handle_of(stream))

    def synchronize(self) -> None:
        runtime.call("EventSynchronize", c_void_p(self.ptr))


def get_elapsed_time(start_event: Event, end_event: Event) -> float:
    handles = c_void_p(start_event.ptr), c_void_p(end_event.ptr)
    return float(runtime.ask(c_float, "EventElapsedTime", *handles))


class Stream:
    null: ClassVar["Stream"]
    ptds: ClassVar["Stream"]
    device_id = 0
    _is_own = False
    _destroy = runtime.releaser("StreamDestroy")

    def __init__(
        self, null: bool = False, non_blocking: bool = False, ptds: bool = False, priority: int = 0
    ) -> None:
        self.is_non_blocking = non_blocking
        self.ptr = 2 if ptds else 0
        if not (null or ptds):
            self.ptr = runtime.ask(
                c_void_p, "StreamCreateWithPriority", int(non_blocking), priority
            )
            self._is_own = True

    def __del__(self) -> None:
        if self._is_own:
            self._destroy(self.ptr)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and other.ptr == self.ptr

    def __hash__(self) -> int:
        return self.ptr

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.ptr

    def __enter__(self) -> Self:
        _current.stack.append(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _current.stack.pop()

    def use(self) -> Self:
        _current.stack[-1] = self
        return self

    @property
    def done(self) -> bool:
        return not runtime.call("StreamQuery", c_void_p(self.ptr), allowed=_NOT_READY)

    def synchronize(self) -> None:
        runtime.streamSynchronize(self.ptr)

    def record(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: Event) -> None:
        runtime.call("StreamWaitEvent", c_void_p(self.ptr), c_void_p(event.ptr), 0)

    def launch_host_func(self, callback: Callable[[Any], object], arg: Any) -> None:
        self.synchronize()
        callback(arg)


class ExternalStream(Stream):
    def __init__(self, ptr: int, device_id: int = -1) -> None:
        self.ptr = ptr


Stream.null, Stream.ptds = Stream(null=True), Stream(ptds=True)


class _Current(threading.local):
    def __init__(self) -> None:
        self.stack = [Stream.null]


_current = _Current()


def get_current_stream(device_id: int = -1) -> Stream:
    return _current.stack[-1]


def handle_of(stream: Stream | None) -> c_void_p:
    return c_void_p((stream or get_current_stream()).ptr)
