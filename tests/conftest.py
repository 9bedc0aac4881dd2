"""Fixtures for the tests of the lanewise command."""

import functools
import json
import os
import subprocess
from pathlib import Path

import pytest

COMMAND = os.environ.get("LANEWISE_COMMAND") or Path(__file__).parents[1] / "build/bin/lanewise"
# Tests stay out of the user's kernel cache; those of the cache name their own folders.
os.environ["LANEWISE_CACHE"] = "off"
TARGETS = {
    "auto": ["--device", "cpu"],
    "vector": ["--device", "cpu", "--engine", "vector"],
    "fibers": ["--device", "cpu", "--engine", "fibers"],
    "cuda": ["--device", "cuda"],
}


def call(*words, status=0, prefix=(), **options):
    done = subprocess.run(
        [*prefix, COMMAND, *map(str, words)], capture_output=True, text=True, timeout=120, **options
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


@functools.cache
def has_gpu():
    return any(entry["id"] != "cpu" for entry in json.loads(call("devices", "--json").stdout))


def target_options(name):
    if name == "cuda" and not has_gpu():
        pytest.skip("no GPU")
    return TARGETS[name]


@pytest.fixture
def lanewise():
    """Runs the command, and checks that it exits with `status`."""
    return call


@pytest.fixture(scope="session")
def command():
    """The command's path."""
    return COMMAND


@pytest.fixture
def gpu():
    """The options for the GPU."""
    return target_options("cuda")


@pytest.fixture(params=TARGETS)
def target(request):
    """The options for each device and engine in turn."""
    return target_options(request.param)


@pytest.fixture(params=["auto", "cuda"], ids=["cpu", "cuda"])
def device(request):
    """The options for each device in turn."""
    return target_options(request.param)
