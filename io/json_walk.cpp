#include "io/json_walk.hpp"

#include "core/base/try.hpp"
#include "io/json_events.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kDeepest = 100;

class Walker {
 public:
  explicit Walker(const JsonVisitor& visit) : visit_(visit) {}

  bool null() { return true; }
  bool boolean(bool value) { return string(value ? "true" : "false"); }
  bool number(std::string_view text) { return string(text); }
  bool string(std::string_view value) {
    visit_(path_, value);
    return true;
  }
  bool start_array() {
    starts_.push_back(path_.size());
    return starts_.size() <= kDeepest;
  }
  bool end_array() {
    starts_.pop_back();
    return true;
  }
  bool start_object() { return start_array(); }
  bool key(std::string_view name) {
    path_.resize(starts_.back());
    path_.append(1, '/').append(name);
    return true;
  }
  bool end_object() {
    path_.resize(starts_.back());
    starts_.pop_back();
    visit_(path_, std::nullopt);
    return true;
  }

 private:
  const JsonVisitor& visit_;
  std::string path_;
  // The length of each open object's or list's own path.
  std::vector<std::size_t> starts_;
};

}  // namespace

Result<> walk_json(std::string_view text, const JsonVisitor& visit) {
  Walker walker(visit);
  if (GPUPROBE_TRY(parse_json(text, walker))) return {};
  return too_large("objects and lists nest more than ", kDeepest, " deep");
}

}  // namespace gpuprobe
