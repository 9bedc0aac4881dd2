// Random textures and coordinates. The oracle is the CPU's fiber engine, with a handle that it
// finds in memory, so that it knows nothing of the format until it runs.

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <map>
#include <random>

#include "support/device_test.h"
#include "support/seeds.h"

namespace lanewise::test {
namespace {

using Kind = Type::Kind;

constexpr int fetches = 512;

struct Place {
  float x, y, z;
  int index;
};

class RandomTexture {
 public:
  explicit RandomTexture(std::uint64_t seed) : random_(seed) {
    choose_format();
    choose_shape();
    for (int i = 0; i < fetches; ++i) {
      places_.push_back({coordinate(shape_.width), coordinate(shape_.height),
                         coordinate(shape_.depth), between(-2, 12)});
      // A GPU's reciprocal is exact only for a power of two.
      Place& place = places_.back();
      if (shape_.cubemap) *one_of({&place.x, &place.y, &place.z}) = one_of({-2.0F, 2.0F});
    }
  }

  const std::string& fetch() const { return fetch_; }

  std::vector<std::uint32_t> run(const Kernel& kernel) const {
    const Device device = kernel.device();
    const Texture texture = create(device);
    const Buffer<std::uint32_t> out = device.zeros<std::uint32_t>(4 * fetches);
    kernel.launch({fetches / 64, 64}, out, device.upload(places_).reinterpret({}), texture,
                  device.upload(std::vector{texture.handle()}));
    std::vector<std::uint32_t> words = out.download();
    for (std::uint32_t& word : words) {
      if (element_.kind == Kind::floating && std::isnan(std::bit_cast<float>(word))) word = ~0U;
    }
    return words;
  }

 private:
  int between(int low, int high) { return low + static_cast<int>(random_() % (high - low + 1)); }
  bool one_in(int count) { return between(1, count) == 1; }
  float uniform(float low, float high) {
    return low + (high - low) * std::ldexp(static_cast<float>(random_() >> 40), -24);
  }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  void choose_format() {
    element_.kind = one_of({Kind::floating, Kind::unsigned_integer, Kind::signed_integer});
    const bool is_float = element_.kind == Kind::floating;
    element_.size = is_float ? one_of({2, 4, 4}) : one_of({1, 1, 2, 2, 4});
    shape_.channels = one_of({1, 2, 4});
    sampler_.normalized_read = !is_float && element_.size < 4 && !one_in(4);
    if ((is_float || sampler_.normalized_read) && !one_in(4)) sampler_.filter = Filter::linear;
    sampler_.normalized_coordinates = one_in(2);
    using enum AddressMode;
    for (AddressMode& mode : sampler_.address) {
      mode = sampler_.normalized_coordinates ? one_of({wrap, clamp, mirror, border})
                                             : one_of({clamp, border});
    }
    for (float& channel : sampler_.border) channel = uniform(-2, 2) * one_of({0, 1, 1, 1000});
  }

  void choose_shape() {
    fetch_ = one_of<const char*>(
        {"tex1Dfetch(o, t, p.index)", "tex1D(o, t, p.x)", "tex2D(o, t, p.x, p.y)",
         "tex2D(o, t, p.x, p.y)", "tex3D(o, t, p.x, p.y, p.z)", "tex3D(o, t, p.x, p.y, p.z)",
         "tex1DLayered(o, t, p.x, p.index)", "tex2DLayered(o, t, p.x, p.y, p.index)",
         "tex2Dgather(o, t, p.x, p.y, p.index & 3)", "texCubemap(o, t, p.x, p.y, p.z)",
         "texCubemapLayered(o, t, p.x, p.y, p.z, p.index)"});
    const auto is = [&](const char* word) { return fetch_.find(word) != std::string::npos; };
    shape_.cubemap = is("Cubemap");
    shape_.width = between(1, one_in(4) && !shape_.cubemap ? 3000 : 12);
    if (!is("1D")) shape_.height = shape_.cubemap ? shape_.width : between(1, 12);
    if (is("3D")) shape_.depth = between(1, 6);
    if (is("Layered")) shape_.layers = between(1, 4);
    is_over_buffer_ = is("fetch") || (is("tex2D(") && one_in(2));
    if (is("fetch")) sampler_ = {.normalized_read = sampler_.normalized_read};

    const auto row_bytes = static_cast<std::size_t>(shape_.width * shape_.channels) * element_.size;
    pitch_ = is_over_buffer_ ? (row_bytes + 63) / 64 * 64 : row_bytes;
    const std::int64_t rows = std::max<std::int64_t>(shape_.height, 1) * (shape_.cubemap ? 6 : 1) *
                              std::max<std::int64_t>({shape_.depth, shape_.layers, 1});
    const int spread = one_of({0, 3, 30});
    while (bytes_.size() < pitch_ * rows) {
      const std::uint32_t bits = channel(spread);
      const auto own = std::as_bytes(std::span(&bits, 1)).first(element_.size);
      bytes_.insert(bytes_.end(), own.begin(), own.end());
    }
  }

