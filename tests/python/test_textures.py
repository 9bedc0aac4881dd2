"""Textures and surfaces as arguments."""

import numpy as np
import pytest

import lanewise as lw

SOURCE = """
__global__ void sample(cudaTextureObject_t image, float x, float y, float* out) {
  *out = tex2D<float>(image, x, y);
}
__global__ void paint(cudaSurfaceObject_t image) {
  surf2Dwrite(float(threadIdx.x + 10 * threadIdx.y), image, 4 * threadIdx.x, threadIdx.y);
}
"""


def test_a_texture_filters_what_a_surface_wrote(device):
    array, out = lw.TextureArray(device, "f4", lw.TextureShape(3, 2)), device.zeros(1)
    module = lw.RawModule(code=SOURCE)
    module.get_function("paint")(1, (3, 2), (lw.Surface(array),))
    assert np.asarray(array).tolist() == [[0, 1, 2], [10, 11, 12]]
    texture = lw.Texture(array, filter="linear", address="border")
    module.get_function("sample")(1, 1, (texture, 1, 1, out))
    assert out.download()[0] == 5.5
    with pytest.raises(BufferError):
        array.__dlpack__()


def test_a_texture_over_an_array_keeps_it():
    texture, out = lw.Texture(np.arange(16, dtype="f4").reshape(2, 8)), np.zeros(1, "f4")
    lw.RawKernel(SOURCE, "sample")(1, 1, (texture, 2, 1, out))
    assert out[0] == 10


def test_cupys_texture_objects(gpu):
    cupy = pytest.importorskip("cupy")
    api, runtime = cupy.cuda.texture, cupy.cuda.runtime
    channel = api.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    array = api.CUDAarray(channel, 4, 2)
    array.copy_from(np.arange(8, dtype="f4").reshape(2, 4))
    texture = api.TextureObject(
        api.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array),
        api.TextureDescriptor((runtime.cudaAddressModeClamp,) * 2, runtime.cudaFilterModePoint, 0),
    )
    sample, out = lw.RawKernel(SOURCE, "sample"), cupy.zeros(1, "f4")
    sample((1,), (1,), (texture, 2, 1, out))
    assert out.tolist() == [6]
    with pytest.raises(lw.UsageError, match=r"image\): .* on a GPU"):
        sample((1,), (1,), (texture, 2, 1, np.zeros(1, "f4")))
