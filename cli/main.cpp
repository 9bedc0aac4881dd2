#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "check/check.h"
#include "commands/cache.h"
#include "commands/commands.h"
#include "commands/cover.h"
#include "commands/profile.h"
#include "commands/programs.h"
#include "lanewise/error.h"
#include "lanewise/version.h"
#include "support/nearest.h"

namespace lanewise::cli {
namespace {

constexpr const char* exit_statuses =
    "Exit status: 0 success; 1 a result differs, from `expect` or between two runs;\n"
    "2 a bad job, source or command line; 3 a fault, or a bug that a check found.";

// Adds a command whose options live as long as the parser.
template <class Options>
std::pair<CLI::App&, Options&> add_command(CLI::App& app, Status& status,
                                           Status (*function)(const Options&), const char* name,
                                           const char* description) {
  auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand(name, description);
  command->callback([=, &status] { status = function(*options); });
  return {*command, *options};
}

template <class Enum>
void add_choice(CLI::App& command, const char* name, Enum& value,
                const std::map<std::string, Enum>& choices, const char* description) {
  auto choose = [&value, choices](const std::string& word) { value = choices.at(word); };
  command.add_option_function<std::string>(name, choose, description)
      ->check(CLI::IsMember(choices))
      ->type_name("");
}

void add_target(CLI::App& command, Target& target) {
  command
      .add_option("--device", target.device,
                  "Default: the first GPU, or else the CPU. sm_N only compiles")
      ->type_name("cpu|cuda|cuda:N|sm_N");
  add_choice(command, "--engine", target.engine,
             {{"auto", Engine::automatic}, {"vector", Engine::vector}, {"fibers", Engine::fibers}},
             "How the CPU runs kernels; vector fails rather than fall back");
  add_choice(command, "--compiler", target.compiler,
             {{"clang", Compiler::clang}, {"nvrtc", Compiler::nvrtc}},
             "What compiles for a GPU; the default is clang");
}

void add_no_fuse(CLI::App& command, Target& target) {
  command.add_flag_callback(
      "--no-fuse", [&target] { target.fuse = false; }, "Keep every launch as it is written");
  const auto choose = [&target](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) target.plan = PlanChoices::parse(text).over(target.plan);
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--plan", choose,
          fmt::format("Fix a choice of every launch's plan: {}",
                      fmt::join(PlanChoices::names(), ", ")))
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void add_job(CLI::App& command, std::filesystem::path& job, Target& target) {
  command.add_option("JOB", job, "A job file, in TOML")->required()->type_name("");
  add_target(command, target);
  add_no_fuse(command, target);
}

void add_run(CLI::App& app, Status& status) {
  auto [command, options] = add_command(
      app, status, run, "run", "Run a job and check its results, or build and run a .cu file");
  command.footer(
      "For a program: lanewise run [--device cpu|cuda] [--check] FILE.cu [nvcc's options] [-- "
      "ARGUMENTS]");
  add_job(command, options.job, options.target);
  command.add_flag("--check", options.target.check,
                   "Look for bad accesses, races and deadlock, on the CPU");
  command.add_option("--out", options.out, "Write each output to DIR/NAME.npy")->type_name("DIR");
  command.add_option("--profile", options.profile, "Write the kernels used, for `cache warm`")
      ->type_name("FILE");
  command.add_option("--report", options.report, "Write times, metrics and engines as JSON")
      ->type_name("FILE");
  command.add_option("--trace", options.trace, "Write a timeline that Perfetto opens")
      ->type_name("FILE");
}

void add_compare(CLI::App& app, Status& status) {
  auto [command, options] = add_command(app, status, compare, "compare",
                                        "Run a job two ways, and find the first difference");
  add_job(command, options.job, options.target);
  using enum Comparison;
  add_choice(command, "--between", options.between,
             {{"devices", devices}, {"fusion", fusion}, {"engines", engines}},
             "CPU and GPU (the default with a GPU), fused and unfused, or vector and fibers");
  command.add_option("--ulps", options.ulps, "Allow floating-point elements to be this far apart")
      ->check(CLI::Range(std::int64_t{0}, INT64_MAX).description(""))
      ->type_name("N");
  command.add_flag("--json", options.json, "Print JSON");
}

void add_bench(CLI::App& app, Status& status) {
  auto [command, options] =
      add_command(app, status, bench, "bench", "Time a job's launches, from submit to finish");
  add_job(command, options.job, options.target);
  command.add_flag("--json", options.json, "Print JSON");
}

void add_explain(CLI::App& app, Status& status) {
  auto [command, options] = add_command(app, status, explain, "explain",
                                        "Show how a job runs: its plans, and what is fused");
  add_job(command, options.job, options.target);
  command.add_flag("--json", options.json, "Print JSON");
  command.add_flag("--ir", options.ir, "Add each step's LLVM IR");
  command.add_flag("--asm,--ptx", options.assembly, "Add each step's assembly, or PTX for a GPU");
  command.add_option("--dot", options.dot, "Draw the graph in Graphviz's language")
      ->type_name("FILE");
  command.add_option("--svg", options.svg, "Draw the graph; needs Graphviz")->type_name("FILE");
}

void add_tune(CLI::App& app, Status& status) {
  auto [command, options] = add_command(
      app, status, tune, "tune", "Search for a job's fastest plans, and keep them in the cache");
  add_job(command, options.job, options.target);
  command.add_option("--seconds", options.seconds, "Start no trial after this long")
      ->type_name("N")
      ->capture_default_str();
  command.add_flag("--json", options.json, "Print JSON");
  command.add_flag("--quiet", options.quiet, "Do not show each trial on standard error");
}

void add_compile(CLI::App& app, Status& status) {
  auto [command, options] = add_command(app, status, compile, "compile",
                                        "Compile FILE, with nvcc's options, and list its kernels");
  add_target(command, options.target);
  command.allow_extras();
  command.parse_complete_callback([&command, &options] { options.words = command.remaining(); });
  command.footer("For example: lanewise compile step.cu -DTILE=16 -Iinclude");
}

// For a command that runs another, whose words are not ours to parse.
void add_program(CLI::App& command, Words& program) {
  command.prefix_command();
  command.parse_complete_callback([&command, &program] { program = command.remaining(); });
  command.footer(
      fmt::format("As in: lanewise {} [OPTIONS] PROGRAM [ARGUMENTS]", command.get_name()));
}

void add_check(CLI::App& app, Status& status) {
  auto [command, options] =
      add_command(app, status, check, "check", "Run a program on the CPU, and report its bugs");
  add_program(command, options.command);
  command
      .add_option("--suppressions", options.suppressions,
                  "Hide what its lines of KIND:PATTERN match")
      ->type_name("FILE")
      ->allow_extra_args(false);
  command.add_option("--sarif", options.sarif, "Also write the reports as SARIF")
      ->type_name("FILE");
  command.add_option("--log", options.log, "Write them here, and not to standard error")
      ->type_name("FILE");
  command.add_flag("--strict", options.fails_on_warnings, "Fail for warnings too, such as leaks");
}

void add_cover(CLI::App& app, Status& status) {
  auto [command, options] =
      add_command(app, status, cover, "cover",
                  "Run a program on the CPU, and count the lines and branches of its device code");
  add_program(command, options.command);
  command.add_option("-o,--output", options.output, "Write the counts here, in lcov's format")
      ->type_name("FILE")
      ->capture_default_str();
}

void add_profile(CLI::App& app, Status& status) {
  auto [command, options] = add_command(app, status, profile, "profile",
                                        "Run a program, and show where its device's time goes");
  add_program(command, options.command);
  command.add_option("--trace", options.trace, "Write a timeline that Perfetto opens")
      ->type_name("FILE");
  command.add_option("--json", options.json, "Also write the figures as JSON")->type_name("FILE");
  command.add_flag("--all", options.lists_all, "List every kernel and fused sequence");
}

void add_devices(CLI::App& app, Status& status) {
  auto [command, options] = add_command(app, status, devices, "devices", "List the devices");
  command.add_flag("--json", options.json, "Print JSON");
}

void add_cache_prune(CLI::App& cache, Status& status) {
  auto [command, options] = add_command(cache, status, cache_prune, "prune", "Remove some entries");
  command
      .add_option("--max-bytes", options.max_bytes,
                  "Until this many are left, least recently used first")
      ->check(CLI::Range(std::int64_t{0}, INT64_MAX).description(""))
      ->type_name("N");
  command.add_option("--unused-days", options.unused_days, "Those not used for this long");
  command.add_option("--older-than-days", options.older_than_days, "Those compiled this long ago");
  command.require_option(1, 0);
}

void add_cache(CLI::App& app, Status& status) {
  CLI::App& cache = *app.add_subcommand("cache", "Show, shrink or fill the kernel cache");
  cache.require_subcommand(1);
  auto [list, list_options] = add_command(cache, status, cache_list, "list", "List the entries");
  list.add_flag("--json", list_options.json, "Print JSON");
  add_cache_prune(cache, status);
  add_command(cache, status, cache_clear, "clear", "Remove all entries");
  auto [warm, warm_options] =
      add_command(cache, status, cache_warm, "warm", "Compile and pin what jobs or profiles need");
  warm.add_option("FILE", warm_options.files, "Jobs and profiles")->required()->type_name("");
  add_target(warm, warm_options.target);
  add_no_fuse(warm, warm_options.target);
}

// CLI11 would end the command at a "--" before its program.
void drop_dashes(const CLI::App& command, Words& words) {
  for (auto word = words.begin() + 1;
       command.get_prefix_command() && word < words.end() && word->starts_with('-'); ++word) {
    if (*word == "--") return void(words.erase(word));
    const CLI::Option* option = command.get_option_no_throw(*word);
    if (option && option->get_expected_min() > 0 && word + 1 != words.end()) ++word;
  }
}

// CLI11 would only say that a command is required.
void check_command_name(CLI::App& app, const std::string& word) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (!word.starts_with('-') && std::ranges::count(names, word) == 0) {
    throw UsageError(fmt::format("unknown command '{}' (the commands are {}){}", word,
                                 fmt::join(names, ", "), suggest_nearest(word, names)));
  }
}

Status dispatch(int argc, char** argv) {
  CLI::App app("Runs unchanged CUDA programs and kernels on an NVIDIA GPU or on the CPU.",
               "lanewise");
  app.set_version_flag("--version", fmt::format("lanewise {}", version()));
  app.require_subcommand(1);
  app.footer(exit_statuses);
  Status status = Status::success;
  // run_for_programs takes these three, whose words are not ours to parse.
  app.add_subcommand("nvcc", "Compile and link CUDA programs, as nvcc does");
  app.add_subcommand("with", "Run a command, such as make, with our toolkit in place of NVIDIA's")
      ->footer("As in: lanewise with COMMAND [ARGUMENTS]. The exit status is the command's.");
  app.add_subcommand("toolkit", "Print the folder of that toolkit")->footer("");
  for (auto add : {add_run, add_check, add_cover, add_profile, add_compare, add_bench, add_explain,
                   add_tune, add_compile, add_cache, add_devices}) {
    add(app, status);
  }

  if (argc < 2) {
    std::fputs(app.help().c_str(), stderr);
    return Status::bad_input;
  }
  if (const auto handed_over = run_for_programs({argv + 1, argv + argc})) return *handed_over;
  check_command_name(app, argv[1]);
  Words words(argv + 1, argv + argc);
  if (!words.front().starts_with('-')) drop_dashes(*app.get_subcommand(words.front()), words);
  try {
    app.parse(Words(words.rbegin(), words.rend()));
  } catch (const CLI::Success& request) {
    app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{} (see --help)", error.what()));
  }
  if (std::fflush(stdout) != 0) throw UsageError("cannot write to standard output");
  return status;
}

Status complain(Status status, std::string_view message, const char* prefix = "lanewise: ") {
  std::fflush(stdout);
  std::fprintf(stderr, "%s%.*s%s", prefix, static_cast<int>(message.size()), message.data(),
               message.ends_with('\n') ? "" : "\n");
  return status;
}

Status run_command(int argc, char** argv) try {
  return dispatch(argc, argv);
} catch (const CompileError& error) {
  return complain(Status::bad_input, error.what(), "");  // editors expect FILE:LINE first
} catch (const UsageError& error) {
  return complain(Status::bad_input, error.what());
} catch (const std::filesystem::filesystem_error& error) {
  return complain(Status::bad_input, error.what());
} catch (const std::bad_alloc&) {
  return complain(Status::bad_input, "out of memory");
} catch (const DeviceError& error) {
  return complain(Status::fault, error.what());
} catch (const std::exception& error) {
  return complain(Status::fault, error.what(), "lanewise: internal error: ");
}

}  // namespace
}  // namespace lanewise::cli

int main(int argc, char** argv) {
  // A limit on the size of files then fails the write, and the draft is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  return static_cast<int>(lanewise::cli::run_command(argc, argv));
}
