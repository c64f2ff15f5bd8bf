#include "core/explain/log.hpp"

#include <algorithm>
#include <cctype>
#include <functional>

#include "core/base/numbers.hpp"
#include "core/base/plain_text.hpp"
#include "core/base/text.hpp"
#include "core/explain/frameworks.hpp"
#include "core/explain/numbers.hpp"
#include "core/explain/phrase_finder.hpp"
#include "core/explain/versions.hpp"

namespace gpuprobe {
namespace {

// Words that show CUDA on a line, wherever they stand in a longer name.
constexpr std::string_view kCudaWords =
    "cuda|gpu|triton|nvidia|cupy|ptxas|nvptx|nvcc|nvrtc|cublas|cudnn|cutlass|ggml|.cu:|.cu(|.cuh";
// These make CUDA likely, but other software uses them too.
constexpr std::string_view kKernelWords = "kernel|launch|warp";

// What a phrase of the finder stands for.
struct Meaning {
  enum Type {
    kErrorNumber,
    kGpuMention,
    kDriverMention,
    kCudaMention,
    kSignOfAge,
    kOwnFinding,
    kCuda,
    kOtherPlatform,
    kFramework,
    kFalseAlarm,
    kSymptom,
    kError,
    kCommonError
  };
  Type type;
  std::string_view phrases;
  // The row in the table of that type.
  std::size_t row = 0;
};

const std::vector<Meaning>& meanings() {
  static const std::vector<Meaning> all = [] {
    std::vector<Meaning> list{
        {Meaning::kErrorNumber,
         "cuda error|cuda error code|cuda runtime error|cuda driver error|cuda failure|CUresult|"
         "cuInit: UNKNOWN ERROR|CUDA initialization failure with error|cudaGetDeviceCount "
         "returned|cudart init "
         "failure|cuda driver library init failure|"
         "cudaError_t|cuda call failed|cuda status|cuda API error|cuda failed with error|error "
         "code"},
        {Meaning::kGpuMention,
         "nvidia|geforce|rtx|gtx|tesla|quadro|titan|jetson|a100|h100|h200|b200|v100|gb10|l40|"
         "capability|major|architecture|GPU SM|registers|device name|gpu name|gpu model"},
        {Meaning::kDriverMention, "driver version|Kernel Module|found version"},
        {Meaning::kCudaMention,
         "CUDA used to build PyTorch|condition: cuda|torch.version.cuda|cudatoolkit|Runtime API "
         "Version|"
         "cu92|cu100|cu101|cu102|cu110|cu111|cu113|cu115|cu116|cu117|cu118|cu121|cu124|cu126|cu128|"
         "cu129|cu130"},
        {Meaning::kOwnFinding,
         "error shared-memory|error registers|error grid|error block|error cluster|error stack|"
         "error cooperative|error no-kernel-image|error driver-too-old|error alignment|"
         "error global-memory|error parameter-size|error watchdog"},
        {Meaning::kCuda,
         "cuda|gpu|nvidia|triton|ptxas|nvcc|cublas|cudnn|cufft|cusolver|cusparse|cupy|nccl|nvrm|"
         "nvml|tensorrt"},
        {Meaning::kOtherPlatform,
         "AMD Instinct|AMD RX|Radeon RX|gfx90a|gfx942|gfx1030|gfx1100|hipError|HIP error|HIP out "
         "of "
         "memory|"
         "ROCm error|Triton Error [HIP]|VK_ERROR|ggml_vulkan|ggml_metal|MPS backend out of memory|"
         "XPU out of memory|XLA:TPU"}};
    const auto add = [&](Meaning::Type type, const auto& table, auto phrases_of) {
      for (std::size_t row = 0; row < table.size(); ++row)
        list.push_back({type, std::invoke(phrases_of, table[row]), row});
    };
    add(Meaning::kFramework, frameworks(), std::identity{});
    add(Meaning::kSignOfAge, signs_of_age(), &SignOfAge::phrases);
    add(Meaning::kFalseAlarm, false_alarms(), &FalseAlarm::phrases);
    add(Meaning::kSymptom, symptoms(), &Symptom::phrases);
    add(Meaning::kError, cuda_errors(), &CudaError::phrases);
    add(Meaning::kCommonError, cuda_errors(), &CudaError::common_phrases);
    return list;
  }();
  return all;
}

const PhraseFinder& finder() {
  static const PhraseFinder built = [] {
    std::vector<std::string_view> entries;
    for (const Meaning& meaning : meanings()) entries.push_back(meaning.phrases);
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

// A line that stops short of a full stop runs on if the next does not start a sentence of its own.
bool runs_on(std::string_view line, std::string_view next) {
  constexpr std::size_t kNarrowestWindow = 30;
  line = trim(line);
  if (line.empty() || next.empty() || line.ends_with('.')) return false;
  const auto first = static_cast<unsigned char>(next[0]);
  return line.ends_with(':') ||
         (line.size() >= kNarrowestWindow && (std::islower(first) != 0 || first == '\''));
}

// Widens `line` by the lines of `around` that belong to the same message.
std::string_view whole_message(std::string_view around, std::string_view line) {
  const char* begin = around.data();
  std::string_view previous = take_line(around);
  while (!around.empty()) {
    const std::string_view next = take_line(around);
    if (!runs_on(previous, next)) {
      if (next.data() >= line.data() + line.size()) break;
      if (next.data() <= line.data()) begin = next.data();
    }
    previous = next;
  }
  return {begin, previous.data() + previous.size()};
}

Place place_of(std::string_view text, std::string_view phrase) {
  const std::string_view line = widen(text, phrase, 0, 0);
  const std::string_view around = widen(text, phrase, 3, 3);
  return {.phrase = phrase,
          .line = line,
          .message = whole_message(around, line),
          .after = around.substr(phrase.data() + phrase.size() - around.data()),
          .around = around};
}

// A short phrase must start a word, so that "jax" is not found in "ajax".
bool is_inside_a_word(const Place& place) {
  constexpr std::size_t kLongestShort = 10;
  if (place.phrase.size() > kLongestShort || place.before().empty()) return false;
  const auto previous = static_cast<unsigned char>(place.before().back());
  const auto first = static_cast<unsigned char>(place.phrase[0]);
  if (std::isdigit(first) != 0) return std::isdigit(previous) != 0;
  return std::isalpha(previous) != 0 && std::islower(first) != 0;
}

bool is_in(std::string_view text, const Place& place) {
  return place.phrase.data() >= text.data() && place.phrase.data() < text.data() + text.size();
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

// The error of "CUDA error 700". Exit statuses and TensorRT's codes are also called error codes.
std::optional<SeenError> number_after(const Place& place) {
  const std::vector<LogNumber> numbers = numbers_in(place.after.substr(0, 12));
  if (numbers.empty() || !squash(numbers[0].before).empty() ||
      numbers[0].before.find('\n') != std::string_view::npos || numbers[0].is_part_of_a_time()) {
    return std::nullopt;
  }
  const bool surely_cuda = mentions(place.phrase, "cu");
  if (!surely_cuda && (!mentions(place.line, "cuda") ||
                       mentions(place.line, "tensorrt|[trt]|[e]|ptxas|nvcc|exit|command"))) {
    return std::nullopt;
  }
  return by_number(numbers[0].value, place, surely_cuda);
}

// The error of a text that is only its number, its name or one of its messages.
std::optional<SeenError> named_alone(std::string_view text) {
  constexpr std::size_t kLongestName = 60;
  if (text.size() > kLongestName) return std::nullopt;
  const Place place{text, text, text, {}, text};
  if (const Result<Count> number = parse_count(text)) return by_number(*number, place, true);
  const std::string name = squash(text);
  const auto is_name = [&](std::string_view phrase) { return squash(phrase) == name; };
  for (const CudaError& error : cuda_errors()) {
    if (is_name(error.name) || squash(error.name) == "cudaerror" + name ||
        (!name.empty() && std::ranges::any_of(split(error.common_phrases, '|'), is_name))) {
      return SeenError{&error, place};
    }
  }
  return std::nullopt;
}

// Turns the finder's hits into a Log. Whether a hit counts can depend on hits after it, so the
// doubtful ones wait until all have been seen.
class LogReader {
 public:
  void take(const Meaning& meaning, const Place& place) {
    switch (meaning.type) {
      case Meaning::kErrorNumber:
        if (const auto seen = number_after(place)) add_once(numbered_, *seen, &SeenError::error);
        break;
      case Meaning::kGpuMention:
        return log_.gpu_mentions.push_back(place);
      case Meaning::kDriverMention:
        return log_.driver_mentions.push_back(place);
      case Meaning::kCudaMention:
        return log_.cuda_mentions.push_back(place);
      case Meaning::kSignOfAge:
        log_.newest_cuda = std::min(log_.newest_cuda.value_or(kUnbounded),
                                    signs_of_age()[meaning.row].newest_cuda);
        break;
      case Meaning::kOwnFinding:
        if (place.phrase.starts_with("error[") && place.after.starts_with('/'))
          log_.findings.push_back(place);
        break;
      case Meaning::kCuda:
        log_.shows_cuda = true;
        break;
      case Meaning::kOtherPlatform:
        log_.shows_other_platform = true;
        break;
      case Meaning::kFramework:
        return add_new(log_.frameworks, meaning.phrases);
      case Meaning::kFalseAlarm:
        false_alarm_messages_.push_back(place.message);
        return add_new(log_.false_alarms, &false_alarms()[meaning.row]);
      case Meaning::kSymptom:
        return symptoms_.push_back(
            {&symptoms()[meaning.row], place, symptoms()[meaning.row].strength});
      case Meaning::kError:
      case Meaning::kCommonError: {
        // Any program's "error: out of memory" has the same letters as ErrorOutOfMemory.
        const bool plain_words = lower(place.phrase).starts_with("error") &&
                                 place.phrase.find(' ') != std::string_view::npos;
        return errors_.push_back({&cuda_errors()[meaning.row], place,
                                  meaning.type == Meaning::kCommonError || plain_words});
      }
    }
  }

  Log finish() && {
    log_.shows_cuda |= std::ranges::count(errors_, false, &SeenError::guessed) > 0;
    for (const SeenSymptom& seen : symptoms_) admit(seen);
    for (const SeenError& seen : errors_) admit(seen);
    if (log_.errors.empty()) log_.errors = numbered_.empty() ? vague_ : numbered_;
    std::erase_if(log_.symptoms, [&](const SeenSymptom& seen) {
      const CudaError* needed = find_cuda_error(seen.symptom->error);
      return needed != nullptr && std::ranges::count(log_.errors, needed, &SeenError::error) == 0;
    });
    keep_one_last_resort();
    return std::move(log_);
  }

 private:
  template <class T>
  static void add_new(std::vector<T>& list, T item) {
    if (std::ranges::count(list, item) == 0) list.push_back(item);
  }

  bool is_false_alarm(const Place& place) const {
    return std::ranges::any_of(false_alarm_messages_,
                               [&](std::string_view message) { return is_in(message, place); });
  }

  void keep_one_last_resort() {
    const auto is_failure = [](const SeenError& seen) {
      return !seen.guessed && !seen.place.is_warning();
    };
    bool better = std::ranges::any_of(log_.errors, is_failure);
    std::pair<bool, const Symptom*> first{true, &symptoms().back()};
    for (const SeenSymptom& seen : log_.symptoms) {
      const bool warning = seen.place.is_warning();
      better |= seen.strength > Strength::kLastResort && !warning;
      if (seen.strength == Strength::kLastResort) first = std::min(first, {warning, seen.symptom});
    }
    std::erase_if(log_.symptoms, [&](const SeenSymptom& seen) {
      return seen.strength == Strength::kLastResort && (better || seen.symptom != first.second);
    });
  }

  void admit(SeenSymptom seen) {
    const Symptom& symptom = *seen.symptom;
    if (!symptom.near.empty() && !seen.place.mentions(symptom.near)) return;
    if (symptom.strength == Strength::kLastResort && is_false_alarm(seen.place)) return;
    if (symptom.printed_by == PrintedBy::kAnySoftware) {
      if (is_false_alarm(seen.place)) return;
      if (!seen.place.mentions(kCudaWords)) {
        if (!log_.shows_cuda && !seen.place.mentions(kKernelWords)) return;
        seen.strength = std::min(seen.strength, Strength::kPoints);
      }
    }
    add_once(log_.symptoms, seen, &SeenSymptom::symptom);
  }

  // Words such as "invalid value" and "OutOfMemoryError" may be part of a more exact message.
  bool is_part_of_a_symptom(const SeenError& seen) const {
    return std::ranges::any_of(symptoms_, [&](const SeenSymptom& other) {
      return other.strength == Strength::kDecides &&
             other.symptom->printed_by == PrintedBy::kGpuSoftware &&
             is_in(other.place.message, seen.place) &&
             !seen.error->has_kind(other.symptom->diagnosis->kind);
    });
  }

  // As "invalid value" is of CUBLAS_STATUS_INVALID_VALUE, which is another error.
  bool is_part_of_a_longer_phrase(const SeenError& seen) const {
    const auto in_symptom = [&](const SeenSymptom& other) {
      return other.strength < Strength::kDecides && is_in(other.place.phrase, seen.place);
    };
    const auto in_error = [&](const SeenError& other) {
      return !other.guessed && other.error != seen.error && is_in(other.place.phrase, seen.place);
    };
    return std::ranges::any_of(symptoms_, in_symptom) || std::ranges::any_of(errors_, in_error);
  }

  void admit(SeenError seen) {
    if (!seen.guessed) return add_once(log_.errors, seen, &SeenError::error);
    if (is_false_alarm(seen.place) || is_part_of_a_symptom(seen) ||
        is_part_of_a_longer_phrase(seen))
      return;
    seen.guessed = !seen.place.mentions(kCudaWords);
    if (seen.guessed && seen.place.mentions("errno|oserror|core dumped|killed process")) return;
    const bool likely = !seen.guessed || seen.place.mentions(kKernelWords);
    add_once(likely ? log_.errors : vague_, seen, &SeenError::error);
  }

  Log log_;
  std::vector<SeenSymptom> symptoms_;
  std::vector<SeenError> errors_;
  std::vector<std::string_view> false_alarm_messages_;
  // These two count only when the log names no error outright.
  std::vector<SeenError> numbered_;
  std::vector<SeenError> vague_;
};

}  // namespace

bool Place::mentions(std::string_view phrases) const {
  if (gpuprobe::mentions(message, phrases)) return true;
  if (message.find('\n') == std::string_view::npos) return false;
  // An editor breaks lines between words, and a terminal anywhere.
  std::vector<std::string> lines;
  for (std::string_view rest = message; !rest.empty();) lines.emplace_back(trim(take_line(rest)));
  return gpuprobe::mentions(join(lines, " "), phrases) ||
         gpuprobe::mentions(join(lines, ""), phrases);
}

bool Place::is_warning() const {
  // TensorFlow and XLA mark a warning with a W after the time, or before the date.
  const bool marked = before().find(": W ") != std::string_view::npos || line.starts_with("W0") ||
                      line.starts_with("W1");
  return marked || gpuprobe::mentions(before(), "warn|ignor|skip|retry|caught|except ") ||
         gpuprobe::mentions(line, "falling back|retrying|skipping|ignoring");
}

Log read_log(std::string_view text) {
  if (const std::optional<SeenError> named = named_alone(trim(text)))
    return {.errors = {*named}, .shows_cuda = true};
  LogReader reader;
  for (const auto& [entry, phrase] : finder().find(text)) {
    const Place place = place_of(text, phrase);
    if (!is_inside_a_word(place)) reader.take(meanings()[entry], place);
  }
  return std::move(reader).finish();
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
