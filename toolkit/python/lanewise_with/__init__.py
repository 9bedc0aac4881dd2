"""What Python's CUDA libraries need from `lanewise with` when the device is the CPU.

Every Python process imports this as it starts, so it does nothing until one of them is imported.
"""

from __future__ import annotations

import importlib
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

FOLDER = os.path.dirname(os.path.abspath(__file__))
TOOLKIT = os.path.dirname(os.path.dirname(FOLDER))

_STAND_INS = ("cupy", "cupy_backends", "cupyx")
# Each of our modules here has a function `adapt`, which takes the other's module.
_ADAPTERS = {"cuda.pathfinder": "bindings", "torch.utils.cpp_extension": "extensions"}


class Finder:
    """Gives our stand-ins, and adapts other modules once they have loaded."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _STAND_INS and name not in _ADAPTERS:
            return None
        from .device import is_cpu

        if not is_cpu():
            return None
        if name in _STAND_INS:
            return PathFinder.find_spec(name, [os.path.join(TOOLKIT, "python", "stand-ins")])
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.loader is None:
            return None
        load = spec.loader.exec_module

        def load_and_adapt(module: ModuleType) -> None:
            load(module)
            importlib.import_module(f"{__name__}.{_ADAPTERS[name]}").adapt(sys.modules[name])

        spec.loader.exec_module = load_and_adapt  # type: ignore[method-assign]
        return spec
