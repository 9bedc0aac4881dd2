"""A job on the GPU: its memory, its views and its launches."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
from cuda.bindings import driver

from reference.job import Array, Job, JobError
from reference.program import PACKER, call_key, compile_job, distinct_calls
from reference.textures import describe_sampler
from reference.toolkit import checked, open_device, pointers_to, toolkit_file


def _param_sizes(function: Any, count: int) -> list[int]:
    return [checked(driver.cuFuncGetParamInfo(function, index))[1] for index in range(count)]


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
            self._params = [pointers_to(self._arguments[call_key(x)]) for x in job.launches]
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
            for key, launch in distinct_calls(self.job).items()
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
