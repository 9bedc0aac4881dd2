"""Compiles with our NVRTC, which has Lanewise's cache behind it."""

import ctypes
import os
import re
import subprocess
import warnings
from ctypes import byref, c_char_p, c_size_t, c_void_p
from typing import Any

from lanewise_with.device import library

from .._util import memoize
from .device import get_compute_capability
from .driver import Module

_library = library("cuda")
_INCLUDE = os.path.join(os.path.dirname(os.path.dirname(__file__)), "include")

# Test suites replace these to redirect CuPy's cache. Nothing here reads them.
_kernel_cache_backend = _empty_file_preprocess_cache = _get_bool_env_variable = None
_get_arch = get_compute_capability


class CompileException(Exception):
    def get_message(self) -> str:
        return str(self)


class JitifyException(Exception):
    pass


def _read(program: c_void_p, what: str) -> bytes:
    _library[f"nvrtcGet{what}Size"](program, byref(size := c_size_t()))
    _library[f"nvrtcGet{what}"](program, text := ctypes.create_string_buffer(size.value))
    return text.value


@memoize()
def compile_module(code: str, options: tuple[str, ...], names: tuple[str, ...]) -> Module:
    image, log, mapping = _compile(code, options, names)
    if "<<<" in code and not re.search(r"-dc\b|-rdc|device-c", " ".join(options)):
        # This fails unless each launch is in a comment, a string or code that is left out.
        try:
            _compile(code.replace("<<<", "<<< undeclared_on_purpose + "), options, names)
        except CompileException:
            raise CompileException("a kernel that launches others needs the option -dc") from None
    module = Module(image)
    module.log, module.mapping = log, mapping
    return module


def compile_using_nvrtc(
    source: str, options: tuple[str, ...] = (), *, jitify: bool | None = None
) -> tuple[bytes, None]:
    warn_of_jitify(jitify)
    return _compile(source, options, ())[0], None


def warn_of_jitify(jitify: bool | None) -> None:
    if jitify is not None:
        text = "jitify=True is deprecated" if jitify else "The jitify argument is deprecated"
        warnings.warn(f"{text}. Avoid passing jitify={jitify}", DeprecationWarning, stacklevel=3)


def _compile(
    code: str, options: tuple[str, ...], names: tuple[str, ...]
) -> tuple[bytes, str, dict[str, str]]:
    """The module, the log, and the symbol of each name expression."""
    # CuPy has denormal floats flushed to zero.
    flags = ["-ftz=true", f"-I{_INCLUDE}", *filter(None, options)]
    code = '#pragma clang diagnostic warning "-Wunused-variable"\n#line 1\n' + code.lstrip("\ufeff")
    program = c_void_p()
    _library.nvrtcCreateProgram(byref(program), code.encode(), b"kernel.cu", 0, None, None)
    try:
        for name in names:
            _library.nvrtcAddNameExpression(program, name.encode())
        words = (c_char_p * len(flags))(*map(os.fsencode, flags))
        has_failed = _library.nvrtcCompileProgram(program, len(flags), words)
        log = _read(program, "ProgramLog").decode(errors="replace")
        if has_failed:
            raise CompileException(log)
        mapping = {}
        for name in names:
            _library.nvrtcGetLoweredName(program, name.encode(), byref(symbol := c_char_p()))
            mapping[name] = (symbol.value or b"").decode()
        return _read(program, "CUBIN"), log, mapping
    finally:
        _library.nvrtcDestroyProgram(byref(program))


def _run_cc(cmd: list[str], cwd: str | None, backend: str, log_stream: Any = None) -> str:
    done = subprocess.run(cmd, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise CompileException(done.stdout)
    return done.stdout
