"""The guides' examples run, and print what the pages show.

A page is followed from its top, in an empty folder. A block whose first line is a comment that
holds only a file's name is saved under that name. In a `console` block each line after `$ ` is a
command. It must succeed, unless it ends with `# fails`, and print the lines below it in that order,
where `...` stands for any text.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GUIDES = [page for page in sorted(ROOT.glob("docs/*/*.md")) if "```console" in page.read_text()]


def pattern_of(shown):
    pieces = re.split(r"\.\.\.|\n", shown)
    return ".*?".join(r"\s+".join(map(re.escape, piece.split())) for piece in pieces)


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: f"{page.parent.name}/{page.stem}")
def test_a_guide_can_be_followed(page, command, tmp_path):
    build = Path(command).parents[1]
    folders = [build / "bin", Path(sys.executable).parent, os.environ["PATH"]]
    environment = {name: text for name, text in os.environ.items() if name != "LANEWISE_CACHE"} | {
        "PATH": os.pathsep.join(map(str, folders)),
        "PYTHONPATH": str(build / "python"),
        "LANEWISE_CACHE_DIR": str(tmp_path / ".cache"),
        "LANEWISE_DEVICE": "cpu",
        # Open MPI otherwise probes for networks that a container lacks.
        "OMPI_MCA_btl": "self,vader",
        "OMPI_MCA_pml": "ob1",
    }
    for language, block in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S):
        if named := re.match(r"(?://|#) ([\w/-]+\.\w+|Makefile)\n", block):
            (tmp_path / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / named[1]).write_text(block)
        steps = re.split(r"(?m)^\$ ", block)[1:] if language == "console" else []
        for line, shown in (step.split("\n", 1) for step in steps):
            done = subprocess.run(
                ["bash", "-c", line],
                cwd=tmp_path,
                env=environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=300,
            )
            assert (done.returncode != 0) == line.endswith("# fails"), f"{line}\n{done.stdout}"
            assert re.search(pattern_of(shown), done.stdout, re.S), f"{line}\n{done.stdout}"
