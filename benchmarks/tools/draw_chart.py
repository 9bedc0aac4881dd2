"""The chart of docs/performance.md: a bar for each block that ends in a mean ratio."""

import math
import re
from xml.sax.saxutils import escape

ROW, LABEL, DOUBLING, WIDTH = 20, 380, 44, 760


def read_means(page: str) -> list[tuple[str, float]]:
    """The first mean of each section that has one, named by its device and heading."""
    means = []
    for half in re.split(r"^## On an? ", page, flags=re.M)[1:]:
        for section in half.split("\n### ")[1:]:
            if found := re.search(r"^geomean ratio: ([\d.]+)", section, re.M):
                means.append((f"{half.split()[0]}: {section.splitlines()[0]}", float(found[1])))
    return means


def draw(page: str) -> str:
    """Bars on a logarithmic scale, from the peer's speed."""
    parts = []
    y = 0
    for name, ratio in read_means(page):
        y += ROW
        length = DOUBLING * math.log2(ratio)
        parts += [
            f'<text x="{LABEL - 24}" y="{y}" text-anchor="end">{escape(name)}</text>',
            f'<rect x="{LABEL + min(length, 0):.0f}" y="{y - 11}" width="{abs(length) + 1:.0f}"'
            f' height="13" fill="{"#2b7bba" if ratio >= 1 else "#c0504d"}"/>',
            f'<text x="{LABEL + max(length, 0) + 6:.0f}" y="{y}">{ratio:.2f}</text>',
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + ROW}"'
        ' font-family="sans-serif" font-size="12">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )
