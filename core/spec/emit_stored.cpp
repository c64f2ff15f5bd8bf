#include "core/spec/emit_stored.hpp"

#include <algorithm>
#include <set>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/architecture.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "core/suggest/choices.hpp"

namespace gpuprobe {
namespace {

// In the header, a size class of -1 stands for a question with no size.
constexpr Count kNoSizeClass = -1;
constexpr Count kLargestSizeClass = 63;

// The database's own code ranks the choices for each kind of GPU, so the header only reads lists.
class TableWriter {
 public:
  TableWriter(const CompiledSpec& spec, std::span<const Choice> choices)
      : spec_(spec), choices_(choices) {
    add_list("");
    for (const Choice& choice : choices) {
      if (!choice.size_class) continue;
      // A range starts at each size class that was stored, and after it.
      size_classes_.insert(std::clamp<Count>(*choice.size_class, 0, kLargestSizeClass));
      size_classes_.insert(std::clamp<Count>(*choice.size_class, 0, kLargestSizeClass - 1) + 1);
    }
    if (size_classes_.empty()) return;
    // Between them, the nearest measurement changes.
    const Count last = *size_classes_.rbegin();
    for (Count size = *size_classes_.begin(); size < last; ++size) size_classes_.insert(size);
    size_classes_.insert(0);
  }

  // The first entry that matches a device is the one that the header uses.
  void add(const Profile& gpu, const std::string& model, int sm) {
    Count first = kNoSizeClass;
    std::string lists = lists_for(gpu, std::nullopt);
    const auto write = [&](Count last) {
      tables_.gpus += cat("      {", text_literal(model), ", ", sm, ", ", first, ", ", last, ", ",
                          lists, "},\n");
    };
    for (const Count size_class : size_classes_) {
      std::string next = lists_for(gpu, size_class);
      if (next == lists) continue;
      write(size_class - 1);
      first = size_class;
      lists = std::move(next);
    }
    write(kLargestSizeClass);
    tables_.names_models |= !model.empty();
  }

  StoredTables finish() && { return std::move(tables_); }

 private:
  std::string row_of(const Values& values) const {
    std::uint64_t mask = 0;
    std::string row;
    for (std::size_t i = 0; i < spec_.names().size(); ++i) {
      const auto value = values.find(spec_.names()[i]);
      if (value != values.end()) mask |= std::uint64_t{1} << i;
      row += cat(", ", value != values.end() ? literal(value->second) : "0");
    }
    // A ban of no values covers every point, and its mask must not end the list.
    return cat("      {", literal(mask == 0 ? INT64_MIN : static_cast<std::int64_t>(mask)), row,
               "},\n");
  }

  // Returns the list's first row. Equal lists are written once.
  Count add_list(const std::string& rows) {
    const auto [list, added] = lists_.emplace(rows, row_count_);
    if (added) {
      tables_.rows += rows + "      {0},\n";
      row_count_ += std::ranges::count(rows, '\n') + 1;
    }
    return list->second;
  }

  // "CHOICES, BANS".
  std::string lists_for(const Profile& gpu, std::optional<Count> size_class) {
    const std::vector<const Choice*> banned = bans_for(choices_, gpu, size_class);
    const Bans bans(spec_.names(), banned);
    std::string served;
    std::size_t count = 0;
    for (const RankedChoice& ranked : rank_choices(choices_, gpu, size_class)) {
      const Result<Point> point = spec_.point_of(ranked.choice->values);
      if (!point || bans.covers(*point)) continue;
      served += row_of(ranked.choice->values);
      if (++count == kMostEmittedChoices) break;
    }
    std::string refused;
    for (const Choice* ban : banned) {
      if (spec_.validate(ban->values)) refused += row_of(ban->values);
    }
    const Count first_served = add_list(served);
    return cat(first_served, ", ", add_list(refused));
  }

  const CompiledSpec& spec_;
  std::span<const Choice> choices_;
  // Each starts a range of size classes that get the same answer.
  std::set<Count> size_classes_;
  std::map<std::string, Count> lists_;
  Count row_count_ = 0;
  StoredTables tables_;
};

// What is known of the card that a choice was made for.
Profile card_of(const Choice& choice) {
  const auto known =
      std::ranges::find_if(catalog(), [&](const Profile& gpu) { return is_for(choice, gpu); });
  if (known != catalog().end()) return *known;
  return {.name = choice.gpu,
          .compute_capability = choice.compute_capability,
          .multiprocessors = choice.multiprocessors};
}

}  // namespace

StoredTables stored_tables(const CompiledSpec& spec, std::span<const Choice> choices) {
  std::map<std::string, const Choice*> models;
  std::set<int> capabilities;
  for (const Choice& choice : choices) {
    if (const auto capability = parse_compute_capability(choice.gpu)) {
      capabilities.insert(capability->sm());
    } else if (const std::string model = model_key(choice.gpu); !model.empty()) {
      models.emplace(model, &choice);
    }
  }
  for (const Architecture& architecture : architectures()) {
    if (!choices.empty()) capabilities.insert(architecture.capability.sm());
  }
  TableWriter writer(spec, choices);
  const auto add_each_architecture = [&](Profile gpu, const std::string& model) {
    for (const int sm : capabilities) {
      gpu.compute_capability = ComputeCapability{sm / 10, sm % 10};
      writer.add(gpu, model, sm);
    }
    // Any other is taken to be newer than all of them.
    gpu.compute_capability = ComputeCapability{99, 0};
    writer.add(gpu, model, 0);
  };
  for (const auto& [model, choice] : models) {
    const Profile card = card_of(*choice);
    card.compute_capability ? writer.add(card, model, 0) : add_each_architecture(card, model);
  }
  add_each_architecture({}, "");
  return std::move(writer).finish();
}

std::string literal(std::int64_t value) {
  return value == INT64_MIN ? "(-9223372036854775807LL - 1)" : cat(value, "LL");
}

std::string text_literal(std::string_view text) {
  std::string source = "\"";
  for (const unsigned char letter : text) {
    const bool plain =
        letter >= ' ' && letter < 0x7f && letter != '"' && letter != '\\' && letter != '?';
    source += plain ? std::string(1, static_cast<char>(letter))
                    : cat('\\', letter >> 6, letter >> 3 & 7, letter & 7);
  }
  return source + '"';
}

}  // namespace gpuprobe
