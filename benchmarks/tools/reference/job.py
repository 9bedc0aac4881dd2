"""A job file, read with its inputs."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference.textures import Texels

Array = NDArray[Any]


class JobError(Exception):
    """The job file or its source is wrong."""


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
