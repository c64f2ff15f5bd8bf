#include "cli/command.hpp"
#include "core/base/try.hpp"
#include "io/file.hpp"
#include "proto/wire.hpp"

namespace gpuprobe {
namespace {

class CallCommand : public Command {
 public:
  void declare(Options& options) override {
    std::vector<std::string> names;
    for (const Method* method : methods()) names.emplace_back(method->name);
    options.text("METHOD", "METHOD", method_, join(names, ", ")).required = true;
    options.text("REQUEST", "REQUEST", request_, "JSON, or - for standard input; by default {}");
    options.count("--deadline", deadline_, "Milliseconds to wait for the store");
  }

  Result<int> run(Session& session) override {
    constexpr Count kLongestDeadline = 3'600'000;
    if (deadline_ == 0 || deadline_ > kLongestDeadline) {
      return invalid("--deadline is from 1 to ", kLongestDeadline, " milliseconds");
    }
    if (deadline_) session.connection.deadline = std::chrono::milliseconds(*deadline_);
    if (request_ == "-") request_ = GPUPROBE_TRY(read_text("-", kLargestMessage));
    session.print(GPUPROBE_TRY(session.api().call(method_, request_)) + '\n');
    return kExitClean;
  }

 private:
  std::string method_;
  std::string request_ = "{}";
  std::optional<Count> deadline_;
};

const bool kCallRegistered = register_command<CallCommand>(
    {"call", 66, "Call a method of the service with JSON, from any language",
     "gpuprobe call Status\n"
     "gpuprobe call List '{\"kind\": \"choice\"}'"});

}  // namespace
}  // namespace gpuprobe
