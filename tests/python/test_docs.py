"""The documented examples run, and the reference leaves nothing out."""

import re
from pathlib import Path

import pytest

import lanewise as lw

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "page", ["README.md", "docs/embed/python-tutorial.md", "docs/embed/from-cupy.md"]
)
def test_a_page_runs(script, tmp_path, page):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    assert any("assert" in block for block in blocks)
    printed = script("\n".join(blocks), cwd=tmp_path)
    for promised in re.findall(r"print\(error\)  # (.*)", "\n".join(blocks)):
        assert promised in printed


def test_the_reference_names_every_member():
    page = (ROOT / "docs/reference/python-api.md").read_text()
    classes = re.findall(r"^- \*\*`(\w+)`\*\*(.*(?:\n  .*)*)", page, re.M)
    assert len(classes) > 10
    for name, text in classes:
        members = {each for each in vars(getattr(lw, name)) if not each.startswith("_")}
        assert members <= set(re.findall(r"`(\w+)", text)), name
