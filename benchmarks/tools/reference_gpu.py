#!/usr/bin/env python3
"""Run job files on an NVIDIA GPU with plain NVRTC, launch by launch, with no fusion.

    reference_gpu.py FOLDER                          check every job.toml under a folder
    reference_gpu.py --record --repeat 3 JOB...      write the expected files
    reference_gpu.py --compile-only FOLDER           compile for sm_90; needs no GPU

As a library:

    with LoadedJob(read_job(path)) as loaded:
        loaded.launch_all()
        outputs = loaded.outputs()

Needs Python 3.11 or later, numpy, cuda-bindings, and a CUDA toolkit found through CUDA_HOME or
nvcc on PATH. Exit status: 0 success; 1 a result differs; 2 a bad job or source; 3 a device fault.
"""

from __future__ import annotations

import argparse
import functools
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from cuda.bindings import driver, nvrtc
from numpy.typing import NDArray
from reference_textures import Texels, describe_sampler

Array = NDArray[Any]
OK, DIFFERS, BAD_JOB, FAULT = range(4)


class JobError(Exception):
    """The job file or its source is wrong."""


class DeviceError(Exception):
    """A CUDA call or a kernel failed."""


@dataclass(frozen=True)
class Buffer:
    initial: Array
    output: bool
    expect: Path | None
    rtol: float
    atol: float
    texels: Texels


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: tuple[int, ...]
    block: tuple[int, ...]
    shared_bytes: int
    cooperative: bool
    args: list[Any]


@dataclass(frozen=True)
class Job:
    sources: list[Path]
    options: list[str]
    buffers: dict[str, Buffer]
    symbols: dict[str, Array]
    textures: dict[str, dict[str, Any]]
    surfaces: dict[str, dict[str, Any]]
    launches: list[Launch]


@dataclass(frozen=True)
class Program:
    cubin: bytes
    lowered_names: dict[str, bytes]
    relocatable: bool


def read_job(path: Path) -> Job:
    """Parse a job file and load its inputs."""
    folder = path.resolve().parent

    def contents(spec: Mapping[str, Any]) -> Array:
        if "file" in spec:
            return np.ascontiguousarray(np.load(folder / spec["file"]))
        return np.zeros(spec["shape"], dtype=spec["type"])

    def buffer(spec: Mapping[str, Any]) -> Buffer:
        initial = contents(spec)
        return Buffer(
            initial=initial,
            output=spec.get("output", False),
            expect=folder / spec["expect"] if "expect" in spec else None,
            rtol=spec.get("rtol", 0.0),
            atol=spec.get("atol", 0.0),
            texels=Texels(initial, spec),
        )

    def launch(spec: Mapping[str, Any]) -> Launch:
        return Launch(
            kernel=spec["kernel"],
            grid=(*spec["grid"], 1, 1)[:3],
            block=(*spec["block"], 1, 1)[:3],
            shared_bytes=spec.get("shared_bytes", 0),
            cooperative=spec.get("cooperative", False),
            args=spec.get("args", []),
        )

    try:
        table = tomllib.loads(path.read_text())
        sources = [table["source"]] if isinstance(table["source"], str) else table["source"]
        return Job(
            sources=[folder / source for source in sources],
            options=[
                f"-I{folder / option[2:]}" if option.startswith("-I") else option
                for option in table.get("options", [])
            ],
            buffers={name: buffer(spec) for name, spec in table.get("buffers", {}).items()},
            symbols={name: contents(spec) for name, spec in table.get("symbols", {}).items()},
            textures=table.get("textures", {}),
            surfaces=table.get("surfaces", {}),
            launches=[launch(spec) for spec in table["launch"]],
        )
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise JobError(f"{type(error).__name__}: {error}") from error


def toolkit_file(*patterns: str) -> Path:
    """Return the first file of the CUDA toolkit that matches one of the patterns."""
    if home := os.environ.get("CUDA_HOME"):
        root = Path(home)
    elif nvcc := shutil.which("nvcc"):
        root = Path(nvcc).resolve().parent.parent
    else:
        raise JobError("no CUDA toolkit: set CUDA_HOME or put nvcc on PATH")
    for pattern in patterns:
        for match in root.glob(pattern):
            return match
    raise JobError(f"{patterns[0]} not found under {root}")


