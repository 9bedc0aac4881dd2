#include "cache/disk_tier.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <random>
#include <system_error>

#include "cache/cleanup.h"
#include "cache/entry_file.h"
#include "cache/ledger.h"

namespace lanewise::cache {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr const char* entries_name = "entries";
constexpr std::string_view entry_suffix = ".lwc";
constexpr std::string_view draft_suffix = ".lwc-draft";
constexpr std::chrono::seconds life_of_draft = 60s;

std::string entry_name(const CacheKey& key) { return key.to_string().append(entry_suffix); }

// Only names that we could have written are ours.
std::optional<CacheKey> key_in_name(const std::string& name, std::string_view suffix) {
  if (name.size() != 32 + suffix.size()) return std::nullopt;
  CacheKey key;
  std::from_chars(&name[0], &name[16], key.high, 16);
  std::from_chars(&name[16], &name[32], key.low, 16);
  return name == key.to_string().append(suffix) ? std::optional(key) : std::nullopt;
}

std::string new_draft_name() {
  std::random_device source;
  std::uniform_int_distribution<std::uint64_t> word;
  return CacheKey{word(source), word(source)}.to_string().append(draft_suffix);
}

// As XDG asks, the folders that we create are private.
void create_folders(const fs::path& folder) {
  if (mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST) return;
  if (errno == ENOENT && folder.has_relative_path()) create_folders(folder.parent_path());
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) check_call(-1, "create");
}

// Empty also if permission is lacking: a read-only folder that serves every hit is no problem.
std::optional<File> open_entry(const File& entries, const CacheKey& key, int flags) {
  const std::string name = entry_name(key);
  const int needed = flags == O_RDWR ? R_OK | W_OK : R_OK;
  if (faccessat(entries.descriptor(), name.c_str(), needed, AT_EACCESS) != 0) return std::nullopt;
  auto file = File::open(entries.descriptor(), name.c_str(), flags);
  if (!file || !S_ISREG(file->status().st_mode) || !file->is_trusted()) return std::nullopt;
  return file;
}

bool remove_file(const File& entries, const std::string& name) {
  const int result = unlinkat(entries.descriptor(), name.c_str(), 0);
  if (result != 0 && errno != ENOENT) check_call(result, "remove");
  return result == 0;
}

// A reader sees the old file or all of the new one. After a power cut the checksums decide.
void publish(const File& entries, const std::string& name, std::string_view bytes) {
  const std::string draft = new_draft_name();
  const int folder = entries.descriptor();
  try {
    File::create(folder, draft.c_str(), O_WRONLY | O_EXCL).write(0, bytes);
    check_call(renameat(folder, draft.c_str(), folder, name.c_str()), "rename");
  } catch (const std::system_error&) {
    unlinkat(folder, draft.c_str(), 0);
    throw;
  }
}

}  // namespace

DiskTier::DiskTier(fs::path folder, std::uint64_t max_bytes, ReportProblem report)
    : folder_(std::move(folder)), max_bytes_(max_bytes), report_(std::move(report)) {}

template <class Action>
auto DiskTier::with_entries(bool create, Action action) const {
  try {
    if (const auto entries = open_entries(create)) return action(*entries);
  } catch (const std::runtime_error& error) {
    report_(Problem::unusable_folder,
            fmt::format("the kernel cache in '{}' failed ({}); going on in memory",
                        folder_.string(), error.what()));
  }
  return std::invoke_result_t<Action, const File&>();
}

// The checks are on open descriptors, so nobody can exchange a folder after them.
std::optional<File> DiskTier::open_entries(bool create) const {
  if (folder_.empty()) return std::nullopt;
  if (create) create_folders(folder_);
  const auto top = File::open(AT_FDCWD, folder_.c_str(), O_PATH | O_DIRECTORY);
  if (!top) return std::nullopt;
  if (top->status().st_mode & S_IWOTH) throw std::runtime_error("anyone can write to it");
  if (create && mkdirat(top->descriptor(), entries_name, 0755) != 0 && errno != EEXIST) {
    check_call(-1, "create");
  }
  auto entries = File::open(top->descriptor(), entries_name, O_PATH | O_DIRECTORY);
  if (entries && !entries->is_trusted()) throw std::runtime_error("another user can write to it");
  return entries;
}

std::optional<CacheEntry> DiskTier::read(const CacheKey& key) const {
  return with_entries(false, [&](const File& entries) {
    const auto file = open_entry(entries, key, O_RDONLY);
    auto entry = file ? read_entry(*file, key) : std::nullopt;
    if (file && !entry) {
      report_(Problem::damaged_entry,
              fmt::format("the kernel cache's entry '{}' is damaged, and is not used",
                          (folder_ / entries_name / entry_name(key)).string()));
    }
    return entry;
  });
}

