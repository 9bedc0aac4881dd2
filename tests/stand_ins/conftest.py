"""Runs Python as `lanewise with` does, on the CPU."""

import os
import sys
import textwrap

import pytest


@pytest.fixture
def python(lanewise, tmp_path):
    def run(source, tool="with", status=0, **settings):
        (tmp_path / "script.py").write_text(textwrap.dedent(source))
        environment = os.environ | {"LANEWISE_DEVICE": "cpu"} | settings
        return lanewise(
            tool, sys.executable, "script.py", status=status, cwd=tmp_path, env=environment
        )

    return run
