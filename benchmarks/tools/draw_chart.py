#!/usr/bin/env python3
"""Draw docs/performance.svg from the tables of docs/performance.md that have a Ratio column."""

import math
from pathlib import Path
from xml.sax.saxutils import escape

DOCS = Path(__file__).resolve().parents[2] / "docs"
ROW, LABEL, DOUBLING, WIDTH = 17, 150, 62, 680


def read_ratios(page: str) -> dict[str, list[tuple[str, float]]]:
    """Each table's first Ratio column, under its section's heading."""
    tables: dict[str, list[tuple[str, float]]] = {}
    heading, column = "", None
    for line in page.splitlines():
        cells = [cell.strip(" `") for cell in line.strip("|").split("|")]
        if line.startswith("#"):
            heading, column = line.lstrip("# "), None
        elif "Ratio" in cells:
            column = cells.index("Ratio")
        elif column is not None and line.startswith("| `"):
            tables.setdefault(heading, []).append((cells[0], float(cells[column])))
    return tables


def draw(tables: dict[str, list[tuple[str, float]]]) -> str:
    """Bars on a logarithmic scale, from the peer's speed."""
    parts = []
    y = 0
    for heading, rows in tables.items():
        y += 2 * ROW
        parts.append(f'<text x="8" y="{y}" font-weight="bold">{escape(heading)}</text>')
        for name, ratio in sorted(rows, key=lambda row: -row[1]):
            y += ROW
            length = DOUBLING * math.log2(ratio)
            parts += [
                f'<text x="{LABEL - 24}" y="{y}" text-anchor="end">{escape(name)}</text>',
                f'<rect x="{LABEL + min(length, 0):.0f}" y="{y - 11}" width="{abs(length) + 1:.0f}"'
                f' height="13" fill="{"#2b7bba" if ratio >= 1 else "#c0504d"}"/>',
                f'<text x="{LABEL + max(length, 0) + 6:.0f}" y="{y}">{ratio:g}</text>',
            ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + ROW}"'
        ' font-family="sans-serif" font-size="12">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


if __name__ == "__main__":
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    (DOCS / "performance.svg").write_text(draw(read_ratios(page)), encoding="utf-8")
