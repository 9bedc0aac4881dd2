// The prelude defines the ordinary operators for the device.
#pragma once

#include <__new/align_val_t.h>
#include <__new/nothrow_t.h>

__LW_DEVICE void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  return malloc(bytes);
}
__LW_DEVICE void* operator new[](size_t bytes, const std::nothrow_t&) noexcept {
  return malloc(bytes);
}