def checked(result: tuple[Any, ...]) -> Any:
    """Unwrap the (status, values...) tuple that every cuda-bindings call returns."""
    status, *values = result
    if status.value != 0:
        raise DeviceError(status.name)
    return values[0] if len(values) == 1 else values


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


def _call_key(launch: Launch) -> str:
    return f"{launch.kernel}{launch.args}"


def _distinct_calls(job: Job) -> dict[str, Launch]:
    """One launch for each different (kernel, arguments) pair, so repeats are packed once."""
    return {_call_key(launch): launch for launch in job.launches}


def _translation_unit(job: Job) -> str:
    lines = ["#define INFINITY __int_as_float(0x7f800000)"]  # nvcc has it and NVRTC does not
    lines += [f'#include "{source}"' for source in job.sources]
    lines.append(PACKER_PRELUDE)
    lines.append(f'extern "C" __global__ void {PACKER}(char* packed_, char* const* buffers) {{')
    lines.append("using reference_gpu::set;")
    for launch in _distinct_calls(job).values():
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


@functools.cache
def open_device() -> str:
    """Make the first GPU current for the life of the process and return its architecture."""
    checked(driver.cuInit(0))
    device = checked(driver.cuDeviceGet(0))
    checked(driver.cuCtxSetCurrent(checked(driver.cuDevicePrimaryCtxRetain(device))))
    major = driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR
    minor = driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR
    digits = (checked(driver.cuDeviceGetAttribute(part, device)) for part in (major, minor))
    return "sm_{}{}".format(*digits)


def _param_sizes(function: Any, count: int) -> list[int]:
    return [checked(driver.cuFuncGetParamInfo(function, index))[1] for index in range(count)]


def pointers_to(values: Sequence[Array]) -> Array:
    """Build the void** of a launch call. The caller keeps `values` alive."""
    return np.array([value.ctypes.data for value in values], dtype=np.uint64)


