"""The files and commands of docs/test/ci.md."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_recipe_runs(tmp_path):
    blocks = dict(
        re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/test/ci.md").read_text(), re.DOTALL)
    )
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels/total.cu").write_text(blocks["cuda"])
    (tmp_path / "test_total.py").write_text(blocks["python"])
    # The build tree stands in for the wheel.
    folders = [ROOT / "build/bin", Path(sys.executable).parent, os.environ["PATH"]]
    environment = {"PATH": ":".join(map(str, folders)), "PYTHONPATH": str(ROOT / "build/python")}
    _install, *commands = re.findall("run: (.*)", blocks["yaml"])
    assert commands
    for command in commands:
        subprocess.run(command, shell=True, check=True, cwd=tmp_path, env=os.environ | environment)
