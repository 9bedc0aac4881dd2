"""With `check=True`, a bug is an exception of the call that has it, and of no other."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import lanewise as lw

SOURCE = """__global__ void count(float* x, int last) {
  if (threadIdx.x <= last)
    x[threadIdx.x] += 1;
}"""
BUG = "source.cu:3: out-of-bounds"


def raw(cpu, arguments):
    lw.RawKernel(SOURCE, "count", check=True)(1, 32, arguments)


def called(cpu, arguments):
    cpu.compile(SOURCE, check=True).kernel("count").with_(lanes=8)(1, 32, arguments)


def prepared(cpu, arguments):
    cpu.compile(SOURCE, check=True).kernel("count").prepare(1, 32, *arguments).run()


def recorded(cpu, arguments):
    with lw.Graph(cpu) as graph:
        called(cpu, arguments)
    graph.compile().run()


@pytest.mark.parametrize("launch", [raw, called, prepared, recorded])
@pytest.mark.parametrize("library", [np, lw.Device.cpu()], ids=["array", "buffer"])
def test_the_call_raises_and_the_next_one_works(cpu, launch, library):
    with pytest.raises(lw.CheckError, match=BUG):
        launch(cpu, (library.zeros(8, "f4"), 8))
    x = library.zeros(8, "f4")
    launch(cpu, (x, 7))
    assert np.asarray(x).tolist() == [1] * 8


def test_a_bug_in_one_thread_leaves_the_others_alone():
    plain, checked = lw.RawKernel(SOURCE, "count"), lw.RawKernel(SOURCE, "count", check=True)
    x = np.zeros(8, "f4")

    def work(is_faulty):
        for _ in range(1000):
            if is_faulty:
                with pytest.raises(lw.CheckError, match=BUG):
                    checked(1, 32, (np.zeros(8, "f4"), 8))
            else:
                plain(1, 32, (x, 7))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [True, False, True, False]))
    assert x.tolist() == [2000] * 8
