#include "cli/check/report.hpp"
#include "cli/render/json_list.hpp"

namespace gpuprobe {
namespace {

class JsonReport final : public CheckReport {
 public:
  JsonReport(Session& session, std::string path)
      : list_(session, "results"), path_(std::move(path)) {}

  void add(const CheckItem&, std::span<const GpuResult> results) override {
    for (const GpuResult& one : results) {
      const std::string file = one.origin != nullptr ? one.origin->file : "";
      list_.add(one.result, file == path_ ? "" : file);
      const auto elsewhere = [&](auto& found) {
        return found.second && found.second->file != file;
      };
      if (std::ranges::none_of(one.by_module, elsewhere)) continue;
      for (const auto& [finding, origin] : one.by_module) {
        found_in_.push_back(
            {one.result.kernel, one.result.gpu, finding.code, finding.requested, origin->file});
      }
    }
  }

  void finish(const CheckSummary& summary) override {
    CheckSummary whole = summary;
    whole.found_in = std::move(found_in_);
    list_.finish(whole);
  }

 private:
  JsonList list_;
  std::string path_;
  std::vector<FoundIn> found_in_;
};

}  // namespace

std::unique_ptr<CheckReport> json_report(Session& session, std::string path) {
  return std::make_unique<JsonReport>(session, std::move(path));
}

}  // namespace gpuprobe
