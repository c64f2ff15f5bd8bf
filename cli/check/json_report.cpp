#include "cli/check/report.hpp"
#include "cli/render/json_list.hpp"

namespace gpuprobe {
namespace {

class JsonReport final : public CheckReport {
 public:
  JsonReport(Session& session, std::string path)
      : list_(session, "results"), path_(std::move(path)) {}

  void add(const Question&, std::span<const Answer> answers) override {
    for (const Answer& answer : answers) {
      list_.add(answer.result, std::string(answer.file == path_ ? "" : answer.file));
    }
  }

  void finish(const CheckSummary& summary) override { list_.finish(summary); }

 private:
  JsonList list_;
  std::string path_;
};

}  // namespace

std::unique_ptr<CheckReport> json_report(Session& session, std::string path) {
  return std::make_unique<JsonReport>(session, std::move(path));
}

}  // namespace gpuprobe