class LoadedJob:
    """A job compiled and resident on the first GPU, ready to launch."""

    def __init__(self, job: Job) -> None:
        self.job = job
        with ExitStack() as self._cleanup:
            self._program = compile_job(job, open_device())
            self._module = self._load_module()
            self._addresses = {
                name: self._allocate(buffer.initial.nbytes) for name, buffer in job.buffers.items()
            }
            self._arrays = {
                name: self._create(
                    driver.cuArray3DCreate, driver.cuArrayDestroy, buffer.texels.describe_array()
                )
                for name, buffer in job.buffers.items()
                if buffer.texels.keys.get("array")
            }
            self._functions = {
                launch.kernel: self._function(self._program.lowered_names[launch.kernel])
                for launch in job.launches
            }
            self._allow_large_shared_memory()
            self._arguments = self._pack_arguments()
            self._params = [pointers_to(self._arguments[_call_key(x)]) for x in job.launches]
            self._upload_inputs()
            self._cleanup = self._cleanup.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def submit(self, stream: Any = 0) -> None:
        """Submit every launch in file order."""
        for launch, params in zip(self.job.launches, self._params, strict=True):
            function = self._functions[launch.kernel]
            call = (function, *launch.grid, *launch.block, launch.shared_bytes, stream)
            if launch.cooperative:
                checked(driver.cuLaunchCooperativeKernel(*call, params.ctypes.data))
            else:
                checked(driver.cuLaunchKernel(*call, params.ctypes.data, 0))

    def launch_all(self) -> None:
        """Submit every launch in file order and wait for the last."""
        self.submit()
        checked(driver.cuCtxSynchronize())

    def outputs(self) -> dict[str, Array]:
        """Copy the output buffers back to the host."""
        for name, array in self._arrays.items():
            buffer = self.job.buffers[name]
            host = np.empty_like(buffer.initial)
            checked(driver.cuMemcpy3D(buffer.texels.describe_copy(array, host, uploads=False)))
            self._upload(self._addresses[name], host)
        return {
            name: self._download(self._addresses[name], np.empty_like(buffer.initial))
            for name, buffer in self.job.buffers.items()
            if buffer.output
        }

    def _load_module(self) -> Any:
        image = self._program.cubin
        if self._program.relocatable:
            runtime = toolkit_file("lib*/libcudadevrt.a", "targets/*/lib/libcudadevrt.a")
            cubin = driver.CUjitInputType.CU_JIT_INPUT_CUBIN
            library = driver.CUjitInputType.CU_JIT_INPUT_LIBRARY
            linker = checked(driver.cuLinkCreate(0, [], []))
            self._cleanup.callback(driver.cuLinkDestroy, linker)
            checked(driver.cuLinkAddData(linker, cubin, image, len(image), b"job", 0, [], []))
            checked(driver.cuLinkAddFile(linker, library, bytes(runtime), 0, [], []))
            image, _ = checked(driver.cuLinkComplete(linker))
        module = checked(driver.cuModuleLoadData(image))
        self._cleanup.callback(driver.cuModuleUnload, module)
        return module

    def _function(self, lowered_name: bytes) -> Any:
        return checked(driver.cuModuleGetFunction(self._module, lowered_name))

    def _allow_large_shared_memory(self) -> None:
        limit = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        for kernel, function in self._functions.items():
            needed = max(x.shared_bytes for x in self.job.launches if x.kernel == kernel)
            if needed > checked(driver.cuFuncGetAttribute(limit, function)):
                checked(driver.cuFuncSetAttribute(function, limit, needed))

    def _pack_arguments(self) -> dict[str, list[Array]]:
        """Run the generated packer and split its bytes into one array per parameter."""
        sizes = {
            key: _param_sizes(self._functions[launch.kernel], len(launch.args))
            for key, launch in _distinct_calls(self.job).items()
        }
        packed = np.zeros(sum(map(sum, sizes.values())), dtype=np.uint8)
        table = np.array([*self._addresses.values(), *self._create_views()], dtype=np.uint64)
        packed_address, table_address = self._allocate(packed.nbytes), self._allocate(table.nbytes)
        self._upload(table_address, table)
        values = [np.array([address], np.uint64) for address in (packed_address, table_address)]
        params = pointers_to(values)
        packer = self._function(PACKER.encode())
        checked(driver.cuLaunchKernel(packer, 1, 1, 1, 1, 1, 1, 0, 0, params.ctypes.data, 0))
        self._download(packed_address, packed)

        arguments: dict[str, list[Array]] = {key: [] for key in sizes}
        for key, call_sizes in sizes.items():
            for size in call_sizes:
                arguments[key].append(packed[:size].copy())
                packed = packed[size:]
        return arguments

    def _create_views(self) -> Iterator[int]:
        """Yield the handles of the textures, and then of the surfaces."""
        for name, view in (self.job.textures | self.job.surfaces).items():
            memory = (self._addresses | self._arrays)[view["buffer"]]
            texels = self.job.buffers[view["buffer"]].texels
            resource = texels.describe_resource(memory, view)
            if name in self.job.surfaces:
                calls = (driver.cuSurfObjectCreate, driver.cuSurfObjectDestroy)
                yield int(self._create(*calls, resource))
            else:
                calls = (driver.cuTexObjectCreate, driver.cuTexObjectDestroy)
                yield int(self._create(*calls, resource, describe_sampler(view, texels), None))

    def _upload_inputs(self) -> None:
        for name, array in self._arrays.items():
            texels = self.job.buffers[name].texels
            checked(driver.cuMemcpy3D(texels.describe_copy(array, texels.data, uploads=True)))
        for name, buffer in self.job.buffers.items():
            self._upload(self._addresses[name], buffer.initial)
        for name, value in self.job.symbols.items():
            lowered_name = self._program.lowered_names[f"&{name}"]
            address, size = checked(driver.cuModuleGetGlobal(self._module, lowered_name))
            if value.nbytes > size:
                raise JobError(f"symbol {name!r} holds {size} bytes, not {value.nbytes}")
            self._upload(int(address), value)

    def _allocate(self, size: int) -> int:
        return int(self._create(driver.cuMemAlloc, driver.cuMemFree, max(size, 1)))

    def _create(self, create: Any, destroy: Any, *arguments: Any) -> Any:
        created = checked(create(*arguments))
        self._cleanup.callback(destroy, created)
        return created

    @staticmethod
    def _upload(address: int, array: Array) -> None:
        checked(driver.cuMemcpyHtoD(address, array.ctypes.data, array.nbytes))

    @staticmethod
    def _download(address: int, array: Array) -> Array:
        checked(driver.cuMemcpyDtoH(array.ctypes.data, address, array.nbytes))
        return array


def run_job(job: Job) -> dict[str, Array]:
    """Run a job once from a fresh state and return its outputs."""
    with LoadedJob(job) as loaded:
        loaded.launch_all()
        return loaded.outputs()


