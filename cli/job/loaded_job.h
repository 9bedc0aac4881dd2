#pragma once

#include <optional>
#include <string>

#include "job/arguments.h"
#include "job/job.h"
#include "job/target.h"
#include "lanewise/graph.h"

namespace lanewise::cli {

Program compile_job(const Job& job, const Target& target);

// Refuses a job that is too large before anything is read or touched.
void check_buffers_fit(const Job& job, const Device& device);

// A job as a compiled graph, with its data on the device.
class LoadedJob {
 public:
  LoadedJob(Job job, const Target& target);

  // Submits the graph, and waits for it.
  void run() const;

  // What a buffer or a symbol that is a result holds at the end.
  Array download(const std::string& name, const JobBuffer& result) const;

  const Job& job() const { return job_; }
  const Device& device() const { return device_; }
  const DeviceBuffers& buffers() const { return buffers_; }
  const Executable& executable() const { return *executable_; }
  // The time to make the code launchable, without that to load the data.
  double prepare_ms() const { return prepare_ms_; }

 private:
  Job job_;
  Device device_;
  DeviceBuffers buffers_;  // by the names that they have at the end
  std::optional<Executable> executable_;
  double prepare_ms_ = 0;
};

}  // namespace lanewise::cli
