from typing import Any, Self

from . import runtime

get_device_id = runtime.getDevice


class Device:
    def __init__(self, device: Any = None) -> None:
        self.id = get_device_id() if device is None else int(device)

    def __int__(self) -> int:
        return self.id

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and other.id == self.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"<CUDA Device {self.id}>"

    def use(self) -> Self:
        runtime.setDevice(self.id)
        return self

    __enter__ = use

    def __exit__(self, *exception: object) -> None:
        """There is no other device to go back to."""

    def synchronize(self) -> None:
        self.use()
        runtime.deviceSynchronize()

    @property
    def attributes(self) -> dict[str, int]:
        return {
            name: runtime.deviceGetAttribute(number, self.id)
            for name, (number, _) in runtime.ATTRIBUTES.items()
        }

    @property
    def compute_capability(self) -> str:
        return "{ComputeCapabilityMajor}{ComputeCapabilityMinor}".format_map(self.attributes)

    @property
    def mem_info(self) -> tuple[int, int]:
        return runtime.memGetInfo()


def get_compute_capability() -> str:
    return Device().compute_capability
