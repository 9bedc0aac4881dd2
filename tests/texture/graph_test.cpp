#include "graph/fusion_test.h"
#include "texture/texture_test.h"

namespace lanewise::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class TextureGraphs : public FusionTest {
 protected:
  void SetUp() override {
    FusionTest::SetUp();
    if (IsSkipped()) return;
    load(R"(
        struct Source { int shift; cudaTextureObject_t texture; };
        __global__ void fetch(int* out, Source in) { out[I] = tex1Dfetch<int>(in.texture, I + in.shift); }
        __global__ void fetch_listed(int* out, const cudaTextureObject_t* list) {
          out[I] = tex1Dfetch<int>(*list, I);
        }
        __global__ void blur(int* out, const int* in) { out[I] = in[I] + in[max(I - 1, 0)]; }
        __global__ void put(cudaSurfaceObject_t to, const int* in) { surf1Dwrite(in[I], to, 4 * I); }
        __global__ void get(int* out, cudaSurfaceObject_t from) {
          out[I] = surf1Dread<int>(from, 4 * I + 4, cudaBoundaryModeZero);
        })");
  }

  static Argument source(const AnyBuffer& buffer, int shift = 0) {
    return Argument::elements({shift, Texture(buffer, {.width = std::ssize(buffer)})});
  }
  Buffer<int> real_scratch(int count = n) {
    const Buffer<int> buffer = device().zeros<int>(count);
    graph->treat_as_scratch(buffer);
    return buffer;
  }
  static TextureArray array() { return {device(), ElementType::of<int>(), {n}}; }
};
LANEWISE_ON_CPU_AND_GPU(TextureGraphs);

TEST_P(TextureGraphs, AFetchingMapFusesWithItsConsumer) {
  const Buffer<int> between = scratch();
  launch("fetch", each, between, source(data(), 1));
  launch("affine", each, data(), between, n);
  EXPECT_THAT(fuse(), ElementsAre("same thread"));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(TextureGraphs, AWriteAndAFetchNeverShareALaunch) {
  for (const LaunchConfig config : {each, LaunchConfig{1, 64}, LaunchConfig{1, 1}}) {
    start_again();
    SetUp();
    const Buffer<int> between = real_scratch();
    launch("affine", config, between, data(), n);
    launch("fetch", config, data(), source(between));
    EXPECT_EQ(fuse().size(), 2);
    EXPECT_THAT(refusal(), HasSubstr("through a texture"));
  }
}

TEST_P(TextureGraphs, AFetchIsNotRecomputedAfterItsMemoryChanges) {
  const Buffer<int> texels = data();
  const Buffer<int> between = scratch();
  launch("fetch", each, between, source(texels));
  launch("blur", each, texels, between);
  EXPECT_EQ(fuse().size(), 2);
}

TEST_P(TextureGraphs, ARecomputedFetchStillWaitsForItsMemory) {
  const LaunchConfig small{1, 64};
  const Buffer<int> texels = real_scratch(64);
  const Buffer<int> between = scratch(64);
  launch("affine", small, texels, data(64), 64);
  launch("fetch", small, between, source(texels));
  launch("blur", small, data(64), between);
  EXPECT_GE(fuse().size(), 2);
}

TEST_P(TextureGraphs, AHandleInMemoryMayReadAnything) {
  const Buffer<int> between = real_scratch();
  const Texture texture(between, {n});
  launch("affine", each, between, data(), n);
  launch("fetch_listed", each, data(), device().upload(std::vector{texture.handle()}));
  EXPECT_EQ(fuse().size(), 2);
}

TEST_P(TextureGraphs, SurfacesAndCopiesKeepTheirOrder) {
  const TextureArray first = array();
  const TextureArray second = array();
  graph->treat_as_scratch(first);
  const Buffer<int> in = data();
  const Buffer<int> between = scratch();
  const Buffer<int> out = data();
  launch("affine", each, between, in, n);
  launch("put", each, Surface(first), between);
  graph->copy(second, first);
  launch("get", each, out, Surface(second));
  graph->copy(first, in);
  launch("get", each, data(), Surface(first));
  EXPECT_EQ(fuse().front(), "same thread");
  EXPECT_EQ(out.download()[6], 3 * in.download()[7] + 1);
}

TEST_P(TextureGraphs, ATextureFollowsItsBufferToAReplacement) {
  const Buffer<int> first = data();
  const Buffer<int> second = data();
  const Buffer<int> out = data();
  launch("fetch", each, out, source(first));
  launch("affine", each, data(), out, n);
  fuse([&](const Executable& executable) { executable.bind(first, second); });
  EXPECT_EQ(out.download(), second.download());
  EXPECT_THAT([&] { fused->bind(first, array()); }, throws<UsageError>("an array"));
}

TEST_P(TextureGraphs, AnOperationNamesWhatItFetches) {
  launch("fetch", each, data(), source(data()));
  const OperationArgument texture = graph->operations().at(0).arguments.at(2);
  EXPECT_EQ(texture.name, "in.texture");
  EXPECT_EQ(texture.bytes_read, 4 * n);
}

TEST_P(TextureGraphs, APlanNamesTheMemoryBehindAHandle) {
  const Launch alone =
      kernel(R"(__global__ void k(cudaSurfaceObject_t to, cudaTextureObject_t from) {
                                   surf1Dwrite(tex1D<int>(from, 0), to, 0);
                                 })")
          .prepare({}, Surface(array()), Texture(array()));
  const std::vector<AccessInfo> accesses = alone.plan().analysis->accesses;
  ASSERT_EQ(accesses.size(), 2);
  EXPECT_EQ(accesses[0].pointer, "from");
  EXPECT_EQ(accesses[1].pointer, "to");
}

TEST_P(TextureGraphs, TuningLeavesAnArrayAsItWas) {
  const TextureArray target = array();
  launch("put", each, Surface(target), data());
  tune(graph->compile(), {.time_limit = std::chrono::milliseconds(50)});
  EXPECT_THAT(target.as<int>().download(), testing::Each(0));
}

}  // namespace
}  // namespace lanewise::test
