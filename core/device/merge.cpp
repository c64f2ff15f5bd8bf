#include "core/device/merge.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/device/facts.hpp"

namespace gpuprobe {
namespace {

bool is_listed(const Profile& gpu, const Fact& fact) {
  return fact_text(gpu, fact) &&
         (source_of(gpu, fact) == Source::kImported || source_of(gpu, fact) == Source::kProbed);
}

bool has_better_memory(const Profile& second, const Profile& first) {
  const Fact& memory = fact_named("global_memory");
  if (!is_listed(second, memory) || !is_listed(first, memory)) return is_listed(second, memory);
  const std::optional<Range>& range = first.memory_range;
  return range && !second.memory_range && second.global_memory >= range->low &&
         second.global_memory <= range->high;
}

template <class T>
void fill(std::optional<T>& field, const std::optional<T>& other) {
  if (!field) field = other;
}

}  // namespace

bool same_name(std::string_view a, std::string_view b) {
  return same_key(model_key(a), model_key(b));
}

bool same_key(std::string_view a, std::string_view b) {
  const auto is_cut_from = [](std::string_view cut, std::string_view whole) {
    return cut.ends_with("...") && whole.starts_with(cut.substr(0, cut.size() - 3));
  };
  return a == b || is_cut_from(a, b) || is_cut_from(b, a);
}

bool same_card(const Profile& a, const Profile& b) {
  if (a.uuid && b.uuid) return a.uuid == b.uuid;
  if (a.compute_capability && b.compute_capability &&
      a.compute_capability != b.compute_capability) {
    return false;
  }
  const Fact& memory = fact_named("global_memory");
  if (is_listed(a, memory) && is_listed(b, memory)) {
    // Two tools' totals for one card differ by the driver's share, which is under a seventh.
    const auto [less, more] = std::minmax(a.global_memory.value(), b.global_memory.value());
    if (less < more - more / 7) return false;
  }
  return same_name(reported_name(a), reported_name(b));
}

Profile merged(Profile first, const Profile& second) {
  // The notes of a listing that showed no architecture only say what it lacked.
  if (!first.compute_capability && second.compute_capability) first.notes.clear();
  if (!first.compute_capability || second.compute_capability) {
    for (const std::string& note : second.notes) {
      add_once(first.notes, note);
    }
  }
  const bool takes_memory = has_better_memory(second, first) || !first.global_memory;
  if (takes_memory) {
    first.global_memory.reset();
    first.memory_range.reset();
    first.attributes.erase(kReservedMemory);
  }
  // The catalog knows more about a whole name than about a cut one.
  const bool takes_name = first.name.ends_with("...") && !second.name.ends_with("...");
  for (const Fact& fact : facts()) {
    const bool better = is_listed(second, fact) || (takes_name && fact_text(second, fact));
    if (is_listed(first, fact) || !better) continue;
    std::visit([&](auto member) { (first.*member).reset(); }, fact.member);
  }
  fill_gaps(first, second);
  std::erase_if(first.sources, [&](const auto& entry) { return entry.second == first.source; });
  for (const auto& attribute : second.attributes) {
    if (takes_memory || attribute.first != kReservedMemory) first.attributes.insert(attribute);
  }
  if (takes_name) {
    first.name = second.name;
    first.reported_name = second.reported_name;
  }
  fill(first.uuid, second.uuid);
  fill(first.index, second.index);
  fill(first.reference, second.reference);
  fill(first.driver_version, second.driver_version);
  fill(first.cuda_version, second.cuda_version);
  return first;
}

}  // namespace gpuprobe
