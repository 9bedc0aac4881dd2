"""The workflow of docs/test/ci.md has only commands that tests/docs/test_guides.py runs."""

import re
from pathlib import Path


def test_each_step_of_the_workflow_is_an_example():
    page = (Path(__file__).parents[2] / "docs/test/ci.md").read_text()
    # The build tree stands in for the wheel.
    _install, *steps = re.findall("- run: (.*)", page)
    assert steps
    assert set(steps) <= set(re.findall(r"(?m)^\$ (.*)", page))
