#include "texture/texture_test.h"

#include <fmt/format.h>

#include <climits>

#include "support/device_test.h"

namespace lanewise::test {
namespace {

using testing::ElementsAre;
using enum AddressMode;

class Textures : public DeviceTest {
 protected:
  // Evaluates `fetch`, in which `t` is the texture, at each `x`.
  static std::vector<float> sample(const Texture& texture, std::string_view fetch,
                                   const std::vector<float>& places) {
    const Buffer<float> values = device().upload(places);
    kernel(fmt::format(R"(__global__ void k(float* values, cudaTextureObject_t t) {{
                            const float x = values[threadIdx.x];
                            values[threadIdx.x] = {};
                          }})",
                       fetch))
        .launch({.block = std::ssize(places)}, values, texture);
    return values.download();
  }
};
LANEWISE_ON_EVERY_DEVICE(Textures);

TEST_P(Textures, AddressModes) {
  const TextureArray array = array_of(device(), {.width = 4}, counting(4));
  const auto in_mode = [&](AddressMode mode) {
    const Texture texture(
        array, {.address = everywhere(mode), .normalized_coordinates = true, .border = {9}});
    return sample(texture, "tex1D<float>(t, x)", {-0.3F, 0.3F, 1.1F, 1.9F});
  };
  EXPECT_THAT(in_mode(wrap), ElementsAre(3, 2, 1, 4));
  EXPECT_THAT(in_mode(clamp), ElementsAre(1, 2, 4, 4));
  EXPECT_THAT(in_mode(mirror), ElementsAre(2, 2, 4, 1));
  EXPECT_THAT(in_mode(border), ElementsAre(9, 2, 9, 9));
}

TEST_P(Textures, WeightsHaveEightBits) {
  const Texture texture(array_of<float>(device(), {.width = 2}, {0, 256}),
                        {.filter = Filter::linear});
  EXPECT_THAT(sample(texture, "tex1D<float>(t, x)", {0.5F, 0.501F, 0.503F, 0.8F, 1.499F}),
              ElementsAre(0, 0, 1, 77, 256));
}

// The CPU keeps such coordinates in integers.
TEST_P(Textures, IntegerCoordinatesReadWhatFloatsDo) {
  const Kernel k = kernel(R"(
      __device__ float around(cudaTextureObject_t t, float x, float y) {
        return tex2D<float>(t, x, y) + 2 * tex2D<float>(t, x + 0.5f, y - 1.25f) +
               4 * tex2D<float>(t, x - 2.5f + 0.75f, y + 0.5f);
      }
      __global__ void k(float* integers, float* floats, cudaTextureObject_t t, int first) {
        const int x = first + threadIdx.x, i = threadIdx.y * blockDim.x + threadIdx.x;
        const unsigned y = threadIdx.y - 1;
        integers[i] = around(t, x, y);
        floats[i] = around(t, floats[i] + x, floats[i] + y);
      })");
  std::vector<std::uint8_t> texels(150 * 3);
  std::iota(texels.begin(), texels.end(), 1);
  const TextureArray array = array_of(device(), {150, 3}, texels);
  for (const Filter filter : {Filter::point, Filter::linear}) {
    const Texture texture(array,
                          {.filter = filter, .address = {border, clamp}, .normalized_read = true});
    for (const int first : {-4, 30, INT_MIN, INT_MAX - 160}) {
      const Buffer<float> integers = device().zeros<float>(800);
      const Buffer<float> floats = device().zeros<float>(800);
      k.launch({.block = {160, 5}}, integers, floats, texture, first);
      EXPECT_EQ(integers.download(), floats.download()) << first;
    }
  }
}

TEST_P(Textures, BytesMayStartAndEndInsideAWord) {
  if (on_gpu()) GTEST_SKIP() << "a GPU needs an aligned address";
  const auto bytes = device().upload(std::vector<std::uint8_t>{1, 2, 3, 4, 5, 6, 7});
  EXPECT_THAT(sample(Texture(bytes.slice(3, 3), {.width = 3}),
                     "tex1Dfetch<unsigned char>(t, int(x))", {-1, 0, 1, 2, 3}),
              ElementsAre(0, 4, 5, 6, 0));
}

TEST_P(Textures, HandlesWorkFromAnywhere) {
  const Program program = compile(R"(
      struct Scene { float scale; cudaTextureObject_t maps[2]; };
      __constant__ cudaTextureObject_t fixed;
      __global__ void k(float* out, Scene scene, const cudaTextureObject_t* table) {
        const int i = threadIdx.x;
        out[i] = scene.scale * tex1D<float>(scene.maps[1], i) + tex1D<float>(scene.maps[i % 2], i);
        out[i + 4] = tex1D<float>(fixed, i);
        out[i + 8] = tex1D<float>(table[i % 2], i);
      })");
  const Texture floats(array_of(device(), {.width = 4}, counting(4)));
  const Texture bytes(array_of<std::uint8_t>(device(), {.width = 2}, {0, 255}),
                      {.address = everywhere(border), .normalized_read = true});
  program.write_symbol("fixed", bytes);
  const Buffer<float> out = device().zeros<float>(12);
  program.kernel("k").launch(
      {.block = 4}, out,
      Argument::fields({{"scale", 10.0}, {"maps", Argument::elements({bytes, floats})}}),
      device().upload(std::vector{floats.handle(), bytes.handle()}));
  EXPECT_THAT(out.download(), ElementsAre(10, 22, 30, 44, 0, 1, 0, 0, 1, 1, 3, 0));
}

