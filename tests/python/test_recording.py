"""Recording, fusing and updating graphs."""

import xml.etree.ElementTree as ET

import numpy as np
import pytest

import lanewise as lw

SOURCE = """
template <int N> __global__ void scale(float* y, const float* x, float a) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = a * x[i] * N;
}
"""


@pytest.fixture
def scale():
    return lw.RawKernel(SOURCE, "scale<1>")


def test_with_records_and_fusion_removes_scratch(device, scale):
    x, y = device.upload(np.ones(256, "f4")), device.zeros(256)
    with lw.Graph(device) as graph:
        t, rate = graph.scratch(256), graph.parameter(2.0)
        scale(2, 128, (t, x, rate))
        scale(2, 128, (y, t, 3))
    assert not y.download().any()
    assert graph.operations()[0].kernel.name == "scale<1>"
    step = graph.compile()
    assert [each.originals for each in step.operations()] == [[0, 1]]
    assert step.scratch_usage().allocated_bytes == 0
    assert len(graph.compile(fuse=False).operations()) == 2
    step.run()
    assert (y.download() == 6).all()
    step.set(rate, 5)
    step.run()
    assert (y.download() == 15).all()


def test_a_graph_holds_its_arrays_and_has_finished_on_return(cpu, scale):
    n = 1 << 22
    graph, y = lw.Graph(cpu), np.zeros(n, "f4")
    with graph.record():
        scale(n // 256, 256, (y, np.ones(n, "f4"), 2))
    step = graph.compile()
    del graph
    clutter = [np.full(n, 9, "f4") for _ in range(3)]
    step.run()
    assert y[-1] == 2 and clutter


def test_views_of_one_array_depend_on_each_other_and_are_bound_together(cpu, scale):
    values, other = np.arange(96, dtype="f4"), np.ones(96, "f4")
    with lw.Graph(cpu) as graph:
        scale(1, 32, (values[32:64], values[:32], 2))
        scale(1, 16, (values[64:], values[48:64], 3))
    step = graph.compile()
    step.run()
    assert values[64:80].tolist() == [6 * i for i in range(16, 32)]
    step.bind(values, other)
    step.run()
    assert other[64:80].tolist() == [6] * 16
    with pytest.raises(lw.UsageError, match="cannot be replaced"):
        step.bind(values, np.ones(96))


def test_nodes_added_by_hand(device, scale):
    graph, x, y = lw.Graph(device), device.zeros(32), device.zeros(32)
    graph.fill(x, 1.5)
    graph.launch(scale, 1, 32, x, x, 2)
    graph.record(lambda: device.default_stream.copy(y, x))
    assert [each.type for each in graph.operations()] == ["fill", "launch", "copy"]
    graph.compile().run()
    assert y.download().tolist() == [3] * 32


def test_an_exception_ends_the_recording(cpu, scale):
    x = np.ones(32, "f4")
    with pytest.raises(lw.UsageError, match="while a stream is recorded"), lw.Graph(cpu):
        cpu.synchronize()
    scale(1, 32, (x, x, 2))
    assert x[0] == 2


def test_work_for_another_device_is_not_run_by_mistake(scale):
    x = np.ones(32, "f4")
    graph = lw.Graph(lw.Device.absent_cuda(90))
    with pytest.raises(lw.UsageError, match="recorded is for sm_90"), graph:
        scale(1, 32, (x, x, 2))


def test_notebooks_get_well_formed_html(cpu, scale):
    x, y = np.ones(32, "f4"), np.ones(32, "f4")
    with lw.Graph(cpu) as graph:
        graph.label(x, "<x & co>")
        scale(1, 32, (y, x, 2))
        scale(1, 32, (y, y, 2))
    assert "2 nodes" in repr(graph)
    for shown, boxes in ((graph, 2), (graph.compile(), 1)):
        page = ET.fromstring(shown._repr_html_())
        assert len(list(page.iter("rect"))) == boxes
        assert any("<x & co>" in (cell.text or "") for cell in page.iter("td"))
