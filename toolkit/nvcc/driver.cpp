#include "nvcc/driver.h"

#include <llvm/Support/Threading.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "lanewise/error.h"
#include "nvcc/compile.h"
#include "nvcc/source.h"
#include "nvcc/system.h"
#include "support/files.h"
#include "support/read_file.h"
#include "support/settings.h"

namespace lanewise::nvcc {
namespace {

namespace fs = std::filesystem;

int report_failure(const auto& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    const llvm::StringRef text = error.what();
    llvm::errs() << "nvcc fatal   : " << text.rtrim() << '\n';
    return 1;
  }
}

// Runs each task in a process of its own, so that a crash of Clang is an error like any other.
class Jobs {
 public:
  void start(const std::string& source, const std::function<int()>& task) {
    while (running_.size() >= limit_) wait_for_one();
    const pid_t child = fork();
    if (child == 0) _exit(report_failure(task));
    if (child < 0) throw CompileError(fmt::format("cannot start a process: {}", strerror(errno)));
    running_[child] = source;
  }

  bool finish() {
    while (!running_.empty()) wait_for_one();
    return !has_failed_;
  }

 private:
  void wait_for_one() {
    int status = 0;
    const auto ended = running_.extract(TEMP_FAILURE_RETRY(wait(&status)));
    if (!ended) return;
    if (WIFSIGNALED(status)) {
      llvm::errs() << fmt::format(
          "{}: error: the compiler crashed ({}); very deep nesting or a lack of memory can cause "
          "this\n",
          ended.mapped(), strsignal(WTERMSIG(status)));
    }
    has_failed_ |= status != 0;
  }

  std::map<pid_t, std::string> running_;
  std::size_t limit_ = llvm::hardware_concurrency().compute_thread_count();
  bool has_failed_ = false;
};

class Driver {
 public:
  explicit Driver(Command command) : command_(std::move(command)) {}

  int run() {
    if (command_.is_verbose) describe_toolkit();
    check_inputs();
    Jobs jobs;
    Words linked;
    for (const Input& input : command_.inputs) {
      linked.push_back(input.language == Language::other
                           ? input.word
                           : start_compile(input, linked.size(), jobs));
    }
    if (!jobs.finish()) return 1;
    switch (command_.phase) {
      case Phase::link:
        return link(linked);
      case Phase::run:
        return link(linked) != 0 ? 1 : run_program();
      case Phase::archive:
        return archive(linked);
      case Phase::device_link:
        // Device code is linked when the program runs, so this object is empty.
        return call({command_.host_compiler, "-xc", "-c", "/dev/null", "-o", result("a_dlink.o")});
      default:
        return 0;
    }
  }

 private:
  static std::string library_option() { return "-L" + (toolkit_folder() / "lib64").string(); }

  bool stops_at_each_source() const {
    return llvm::is_contained(
        {Phase::compile, Phase::module, Phase::preprocess, Phase::list_dependencies},
        command_.phase);
  }

  // Build systems read these lines, and find the line that links by its LIBRARIES.
  void describe_toolkit() const {
    const fs::path& top = toolkit_folder();
    llvm::errs() << fmt::format(
        "#$ _HERE_={0}/bin\n#$ TOP={0}\n#$ NVVMIR_LIBRARY_DIR={0}/nvvm/libdevice\n#$ PATH={1}\n"
        "#$ INCLUDES={2}\n#$ SYSTEM_INCLUDES={3}\n#$ LIBRARIES={4}\n",
        top.string(), setting("PATH"), quote({"-I" + (top / "include").string()}),
        quote({"-isystem", top / "include/cccl"}), quote({library_option()}));
  }

  void check_inputs() const {
    std::size_t files = 0;
    std::size_t sources = 0;
    for (const Input& input : command_.inputs) {
      if (!input.is_file) continue;
      ++files;
      sources += input.language != Language::other;
      // Builds name a file that is not there to ask the host compiler for its version.
      if (!command_.is_dry_run && input.language == Language::cuda) open_for_reading(input.word);
      if (command_.phase == Phase::module && input.language != Language::cuda) {
        throw CompileError(fmt::format("'{}' is no CUDA source; if it is, say -x cu", input.word));
      }
      std::error_code absent;
      if (fs::equivalent(input.word, command_.output, absent)) {
        throw CompileError(fmt::format("the output would replace the input '{}'", input.word));
      }
    }
    if (files == 0) throw CompileError("there are no input files; --help says what to give");
    if (!stops_at_each_source()) return;
    if (sources == 0) throw CompileError("no input is a source; name its language with -x cu");
    if (sources > 1 && !command_.output.empty()) {
      throw CompileError("-o names one file, but there are several sources and nothing links them");
    }
  }

  std::string result(const fs::path& by_default) const {
    return command_.output.empty() ? (command_.output_folder / by_default).string()
                                   : command_.output;
  }

