"""The job keys that express whole programs, --no-fuse, and the explain command."""

import json
import os
import shutil
import xml.etree.ElementTree as ET

import numpy as np
import pytest

SOURCE = """\
struct Range { float lo, hi; };
struct Settings { Range ranges[2]; float* out; };
__constant__ Settings settings;
__device__ const float* inputs[2];
__device__ int calls[2] = {10, 20};

__global__ void add(float* to, const float* from, float amount) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = from[i] + amount;
}
__global__ void total(float* sum, const float* x) {
  atomicAdd(sum, x[blockIdx.x * blockDim.x + threadIdx.x]);
}
__global__ void divide(float* to, const float* x, const float* sum) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = x[i] / *sum;
}
__global__ void sum_rows(float* to, const float* const* rows) {
  int i = threadIdx.x;
  to[i] = rows[0][i] + rows[1][i] + (rows[2] == nullptr);
}
__global__ void from_symbols() {
  int i = threadIdx.x;
  settings.out[i] = inputs[0][i] * settings.ranges[1].hi + inputs[1][0];
  if (i == 0) ++calls[1];
}
"""
ZEROS = 'type = "float32", shape = [4]'
OUTPUT = ZEROS + ", output = true"


def launch(kernel, args, shape="grid = 1, block = 4", more=""):
    return f'{{ kernel = "{kernel}", {shape}, args = [{args}]{more} }}'


def write(job, buffers, *steps):
    """The steps are on line 2, and the buffers start on line 5."""
    job.source.write_text(SOURCE)
    job.path.write_text(
        f'source = "kernel.cu"\nlaunch = [{", ".join(steps)}]\n'
        f'[buffers]\nx = {{ file = "x.npy" }}\n{buffers}\n'
    )


@pytest.fixture(params=[[], ["--no-fuse"]], ids=["fused", "unfused"])
def run(lanewise, job, device, request):
    return lambda: lanewise("run", job.path, "--out", job.out, *device, *request.param)


@pytest.mark.parametrize("times", [1, 4, 5])
def test_a_swapped_name_follows_its_data(job, run, times):
    step = launch("add", '"next", "now", 1', more=f', repeat = {times}, swap = ["now", "next"]')
    write(job, f'now = {{ file = "x.npy", output = true }}\nnext = {{ {ZEROS} }}', step)
    run()
    np.testing.assert_array_equal(job.output("now"), np.arange(1, 5) + times)


def test_repeats_nest_and_swaps_rotate(job, run):
    inner = launch("add", '"c", "c", 1', more=", repeat = 3")
    outer = (
        f'{{ steps = [{inner}, {{ copy = "c", to = "a" }}], repeat = 2, swap = [["a", "b", "c"]] }}'
    )
    write(job, "\n".join(f"{name} = {{ {OUTPUT} }}" for name in "abc"), outer)
    run()
    a = b = c = 0
    for _ in range(2):
        a = c = c + 3
        a, b, c = b, c, a
    assert [job.output(name)[0] for name in "abc"] == [a, b, c]


def test_fills_and_copies_take_parts_of_buffers(job, run):
    write(
        job,
        f"y = {{ {OUTPUT} }}",
        '{ fill = "y", value = 0.5 }',
        '{ copy = { buffer = "x", offset = 2 }, to = "y", count = 2 }',
        launch("add", '"y", "y", 1'),
        '{ fill = { buffer = "y", offset = 1 }, value = -inf, count = 1 }',
    )
    run()
    np.testing.assert_array_equal(job.output("y"), [4, -np.inf, 1.5, 1.5])