def compare(got: Array, want: Array, rtol: float = 0.0, atol: float = 0.0) -> str | None:
    """Apply the job format's rule. Return None on a pass, or else what differs."""
    if got.dtype != want.dtype or got.shape != want.shape:
        return f"got {got.dtype}{got.shape}, want {want.dtype}{want.shape}"
    if got.dtype.kind in "fc":
        wide = np.promote_types(got.dtype, np.float64)
        wide_got, wide_want = got.astype(wide), want.astype(wide)
        with np.errstate(over="ignore"):
            passed = np.isclose(wide_got, wide_want, rtol=rtol, atol=atol, equal_nan=True)
    else:
        passed = got == want
    wrong = np.flatnonzero(~passed)
    if wrong.size == 0:
        return None
    at = wrong[0]
    return f"{wrong.size} of {got.size} differ; [{at}] is {got.flat[at]!s}, want {want.flat[at]!s}"


def check_job(job: Job, *, record: bool = False, repeat: int = 1) -> list[str]:
    """Run a job `repeat` times and list its mismatches.

    With `record`, the first run is the expectation, written only if the other runs agree with it.
    """
    runs = [run_job(job) for _ in range(repeat)]
    problems = []
    expected: dict[Path, Array] = {}
    for name, buffer in job.buffers.items():
        if not buffer.output or buffer.expect is None:
            continue
        if not record and not buffer.expect.exists():
            raise JobError(f"{buffer.expect.name} is missing; write it with --record")
        want = expected[buffer.expect] = runs[0][name] if record else np.load(buffer.expect)
        for number, outputs in enumerate(runs, start=1):
            if difference := compare(outputs[name], want, buffer.rtol, buffer.atol):
                problems.append(f"{name} (run {number}): {difference}")
    if record and not problems:
        for path, array in expected.items():
            np.save(path, array)
    return problems


def _run_here(path: Path, args: argparse.Namespace) -> tuple[int, str]:
    try:
        job = read_job(path)
        if args.compile_only:
            compile_job(job)
            return OK, ""
        problems = check_job(job, record=args.record, repeat=args.repeat)
    except JobError as error:
        return BAD_JOB, str(error)
    except DeviceError as error:
        return FAULT, str(error)
    return DIFFERS if problems else OK, "\n".join(problems)


def _run_isolated(path: Path, args: argparse.Namespace) -> tuple[int, str]:
    """Run one job in its own process, because a kernel fault spoils the whole CUDA context."""
    command = [sys.executable, __file__, "--worker", f"--repeat={args.repeat}", str(path)]
    command += ["--record"] * args.record + ["--compile-only"] * args.compile_only
    try:
        child = subprocess.run(
            command, capture_output=True, text=True, timeout=args.timeout, check=False
        )
    except subprocess.TimeoutExpired:
        return FAULT, f"no result after {args.timeout:g} s"
    status = child.returncode if child.returncode in (OK, DIFFERS, BAD_JOB) else FAULT
    return status, (child.stdout + child.stderr).strip()


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="+", type=Path, help="job files, or folders to search")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--record", action="store_true", help="write the expected files")
    mode.add_argument("--compile-only", action="store_true", help="compile without running")
    parser.add_argument("--repeat", type=int, default=1, help="runs per job; all must agree")
    parser.add_argument("--parallel", type=int, default=4, help="jobs to run at a time")
    parser.add_argument("--timeout", type=float, default=120.0, help="seconds allowed per job")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args(argv)
    if min(args.repeat, args.parallel) < 1:
        parser.error("--repeat and --parallel must be at least 1")

    if args.worker:
        status, message = _run_here(args.paths[0], args)
        print(message)
        return status

    jobs = [job for p in args.paths for job in (sorted(p.rglob("job.toml")) if p.is_dir() else [p])]
    if not jobs:
        parser.error("no job.toml found")
    statuses = []
    with ThreadPoolExecutor(args.parallel) as pool:
        results = pool.map(lambda path: _run_isolated(path, args), jobs)
        for path, (status, message) in zip(jobs, results, strict=True):
            statuses.append(status)
            print(f"{('ok', 'DIFFERS', 'BAD JOB', 'FAULT')[status]:8}{path}", flush=True)
            for line in message.splitlines():
                print(f"        {line}")
    print(f"{statuses.count(OK)} of {len(jobs)} jobs passed")
    return max(statuses)


if __name__ == "__main__":
    sys.exit(main())
