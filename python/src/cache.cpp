#include "threads.h"

namespace lanewise::python {
namespace {

// Calls a Python function from any thread. What it raises has no caller to go to.
void set_log(CacheOptions& options, const nb::callable& log) {
  options.log = [function = nb::handle(log), kept = keep(log)](LogLevel level,
                                                               std::string_view text) {
    const nb::gil_scoped_acquire acquired;
    try {
      function(level, text);
    } catch (nb::python_error& error) {
      error.discard_as_unraisable(function);
    }
  };
}

KernelCache open_cache(const std::optional<CacheOptions>& options,
                       const std::optional<nb::callable>& log, const nb::kwargs& fields) {
  CacheOptions all = with_fields(options.value_or(CacheOptions{}), fields);
  if (log) set_log(all, *log);
  return without_gil([&] { return KernelCache(all); });
}

// Kernels compile in parallel, so `progress` is called from several threads.
void warm(const KernelCache& cache, const Profile& profile, const Device& device,
          const std::optional<nb::callable>& progress) {
  const ReleasedGil released;
  cache.warm(profile, device, [&](std::size_t done, std::size_t total, std::string_view name) {
    const nb::gil_scoped_acquire acquired;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (progress) (*progress)(done, total, name);
  });
}

CacheKey make_key(const nb::args& parts) {
  CacheKey key = KernelCache::make_key({});
  for (const nb::handle part : parts) {
    const auto bytes =
        nb::isinstance<nb::str>(part) ? nb::bytes(part.attr("encode")()) : nb::bytes(part);
    key = KernelCache::make_key({key.to_string(), {bytes.c_str(), bytes.size()}});
  }
  return key;
}

void bind_entries(nb::module_& module) {
  nb::class_<CacheKey>(module, "CacheKey", "Names an entry of a KernelCache.")
      .def("to_string", &CacheKey::to_string)
      .def("__repr__", &CacheKey::to_string)
      .def(
          "__eq__", [](CacheKey self, CacheKey other) { return self == other; }, nb::is_operator())
      .def("__hash__", [](CacheKey self) { return static_cast<std::int64_t>(self.low); });
  bind_enum<CacheFormat>(module, "CacheFormat",
                         {{"data", CacheFormat::data},
                          {"ir", CacheFormat::ir},
                          {"cpu_object", CacheFormat::cpu_object},
                          {"ptx", CacheFormat::ptx},
                          {"cubin", CacheFormat::cubin}});
  bind_record<GpuResources>(module, "GpuResources", "What a cubin needs.")
      .def_ro("registers", &GpuResources::registers)
      .def_ro("shared_bytes", &GpuResources::shared_bytes)
      .def_ro("local_bytes", &GpuResources::local_bytes)
      .def_ro("spill_bytes", &GpuResources::spill_bytes);
  bind_settings<CacheMetadata>(module, "CacheMetadata", "What an entry holds, and how it was made.")
      .def_rw("kernels", &CacheMetadata::kernels)
      .def_rw("target", &CacheMetadata::target)
      .def_rw("format", &CacheMetadata::format)
      .def_rw("optimization", &CacheMetadata::optimization)
      .def_rw("gpu", &CacheMetadata::gpu)
      .def_rw("compile_ms", &CacheMetadata::compile_ms)
      .def_rw("compiled_at", &CacheMetadata::compiled_at)
      .def_rw("values", &CacheMetadata::values);
  nb::class_<CacheEntry>(module, "CacheEntry", "Some bytes and their metadata.")
      .def(
          "__init__",
          [](CacheEntry* self, const nb::bytes& bytes,
             const std::optional<CacheMetadata>& metadata) {
            new (self)
                CacheEntry{{bytes.c_str(), bytes.size()}, metadata.value_or(CacheMetadata{})};
          },
          "bytes"_a, "metadata"_a = nb::none())
      .def_prop_ro(
          "bytes",
          [](const CacheEntry& self) { return nb::bytes(self.bytes.data(), self.bytes.size()); })
      .def_ro("metadata", &CacheEntry::metadata);
  bind_record<CacheUsage>(module, "CacheUsage", "How an entry has been used.")
      .def_ro("last_used", &CacheUsage::last_used)
      .def_ro("use_count", &CacheUsage::use_count)
      .def_ro("is_pinned", &CacheUsage::is_pinned);
  bind_record<CacheRecord>(module, "CacheRecord", "One line of a cache's listing.")
      .def_ro("key", &CacheRecord::key)
      .def_ro("metadata", &CacheRecord::metadata)
      .def_ro("usage", &CacheRecord::usage)
      .def_ro("path", &CacheRecord::path)
      .def_ro("size_bytes", &CacheRecord::size_bytes);
}

}  // namespace

void bind_cache(nb::module_& module) {
  bind_entries(module);
  bind_enum<LogLevel>(module, "LogLevel",
                      {{"info", LogLevel::info}, {"warning", LogLevel::warning}});
  bind_record<CacheTierStatistics>(module, "CacheTierStatistics", "What one tier has done.")
      .def_ro("hits", &CacheTierStatistics::hits)
      .def_ro("misses", &CacheTierStatistics::misses)
      .def_ro("evictions", &CacheTierStatistics::evictions)
      .def_ro("saved_ms", &CacheTierStatistics::saved_ms);
  bind_record<CacheStatistics>(module, "CacheStatistics", "What a cache has done.")
      .def_ro("memory", &CacheStatistics::memory)
      .def_ro("disk", &CacheStatistics::disk)
      .def_ro("memory_bytes", &CacheStatistics::memory_bytes)
      .def_ro("memory_limit_bytes", &CacheStatistics::memory_limit_bytes);
  bind_settings<CacheCleanup>(module, "CacheCleanup", "Which entries to remove.")
      .def_rw("unused_for", &CacheCleanup::unused_for)
      .def_rw("older_than", &CacheCleanup::older_than)
      .def_rw("max_bytes", &CacheCleanup::max_bytes);
  bind_settings<CacheOptions>(module, "CacheOptions", "Where a cache lives, and its limits.")
      .def_rw("folder", &CacheOptions::folder)
      .def_rw("max_disk_bytes", &CacheOptions::max_disk_bytes)
      .def_rw("max_memory_bytes", &CacheOptions::max_memory_bytes)
      .def_rw("lock_timeout", &CacheOptions::lock_timeout)
      .def_static("from_environment", &CacheOptions::from_environment);
  nb::class_<Profile>(module, "Profile", "The kernels that a workload uses.")
      .def_static("load", &Profile::load, "file"_a)
      .def("save", &Profile::save, "file"_a)
      .def("kernels", &Profile::kernels);

  using Self = const KernelCache&;
  nb::class_<KernelCache>(module, "KernelCache", "Compiled code in memory and on disk.")
      .def(
          "__init__",
          [](KernelCache* self, const std::optional<CacheOptions>& options,
             const std::optional<nb::callable>& log, const nb::kwargs& fields) {
            new (self) KernelCache(open_cache(options, log, fields));
          },
          "options"_a = nb::none(), "log"_a = nb::none(), "fields"_a,
          "Keywords are fields of CacheOptions.")
      .def_static("default_cache", &KernelCache::default_cache, WithoutGil())
      .def_prop_ro("options", &KernelCache::options, nb::rv_policy::copy)
      .def("__eq__", &KernelCache::operator==, nb::is_operator())
      .def_static("make_key", &make_key, "A key for an entry of your own, from strings or bytes.")
      .def(
          "try_get",
          [](Self self, const CacheKey& key) {
            const auto entry = self.try_get(key);
            return entry ? std::optional(*entry) : std::nullopt;
          },
          "key"_a, WithoutGil())
      .def("add_or_update", &KernelCache::add_or_update, "key"_a, "entry"_a, WithoutGil())
      .def("set_value", &KernelCache::set_value, "key"_a, "name"_a, "value"_a, WithoutGil())
      .def("remove", &KernelCache::remove, "key"_a, WithoutGil())
      .def("describe", &KernelCache::describe, "key"_a, WithoutGil())
      .def("list", &KernelCache::list, WithoutGil())
      .def("count", &KernelCache::count, WithoutGil())
      .def("statistics", &KernelCache::statistics, WithoutGil())
      .def(
          "clean_up",
          [](Self self, const std::optional<CacheCleanup>& rules, const nb::kwargs& fields) {
            const CacheCleanup all = with_fields(rules.value_or(CacheCleanup{}), fields);
            return without_gil([&] { return self.clean_up(all); });
          },
          "rules"_a = nb::none(), "fields"_a)
      .def("clear", &KernelCache::clear, WithoutGil())
      .def("start_recording", &KernelCache::start_recording, WithoutGil())
      .def("stop_recording", &KernelCache::stop_recording, WithoutGil())
      .def("warm", &warm, "profile"_a, "device"_a, "progress"_a = nb::none(),
           "Compiles or loads a profile's kernels in parallel, and pins them.");
}

}  // namespace lanewise::python
