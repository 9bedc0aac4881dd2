"""Compiling a job with NVRTC, together with a kernel that packs its arguments."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
from cuda.bindings import nvrtc

from reference.job import Job, JobError, Launch
from reference.toolkit import checked, toolkit_file


@dataclass(frozen=True)
class Program:
    cubin: bytes
    lowered_names: dict[str, bytes]
    relocatable: bool


# The compiler packs the arguments. A generated kernel declares one variable of each parameter's
# type, assigns the job's values to it (field by field for a struct) and copies out its bytes, so
# that no C++ type or layout has to be worked out here.
PACKER = "reference_gpu_pack"
PACKER_PRELUDE = """
namespace reference_gpu {
template <int I, class Head, class... Tail> struct Nth : Nth<I - 1, Tail...> {};
template <class Head, class... Tail> struct Nth<0, Head, Tail...> { using type = Head; };
template <int I, class... Params>
__device__ typename Nth<I, Params...>::type param(void (*)(Params...));
template <class... Params> __device__ char (&arity(void (*)(Params...)))[sizeof...(Params) + 1];
template <class T, class V> __device__ void set(T& to, V from) { to = static_cast<T>(from); }
__device__ __noinline__ static char* emit(char* out, const void* value, size_t size) {
  memcpy(out, value, size);
  return out + size;
}
}
"""


def _assignments(job: Job, target: str, value: Any) -> Iterator[str]:
    """Yield the C++ statements that store a TOML value in `target`."""
    if isinstance(value, str) and value in (views := [*job.textures, *job.surfaces]):
        yield f"set({target}, (size_t)buffers[{len(job.buffers) + views.index(value)}]);"
        return
    if isinstance(value, str):
        value = {"buffer": value}
    if isinstance(value, dict) and "buffer" in value and value.keys() <= {"buffer", "offset"}:
        name = value["buffer"]
        if name not in job.buffers:
            raise JobError(f"no buffer named {name!r}")
        offset = value.get("offset", 0) * job.buffers[name].initial.itemsize
        yield f"set({target}, (void*)(buffers[{list(job.buffers).index(name)}] + {offset}));"
    elif isinstance(value, dict):
        for field, item in value.items():
            yield from _assignments(job, f"{target}.{field}", item)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _assignments(job, f"{target}[{index}]", item)
    elif isinstance(value, float):
        yield f"set({target}, __longlong_as_double({np.float64(value).view(np.uint64)}ull));"
    elif isinstance(value, int):
        yield f"set({target}, (long long){value % 2**64}ull);"
    else:
        raise JobError(f"unsupported argument {value!r}")


def call_key(launch: Launch) -> str:
    return f"{launch.kernel}{launch.args}"


def distinct_calls(job: Job) -> dict[str, Launch]:
    """One launch for each different (kernel, arguments) pair, so repeats are packed once."""
    return {call_key(launch): launch for launch in job.launches}


def _translation_unit(job: Job) -> str:
    lines = ["#define INFINITY __int_as_float(0x7f800000)"]  # nvcc has it and NVRTC does not
    lines += [f'#include "{source}"' for source in job.sources]
    lines.append(PACKER_PRELUDE)
    lines.append(f'extern "C" __global__ void {PACKER}(char* packed_, char* const* buffers) {{')
    lines.append("using reference_gpu::set;")
    for launch in distinct_calls(job).values():
        kernel = f"&::{launch.kernel}"
        lines.append(
            f"static_assert(sizeof(reference_gpu::arity({kernel})) == {len(launch.args) + 1},"
            f' "wrong number of arguments for {launch.kernel}");'
        )
        for index, value in enumerate(launch.args):
            lines.append(f"{{ decltype(reference_gpu::param<{index}>({kernel})) arg{{}};")
            lines.extend(_assignments(job, "arg", value))
            lines.append("packed_ = reference_gpu::emit(packed_, &arg, sizeof arg); }")
    return "\n".join([*lines, "}"])


def compile_job(job: Job, arch: str = "sm_90") -> Program:
    """Compile a job's sources as one translation unit. Needs no GPU."""
    include = toolkit_file("include/cuda_fp16.h", "targets/*/include/cuda_fp16.h").parent
    options = [f"-arch={arch}", *job.options, f"-I{include}", f"-I{include / 'cccl'}"]
    names = {launch.kernel for launch in job.launches} | {f"&{name}" for name in job.symbols}
    with ExitStack() as cleanup:
        source = _translation_unit(job).encode()
        program = checked(nvrtc.nvrtcCreateProgram(source, b"job.cu", 0, [], []))
        cleanup.callback(nvrtc.nvrtcDestroyProgram, program)
        for name in names:
            checked(nvrtc.nvrtcAddNameExpression(program, name.encode()))
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [o.encode() for o in options])
        if status.value != 0:
            log = bytes(checked(nvrtc.nvrtcGetProgramLogSize(program)))
            checked(nvrtc.nvrtcGetProgramLog(program, log))
            raise JobError(log.rstrip(b"\0").decode(errors="replace") or status.name)
        cubin = bytes(checked(nvrtc.nvrtcGetCUBINSize(program)))
        checked(nvrtc.nvrtcGetCUBIN(program, cubin))
        lowered = {n: checked(nvrtc.nvrtcGetLoweredName(program, n.encode())) for n in names}
    return Program(cubin, lowered, relocatable="-rdc=true" in job.options)
