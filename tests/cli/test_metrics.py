import datetime
import json
import os
import pathlib
import subprocess

import pytest

FAULTY = "#include <cassert>\n__global__ void bad() { assert(threadIdx.x == 1); }\n"

FAKE_NVTX = """\
#include <stdio.h>
int nvtxRangePushA(const char* name) { return fprintf(stderr, "push %s\\n", name); }
int nvtxRangePop(void) { return fprintf(stderr, "pop\\n"); }
"""


def spans(path):
    """Each span of a trace, with the name of its process."""
    events = json.loads(path.read_text())["traceEvents"]
    names = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    return [e | {"process": names[e["pid"]]} for e in events if e["ph"] == "X"]


def test_report_has_metrics(lanewise, job, device):
    path = job.folder / "report.json"
    before = datetime.datetime.now(datetime.UTC) - datetime.timedelta(seconds=1)
    lanewise("run", job.path, *device, "--report", path)
    report = json.loads(path.read_text())
    metrics = report["metrics"]
    assert (metrics["operations"], metrics["errors"], metrics["success_rate"]) == (1, 0, 1)
    assert 0 < metrics["total_ms"] == metrics["average_ms"] <= report["run_ms"]
    assert datetime.datetime.fromisoformat(metrics["timestamp"]) > before
    assert report["nested"]["child_launches"] == report["nested"]["max_depth"] == 0


def test_a_fault_still_leaves_a_report_and_a_trace(lanewise, job, device):
    job.launch_once("", kernel="bad", source=FAULTY)
    report, trace = job.folder / "report.json", job.folder / "trace.json"
    lanewise("run", job.path, *device, "--report", report, "--trace", trace, status=3)
    metrics = json.loads(report.read_text())["metrics"]
    assert (metrics["errors"], metrics["success_rate"]) == (1, 0)
    assert [s["args"]["failed"] for s in spans(trace) if s["cat"] == "launch"] == [True]


def test_trace_shows_a_job_in_order(lanewise, job, device, monkeypatch):
    monkeypatch.setenv("LANEWISE_CACHE", "disk")
    monkeypatch.setenv("LANEWISE_CACHE_DIR", str(job.folder / "cache"))
    path = job.folder / "trace.json"

    lanewise("run", job.path, *device, "--trace", path)
    cold = spans(path)
    (launch,) = (s for s in cold if s["cat"] == "launch")
    (graph,) = (s for s in cold if s["cat"] == "graph")
    compiles = [s for s in cold if s["cat"] == "compile"]
    assert launch["name"] == "scale"
    assert launch["process"].startswith(device[1])
    assert launch["args"] == {"grid": [1, 1, 1], "block": [32, 1, 1]}
    assert graph["ts"] <= launch["ts"]
    assert launch["ts"] + launch["dur"] <= graph["ts"] + graph["dur"] + 1e-6
    assert "compile: scale" in [s["name"] for s in compiles]
    assert max(s["ts"] + s["dur"] for s in compiles) < launch["ts"]
    assert max(s["ts"] for s in cold if s["cat"] == "copy") > launch["ts"]

    lanewise("run", job.path, *device, "--trace", path)
    names = [s["name"] for s in spans(path)]
    assert "cache hit on disk: scale" in names
    assert not any(name.startswith("compile") for name in names)


def test_nvtx_ranges_reach_an_attached_tool(lanewise, job, monkeypatch):
    library = job.folder / "lib64/libnvtx3interop.so.1"
    library.parent.mkdir()
    build = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(build, input=FAKE_NVTX, text=True, check=True)
    monkeypatch.setenv("CUDA_HOME", str(job.folder))
    assert lanewise("run", job.path, "--device", "cpu").stderr == ""

    monkeypatch.setenv("NVTX_INJECTION64_PATH", "a tool")
    lines = lanewise("run", job.path, "--device", "cpu").stderr.splitlines()
    assert {"push compile", "push copy", "push graph 1"} <= set(lines)
    assert lines.count("pop") * 2 == len(lines)


@pytest.mark.parametrize("setting", ["", "1"])
def test_perf_map_names_kernels_on_request(command, job, setting):
    environment = os.environ | {"LANEWISE_PERF_MAP": setting}
    with subprocess.Popen(
        [command, "run", job.path, "--device", "cpu"], env=environment
    ) as process:
        assert process.wait() == 0
    path = pathlib.Path(f"/tmp/perf-{process.pid}.map")
    assert path.exists() == bool(setting)
    if setting:
        start, size, name = path.read_text().split()
        path.unlink()
        assert (int(start, 16) > 0, int(size, 16) > 0, name) == (True, True, "scale")


def test_nested_levels_are_counted_and_traced(lanewise, job, device):
    source = """__global__ void split(int levels) {
      for (int i = 0; levels > 0 && i < 2; ++i) {
        split<<<1, 1, 0, cudaStreamFireAndForget>>>(levels - 1);
      }
    }"""
    job.launch_once("", kernel="split", args="3", source=source)
    report, trace = job.folder / "report.json", job.folder / "trace.json"
    for options in [], ["--trace", trace]:
        lanewise("run", job.path, *device, "--report", report, *options)
        nested = json.loads(report.read_text())["nested"]
        assert (nested["child_launches"], nested["max_depth"]) == (14, 3)
        assert nested["average_depth"] == pytest.approx((2 * 1 + 4 * 2 + 8 * 3) / 14)
        assert 0 < nested["efficiency"] < 100
    levels = [(s["name"], s["args"]["children"]) for s in spans(trace) if s["cat"] == "nested"]
    assert levels == [("depth 1", 2), ("depth 2", 4), ("depth 3", 8)]
