"""Builds and loads PyTorch's CUDA extensions for CPU tensors.

The functions take the arguments of those in `torch.utils.cpp_extension`.
"""

import importlib
import os
import sys
from typing import Any


def _builder() -> Any:
    toolkit = os.path.realpath(os.path.join(os.path.dirname(__file__), "lib", "lanewise", "cuda"))
    if (folder := os.path.join(toolkit, "python")) not in sys.path:
        sys.path.append(folder)
    builder = importlib.import_module("torch.utils.cpp_extension")
    importlib.import_module("lanewise_with.extensions").adapt(builder)
    return builder


def load(*arguments: Any, **keywords: Any) -> Any:
    return _builder().load(*arguments, **keywords)


def load_inline(*arguments: Any, **keywords: Any) -> Any:
    return _builder().load_inline(*arguments, **keywords)
