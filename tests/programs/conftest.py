"""Fixtures that build whole programs and run them."""

import os
import subprocess

import pytest


@pytest.fixture
def on(device):
    """The name of each device in turn."""
    return device[1]


@pytest.fixture
def start():
    """Runs a program on a device, and checks that it exits with `status`."""

    def run(program, *words, on="cpu", status=0, **settings):
        environment = os.environ | {"LANEWISE_DEVICE": on} | settings
        done = subprocess.run(
            [program, *words], capture_output=True, text=True, timeout=300, env=environment
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into a new current folder."""
    monkeypatch.chdir(tmp_path)

    def write_files(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())

    return write_files
