#include "cuda/run/nested_failures.h"

#include "backend/nested_limits.h"
#include "cuda/run/context.h"
#include "lanewise/error.h"

namespace lanewise::cuda {

abi::Mailbox* NestedFailures::open(Context& context, const std::string& kernel,
                                   const protocol::Family& family) {
  const std::scoped_lock lock(mutex_);
  names_.emplace(family.id, kernel);
  for (const protocol::Child& child : family.children) names_.emplace(child.id, child.name);
  if (!mailbox_) {
    void* address = nullptr;
    context.check(
        context.api.allocate_host(&address, sizeof(abi::Mailbox), HostFlags::portable_and_mapped),
        "allocate memory");
    mailbox_ = new (address) abi::Mailbox{};
  }
  return mailbox_;
}

void NestedFailures::empty() {
  const std::scoped_lock lock(mutex_);
  const abi::Mailbox letter = *mailbox_;
  if (!__atomic_exchange_n(&mailbox_.load()->is_full, 0, __ATOMIC_ACQ_REL)) return;
  throw DeviceError(nested::describe(letter.failure, {letter.capacity, letter.max_depth},
                                     names_[letter.root_kernel],
                                     [&](std::uint32_t id) { return names_[id]; }));
}

}  // namespace lanewise::cuda
