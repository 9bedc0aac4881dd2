#include "cpu/audit/host_accesses.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <mutex>
#include <set>

#include "cpu/fibers/workspace.h"
#include "cpu/os/x86.h"
#include "support/aligned_bytes.h"

namespace lanewise::cpu::audit {
namespace {

constexpr int open = PROT_READ | PROT_WRITE;
constexpr std::uint64_t visits_always_guarded = 8;
// Each may become a mapping.
constexpr std::size_t most_closed_ranges = 256;

struct Pages {
  std::mutex mutex;
  int busy = 0;  // operations that were submitted and have not ended
  std::set<std::shared_ptr<Allocation>> open_device_memory;
  std::map<std::shared_ptr<Allocation>, Operations> closed_host_memory;
  std::map<std::vector<void*>, std::uint64_t> visits;
};

Pages& pages() {
  static Pages& instance = *new Pages;
  return instance;
}

void protect_range(std::uintptr_t begin, std::uintptr_t end, int protection) {
  if (begin < end) mprotect(reinterpret_cast<void*>(begin), end - begin, protection);
}

// A system call fails on a closed page. So a page of a large pinned buffer stays open if only a
// part is in use, since a program may be reading a file into the rest.
void close_bytes(const Allocation& allocation, const ByteSet& bytes, int protection) {
  const std::size_t page = getpagesize();
  const bool closes_parts =
      allocation.memory == Memory::managed || allocation.end - allocation.begin <= page;
  std::vector<std::pair<std::uintptr_t, std::uintptr_t>> ranges;
  bytes.for_each_range([&](std::uintptr_t begin, std::size_t count) {
    std::uintptr_t end = begin + count;
    if (closes_parts || end == allocation.end) end = align_up(end, page);
    if (closes_parts) begin -= begin % page;
    if (ranges.empty() || ranges.back().second < begin) ranges.emplace_back(begin, end);
    ranges.back().second = end;
  });
  ranges.resize(std::min(ranges.size(), most_closed_ranges));
  for (const auto& [begin, end] : ranges)
    protect_range(align_up(begin, page), end - end % page, protection);
}

void close_host_memory(const Operations& unseen) {
  // What may not even be read comes last.
  for (const Use use : uses) {
    for (const auto& operation : unseen) {
      for (const Footprint::Part& part : operation->footprint->parts) {
        const auto allocation = part.bytes[use].empty() ? nullptr : find_allocation(part.begin);
        if (!allocation || allocation->memory == Memory::device || allocation->is_freed) continue;
        close_bytes(*allocation, part.bytes[use], use == Use::read ? PROT_READ : PROT_NONE);
        pages().closed_host_memory[allocation].push_back(operation);
      }
    }
  }
}

std::optional<Report> judge(const Allocation& allocation, const Operations& users,
                            std::uintptr_t address, bool is_write) {
  const char* access = is_write ? "write" : "read";
  const std::string place = allocation.place_of(address);
  if (allocation.is_freed)
    return Report{"use-after-free",
                  fmt::format("{} of freed memory by the host\n  at {}", access, place)};
  if (allocation.memory == Memory::device)
    return Report{"wrong-memory",
                  fmt::format("{} of device memory by the host, which crashes with a GPU\n  at {}",
                              access, place)};
  for (const auto& user : users) {
    for (const Footprint::Part& part : user->footprint->parts) {
      for (const Use use : uses) {
        if ((use == Use::read && !is_write) || !part.bytes[use].contains(address)) continue;
        return Report{"host-race",
                      fmt::format("data race between the host and the device\n  {}\n  {} by the "
                                  "host, which has not waited for that\n  at {}",
                                  user->describe(part, use), access, place),
                      {{"submitted", user->stack}}};
      }
    }
  }
  return std::nullopt;
}

bool on_fault(const siginfo_t& fault, ucontext_t& context) {
  const auto address = reinterpret_cast<std::uintptr_t>(fault.si_addr);
  const auto allocation = fault.si_signo == SIGSEGV ? find_allocation(address) : nullptr;
  if (!allocation) return false;
  std::unique_lock lock(pages().mutex);
  if (pages().busy > 0 && allocation->is_retired) return false;
  const auto closed = pages().closed_host_memory.find(allocation);
  const Operations users =
      closed == pages().closed_host_memory.end() ? Operations() : closed->second;
  if (allocation->memory == Memory::device && !allocation->is_freed)
    pages().open_device_memory.insert(allocation);
  if (pages().busy > 0) {
    allocation->protect(open);
    return true;
  }
  std::optional<Report> bug = judge(*allocation, users, address, is_write_fault(context));
  const std::uintptr_t page = address - address % getpagesize();
  bug ? allocation->protect(open) : protect_range(page, page + getpagesize(), open);
  lock.unlock();
  if (!bug) return true;
  const HostStack stack = HostStack::of_fault(instruction_of(context));
  if (stack.starts_in_lanewise()) return true;
  bug->host.emplace(bug->host.begin(), "accessed", stack);
  allocation->add_history(*bug);
  report(bug->kind + stack.key(), [&] { return *bug; });
  return true;
}

}  // namespace

void guard(const std::shared_ptr<Allocation>& allocation) {
  set_page_handler(on_fault);
  Workspace::catch_crashes();
  if (allocation->memory != Memory::device) return;
  // An MPI library takes device memory as it would a GPU's.
  if (dlsym(RTLD_DEFAULT, "MPI_Init")) return;
  allocation->forget_writes();
  allocation->protect(PROT_NONE);
}

void trust_open_memory() {
  const std::scoped_lock lock(pages().mutex);
  for (const auto& allocation : pages().open_device_memory) allocation->trust();
}

void note_device_busy() {
  // The host may have taken the signal, as for any launch.
  Workspace::catch_crashes();
  const std::scoped_lock lock(pages().mutex);
  ++pages().busy;
}

void note_device_idle() {
  const std::scoped_lock lock(pages().mutex);
  --pages().busy;
}

void close_pages(const HostStack& where, const std::function<Operations()>& unseen) {
  const std::scoped_lock lock(pages().mutex);
  if (pages().busy > 0) return;
  const std::uint64_t visits = ++pages().visits[where.addresses];
  if (visits > visits_always_guarded && !std::has_single_bit(visits)) return;
  for (const auto& allocation : std::exchange(pages().open_device_memory, {})) {
    if (!allocation->is_freed) allocation->protect(PROT_NONE);
  }
  for (auto& [allocation, users] : pages().closed_host_memory) users.clear();
  close_host_memory(unseen());
}

void open_host_pages() {
  const std::scoped_lock lock(pages().mutex);
  for (const auto& [allocation, users] : std::exchange(pages().closed_host_memory, {})) {
    if (!allocation->is_freed) allocation->protect(open);
  }
}

}  // namespace lanewise::cpu::audit
