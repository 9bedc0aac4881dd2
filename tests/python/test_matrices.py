"""Matrix products take their layout and their shape from their arrays."""

import itertools

import numpy as np
import pytest

import lanewise as lw

TRANSPOSED = lw.MatrixStorage(transposed=True)
BY_COLUMNS = lw.TensorCoreConfig(layout="column_major")
LAYOUTS = {
    "C": np.ascontiguousarray,
    "swapped": lambda x: np.ascontiguousarray(x.swapaxes(-1, -2)).swapaxes(-1, -2),
    "padded": lambda x: np.concatenate([x, x], axis=-1)[..., : x.shape[-1]],
}


def numbers(*shape):
    return np.random.default_rng(shape).integers(-9, 9, shape).astype("f4")


def multiply(a, b, c, bias=None, /, **fields):
    lw.Device.cpu().default_stream.matmul(lw.Matmul(**fields), a, b, c, bias)
    return c


@pytest.mark.parametrize("batch", [(), (3,), (2, 3)])
@pytest.mark.parametrize(("m", "n", "k"), [(4, 5, 3), (4, 4, 4), (1, 5, 3), (4, 1, 1)])
def test_every_layout_of_every_operand(batch, m, n, k):
    a, b = numbers(*batch, m, k), numbers(*batch, k, n) + 1
    for x, y, z in itertools.product(LAYOUTS.values(), repeat=3):
        c = multiply(x(a), y(b), z(np.zeros((*batch, m, n), "f4")))
        assert (c == a @ b).all()


def test_a_transposed_buffer_on_a_stream_and_in_a_graph(device):
    a, w = numbers(4, 3), numbers(5, 3)
    operands = device.upload(a), device.upload(w.T), device.zeros((4, 5))
    device.default_stream.matmul(lw.Matmul(m=4, n=5, k=3), *operands)
    assert (operands[2].download() == a @ w.T).all()
    graph = lw.Graph(device)
    graph.matmul(lw.Matmul(m=4, n=5, k=3, beta=1), *operands)
    graph.compile().run()
    assert (operands[2].download() == 2 * a @ w.T).all()


def test_a_product_may_still_describe_the_memory():
    a, w, sizes = numbers(4, 3), numbers(5, 3), {"m": 4, "n": 5, "k": 3}
    for b in [w, w.T, w.ravel()]:
        assert (multiply(a, b, np.zeros((4, 5), "f4"), b=TRANSPOSED, **sizes) == a @ w.T).all()
    c = multiply(a.T.copy(), w, np.zeros((5, 4), "f4"), config=BY_COLUMNS, **sizes)
    assert (c == w @ a.T).all()
    c = multiply(a.reshape(2, 2, 3), w.T, np.zeros((2, 2, 5), "f4"), **sizes)
    assert (c.reshape(4, 5) == a @ w.T).all()


def test_one_matrix_serves_a_whole_batch():
    a, w = numbers(2, 4, 3), numbers(5, 3)
    assert (multiply(a, w.T, np.zeros((2, 4, 5), "f4")) == a @ w.T).all()


def test_what_contradicts_the_product_is_refused():
    a, b, c, square = numbers(4, 3), numbers(3, 5), numbers(4, 5), numbers(4, 4)
    for operands, words in [
        ((a, b.T.copy(), c), "b has the shape 5x3, but the product needs 3x5"),
        ((a, b.T, c), "b has the shape 5x3"),
        ((numbers(8, 3), b, c), "a has the shape 8x3"),
        ((a, b, numbers(5, 4)), "c has the shape 5x4"),
        ((a, numbers(6, 10)[::2, ::2], c), "gaps"),
        ((a, b, c, numbers(6)), "bias has 6"),
        ((a, b, np.asfortranarray(c), numbers(5)), "needs c in C's order"),
    ]:
        with pytest.raises(lw.UsageError, match=words):
            multiply(*operands, m=4, n=5, k=3)
    with pytest.raises(lw.UsageError, match="square"):
        multiply(square, square.T, square.copy(), b=TRANSPOSED)


def test_the_bits_do_not_depend_on_the_threads(script):
    code = """
        import hashlib, os
        os.environ["LANEWISE_THREADS"] = "{}"
        import numpy as np, lanewise as lw
        for m, n, k in [(1024, 1024, 1024), (300, 70, 2000), (2, 3000, 500), (600, 1, 900)]:
            a, b = (np.random.default_rng(1).random(shape, "f4") for shape in [(m, k), (k, n)])
            c = np.empty((m, n), "f4")
            lw.Device.cpu().default_stream.matmul(lw.Matmul(), a, b, c)
            assert np.allclose(c, a.astype("f8") @ b, rtol=1e-5)
            print(hashlib.sha1(c).hexdigest())
    """
    assert len({script(code.format(threads)) for threads in (1, 2, 7)}) == 1


def test_the_bits_are_the_same_on_a_stream_and_in_a_graph(device):
    size, random = 200, np.random.default_rng(1)
    product = lw.Matmul(m=size, n=size, k=size, type="float16")
    whole = device.upload(random.random(2 * size * size + 16).astype("f2"))
    b, c = whole.slice(size * size + 8, size * size), device.zeros(size * size, "f2")
    graph, first = lw.Graph(device), device.zeros(size * size, "f2")
    graph.matmul(product, first, b, c)
    step = graph.compile()
    for offset in (0, 1, 4, 0):
        a = whole.slice(offset, size * size)
        device.default_stream.matmul(product, a, b, c)
        expected = c.download()
        step.bind(first, a)
        step.run()
        assert (c.download() == expected).all()
