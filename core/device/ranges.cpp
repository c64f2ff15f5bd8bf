#include "core/device/ranges.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/facts.hpp"

namespace gpuprobe {
namespace {

// An integrated GPU's total is all of the system's RAM. A system with no desktop needs 256 MiB of
// it. One with a desktop, and the program's host side, may need 1.5 GiB and a twentieth of the
// rest.
Range without_the_system(Range total) {
  constexpr Bytes kSmallestSystem = 256 * kMiB;
  constexpr Bytes kDesktop = 1536 * kMiB;
  return {std::max<Bytes>(0, total.low - kDesktop) / 20 * 19,
          std::max<Bytes>(0, total.high - kSmallestSystem)};
}

std::optional<Range> total_memory_of(const Profile& gpu) {
  if (gpu.memory_range || !gpu.global_memory) return gpu.memory_range;
  const auto reserved = gpu.attributes.find(kReservedMemory);
  const Bytes kept = reserved == gpu.attributes.end() ? 0 : reserved->second;
  const Bytes total = *gpu.global_memory - std::clamp<Bytes>(kept, 0, *gpu.global_memory);
  // Older stores hold the catalog's low estimate alone. It was at least four fifths of the size.
  const bool estimated = source_of(gpu, fact_named("global_memory")) == Source::kCatalog;
  return Range{total, estimated ? saturating_add(total, total / 4) : total};
}

bool is_integrated(const Profile& gpu) {
  // Only Jetsons and the GB10 have these architectures.
  constexpr std::array kIntegrated{32, 53, 62, 72, 87, 101, 110, 121};
  return gpu.integrated.value_or(gpu.compute_capability &&
                                 std::ranges::count(kIntegrated, gpu.compute_capability->sm()) > 0);
}

std::optional<Range> span_of(std::optional<Range> a, std::optional<Range> b) {
  if (!a || !b) return std::nullopt;
  return Range{std::min(a->low, b->low), std::max(a->high, b->high)};
}

// The whole words that all the names begin with.
std::string shared_start(std::span<const Profile> variants) {
  std::string_view start = variants[0].name;
  const auto begins_with_start = [&](std::string_view name) {
    return name.starts_with(start) &&
           (name.size() == start.size() || name[start.size()] == ' ' || name[start.size()] == '-');
  };
  while (!start.empty() && !std::ranges::all_of(variants, begins_with_start, &Profile::name)) {
    const std::size_t gap = start.find_last_of(" -");
    start = start.substr(0, gap == start.npos ? 0 : gap);
  }
  return std::string(start);
}

}  // namespace

std::optional<Range> memory_of(const Profile& gpu) {
  const std::optional<Range> total = total_memory_of(gpu);
  return total && is_integrated(gpu) ? without_the_system(*total) : total;
}

std::optional<Range> multiprocessors_of(const Profile& gpu) {
  if (gpu.multiprocessor_range || !gpu.multiprocessors) return gpu.multiprocessor_range;
  return Range{*gpu.multiprocessors, *gpu.multiprocessors};
}

Profile any_of_variants(std::span<const Profile> variants) {
  if (variants.size() == 1) return variants[0];
  const Profile& smallest = *std::ranges::min_element(variants, {}, [](const Profile& gpu) {
    return std::pair(total_memory_of(gpu).value_or(Range{}).low, gpu.multiprocessors);
  });
  Profile card = smallest;
  std::optional<Range> memory = total_memory_of(card);
  std::optional<Range> multiprocessors = multiprocessors_of(card);
  for (const Profile& variant : variants) {
    memory = span_of(memory, total_memory_of(variant));
    multiprocessors = span_of(multiprocessors, multiprocessors_of(variant));
    for (const Fact& fact : facts()) {
      const auto forget_if_different = [&](auto member) {
        if (card.*member != variant.*member) (card.*member).reset();
      };
      std::visit(forget_if_different, fact.member);
    }
    std::erase_if(card.attributes, [&](const auto& own) {
      return std::ranges::find(variant.attributes, own) == variant.attributes.end();
    });
  }
  card.memory_range = memory;
  card.global_memory = memory ? smallest.global_memory : std::nullopt;
  card.multiprocessors = multiprocessors ? std::optional(multiprocessors->low) : std::nullopt;
  card.multiprocessor_range = multiprocessors;
  if (multiprocessors && multiprocessors->exact()) card.multiprocessor_range.reset();
  if (std::string start = shared_start(variants); !start.empty()) card.name = std::move(start);
  card.reported_name = reported_name(smallest);
  if (card.reported_name == card.name) card.reported_name.reset();
  return card;
}

std::string range_text(Range range, bool in_bytes) {
  const auto text = [&](Count end) { return in_bytes ? size_text(end) : cat(end); };
  return range.exact() ? text(range.low) : cat(text(range.low), " to ", text(range.high));
}

}  // namespace gpuprobe