def test_a_fill_takes_the_buffers_type(job, run):
    values = {"bool": "true", "int8": -128, "float16": 0.1, "float64": 0.1, "int64": 2**63 - 1}
    values |= {"uint64": f'"{2**64 - 2}"', "complex64": '"1.5-2j"', "complex128": [0.1, 3]}
    write(
        job,
        "\n".join(f'{name} = {{ type = "{name}", shape = [3], output = true }}' for name in values),
        *(f'{{ fill = "{name}", value = {value} }}' for name, value in values.items()),
    )
    run()
    values |= {"bool": True, "uint64": 2**64 - 2, "complex64": 1.5 - 2j, "complex128": 0.1 + 3j}
    for name, value in values.items():
        np.testing.assert_array_equal(job.output(name), np.full(3, value, name), strict=True)


def test_a_table_of_pointers_sees_earlier_launches(job, run):
    write(
        job,
        f't = {{ type = "float32", shape = [5] }}\ny = {{ {OUTPUT} }}\n'
        'rows = { pointers = ["x", { buffer = "t", offset = 1 }, "nullptr"] }',
        launch("add", '"t", "x", 10'),
        launch("sum_rows", '"y", "rows"'),
    )
    run()
    np.testing.assert_array_equal(job.output("y"), [14, 16, 18, 5])


def test_symbols_hold_pointers_and_are_outputs(job, run):
    write(
        job,
        f"t = {{ {ZEROS} }}\ny = {{ {OUTPUT} }}\n[symbols]\n"
        'settings = { value = { ranges = [[0, 1], { lo = 2, hi = 3 }], out = "y" } }\n'
        'inputs = { value = ["t", { buffer = "x", offset = 3 }] }\n'
        'calls = { type = "int32", shape = [2], output = true }',
        launch("add", '"t", "x", 1'),
        launch("from_symbols", "", more=", repeat = 2"),
        '{ fill = "calls", value = 7, count = 1 }',
    )
    run()
    np.testing.assert_array_equal(job.output("y"), [10, 13, 16, 19])
    np.testing.assert_array_equal(job.output("calls"), [7, 22])


ADD = '"y", "x", 1'
BAD = [
    ("", launch("add", ADD, more=", repeat = 0"), 2, "from 1 to 100000"),
    ("", '{ repeat = 1000, steps = [{ fill = "y", value = 0, repeat = 101 }] }', 2, "over 100000"),
    ("", "{ steps = [] }", 2, "at least one launch"),
    ("", '{ steps = [{ fill = "y" }] }', 2, "launch 1.1 needs the key 'value'"),
    ("", launch("add", ADD, more=', swap = ["x"]'), 2, "two or more buffers"),
    ("", launch("add", ADD, more=', swap = ["x", "x"]'), 2, "swapped with itself"),
    ("", launch("add", ADD, more=', swap = ["x", "yy"]'), 2, "did you mean 'y'?"),
    ("", launch("add", ADD, more=', swap = ["x", "k"]'), 2, "cannot swap 'x', float32[4], with"),
    ("", '{ fill = "k", value = 128 }', 2, "128 does not fit in int8"),
    ("", '{ fill = "k", value = 0.5 }', 2, "0.5 does not fit in int8"),
    ("", '{ fill = "k", value = nan }', 2, "nan does not fit in int8"),
    ("", '{ fill = "y", value = 1e39 }', 2, "does not fit in float32"),
    ("", '{ fill = "y", value = "x" }', 2, "expected a number"),
    ("", "{ fill = 3, value = 0 }", 2, "expected a buffer's name"),
    ("", '{ fill = "y", value = 0, count = 5 }', 2, "only 4 elements"),
    ("", '{ fill = "y", value = 0, count = -1 }', 2, "0 or more"),
    ("", '{ copy = "k", to = "y" }', 2, "cannot copy int8 into a buffer of float32"),
    ("", '{ copy = "y", to = "y" }', 2, "overlap"),
    ("", '{ copy = { buffer = "x", offset = 1 }, to = "y" }', 2, "cannot copy 12 bytes"),
    ('p = { pointers = ["z"] }', launch("add", ADD), 7, "no buffer named 'z'"),
    ('p = { pointers = "x" }', launch("add", ADD), 7, "must be a list"),
    ("p = { pointers = [], output = true }", launch("add", ADD), 7, "both 'pointers' and 'output'"),
    ('[symbols]\ninputs = { value = ["x"] }', launch("add", ADD), 8, "expected 2 values, got 1"),
    ("[symbols]\ncalls = { value = [1, 2], output = true }", launch("add", ADD), 8, "'shape'"),
]