  int call(const Words& words) const {
    if (command_.is_verbose) llvm::errs() << fmt::format("#$ {}\n", quote(words));
    return command_.is_dry_run ? 0 : execute(words);
  }

  std::string start_compile(const Input& input, std::size_t index, Jobs& jobs) {
    const fs::path name = fs::path(input.word).filename().replace_extension(command_.suffix);
    const bool is_result = command_.phase == Phase::compile || command_.phase == Phase::module;
    const std::string target = is_result ? result(name) : (command_.output_folder / name).string();
    std::string output = target;
    if (command_.phase == Phase::preprocess) {
      output = command_.output.empty() ? "-" : command_.output;
    } else if (!stops_at_each_source()) {
      // An archive's members take their names from the files.
      create_folder(scratch_.path() / std::to_string(index));
      output = scratch_.path() / std::to_string(index) / name;
    }
    if (input.language != Language::cuda) {
      jobs.start(input.word, [&] { return call(host_compile(input, output, target)); });
      return output;
    }
    if (command_.is_verbose) {
      llvm::errs() << fmt::format("#$ clang -arch compute_{} {}\n", *command_.architectures.begin(),
                                  quote({input.word, "-o", output}));
    }
    if (command_.is_dry_run) return output;
    if (system_folders_.empty()) {
      system_folders_ = list_system_folders(command_.host_compiler, scratch_.path());
    }
    jobs.start(input.word, [&] {
      return compile_cuda(command_, input.word, output, target, system_folders_) ? 0 : 1;
    });
    return output;
  }

  Words host_compile(const Input& input, const std::string& output,
                     const std::string& target) const {
    const bool is_c = input.language == Language::c;
    Words words{command_.host_compiler, "-x", is_c ? "c" : "c++"};
    if (!is_c && !command_.standard.empty()) words.push_back("-std=c++" + command_.standard);
    llvm::append_range(words, common_macros(command_));
    llvm::append_range(words, command_.preprocessing);
    // As a plain folder, because builds often name NVIDIA's after it through -Xcompiler.
    words.insert(words.end(), {"-I", toolkit_folder() / "include", "-isystem",
                               toolkit_folder() / "include/cccl"});
    llvm::append_range(words, command_.host_options);
    if (const Dependencies& wanted = command_.dependencies; wanted.are_wanted) {
      words.insert(
          words.end(),
          {wanted.include_system ? "-MD" : "-MMD", "-MF", dependency_file(command_, target),
           wanted.target.empty() ? "-MQ" : "-MT", wanted.target.empty() ? target : wanted.target});
      if (wanted.have_phony_targets) words.emplace_back("-MP");
    }
    const bool only_lists = command_.phase == Phase::list_dependencies;
    words.insert(words.end(), {only_lists || command_.phase == Phase::preprocess ? "-E" : "-c",
                               input.word, "-o", only_lists ? "/dev/null" : output});
    return words;
  }

  // Our folder comes first, so that no -L leads to NVIDIA's runtime.
  int link(const Words& inputs) const {
    Words words{command_.host_compiler};
    llvm::append_range(words, command_.host_options);
    words.insert(words.end(), {"-o", result("a.out"), library_option()});
    if (command_.links_runtime) {
      // By name and not by path, so that LD_LIBRARY_PATH can lead to another installation. Build
      // systems that copy this line's libraries do not see one that is spelled so.
      words.insert(words.end(),
                   {"-Wl,--push-state,--no-as-needed,--library=lanewise_cudart,--pop-state",
                    "-Xlinker", "-rpath", "-Xlinker", toolkit_folder() / "lib64"});
    }
    words.emplace_back("-Wl,--start-group");
    llvm::append_range(words, inputs);
    if (command_.links_runtime) words.insert(words.end(), {"-lcudadevrt", "-lcudart_static"});
    words.insert(words.end(), {"-lrt", "-lpthread", "-ldl", "-Wl,--end-group"});
    return call(words);
  }

  int archive(const Words& inputs) const {
    const fs::path draft = scratch_.path() / "archive.a";
    Words words{command_.archiver, "crs"};
    llvm::append_range(words, command_.archive_options);
    words.push_back(draft);
    for (const auto& [input, file] : llvm::zip(command_.inputs, inputs)) {
      if (input.is_file) words.push_back(file);
    }
    const int status = call(words);
    if (status == 0 && !command_.is_dry_run) write_text(result("a.a"), read_file(draft));
    return status;
  }

  int run_program() const {
    Words words{fs::absolute(result("a.out"))};
    llvm::append_range(words, command_.run_arguments);
    return call(words);
  }

  const Command command_;
  const Scratch scratch_;
  Words system_folders_;
};

}  // namespace

int run(const Words& words) {
  return report_failure([&] {
    Command command = read_command(words);
    if (command.text_to_print.empty()) return Driver(std::move(command)).run();
    llvm::outs() << command.text_to_print;
    return 0;
  });
}

}  // namespace lanewise::nvcc
