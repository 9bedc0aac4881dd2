"""Plans and graphs for notebooks, as HTML that needs no script and follows the page's colours."""

from collections.abc import Iterable, Sequence
from html import escape

from ._core import Executable, ExecutionPlan, Graph, Operation

_MOST_ROWS = 100
_BOX_WIDTH, _BOX_HEIGHT, _GAP = 176, 30, 22
_LONGEST_LABEL = 22


def _table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        start = f'<{tag} style="text-align:left">'
        return "<tr>" + "".join(f"{start}{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    rows = list(rows)
    if not rows:
        return ""
    body = "".join(line("td", row) for row in rows[:_MOST_ROWS])
    if len(rows) > _MOST_ROWS:
        body += line("td", [f"and {len(rows) - _MOST_ROWS} more"])
    return f"<table>{line('th', heads)}{body}</table>"


def _section(title: str, *parts: str) -> str:
    return f"<div><p><b>{escape(title)}</b></p>{''.join(parts)}</div>"


def _extent(extent: Sequence[int]) -> str:
    return " x ".join(map(str, extent)).removesuffix(" x 1").removesuffix(" x 1")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def plan_html(plan: ExecutionPlan) -> str:
    facts: list[tuple[str, object]] = [
        ("grid", _extent(plan.grid)),
        ("block", _extent(plan.block)),
        ("shared bytes", plan.shared_bytes),
        *plan.choices.entries(),
    ]
    if plan.gpu:
        facts += [("registers", plan.gpu.registers), ("occupancy", f"{plan.gpu.occupancy:.0%}")]
    if work := plan.analysis:
        facts += [
            ("kind", work.kind.value),
            ("bytes read", f"{work.bytes_read:,.0f}"),
            ("bytes written", f"{work.bytes_written:,.0f}"),
            ("floating-point operations", f"{work.float_operations:,.0f}"),
        ]
    accesses = [
        (each.place, each.pointer, "writes" if each.writes else "reads", each.pattern.value)
        for each in (work.accesses if work else [])
    ]
    return _section(
        f"{plan.kernel} on {plan.instruction_set}",
        _table(["Plan", ""], facts),
        _table(["Line", "Pointer", "Access", "Pattern"], accesses),
        _table(["Line", "Remark"], ((each.place, each.text) for each in plan.remarks)),
        _table(["Ignored hint", "Why"], ((each.name, each.reason) for each in plan.ignored_hints)),
    )


def _diagram(operations: Sequence[Operation]) -> str:
    """A box for each operation, to the right of those that it waits for."""
    if not 0 < len(operations) <= _MOST_ROWS:
        return ""
    columns: list[int] = []
    corners: list[tuple[int, int]] = []
    shapes: list[str] = []
    for number, operation in enumerate(operations):
        column = max((columns[earlier] + 1 for earlier in operation.dependencies), default=0)
        x = 1 + column * (_BOX_WIDTH + _GAP)
        y = _GAP + columns.count(column) * (_BOX_HEIGHT + _GAP)
        columns.append(column)
        corners.append((x, y))
        middle = y + _BOX_HEIGHT // 2
        for earlier in operation.dependencies:
            left, top = corners[earlier]
            # A line that skips a column arches over the boxes there.
            bend = middle - (2 * _BOX_HEIGHT if column - columns[earlier] > 1 else 0)
            start, level = left + _BOX_WIDTH, top + _BOX_HEIGHT // 2
            shapes.append(
                f'<path d="M{start} {level}Q{(start + x) // 2} {bend} {x} {middle}"'
                ' fill="none" stroke="currentColor"/>'
            )
        label = f"{number}: {operation.name}"
        label = label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
        shapes.append(
            f"<g><title>{escape(operation.name)}</title>"
            f'<rect x="{x}" y="{y}" width="{_BOX_WIDTH}" height="{_BOX_HEIGHT}" rx="5" '
            f'fill="{"#2a94" if operation.is_fused else "#8882"}" stroke="currentColor"/>'
            f'<text x="{x + 8}" y="{middle + 4}" fill="currentColor">{escape(label)}</text></g>'
        )
    width = max(x for x, _ in corners) + _BOX_WIDTH + 1
    height = max(y for _, y in corners) + _BOX_HEIGHT + 1
    return (
        f'<div style="overflow-x:auto"><svg width="{width}" height="{height}" '
        f'style="font:12px monospace;max-width:none">{"".join(shapes)}</svg></div>'
    )


def _operations(operations: Sequence[Operation]) -> str:
    def row(number: int, operation: Operation) -> Sequence[object]:
        is_launch = operation.type == "launch"
        return (
            number,
            operation.name,
            operation.kind.value,
            _extent(operation.config.grid) if is_launch else "",
            _extent(operation.config.block) if is_launch else "",
            ", ".join(dict.fromkeys(each.value for each in operation.arguments if each.bytes_read)),
            ", ".join(
                dict.fromkeys(each.value for each in operation.arguments if each.bytes_written)
            ),
        )

    heads = ["", "Operation", "Kind", "Grid", "Block", "Reads", "Writes"]
    return _diagram(operations) + _table(heads, (row(*each) for each in enumerate(operations)))


def graph_text(graph: Graph) -> str:
    operations = graph.operations()
    lines = [f"  {number}: {each.name}" for number, each in enumerate(operations[:_MOST_ROWS])]
    return "\n".join([f"Graph of {_count(len(operations), 'node')} on {graph.device.id}", *lines])


def graph_html(graph: Graph) -> str:
    operations = graph.operations()
    title = f"Graph of {_count(len(operations), 'node')} on {graph.device.id}"
    return _section(title, _operations(operations))


def executable_html(executable: Executable) -> str:
    steps, nodes = executable.operations(), executable.originals()
    saved = sum(step.bytes_saved for step in steps)
    refusals = (
        (nodes[each.earlier].name, nodes[each.later].name, each.reason, each.source_line)
        for each in executable.refusals()
    )
    fallback = executable.fallback_reason()
    return _section(
        f"{_count(len(nodes), 'node')} in {_count(len(steps), 'step')} on {executable.device.id}, "
        f"saving {saved:,.0f} bytes of traffic a run",
        _operations(steps),
        _table(["Not fused", "With", "Why", "Line"], refusals),
        _table(["Runs unfused"], [[fallback]] if fallback else []),
    )
