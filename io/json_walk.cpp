#include "io/json_walk.hpp"

#include <nlohmann/json.hpp>

#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

constexpr std::size_t kDeepest = 100;

class Walker {
 public:
  explicit Walker(const JsonVisitor& visit) : visit_(visit) {}

  bool null() { return true; }
  bool boolean(bool value) { return string(value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return string(Piece(value).text()); }
  bool number_unsigned(std::uint64_t value) { return string(std::to_string(value)); }
  bool number_float(double, const std::string& text) { return string(text); }
  bool binary(nlohmann::json::binary_t&) { return false; }
  bool string(std::string_view value) {
    visit_(path_, value);
    return true;
  }
  bool start_array(std::size_t) { return true; }
  bool end_array() { return true; }
  bool start_object(std::size_t) {
    starts_.push_back(path_.size());
    return starts_.size() <= kDeepest;
  }
  bool key(const std::string& name) {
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
  bool parse_error(std::size_t position, const std::string&, const std::exception&) {
    stopped_at = position;
    return false;
  }

  std::optional<std::size_t> stopped_at;

 private:
  const JsonVisitor& visit_;
  std::string path_;
  // The length of each open object's own path.
  std::vector<std::size_t> starts_;
};

}  // namespace

Result<> walk_json(std::string_view text, const JsonVisitor& visit) {
  Walker walker(visit);
  if (nlohmann::json::sax_parse(text.begin(), text.end(), &walker)) return {};
  if (walker.stopped_at) return invalid("not valid JSON at byte ", *walker.stopped_at);
  return too_large("objects nest more than ", kDeepest, " deep");
}

}  // namespace gpuprobe