// The CPU shares one copy of the code among these.
TEST_P(Textures, ManyFetchesThroughAHandleInMemory) {
  const Texture texture(array_of(device(), {.width = 4, .height = 2}, counting(8)),
                        {.filter = Filter::linear});
  const Buffer<float> out = device().zeros<float>(3);
  kernel(R"(__global__ void k(float* out, const cudaTextureObject_t* t) {
              const float x = threadIdx.x + 1;
              if (x < 3) out[threadIdx.x] = tex2D<float>(*t, x, 0.5f) + 10 * tex2D<float>(*t, x, 1);
              out[threadIdx.x] += 100 * tex2Dgather<float4>(*t, x, 1).y + tex2DLod<float>(*t, 0, 0, x);
            })")
      .launch({.block = 3}, out, device().upload(std::vector{texture.handle()}));
  EXPECT_THAT(out.download(), ElementsAre(637.5, 748.5, 801));
}

TEST_P(Textures, OneKernelServesSeveralFormats) {
  const Kernel k = kernel(R"(__global__ void k(float* out, cudaTextureObject_t t) {
                               *out = tex1D<float>(t, 1);
                             })");
  const Buffer<float> out = device().zeros<float>(1);
  const auto read = [&](std::size_t width, Filter filter) {
    const TextureShape shape{.width = static_cast<std::int64_t>(width)};
    k.launch({}, out, Texture(array_of(device(), shape, counting(width)), {.filter = filter}));
    return out.download()[0];
  };
  EXPECT_EQ(read(2, Filter::point), 2);
  EXPECT_EQ(read(2, Filter::linear), 1.5);
  const std::uint64_t compiles = compile_count();
  EXPECT_EQ(read(1, Filter::point), 1);
  EXPECT_EQ(compile_count(), compiles) << "a size is no part of the code";
}

TEST_P(Textures, WorkInFlightKeepsThemAlive) {
  const Kernel k = kernel(R"(__global__ void k(float* sum, cudaTextureObject_t t) {
                               for (int i = 0; i < 4096; ++i) sum[blockIdx.x] += tex1Dfetch<float>(t, i);
                             })");
  const Buffer<float> sums = device().zeros<float>(64);
  for (int round = 1; round <= 8; ++round) {
    k.launch({.grid = 64}, sums,
             Texture(device().upload(std::vector<float>(4096, round)), {.width = 4096}));
  }
  EXPECT_THAT(sums.download(), testing::Each(36 * 4096));
}

TEST_P(Textures, AKernelMayOverwriteWhatItHasFetched) {
  const Buffer<float> values = device().upload(counting(4));
  const Buffer<float> old = device().zeros<float>(4);
  kernel(R"(__global__ void k(float* values, float* old, cudaTextureObject_t t) {
              const float before = tex1Dfetch<float>(t, threadIdx.x);
              values[threadIdx.x] = -before;
              old[threadIdx.x] = before;
            })")
      .launch({.block = 4}, values, old, Texture(values, {.width = 4}));
  EXPECT_THAT(values.download(), ElementsAre(-1, -2, -3, -4));
  EXPECT_EQ(old.download(), counting(4));
}

TEST_P(Textures, ArraysStartAsZerosAndAreCopiedWhole) {
  const TextureShape shape{.width = 3, .height = 2, .depth = 2, .channels = 2};
  const TextureArray first(device(), ElementType::of<float>(), shape);
  const TextureArray second(device(), ElementType::of<float>(), shape);
  EXPECT_THAT(first.as<float>().download(), testing::Each(0));
  const Buffer<float> last = device().zeros<float>(24);
  const Stream& stream = device().default_stream();
  stream.copy(first, device().upload(counting(24)));
  stream.copy(second, first);
  stream.copy(last, second);
  EXPECT_EQ(last.download(), counting(24));
}

TEST_P(Textures, ASurfaceAccessOutsideIsAFault) {
  for (const char* access : {"surf2Dwrite(1.0f, s, 4 * threadIdx.x, 0)",
                             "*out = surf2Dread<float>(s, 0, -int(threadIdx.x))"}) {
    const auto run = [&] {
      const Surface surface(array_of(device(), {.width = 3, .height = 4}, counting(12)));
      kernel(fmt::format("__global__ void k(cudaSurfaceObject_t s, float* out) {{ {}; }}", access))
          .launch({.block = 4}, surface, device().zeros<float>(1));
      device().synchronize();
    };
    expect_device_fault(run, "kernel 'k'");
  }
}