bool DiskTier::write(const CacheKey& key, const CacheEntry& entry, CacheUsage more) const {
  if (max_bytes_ == 0) return false;
  return with_entries(true, [&](const File& entries) {
    if (const auto old = open_entry(entries, key, O_RDONLY)) merge(more, read_usage(*old));
    const std::string bytes = format_entry(key, entry, more);
    if (bytes.size() > max_bytes_) {
      remove_file(entries, entry_name(key));
      return false;
    }
    publish(entries, entry_name(key), bytes);
    return std::cmp_greater(ledger::add_bytes(entries, std::ssize(bytes)), max_bytes_);
  });
}

bool DiskTier::remove(const CacheKey& key) const {
  return with_entries(false,
                      [&](const File& entries) { return remove_file(entries, entry_name(key)); });
}

void DiskTier::add_usage(const CacheKey& key, const CacheUsage& more) const {
  with_entries(false, [&](const File& entries) {
    auto file = open_entry(entries, key, O_RDWR);
    if (!file || !file->lock(0, 50ms)) return;
    CacheUsage usage = read_usage(*file);
    merge(usage, more);
    write_usage(*file, usage);
  });
}

std::optional<DiskTier::Claim> DiskTier::try_claim(const CacheKey& key) const {
  if (max_bytes_ == 0) return Claim();
  bool is_taken = false;
  auto lock = with_entries(true, [&](const File& entries) {
    auto file = ledger::lock_key(entries, key);
    is_taken = !file;
    return file;
  });
  if (is_taken) return std::nullopt;
  return Claim{std::move(lock)};
}

std::optional<CacheRecord> DiskTier::describe(const CacheKey& key) const {
  return with_entries(false, [&](const File& entries) { return describe(entries, key); });
}

std::optional<CacheRecord> DiskTier::describe(const File& entries, const CacheKey& key) const {
  const auto file = open_entry(entries, key, O_RDONLY);
  auto record = file ? read_record(*file, key) : std::nullopt;
  if (record) record->path = folder_ / entries_name / entry_name(key);
  return record;
}

std::vector<CacheRecord> DiskTier::list() const {
  return with_entries(false, [&](const File& entries) { return scan(entries).records; });
}

DiskTier::Contents DiskTier::scan(const File& entries) const {
  Contents contents;
  for (const fs::directory_entry& found : fs::directory_iterator(folder_ / entries_name)) {
    const std::string name = found.path().filename();
    std::error_code gone;
    if (!found.is_regular_file(gone)) continue;
    if (const auto key = key_in_name(name, entry_suffix)) {
      if (auto record = describe(entries, *key)) {
        contents.bytes += record->size_bytes;
        contents.records.push_back(std::move(*record));
      } else if (fs::exists(found.path(), gone)) {
        contents.damaged.push_back(*key);
      }
    } else if (key_in_name(name, draft_suffix)) {
      const auto written = found.last_write_time(gone);
      if (!gone && fs::file_time_type::clock::now() - written > life_of_draft) {
        contents.abandoned_drafts.push_back(name);
      }
    }
  }
  return contents;
}

std::vector<CacheKey> DiskTier::clean_up(const CacheCleanup& rules) const {
  return with_entries(false, [&](const File& entries) {
    // Not lowering the ledger's total lets this work on a full disk, and errs upwards.
    Sweep result = sweep(entries, scan(entries), rules);
    if (result.kept_bytes == 0) ledger::remove(entries);
    return std::move(result.removed);
  });
}

DiskTier::Sweep DiskTier::sweep(const File& entries, Contents contents, const CacheCleanup& rules) {
  for (const std::string& name : contents.abandoned_drafts) remove_file(entries, name);
  Sweep result{std::move(contents.damaged), contents.bytes};
  for (const CacheRecord& victim : choose_victims(std::move(contents.records), rules)) {
    result.removed.push_back(victim.key);
    result.kept_bytes -= victim.size_bytes;
  }
  std::erase_if(result.removed,
                [&](const CacheKey& key) { return !remove_file(entries, entry_name(key)); });
  return result;
}

std::size_t DiskTier::make_room() const {
  return with_entries(false, [&](const File& entries) -> std::size_t {
    const auto cleaning = ledger::lock_cleaning(entries);
    if (!cleaning) return 0;
    const std::int64_t estimate = ledger::add_bytes(entries, 0);
    // Making extra room spreads the cost of the scan over many writes.
    const Sweep result = sweep(entries, scan(entries), {.max_bytes = max_bytes_ - max_bytes_ / 8});
    ledger::add_bytes(entries, static_cast<std::int64_t>(result.kept_bytes) - estimate);
    return result.removed.size();
  });
}

}  // namespace lanewise::cache
