#include "owners.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <list>

namespace lanewise::python {
namespace {

// Each has a bit in Owners, after the fixed ones.
constexpr int first_library = 5;
std::array<const dlpack::Exchange*, 32 - first_library> libraries{};

// The streams that are safe to watch between calls, each with the object that keeps it alive.
struct Watched {
  nb::object holder;
  Device device;
  void* handle;
  Stream stream;
};

// `holder` is the library's object for the stream, if it gave one. A stream that may be destroyed
// behind our back is adopted for one call only.
Stream adopt(const Device& device, void* handle, nb::handle holder) {
  static auto& watched = *new std::list<Watched>;
  for (const Watched& known : watched) {
    if (known.handle == handle && known.device == device) return known.stream;
  }
  const auto address = reinterpret_cast<std::uintptr_t>(handle);
  const bool lasts = nb::cast<bool>(helper("_interop", "stream_lasts")(address, holder, device));
  Stream stream = device.adopt_stream(handle);
  if (!lasts) return stream;
  // A holder's end may run Python code, so the list is put in order first.
  std::list<Watched> unused;
  for (auto each = watched.begin(); each != watched.end();) {
    const auto known = each++;
    if (Py_REFCNT(known->holder.ptr()) == 1) unused.splice(unused.end(), watched, known);
  }
  watched.push_back({nb::borrow(holder), device, handle, stream});
  return stream;
}

// The default stream only counts as captured while it would wait for one that is.
bool is_really_captured(const Stream& stream) {
  return stream.is_captured() &&
         reinterpret_cast<std::uintptr_t>(stream.native_handle()) != dlpack::legacy_stream;
}

void* to_handle(nb::handle number) {
  return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(number));
}

Stream current_stream_of_cupy(const Device& device) {
  static const nb::handle current =
      nb::object(imported("cupy").attr("cuda").attr("get_current_stream")).release();
  static const nb::handle ptr = PyUnicode_InternFromString("ptr");
  const nb::object stream = current(device.properties().index);
  return adopt(device, to_handle(nb::getattr(stream, ptr)), stream);
}

Stream current_stream(const Device& device, const Owners& one) {
  if (one.includes(owner::legacy_stream)) return adopt(device, nullptr, nb::none());
  if (one.includes(owner::cupy)) return current_stream_of_cupy(device);
  const dlpack::Exchange& library = *libraries.at(std::countr_zero(one.bits) - first_library);
  void* handle = nullptr;
  if (library.current_stream(dlpack::cuda, device.properties().index, &handle) != 0) {
    throw nb::python_error();
  }
  return adopt(device, handle, nb::none());
}

// It may be asked at each launch, and never stops being so.
bool has_torch_started() {
  static bool has_started = false;
  if (has_started) return true;
  const nb::object torch = imported("torch");
  return has_started =
             !torch.is_none() && nb::cast<bool>(torch.attr("cuda").attr("is_initialized")());
}

// A library that starts later, or one that we do not know, begins on the default stream.
std::uint32_t possible_borrowers(const Device& device) {
  const std::uint32_t known = Owners::anyone(device).bits;
  const bool may_be_other = known == 0 || (!has_torch_started() && !imported("torch").is_none());
  return may_be_other ? known | owner::legacy_stream.bits : known;
}

void for_each_foreign_stream(const Device& device, const Owners& owners, const auto& visit) {
  if (device.kind() == DeviceKind::cpu) return;
  std::uint32_t bits =
      owners.bits & ~(owner::lanewise.bits | owner::host.bits | owner::borrower.bits);
  if (owners.includes(owner::borrower)) bits |= possible_borrowers(device);
  for (; bits; bits &= bits - 1) visit(current_stream(device, {bits & -bits}));
  for (const auto& named : owners.named) visit(named->stream);
}

}  // namespace

Owners Owners::of(const dlpack::Exchange& library) {
  const auto slot = std::ranges::find_if(
      libraries, [&](const dlpack::Exchange* known) { return !known || known == &library; });
  if (slot == libraries.end()) throw UsageError("too many array libraries are in use");
  *slot = &library;
  return {1U << (first_library + (slot - libraries.begin()))};
}

Owners Owners::anyone(const Device& device) {
  if (device.kind() == DeviceKind::cpu) return owner::host;
  Owners owners = imported("cupy").is_none() ? Owners{} : owner::cupy;
  if (has_torch_started()) {
    static const dlpack::Exchange* library = find_exchange(imported("torch").attr("Tensor"));
    owners |= library ? of(*library) : owner::legacy_stream;
  }
  return owners;
}

void KeptOwners::add(const KeptOwners& others) {
  // Those of buffers that are gone can grow no more, and binding anew must not pile them up.
  fixed_ = now();
  std::erase_if(growing_, [](const auto& each) { return each.use_count() == 1; });
  fixed_ |= others.fixed_;
  growing_.insert(others.growing_.begin(), others.growing_.end());
}

Owners KeptOwners::now() const {
  Owners all = fixed_;
  for (const auto& each : growing_) all |= *each;
  return all;
}

const dlpack::Exchange* find_exchange(nb::handle type) {
  constexpr const char* name = "dlpack_exchange_api";
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (!PyCapsule_IsValid(capsule.ptr(), name)) return nullptr;
  const auto* library = static_cast<dlpack::Exchange*>(PyCapsule_GetPointer(capsule.ptr(), name));
  while (library && library->version.major != 1) library = library->older;
  return library && library->describe ? library : nullptr;
}

Stream to_stream(const Device& device, nb::handle stream) {
  if (nb::isinstance<Stream>(stream)) return nb::cast<Stream>(stream);
  if (nb::isinstance<nb::int_>(stream)) return device.adopt_stream(to_handle(stream));
  if (nb::hasattr(stream, "__cuda_stream__")) {
    return adopt(device, to_handle(stream.attr("__cuda_stream__")()[1]), stream);
  }
  for (const char* name : {"ptr", "cuda_stream"}) {
    if (nb::hasattr(stream, name)) return adopt(device, to_handle(stream.attr(name)), stream);
  }
  throw UsageError(fmt::format("expected a stream, got {}", name_of_type(stream)));
}

Placement::Placement(const Device& device, const Owners& owners, nb::handle chosen) {
  if (!chosen.is_none()) stream_ = to_stream(device, chosen);
  add_owners(device, owners);
  if (!stream_ || (chosen.is_none() && owners.includes(owner::lanewise))) {
    add(device.default_stream());
  }
}

Placement::Placement(Stream chosen, const Owners& owners) : stream_(std::move(chosen)) {
  add_owners(stream_->device(), owners);
}

void Placement::add_owners(const Device& device, const Owners& owners) {
  for_each_foreign_stream(device, owners, [this](Stream stream) { add(std::move(stream)); });
  must_finish_ = owners.includes(owner::host) && !(stream_ && stream_->is_captured());
}

// Nothing runs during a capture, which can be joined with no stream outside it.
void Placement::add(Stream stream) {
  if (!stream_) {
    stream_ = std::move(stream);
  } else if (stream != *stream_ && !is_really_captured(*stream_)) {
    if (!stream.is_captured()) return others_.push_back(std::move(stream));
    stream_ = std::move(stream);
    others_.clear();
  }
}

void wait_for(const Device& device, const Owners& owners) {
  // The device waits for every stream that it has adopted.
  for_each_foreign_stream(device, owners, [](const Stream&) {});
  wait_for(device);
}

}  // namespace lanewise::python
