#include "texture.h"

#include "buffer.h"

namespace lanewise::python {
namespace {

// Python's classes of the same names.
struct ArrayBuffer : Buffer {
  TextureArray array;
};
struct SampledTexture : TextureWithOwners {
  Sampler sampler;
};
struct WritableTexture : TextureWithOwners {};

Dimensions dimensions_of(const TextureShape& shape) {
  Dimensions dimensions{shape.layers, shape.cubemap ? 6 : 0,
                        shape.depth,  shape.height,
                        shape.width,  shape.channels > 1 ? shape.channels : 0};
  std::erase(dimensions, 0);
  return dimensions;
}

TextureShape shape_of(const Buffer& buffer) {
  const Dimensions& shape = buffer.shape;
  if (buffer.is_column_major || shape.empty() || shape.size() > 2) {
    throw UsageError(
        "give a TextureShape, or an array of one or two dimensions in row-major order");
  }
  return {.width = shape.back(), .height = shape.size() == 2 ? shape.front() : 0};
}

void construct_array(ArrayBuffer* self, const Device& device, nb::handle dtype,
                     const TextureShape& shape) {
  const DataType type(dtype);
  const auto array = without_gil([&] { return TextureArray(device, type.element, shape); });
  new (self) ArrayBuffer{{array, type, dimensions_of(shape)}, array};
  self->location = Buffer::Location::opaque;
}

void construct_texture(SampledTexture* self, nb::handle memory, const std::optional<Sampler>& given,
                       const std::optional<TextureShape>& shape, std::size_t pitch_bytes,
                       const nb::kwargs& fields) {
  const Sampler sampler = with_fields(given.value_or(Sampler{}), fields);
  const Buffer buffer = Buffer::view(memory);
  const bool is_array = nb::isinstance<ArrayBuffer>(memory);
  if (is_array && (shape || pitch_bytes != 0)) throw UsageError("a TextureArray has its own shape");
  const Texture texture =
      is_array ? Texture(nb::cast<const ArrayBuffer&>(memory).array, sampler)
               : Texture(buffer.memory, shape ? *shape : shape_of(buffer), sampler, pitch_bytes);
  new (self) SampledTexture{{texture, buffer.owners}, sampler};
}

void bind_descriptions(nb::module_& module) {
  using Size = std::int64_t;
  bind_record<TextureShape>(module, "TextureShape", "Sizes in texels; 0 for those that it lacks.")
      .def(nb::init<Size, Size, Size, Size, bool, int>(), "width"_a, "height"_a = 0, "depth"_a = 0,
           "layers"_a = 0, "cubemap"_a = false, "channels"_a = 1)
      .def_rw("width", &TextureShape::width)
      .def_rw("height", &TextureShape::height)
      .def_rw("depth", &TextureShape::depth)
      .def_rw("layers", &TextureShape::layers)
      .def_rw("cubemap", &TextureShape::cubemap)
      .def_rw("channels", &TextureShape::channels);
  bind_enum<Filter>(module, "Filter", {{"point", Filter::point}, {"linear", Filter::linear}});
  bind_enum<AddressMode>(module, "AddressMode",
                         {{"wrap", AddressMode::wrap},
                          {"clamp", AddressMode::clamp},
                          {"mirror", AddressMode::mirror},
                          {"border", AddressMode::border}});
  using Modes = decltype(Sampler::address);
  bind_settings<Sampler>(module, "Sampler", "How fetches read a texture.")
      .def_rw("filter", &Sampler::filter)
      .def_prop_rw(
          "address", [](const Sampler& self) { return self.address; },
          [](Sampler& self, const std::variant<AddressMode, Modes>& modes) {
            const auto* one = std::get_if<AddressMode>(&modes);
            self.address = one ? Modes{*one, *one, *one} : std::get<Modes>(modes);
          },
          "For x, y and z. One mode stands for all three.")
      .def_rw("normalized_coordinates", &Sampler::normalized_coordinates)
      .def_rw("normalized_read", &Sampler::normalized_read)
      .def_rw("border", &Sampler::border);
}

}  // namespace

void bind_textures(nb::module_& module) {
  bind_descriptions(module);
  nb::class_<ArrayBuffer, Buffer>(module, "TextureArray",
                                  "A CUDA array: a buffer that is read and written only whole.")
      .def("__init__", &construct_array, "device"_a, "dtype"_a, "shape"_a);
  using Self = const TextureWithOwners&;
  nb::class_<TextureWithOwners>(module, "AnyTexture",
                                "An argument for a 64-bit parameter or field.")
      .def_prop_ro("handle", [](Self self) { return self.texture.handle(); })
      .def_prop_ro("shape", [](Self self) { return self.texture.shape(); });
  nb::class_<SampledTexture, TextureWithOwners>(module, "Texture", "A view for tex2D and its kin.")
      .def("__init__", &construct_texture, "memory"_a, "sampler"_a = nb::none(),
           "shape"_a = nb::none(), "pitch_bytes"_a = 0, "fields"_a,
           "Over a TextureArray, or over a buffer or an array. Keywords are fields of Sampler.")
      .def_prop_ro("sampler", [](const SampledTexture& self) { return self.sampler; });
  nb::class_<WritableTexture, TextureWithOwners>(module, "Surface",
                                                 "A view for surf2Dwrite and its kin.")
      .def(
          "__init__",
          [](WritableTexture* self, const ArrayBuffer& array) {
            new (self) WritableTexture{{Surface(array.array), array.owners}};
          },
          "array"_a);
}

}  // namespace lanewise::python
