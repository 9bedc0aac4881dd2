#pragma once

#include <stdexcept>

#include "lanewise/export.h"

namespace lanewise {

/// The base of every exception that Lanewise throws.
class LANEWISE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller asked for something impossible: an unknown kernel, a wrong argument, a bad size.
class LANEWISE_API UsageError : public Error {
 public:
  using Error::Error;
};

/// The source does not compile. The message holds the diagnostics.
class LANEWISE_API CompileError : public Error {
 public:
  using Error::Error;
};

/// A kernel crashed or failed an assertion, or the device is missing or broken.
class LANEWISE_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// Checked mode found bugs in a kernel. The message describes each, and the device stays usable.
class LANEWISE_API CheckError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// A fault in Lanewise itself.
class LANEWISE_API InternalError : public Error {
 public:
  using Error::Error;
};

}  // namespace lanewise