@pytest.mark.parametrize(("more", "step", "line", "cause"), BAD)
def test_a_bad_program_is_blamed_on_its_line(lanewise, job, more, step, line, cause):
    write(job, f'y = {{ {OUTPUT} }}\nk = {{ type = "int8", shape = [4] }}\n{more}', step)
    error = lanewise("run", job.path, status=2).stderr
    assert f"job.toml:{line}: " in error
    assert cause in error


@pytest.fixture
def pipeline(job):
    """Two maps that fuse, and a division that must wait for a whole sum."""
    big, shape = 'type = "float32", shape = [100, 1024]', "grid = 400, block = 256"
    write(
        job,
        f"t = {{ {big} }}\nu = {{ {big}, output = true }}\ny = {{ {big}, output = true }}\n"
        'sum = { type = "float32", shape = [1], output = true }',
        launch("add", '"t", "u", 1', shape),
        launch("add", '"u", "t", 1', shape),
        launch("total", '"sum", "u"', shape),
        launch("divide", '"y", "u", "sum"', shape),
    )
    return job


def test_the_report_counts_launches_after_fusion(lanewise, pipeline, device):
    report = pipeline.folder / "report.json"
    for options, launches in ([], 2), (["--no-fuse"], 4):
        lanewise("run", pipeline.path, "--report", report, *device, *options)
        assert json.loads(report.read_text())["launches"] == launches


def test_explain_shows_groups_savings_and_refusals(lanewise, pipeline, device):
    facts = json.loads(lanewise("explain", pipeline.path, "--json", *device).stdout)
    assert [step["nodes"] for step in facts["steps"]] == [[0, 1, 2], [3]]
    assert facts["steps"][1]["after"] == [0]
    assert facts["bytes_saved"] >= 2 * 409600
    assert facts["scratch"]["vanished"] == ["t"]
    assert facts["nodes"][2]["kind"] == "reduction"
    assert facts["nodes"][0]["arguments"][0]["dimensions"] == [100, 1024]
    refusal = next(entry for entry in facts["refusals"] if entry["earlier"] == 2)
    assert refusal["later"] == 3
    assert refusal["source_line"].endswith("kernel.cu:16")

    text = lanewise("explain", pipeline.path, *device).stdout
    assert "4 nodes in 2 steps" in text
    assert "node 1, add(t, u, 1): elementwise" in text
    assert f"kernel.cu:16: {refusal['reason']}" in text
    assert "4 nodes in 4 steps" in lanewise("explain", pipeline.path, "--no-fuse", *device).stdout


def test_explain_draws_without_graphviz_only_as_dot(lanewise, pipeline):
    dot, svg = pipeline.folder / "graph.dot", pipeline.folder / "graph.svg"
    bare = os.environ | {"PATH": str(pipeline.folder)}
    done = lanewise("explain", pipeline.path, "--dot", dot, "--svg", svg, status=2, env=bare)
    assert "Graphviz" in done.stderr
    assert dot.read_text().count("subgraph cluster") == 2
    assert not svg.exists()


@pytest.mark.skipif(not shutil.which("dot"), reason="no Graphviz")
def test_a_drawing_shows_names_as_they_are(lanewise, pipeline):
    name = r'a"]\N&lt;<é>'
    pipeline.edit("\nt = ", f"\n'{name}' = ")
    pipeline.edit('"t"', f"'{name}'")
    svg = pipeline.folder / "graph.svg"
    lanewise("explain", pipeline.path, "--svg", svg)
    assert f"1: add({name}, u, 1)" in ET.parse(svg).getroot().itertext()
