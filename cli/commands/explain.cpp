#include <unistd.h>

#include <algorithm>
#include <gpuprobe/types/explain.hpp>

#include "cli/command.hpp"
#include "core/base/try.hpp"
#include "core/explain/log.hpp"
#include "io/file.hpp"
#include "io/scan.hpp"

namespace gpuprobe {
namespace {

std::string cause_text(const Cause& cause, std::string_view label) {
  std::string text = cat(label, cause.kind, ": ", printable(cause.message), '\n');
  const auto row = [&](std::string_view name, std::string_view value) {
    text += cat(std::string(label.size() + 2, ' '), name, ": ", printable(value), '\n');
  };
  for (const Finding& finding : cause.findings) {
    row("rule", cat(finding.code, finding.message == cause.message ? "" : ", " + finding.message,
                    finding.requested && finding.limit ? cat(" (", *finding.requested, " against ",
                                                             *finding.limit, ' ', finding.unit, ')')
                                                       : "",
                    cause.fix.find(finding.fix) != std::string::npos ? "" : "; " + finding.fix));
  }
  row("fix", cause.fix);
  return text;
}

std::string causes_text(const ExplainResponse& response) {
  if (response.causes.empty()) return "The log shows no CUDA failure that gpuprobe knows.\n";
  std::string text;
  if (const std::string& line = response.causes[0].evidence; !line.empty())
    text += cat("> ", line, "\n\n");
  const std::string where = cat(response.cuda_error ? " of " + *response.cuda_error : "",
                                response.gpu ? " on " + printable(*response.gpu) : "");
  text += response.certain
              ? cat("The cause", where, " is certain.\n\n")
              : cat("The log does not decide the cause", where, ". Likeliest first:\n\n");
  for (std::size_t i = 0; i < response.causes.size(); ++i) {
    text += cause_text(response.causes[i], response.certain ? "" : cat("  ", i + 1, ". "));
  }
  return text;
}

std::string render(const ExplainResponse& response) {
  std::string text = causes_text(response);
  for (const std::string& note : response.notes)
    text += cat("\nNote: ", printable(note), note.ends_with('?') ? "\n" : ".\n");
  if (!response.next_steps.empty())
    text += cat("\nThis would tell:\n  ", join(response.next_steps, "\n  "), '\n');
  return text;
}

bool names_a_file(const std::string& word) {
  return word == "-" || access(word.c_str(), F_OK) == 0 ||
         (word.find(' ') == std::string::npos && word.find_first_of("./") != std::string::npos);
}

Result<std::string> excerpt_of_file(const std::string& path) {
  return excerpt(GPUPROBE_TRY(read_text(path, kLargestLog)));
}

class ExplainCommand : public Command {
 public:
  void declare(Options& options) override {
    options.texts("FILE", "FILE", words_,
                  "Logs; or an error's name, number or message. The default is standard input");
    options.texts("--gpu", "GPU", gpus_,
                  "Where it failed, named as for check. The default is the GPU that the log names");
    options.text("--binary", "FILE", binary_, "The program or library that failed");
  }

  Result<int> run(Session& session) override {
    ExplainRequest request{.log = GPUPROBE_TRY(log_excerpt())};
    request.gpus = GPUPROBE_TRY(gpu_references(gpus_));
    if (binary_) request.kernels = GPUPROBE_TRY(read_kernels(*binary_, {.pointers = false}));
    const ExplainResponse response = GPUPROBE_TRY(session.call(request));
    session.json ? session.print_json(response) : session.print(render(response));
    return kExitClean;
  }

 private:
  Result<std::string> log_excerpt() const {
    if (words_.empty()) {
      if (isatty(STDIN_FILENO) == 0) return excerpt_of_file("-");
      return invalid("give a log file or an error, or pipe a log in");
    }
    if (std::ranges::all_of(words_, names_a_file)) {
      std::vector<std::string> excerpts;
      for (const std::string& path : words_)
        excerpts.push_back(GPUPROBE_TRY(excerpt_of_file(path)));
      return join(excerpts, "\n");
    }
    const std::string typed = join(words_, " ");
    const Log log = read_log(typed);
    if (!log.errors.empty() || !log.symptoms.empty() || !log.false_alarms.empty())
      return excerpt(typed);
    return invalid(quoted(typed), " is neither a file nor an error that gpuprobe can explain");
  }

  std::vector<std::string> words_;
  std::vector<std::string> gpus_;
  std::optional<std::string> binary_;
};

const bool kExplainRegistered = register_command<ExplainCommand>(
    {"explain", 51, "Find the cause of a failure in its log",
     "gpuprobe explain train.log\n"
     "gpuprobe explain 701\n"
     "./app 2>&1 | gpuprobe explain --gpu \"1080 ti\" --binary ./app"});

}  // namespace
}  // namespace gpuprobe
