#pragma once

#include <map>
#include <memory>
#include <string>

#include "job/device_view.h"
#include "job/job.h"
#include "lanewise/argument.h"

namespace lanewise::cli {

// A buffer, or a symbol's storage, with the type that the job gives its elements.
struct DeviceBuffer {
  AnyBuffer bytes;
  DataType type;
  std::optional<TextureArray> array;  // if it is one
  std::shared_ptr<DeviceView>
      view;  // if set, the name is a texture's or a surface's, and has no bytes

  std::size_t count() const { return bytes.size_bytes() / type.size; }
};
using DeviceBuffers = std::map<std::string, DeviceBuffer>;

// Looks up the buffers that a value names. The launch then checks it against the parameter.
Argument to_argument(const Value& value, const DeviceBuffers& buffers);
// For a value that must name a buffer: the elements from its offset on, or `count` of them.
DeviceBuffer to_buffer(const Value& value, const DeviceBuffers& buffers,
                       std::optional<std::int64_t> count = {});
// For a value that must be a number: its bytes as one element of a buffer.
std::vector<std::byte> to_element(const Value& value, const DataType& type);

}  // namespace lanewise::cli
