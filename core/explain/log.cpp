#include "core/explain/log.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/plain_text.hpp"
#include "core/base/text.hpp"
#include "core/explain/numbers.hpp"
#include "core/explain/phrase_finder.hpp"

namespace gpuprobe {
namespace {

// The finder's entries are these, then the signs, then two for each error.
enum Entry : std::size_t { kErrorNumber, kMention, kOwnFinding, kFirstSign };

constexpr std::string_view kGpuWords =
    "cuda|gpu|triton|kernel|launch|nvidia|cupy|ptx|.cu|warp|ggml";

const PhraseFinder& finder() {
  static const PhraseFinder built = [] {
    std::vector<std::string_view> entries{
        "cuda error|cuda error code|cuda runtime error|cuda driver error|cuda failure|CUresult|"
        "cudaError_t|cuda call failed|cuda status|cuda API error|cuda failed with error|error code",
        "nvidia|geforce|rtx|gtx|tesla|quadro|titan|jetson|a100|h100|h200|b200|v100|gb10|l40|"
        "capability|major|architecture|registers|device name|gpu name|gpu model",
        "error shared-memory|error registers|error grid|error block|error cluster|error stack|"
        "error cooperative|error no-kernel-image|error driver-too-old|error alignment|"
        "error global-memory|error parameter-size|error watchdog"};
    for (const Sign& sign : signs()) entries.push_back(sign.phrases);
    for (const CudaError& error : cuda_errors()) {
      entries.push_back(error.phrases);
      entries.push_back(error.common_phrases);
    }
    return PhraseFinder(entries);
  }();
  return built;
}

// Widens a part of `text` to whole lines, and by more lines before and after. Very long lines are
// cut, as progress bars and JSON make them.
std::string_view widen(std::string_view text, std::string_view part, int before, int after) {
  constexpr std::size_t kReach = 1500;
  const auto is_break = [&](std::size_t i) {
    return text[i] == '\n' || (text[i] == '\r' && text.substr(i + 1, 1) != "\n");
  };
  std::size_t begin = part.data() - text.data();
  std::size_t end = begin + part.size();
  const std::size_t first = begin - std::min(begin, kReach);
  const std::size_t last = std::min(text.size(), end + kReach);
  while (begin > first && !(is_break(begin - 1) && before-- == 0)) --begin;
  while (end < last && !(is_break(end) && after-- == 0)) ++end;
  return text.substr(begin, end - begin);
}

Place place_of(std::string_view text, std::string_view phrase) {
  const std::string_view onward = widen(text, phrase, 0, 1);
  return {.phrase = phrase,
          .line = widen(text, phrase, 0, 0),
          .after = onward.substr(phrase.data() + phrase.size() - onward.data()),
          .around = widen(text, phrase, 3, 3)};
}

// Keeps the first sighting of each thing, unless that was only a warning.
template <class Seen, class Key>
void add_once(std::vector<Seen>& list, const Seen& seen, Key key) {
  const auto known = std::ranges::find(list, seen.*key, key);
  if (known == list.end()) {
    list.push_back(seen);
  } else if (known->place.is_warning() && !seen.place.is_warning()) {
    *known = seen;
  }
}

std::optional<SeenError> by_number(Count number, const Place& place, bool sure) {
  if (const CudaError* error = find_cuda_error(number)) return SeenError{error, place, !sure};
  const auto old = std::ranges::find(cuda_errors(), number, &CudaError::old_number);
  if (number == 0 || old == cuda_errors().end()) return std::nullopt;
  return SeenError{&*old, place, true};
}

std::optional<SeenError> number_after(const Place& place) {
  const std::vector<LogNumber> numbers = numbers_in(place.after.substr(0, 12));
  if (numbers.empty() || !squash(numbers[0].before).empty()) return std::nullopt;
  const bool surely_cuda = mentions(place.phrase, "cu");
  if (!surely_cuda && !mentions(place.line, kGpuWords)) return std::nullopt;
  return by_number(numbers[0].value, place, surely_cuda);
}

std::optional<SeenError> named_alone(std::string_view text) {
  constexpr std::size_t kLongestName = 60;
  if (text.size() > kLongestName) return std::nullopt;
  const Place place{text, text, {}, text};
  if (const Result<Count> number = parse_count(text)) return by_number(*number, place, true);
  const std::string name = squash(text);
  for (const CudaError& error : cuda_errors()) {
    const std::string full = squash(error.name);
    if (full == name || full == "cudaerror" + name) return SeenError{&error, place};
  }
  return std::nullopt;
}

}  // namespace

bool Place::is_warning() const {
  const std::string_view before = line.substr(0, phrase.data() - line.data());
  return mentions(before, "warn|ignor|skip|retry|caught|except ") ||
         mentions(line, "falling back|retrying|skipping|ignoring");
}

Log read_log(std::string_view text) {
  Log log;
  if (const std::optional<SeenError> named = named_alone(trim(text))) return {.errors = {*named}};
  // These count only when the log names no error outright.
  std::vector<SeenError> numbered;
  std::vector<SeenError> vague;
  for (const auto& [entry, phrase] : finder().find(text)) {
    const Place place = place_of(text, phrase);
    if (entry == kErrorNumber) {
      if (const auto seen = number_after(place)) add_once(numbered, *seen, &SeenError::error);
    } else if (entry == kMention) {
      log.mentions.push_back(place);
    } else if (entry == kOwnFinding) {
      if (phrase.starts_with("error[") && place.after.starts_with('/'))
        log.findings.push_back(place);
    } else if (entry < kFirstSign + signs().size()) {
      const Sign& sign = signs()[entry - kFirstSign];
      if (!sign.near.empty() && !mentions(place.line, sign.near)) continue;
      add_once(log.signs, {&sign, place}, &SeenSign::sign);
    } else {
      const std::size_t index = entry - kFirstSign - signs().size();
      const bool clear = index % 2 == 0 || mentions(place.line, kGpuWords);
      if (!clear && mentions(place.line, "errno|oserror|core dumped|killed process")) continue;
      add_once(clear ? log.errors : vague, {&cuda_errors()[index / 2], place, !clear},
               &SeenError::error);
    }
  }
  if (log.errors.empty()) log.errors = numbered.empty() ? vague : numbered;
  return log;
}

std::string excerpt(std::string_view text) {
  if (text.size() <= 64 * kKiB) return plain_text(text);
  std::string kept;
  const char* copied = text.data();
  for (const PhraseFinder::Hit& hit : finder().find(text)) {
    const std::string_view part = widen(text, hit.text, 3, 3);
    const char* end = part.data() + part.size();
    if (end <= copied) continue;
    // Keeps distant lines from becoming neighbours.
    if (part.data() > copied + 1) kept += "\ncut\n\n\n";
    kept.append(part.data() > copied + 1 ? part.data() : copied, end);
    copied = end;
  }
  return plain_text(kept + "\ncut\n");
}

}  // namespace gpuprobe
