#pragma once

#include <map>
#include <string>

#include "job/job.h"
#include "lanewise/texture.h"

namespace lanewise::cli {

struct DeviceBuffer;

ElementType element_type(const DataType& type);

// A job's texture or surface. It goes with its buffer's name, so after a swap it views other
// memory.
class DeviceView {
 public:
  DeviceView(std::string name, JobView view, const TextureShape& shape)
      : name_(std::move(name)), view_(std::move(view)), shape_(shape) {}

  const std::string& buffer_name() const { return view_.buffer; }
  const AnyTexture& over(const DeviceBuffer& buffer);
  // The one that tables and symbols hold, which is over the buffer's first memory.
  std::uint64_t first_handle() const { return first_handle_; }

 private:
  AnyTexture create(const DeviceBuffer& buffer) const;

  std::string name_;
  JobView view_;
  TextureShape shape_;
  std::map<const void*, AnyTexture> by_address_;
  std::uint64_t first_handle_ = 0;
};

}  // namespace lanewise::cli
