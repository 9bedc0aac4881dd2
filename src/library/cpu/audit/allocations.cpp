#include "cpu/audit/allocations.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <deque>
#include <map>

#include "cpu/os/mapping.h"
#include "support/aligned_bytes.h"
#include "support/fork_safe_mutex.h"

namespace lanewise::cpu::audit {
namespace {

// Linux allows a process 65,530 mappings.
constexpr std::size_t most_allocations = 16384;
constexpr std::size_t most_freed = 4096;
constexpr std::size_t most_freed_bytes = std::size_t{1} << 40;
// Code without checks may read a little past either end.
constexpr std::size_t margin_bytes = 64 << 10;
constexpr std::size_t huge_page_bytes = 2 << 20;

std::atomic<std::uint64_t> epochs = 0;

struct Registry {
  std::map<std::uintptr_t, std::shared_ptr<Allocation>, std::greater<>> by_first_page;
  std::deque<std::shared_ptr<Allocation>> freed;
  std::size_t freed_bytes = 0;
  // A child does not have to free its parent's memory.
  ForkSafeMutex mutex{[this] {
    for (const auto& [first, allocation] : by_first_page) allocation->is_owed = false;
  }};
};

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

std::size_t mapped_bytes(std::size_t bytes) {
  return align_up(bytes, getpagesize()) + 2 * margin_bytes;
}
std::size_t mapped_bytes(const Allocation& allocation) {
  return mapped_bytes(allocation.end - allocation.begin);
}
void* first_page(const Allocation& allocation) {
  return reinterpret_cast<void*>(allocation.begin - margin_bytes);
}

void retire(const std::shared_ptr<Allocation>& allocation) {
  allocation->is_retired = true;
  allocation->protect(PROT_NONE);
  madvise(first_page(*allocation), mapped_bytes(*allocation), MADV_DONTNEED);
  Registry& all = registry();
  const std::scoped_lock lock(all.mutex);
  all.freed.push_back(allocation);
  all.freed_bytes += mapped_bytes(*allocation);
  for (; all.freed.size() > most_freed || all.freed_bytes > most_freed_bytes;
       all.freed.pop_front()) {
    const Allocation& oldest = *all.freed.front();
    munmap(first_page(oldest), mapped_bytes(oldest));
    all.freed_bytes -= mapped_bytes(oldest);
    all.by_first_page.erase(oldest.begin - margin_bytes);
  }
}

const char* name_of(Memory memory) {
  if (memory == Memory::device) return "device";
  return memory == Memory::managed ? "managed" : "pinned";
}

}  // namespace

Allocation::Allocation(std::uintptr_t begin, std::size_t bytes, Memory memory)
    : begin(begin),
      end(begin + bytes),
      memory(memory),
      written_(begin, begin),
      written_until_(end),
      epoch_(++epochs) {}

std::string Allocation::place_of(std::uintptr_t address) const {
  return fmt::format("offset {} of {} bytes of {}{} memory",
                     static_cast<std::intptr_t>(address - begin), end - begin,
                     is_freed ? "freed " : "", name_of(memory));
}

void Allocation::add_history(Report& report) const {
  report.host.emplace_back("allocated", allocated);
  if (is_freed) report.host.emplace_back("freed", freed);
}

void Allocation::protect(int protection) const {
  mprotect(first_page(*this), mapped_bytes(*this), protection);
}

bool Allocation::is_all_written() {
  written_until_ = written_.find(written_until_, end, false);
  return written_until_ == end;
}

void Allocation::forget_writes() {
  written_ = ByteMap(begin, end);
  written_until_ = begin;
  is_followed_ = true;
  epoch_ = ++epochs;
}

void Allocation::trust() { note_write(begin, end - begin); }

// A copy may move uninitialised bytes, such as a struct's padding.
void Allocation::note_copy(std::uintptr_t to, Allocation* source, std::uintptr_t from,
                           std::size_t bytes) {
  note_write(to, bytes);
  if (!source || !is_followed_ || source->is_all_written()) return;
  const ByteMap& known = source->written_;
  for (std::uintptr_t gap = known.find(from, from + bytes, false); gap != from + bytes;) {
    const std::uintptr_t gap_end = known.find(gap, from + bytes, true);
    written_.change(to + (gap - from), gap_end - gap, false);
    written_until_ = std::min(written_until_.load(), to + (gap - from));
    epoch_ = ++epochs;
    gap = known.find(gap_end, from + bytes, false);
  }
}

std::shared_ptr<void> allocate(std::size_t bytes, Memory memory) {
  std::unique_lock lock(registry().mutex);
  if (registry().by_first_page.size() - registry().freed.size() >= most_allocations) return nullptr;
  lock.unlock();
  std::byte* pages = map_apart(mapped_bytes(bytes), PROT_READ | PROT_WRITE);
  if (!pages) return nullptr;
  if (bytes >= huge_page_bytes) madvise(pages, mapped_bytes(bytes), MADV_HUGEPAGE);
  const auto first = reinterpret_cast<std::uintptr_t>(pages);
  const auto allocation = std::make_shared<Allocation>(first + margin_bytes, bytes, memory);
  lock.lock();
  registry().by_first_page.emplace(first, allocation);
  return {pages + margin_bytes, [allocation](void*) { retire(allocation); }};
}

void note_free(const void* start) {
  const auto allocation = find_allocation(start);
  if (!allocation || allocation->begin != reinterpret_cast<std::uintptr_t>(start)) return;
  allocation->freed = HostStack::here();
  allocation->is_freed = true;
  allocation->is_owed = false;
}

std::shared_ptr<Allocation> find_allocation(std::uintptr_t address) {
  const std::scoped_lock lock(registry().mutex);
  const auto found = registry().by_first_page.lower_bound(address);
  return found != registry().by_first_page.end() &&
                 address - found->first < mapped_bytes(*found->second)
             ? found->second
             : nullptr;
}

void report_leaks() {
  std::map<std::string, std::vector<std::shared_ptr<Allocation>>> by_stack;
  std::unique_lock lock(registry().mutex);
  for (const auto& [first, allocation] : registry().by_first_page) {
    if (allocation->is_owed) by_stack[allocation->allocated.key()].push_back(allocation);
  }
  lock.unlock();
  std::map<std::uintptr_t, Report> in_order;
  for (const auto& [key, leaked] : by_stack) {
    std::size_t bytes = 0;
    for (const auto& allocation : leaked) bytes += allocation->end - allocation->begin;
    const Allocation& first = *leaked.back();
    in_order[first.begin] = {
        "leak",
        fmt::format("{} bytes of {} memory were never freed{}", bytes, name_of(first.memory),
                    leaked.size() == 1 ? "" : fmt::format(", in {} allocations", leaked.size())),
        {{"allocated", first.allocated}},
        /*is_warning=*/true};
  }
  for (const auto& entry : in_order)
    report("leak" + entry.second.host.front().second.key(), [&] { return entry.second; });
}

}  // namespace lanewise::cpu::audit
