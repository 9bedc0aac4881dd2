#pragma once

#include <string>
#include <vector>

#include "job/arguments.h"
#include "job/job.h"
#include "job/target.h"

namespace lanewise::cli {

// A job with its code compiled, its data on the device and every launch checked.
class LoadedJob {
 public:
  LoadedJob(Job job, const Target& target);

  // Submits every launch, and waits for the last.
  void run() const;
  // Waits for each launch, so that a fault is blamed on the right one.
  void run_one_by_one() const;

  Array download(const std::string& buffer) const;

  const Job& job() const { return job_; }
  const Device& device() const { return device_; }
  // One for each launch of the job.
  const std::vector<Launch>& launches() const { return launches_; }
  // The time to make the code launchable, without that to load the data.
  double prepare_ms() const { return prepare_ms_; }

 private:
  void load_buffers();
  void load_symbols(const Program& program) const;
  Launch prepare(const Program& program, const JobLaunch& launch) const;

  Job job_;
  Device device_;
  DeviceBuffers buffers_;
  std::vector<Launch> launches_;
  double prepare_ms_ = 0;
};

}  // namespace lanewise::cli
