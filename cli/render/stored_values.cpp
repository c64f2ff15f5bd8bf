#include "cli/render/stored_values.hpp"

#include <algorithm>

#include "cli/render/table.hpp"
#include "core/spec/compiled.hpp"
#include "io/record_text.hpp"

namespace gpuprobe {
namespace {

std::string size_range(std::optional<Count> size_class) {
  if (!size_class) return "any";
  return *size_class == 0 ? "0" : cat("2^", *size_class - 1, " to 2^", *size_class);
}

std::string written_text(const StoredValue& value) {
  const How how = value.choice.how.value_or(How::kManual);
  const char* by_hand = value.choice.kind == ChoiceKind::kBad ? "banned" : "pinned";
  return cat(how == How::kManual ? by_hand : name_of(how), ' ', time_of_day_text(value.written_at),
             value.author.empty() ? "" : " by ", value.author);
}

std::string remarks_on(const StoredValue& value) {
  std::vector<std::string> remarks;
  if (value.choice.time_ms) remarks.push_back(measured_time_text(*value.choice.time_ms));
  // That a slower measurement is outranked needs no saying.
  if (value.reason && (value.state != ValueState::kOutranked || !value.choice.time_ms))
    remarks.push_back(*value.reason);
  if (!value.choice.note.empty()) remarks.push_back(value.choice.note);
  return join(remarks, "; ");
}

std::vector<std::string> spec_row(const Spec& spec) {
  std::vector<std::string> names;
  for (const Parameter& parameter : spec.parameters) names.push_back(parameter.name);
  return {spec.name, "spec", "any", "any", join(names, " "), "", "", ""};
}

bool in_one_list(const StoredValue& a, const StoredValue& b) {
  return std::tie(a.name, a.choice.gpu, a.choice.size_class, a.choice.kind) ==
         std::tie(b.name, b.choice.gpu, b.choice.size_class, b.choice.kind);
}

}  // namespace

std::string render_stored_values(const ParametersResponse& stored, bool everything) {
  constexpr Count kLongestList = 20;
  if (stored.specs.empty() && stored.values.empty())
    return cat("No parameters are stored in ", printable(stored.store), ".\n");
  Table table({"NAME", "KIND", "GPU", "ELEMENTS", "VALUES", "STATE", "WRITTEN (UTC)", "NOTE"});
  auto spec = stored.specs.begin();
  const StoredValue* previous = nullptr;
  Count in_list = 0;
  Count left_out = 0;
  for (const StoredValue& value : stored.values) {
    while (spec != stored.specs.end() && spec->name <= value.name) table.add(spec_row(*spec++));
    in_list = previous != nullptr && in_one_list(*previous, value) ? in_list + 1 : 1;
    previous = &value;
    const Choice& choice = value.choice;
    if (!everything && in_list > kLongestList && choice.how != How::kManual &&
        value.state != ValueState::kServed) {
      ++left_out;
      continue;
    }
    table.add({value.name, name_of(choice.kind), choice.gpu, size_range(choice.size_class),
               to_text(choice.values), name_of(value.state), written_text(value),
               remarks_on(value)});
  }
  while (spec != stored.specs.end()) table.add(spec_row(*spec++));
  if (left_out == 0) return table.text();
  return cat(table.text(), '\n', counted(left_out, "more tuned or imported value"),
             "; --all lists them\n");
}

}  // namespace gpuprobe