  std::uint32_t channel(int spread) {
    if (element_.kind != Kind::floating || one_in(50)) return random_();
    const float value =
        one_in(30) ? special() : std::ldexp(uniform(-1, 1), between(-spread, spread));
    if (element_.size == 4) return std::bit_cast<std::uint32_t>(value);
    return std::bit_cast<std::uint16_t>(static_cast<_Float16>(value));
  }

  float special() {
    return one_of(
        {0.0F, -0.0F, 1.0F, -1.0F, 1e-40F, -1e-9F, 3e9F, -3e9F, INFINITY, -INFINITY, NAN});
  }

  float coordinate(std::int64_t size) {
    if (shape_.cubemap) return one_of({-2.0F, 0.0F, 2.0F, uniform(-2, 2), uniform(-2, 2)});
    if (one_in(16)) return special();
    const auto extent = static_cast<float>(std::max<std::int64_t>(size, 1));
    float texel = extent * (one_in(3) ? uniform(-2.5F, 3.5F) : uniform(0, 1));
    const float steps = one_of({1.0F, 512.0F});  // where texels meet, and where weights round
    if (one_in(3)) texel = std::round(texel * steps) / steps;
    return sampler_.normalized_coordinates ? texel / extent : texel;
  }

  Texture create(const Device& device) const {
    if (is_over_buffer_) {
      return {device.upload_bytes(bytes_).reinterpret(element_), shape_, sampler_, pitch_};
    }
    const TextureArray array(device, element_, shape_);
    array.write_bytes(bytes_);
    return Texture(array, sampler_);
  }

  std::mt19937_64 random_;
  ElementType element_;
  TextureShape shape_;
  Sampler sampler_;
  std::string fetch_;
  bool is_over_buffer_ = false;
  std::size_t pitch_ = 0;
  std::vector<std::byte> bytes_;
  std::vector<Place> places_;
};

std::string source_for(const std::string& fetch, const char* handle) {
  return fmt::format(R"(
      struct Place {{ float x, y, z; int index; }};
      __global__ void k(uint4* out, const Place* places, cudaTextureObject_t given,
                        const cudaTextureObject_t* stored) {{
        uint4* o = out + blockIdx.x * blockDim.x + threadIdx.x;
        const Place p = places[o - out];
        const cudaTextureObject_t t = {};
        {};
      }})",
                     handle, fetch);
}

class RandomTextures : public DeviceTest {};
LANEWISE_ON_TARGETS(RandomTextures, cpu_vector, gpu);

TEST_P(RandomTextures, AgreeInEveryBit) {
  std::map<std::string, std::array<Kernel, 3>> kernels;
  const auto [first, last] = fuzz_seeds(on_gpu() ? "1-200" : "1-12");
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    const RandomTexture texture(seed);
    const std::string& fetch = texture.fetch();
    if (!kernels.contains(fetch)) {
      const std::string unknown = source_for(fetch, "*stored");
      const Kernel oracle = Device::cpu().compile(unknown, {.engine = Engine::fibers}).kernel("k");
      kernels.emplace(fetch,
                      std::array{oracle, kernel(unknown), kernel(source_for(fetch, "given"))});
    }
    const auto& [oracle, unknown, known] = kernels.at(fetch);
    const std::vector<std::uint32_t> wanted = texture.run(oracle);
    for (const Kernel& tried : {unknown, known}) {
      const std::vector<std::uint32_t> got = texture.run(tried);
      const auto [mine, theirs] = std::ranges::mismatch(got, wanted);
      if (mine == got.end()) continue;
      ADD_FAILURE() << fmt::format("seed {}, {}: word {} is {:#x}, not {:#x}", seed, fetch,
                                   mine - got.begin(), *mine, *theirs);
      break;
    }
  }
}

}  // namespace
}  // namespace lanewise::test
