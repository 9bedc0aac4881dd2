#pragma once

// The state behind the public handles. Users never need these names.
namespace lanewise::core {

struct Access;
class Allocation;
class DeviceState;
class EventState;
class KernelState;
class ProgramState;
class StreamState;
class TextureState;
struct BoundLaunch;

}  // namespace lanewise::core

namespace lanewise::cache {

class Store;
struct Workload;

}  // namespace lanewise::cache
