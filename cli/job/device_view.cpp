#include "job/device_view.h"

#include "job/arguments.h"

namespace lanewise::cli {

ElementType element_type(const DataType& type) {
  using enum Type::Kind;
  const std::map<char, Type::Kind> kinds{{'b', boolean},
                                         {'i', signed_integer},
                                         {'u', unsigned_integer},
                                         {'f', floating},
                                         {'c', complex}};
  return {kinds.at(type.kind), type.size};
}

const AnyTexture& DeviceView::over(const DeviceBuffer& buffer) {
  const void* address = buffer.bytes.address();
  if (!by_address_.contains(address)) {
    const std::string subject =
        fmt::format("{} '{}'", view_.sampler ? "texture" : "surface", name_);
    by_address_.emplace(address, view_.place.blame(subject, [&] { return create(buffer); }));
    if (by_address_.size() == 1) first_handle_ = by_address_.at(address).handle();
  }
  return by_address_.at(address);
}

AnyTexture DeviceView::create(const DeviceBuffer& buffer) const {
  if (!view_.sampler) return Surface(*buffer.array);
  if (buffer.array) return Texture(*buffer.array, *view_.sampler);
  TextureShape shape = shape_;
  shape.width = view_.width.value_or(shape_.width);
  return Texture(buffer.bytes.reinterpret(element_type(buffer.type)), shape, *view_.sampler,
                 shape_.width * shape_.channels * buffer.type.size);
}

}  // namespace lanewise::cli
