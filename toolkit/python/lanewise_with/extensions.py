"""Makes `torch.utils.cpp_extension` build CUDA extensions for CPU tensors."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

from . import TOOLKIT


def _with_ours_first(find: Callable[..., list[str]], *folders: str) -> Callable[..., list[str]]:
    def paths(*arguments: Any, **keywords: Any) -> list[str]:
        # Until PyTorch 2.6, the first parameter was `cuda`.
        device = arguments[0] if arguments else keywords.get("device_type", keywords.get("cuda"))
        ours = folders if device in ("cuda", True) else ()
        return [os.path.join(TOOLKIT, folder) for folder in ours] + find(*arguments, **keywords)

    return paths


def _true_for_setup_script(is_available: Callable[[], bool]) -> Callable[[], bool]:
    """A setup.py asks this before it builds its CUDA sources. Programs must still hear no."""

    @functools.wraps(is_available)
    def answer() -> bool:
        asker = sys._getframe(1).f_globals.get("__file__") or ""
        return os.path.basename(asker) == "setup.py" or is_available()

    return answer


def adapt(builder: Any) -> None:
    if hasattr(builder, "_is_for_lanewise"):
        return
    builder._is_for_lanewise = True
    builder.CUDA_HOME = TOOLKIT
    builds = os.environ.get("TORCH_EXTENSIONS_DIR") or builder.get_default_build_root()
    os.environ.setdefault("LANEWISE_HEADER_CACHE", os.path.join(builds, "lanewise-headers"))
    builder.include_paths = _with_ours_first(builder.include_paths, "torch/include", "include")
    builder.library_paths = _with_ours_first(builder.library_paths, "lib64")
    # These ask PyTorch's own CUDA, which is absent or unused.
    builder._check_cuda_version = lambda *arguments: None
    builder._get_cuda_arch_flags = lambda flags=None: []
    builder.torch.cuda.is_available = _true_for_setup_script(builder.torch.cuda.is_available)
