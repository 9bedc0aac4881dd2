#include "io/png.h"

#include <fmt/format.h>
#include <png.h>

#include "lanewise/error.h"

namespace lanewise::cli {

bool is_picture(const Layout& layout) {
  const std::vector<std::int64_t>& shape = layout.shape();
  const bool has_colours = shape.size() == 3 && (shape[2] == 3 || shape[2] == 4);
  return layout.type().name == "uint8" && (shape.size() == 2 || has_colours) &&
         layout.count() > 0 && shape[0] <= PNG_USER_HEIGHT_MAX && shape[1] <= PNG_USER_WIDTH_MAX;
}

void write_png(PendingFile& file, const Array& picture) {
  const std::vector<std::int64_t>& shape = picture.layout.shape();
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(shape[1]),
                  .height = static_cast<png_uint_32>(shape[0]),
                  .format = PNG_FORMAT_GRAY};
  if (shape.size() == 3) image.format = shape[2] == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_RGBA;

  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::byte> encoded(size);
  if (!png_image_write_to_memory(&image, encoded.data(), &size, 0, picture.data.data(), 0,
                                 nullptr)) {
    throw UsageError(fmt::format("cannot encode {} as PNG: {}", picture.layout.to_string(),
                                 static_cast<const char*>(image.message)));
  }
  file.write(std::span(encoded).first(size));
}

}  // namespace lanewise::cli
