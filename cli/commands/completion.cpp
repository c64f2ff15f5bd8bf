#include "cli/reference/pages.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {

struct Completion {
  std::string script;
};
GPUPROBE_FIELDS(Completion, script)

namespace {

class CompletionCommand : public Command {
 public:
  void declare(Options& options) override {
    options.text("SHELL", "SHELL", shell_, "bash, zsh or fish").required = true;
  }

  Result<int> run(Session& session) override {
    const Completion completion{GPUPROBE_TRY(completion_script(shell_, command_pages()))};
    if (session.json) {
      session.print_json(completion);
    } else {
      session.print(completion.script);
    }
    return kExitClean;
  }

 private:
  std::string shell_;
};

const bool kCompletionRegistered = register_command<CompletionCommand>(
    {"completion", 69, "Print the script that lets a shell complete gpuprobe's commands",
     "source <(gpuprobe completion bash)\n"
     "gpuprobe completion fish | source"});

}  // namespace
}  // namespace gpuprobe