TEST_P(Textures, NvrtcTakesThemToo) {
  if (!on_gpu()) GTEST_SKIP() << "NVRTC compiles only for a GPU";
  const TextureArray array = array_of(device(), {.width = 2}, counting(2));
  const TextureArray out = array_of(device(), {.width = 1}, counting(1));
  compile(R"(__global__ void k(cudaSurfaceObject_t out, cudaTextureObject_t t) {
               surf1Dwrite(tex1D<float>(t, 1), out, 0);
             })",
          {.compiler = Compiler::nvrtc})
      .kernel("k")
      .launch({}, Surface(out), Texture(array, {.filter = Filter::linear}));
  EXPECT_THAT(out.as<float>().download(), ElementsAre(1.5));
}

class BadTextures : public DeviceTest {};
LANEWISE_ON_CPU_AND_GPU(BadTextures);

TEST_P(BadTextures, Arrays) {
  const auto create = [](ElementType element, TextureShape shape) {
    return [=] { TextureArray(device(), element, shape); };
  };
  constexpr ElementType real = ElementType::of<float>();
  EXPECT_THAT(create(ElementType::of<double>(), {4}), throws<UsageError>("not float64"));
  EXPECT_THAT(create(real, {.width = 4, .channels = 3}), throws<UsageError>("1, 2 or 4 channels"));
  EXPECT_THAT(create(real, {0}), throws<UsageError>("width of a 1D array", "not 0"));
  EXPECT_THAT(create(real, {4, 0, 4}), throws<UsageError>("height of a 3D array"));
  EXPECT_THAT(create(real, {4, 4, 4, 2}), throws<UsageError>("a 3D array has no layers"));
  EXPECT_THAT(create(real, {4, INT64_MAX}), throws<UsageError>("from 1 to 65536"));
  EXPECT_THAT(create(real, {.width = 4, .height = 2, .cubemap = true}),
              throws<UsageError>("square"));

  const TextureArray array(device(), real, {4, 2});
  const Stream& stream = device().default_stream();
  EXPECT_THAT([&] { array.slice(1); }, throws<UsageError>("cannot be sliced"));
  EXPECT_THAT([&] { stream.zero(array); }, throws<UsageError>("cannot be filled"));
  EXPECT_THAT([&] { stream.copy(array, TextureArray(device(), real, {2, 4})); },
              throws<UsageError>("one shape"));
  EXPECT_THAT([&] { kernel("__global__ void k(float*) {}").launch({}, array); },
              throws<UsageError>("only through a texture"));
}

TEST_P(BadTextures, Views) {
  const Buffer<float> floats = device().zeros<float>(64);
  const auto create = [](const AnyBuffer& buffer, TextureShape shape, Sampler sampler = {},
                         std::size_t pitch = 0) {
    return [=] { Texture(buffer, shape, sampler, pitch); };
  };
  EXPECT_THAT(create({}, {1}), throws<UsageError>("empty buffer"));
  EXPECT_THAT(create(floats, {65}), throws<UsageError>("needs 260 bytes", "has 256"));
  EXPECT_THAT(create(floats, {8, 8}, {}, 64), throws<UsageError>("needs 480 bytes"));
  EXPECT_THAT(create(floats, {8, 8}, {}, 16), throws<UsageError>("pitch", "not 16"));
  EXPECT_THAT(create(floats, {4, 4, 4}), throws<UsageError>("needs an array"));
  EXPECT_THAT(create(floats, {8}, {.filter = Filter::linear}), throws<UsageError>("tex1Dfetch"));
  EXPECT_THAT(create(floats, {8, 8}, {.address = {clamp, wrap}}),
              throws<UsageError>("need normalised coordinates"));
  EXPECT_THAT(create(floats, {8, 8}, {.normalized_read = true}), throws<UsageError>("8- or 16"));
  EXPECT_THAT(create(floats.as<int>(), {8, 8}, {.filter = Filter::linear}),
              throws<UsageError>("linear filtering", "int32"));
  EXPECT_THAT(create(Graph(device()).scratch<float>(8), {8}), throws<UsageError>("scratch"));
  if (!on_gpu()) return;
  EXPECT_THAT(create(floats.slice(1), {8}), throws<UsageError>("address must be a multiple"));
  EXPECT_THAT(create(floats, {5, 5}), throws<UsageError>("rows must be a multiple"));
}

TEST_P(BadTextures, Arguments) {
  const TextureArray array(device(), ElementType::of<float>(), {4});
  const Kernel k = kernel("__global__ void k(cudaTextureObject_t t, int n) {}");
  EXPECT_THAT([&] { k.launch({}, Surface(array), 1); },
              throws<UsageError>("cudaTextureObject_t t", "cannot take a surface"));
  EXPECT_THAT([&] { k.launch({}, Texture(array), Texture(array)); },
              throws<UsageError>("int n", "cannot take a texture"));
}

}  // namespace
}  // namespace lanewise::test
