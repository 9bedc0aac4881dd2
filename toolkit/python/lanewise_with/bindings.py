"""Leads NVIDIA's cuda-bindings to our driver API and NVRTC."""

from typing import Any

from .device import library


def adapt(pathfinder: Any) -> None:
    load_nvidias = pathfinder.load_nvidia_dynamic_lib

    def load(libname: str) -> Any:
        if libname not in ("cuda", "nvrtc"):
            return load_nvidias(libname)
        ours = library("cuda")
        return pathfinder.LoadedDL(ours._name, False, ours._handle, "lanewise with")

    pathfinder.load_nvidia_dynamic_lib = load
