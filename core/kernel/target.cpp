#include "core/kernel/target.hpp"

#include <algorithm>
#include <charconv>
#include <tuple>

#include "core/base/text.hpp"

namespace gpuprobe {

std::optional<Target> parse_target(std::string_view text) {
  Target target;
  if (text.starts_with("compute_")) {
    target.kind = ImageKind::kPtx;
  } else if (!text.starts_with("sm_")) {
    return std::nullopt;
  }
  text.remove_prefix(text.find('_') + 1);
  if (text.ends_with('a') || text.ends_with('f')) {
    target.suffix = text.back();
    text.remove_suffix(1);
  }
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, target.sm).ptr != end) return std::nullopt;
  if (target.sm < 10 || target.sm > 999) return std::nullopt;
  return target;
}

std::string to_text(const Target& target) {
  std::string text = cat(target.kind == ImageKind::kPtx ? "compute_" : "sm_", target.sm);
  if (target.suffix != 0) text += target.suffix;
  return text;
}

void sort_targets(std::vector<std::string>& names) {
  const auto rank = [](const std::string& name) {
    const Target target = parse_target(name).value_or(Target{});
    return std::tuple(target.kind, target.sm, target.suffix);
  };
  std::sort(names.begin(), names.end(),
            [&](const std::string& a, const std::string& b) { return rank(a) < rank(b); });
  names.erase(std::unique(names.begin(), names.end()), names.end());
}

}  // namespace gpuprobe
