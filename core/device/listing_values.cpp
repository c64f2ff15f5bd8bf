#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "core/device/listing_parts.hpp"
#include "core/device/models.hpp"

namespace gpuprobe::listing {
namespace {

// A fact's labels, as label_key spells them, without spaces and filler words.
struct Labels {
  std::string_view fact;
  std::string_view spellings;
};
constexpr Labels kLabels[] = {
    {"compute_capability",
     " capabilitymajorminorversion capabilitymajorminor computecapability computecap capability cc"
     " computeversion smversion computecapabilitymajorminor majorminor capabilityversion "},
    {"multiprocessors",
     " multiprocessors multiprocessorcount sms smcount mps streamingmultiprocessors mpcount"
     " multiprocessorsxcoresmp "},
    {"global_memory",
     " globalmemory globalmem memory mem globalmemorysize vram fbmemory memorysize "},
    {"shared_per_block", " sharedmemoryperblock sharedmemperblock sharedmemoryblock "},
    {"shared_per_block_optin",
     " sharedmemoryperblockoptin sharedmemperblockoptin optinsharedmemoryperblock "},
    {"shared_per_multiprocessor",
     " sharedmemorypermultiprocessor sharedmempermultiprocessor sharedmemorypermp sharedmempermp"
     " sharedmemorypersm sharedmempersm "},
    {"registers_per_block", " registersperblock regsperblock "},
    {"registers_per_multiprocessor",
     " registerspermultiprocessor regspermultiprocessor registerspermp registerspersm "},
    {"warp_size", " warpsize threadsinwarp threadsperwarp "},
    {"max_threads_per_block", " threadsperblock "},
    {"max_threads_per_multiprocessor", " threadspermultiprocessor threadspersm threadspermp "},
    {"max_block",
     " dimensionsizethreadblock sizeseachdimensionblock threaddimensions threadsdim"
     " blockdimensions blockdim "},
    {"max_grid", " dimensionsizegridsize sizeseachdimensiongrid griddimensions gridsize griddim "},
    {"texture_alignment", " texturealignment "},
    {"texture_pitch_alignment", " texturepitchalignment "},
    {"max_pitch", " memorypitch mempitch "},
    {"constant_memory", " constantmemory constantmem constmem "},
    {"l2_cache", " l2cachesize l2cache "},
    {"cooperative_launch", " supportscooperativekernellaunch cooperativelaunch "},
    {"watchdog",
     " runtimelimitonkernels kernelexecutiontimeout kernelexecitiontimeout"
     " kernelexectimeoutenabled "},
    {"integrated", " integratedsharinghostmemory integrated isintegrated "},
};

std::string without_filler(std::string_view key) {
  constexpr std::string_view kFiller =
      " total amount of number num available max maximum cuda gpu device a the ";
  std::string squeezed;
  for (const std::string_view word : split(key, ' ')) {
    if (!contains(kFiller, cat(' ', word, ' '))) squeezed += word;
  }
  return squeezed;
}

// Takes the number at the start of `text`. A mark before exactly three digits separates thousands,
// except that a single point is decimal. Any other point or comma is decimal too.
std::optional<double> take_number(std::string_view& text) {
  const std::string_view figure = text.substr(0, text.find_first_not_of("0123456789.,"));
  const bool points_group = std::ranges::count(figure, '.') > 1;
  std::string digits;
  for (; !text.empty(); text.remove_prefix(1)) {
    const std::size_t run = std::min(text.find_first_not_of("0123456789", 1), text.size()) - 1;
    const bool groups = run == 3 && !digits.empty() &&
                        (contains(", '", text.substr(0, 1)) || (text[0] == '.' && points_group));
    if (groups) continue;
    if (!is_digit(text[0]) && !(contains(".,", text.substr(0, 1)) && run > 0)) break;
    digits += is_digit(text[0]) ? text[0] : '.';
  }
  double number = 0;
  const char* end = digits.data() + digits.size();
  const auto read = std::from_chars(digits.data(), end, number);
  if (read.ec != std::errc{} || read.ptr != end || number > 1e15) return std::nullopt;
  text = trim(text);
  return number;
}

Bytes unit_of(std::string_view word) {
  if (word == "b" || word == "bytes") return 1;
  const std::size_t power = word.empty() ? word.npos : std::string_view("kmg").find(word[0]);
  if (power == word.npos || !contains("  b ib bytes byte ", cat(' ', word.substr(1), ' ')))
    return 0;
  return Bytes{1} << (10 * (power + 1));
}

// The unit that a label gives, as in "Total memory (MB)"; else bytes.
Bytes unit_in_label(std::string_view label) {
  std::string words = lower(label);
  std::replace_if(
      words.begin(), words.end(), [](char c) { return c < 'a' || c > 'z'; }, ' ');
  for (const std::string_view word : split(words, ' ')) {
    if (word.size() > 1 && unit_of(word) > 0) return unit_of(word);
  }
  return 1;
}

// A home-made "GB" is 2^30 bytes, unless that would be more than the card was built with.
double gigabyte_for(double count, const Profile& device) {
  for (const Profile& card : cards_reported_as(device.name)) {
    const double ratio = count * kGiB / static_cast<double>(card.memory_range.value().high);
    if (ratio > 1.001 && ratio < 1.075) return 1e9;
  }
  return kGiB;
}

// "12.044 MB" and "23,988 GB" can each be read in two ways, and only one is a card's memory.
double as_card_memory(double number, std::string_view figure, Bytes unit) {
  const std::size_t mark = figure.find_first_of(".,");
  if (mark == figure.npos || figure.size() != mark + 4) return number;
  if (unit == kMiB && figure[mark] == '.') return std::round(number * 1000);
  return unit == kGiB && figure[mark] == ',' ? number / 1000 : number;
}

// "8120 MBytes (8513978368 bytes)", "46068 MiB", "5.58 GB" or "49152".
std::optional<Bytes> read_size(std::string_view label, std::string_view value, const Fact& fact,
                               Profile& device) {
  const std::string_view figure = value.substr(0, value.find_first_not_of("0123456789.,"));
  std::optional<double> number = take_number(value);
  if (!number) return std::nullopt;
  const std::string_view word = value.substr(0, value.find_first_of(" (,"));
  const Bytes unit = word.empty() ? unit_in_label(label) : unit_of(word);
  // A program that prints three decimals, as in "8119.562 MB", means them.
  if (fact.name == "global_memory" && (unit == kGiB || *number < 300)) {
    number = as_card_memory(*number, figure, unit);
  }
  const double bytes = *number * (unit == kGiB ? gigabyte_for(*number, device) : unit);
  if (unit == 0 || bytes > 1e15) return std::nullopt;
  const auto rounded = static_cast<Bytes>(bytes);
  if (unit == 1 || !contains(value, "(")) return rounded;
  value.remove_prefix(value.find('(') + 1);
  const std::optional<double> exact = take_number(value);
  // Without the word after it, the number may have been cut short.
  if (!exact || !value.starts_with('b')) return rounded;
  if (std::abs(*exact - bytes) <= static_cast<double>(unit)) return static_cast<Bytes>(*exact);
  device.notes.push_back("the listing gives two sizes that disagree; the smaller was taken");
  return std::min(rounded, static_cast<Bytes>(*exact));
}

struct ValueReader {
  std::string_view label;
  std::string_view value;
  const Fact& fact;
  Profile& device;

  void operator()(std::optional<Count>& field) {
    if (fact.in_bytes) {
      field = read_size(label, value, fact, device);
    } else if (const std::optional<double> number = take_number(value)) {
      field = static_cast<Count>(*number);
    }
  }
  void operator()(std::optional<bool>& field) const {
    if (contains(" yes enabled true 1 ", cat(' ', value, ' '))) field = true;
    if (contains(" no disabled false 0 ", cat(' ', value, ' '))) field = false;
  }
  void operator()(std::optional<Dim3>& field) const {
    const std::vector<Count> numbers = integers_in(value);
    if (numbers.size() == 3) field = Dim3{numbers[0], numbers[1], numbers[2]};
  }
  void operator()(std::optional<ComputeCapability>& field) const {
    const std::vector<Count> numbers = integers_in(value);
    field = numbers.size() >= 2 ? parse_compute_capability(cat(numbers[0], '.', numbers[1]))
                                : parse_compute_capability(value);
  }
};

bool is_absent(std::string_view value) {
  return value.empty() || contains(value, "n/a") || contains(value, "not supported");
}

// deviceQuery's clocks and bus, in the units of the driver's attributes.
void read_attribute(std::string_view key, std::string_view value, Profile& device) {
  const std::optional<double> number = take_number(value);
  if (!number || *number < 1 || *number > 1e5) return;
  const auto count = static_cast<Count>(*number);
  if (key == "memory bus width") device.attributes.emplace(kMemoryBusBits, count);
  if (!value.starts_with("mhz")) return;
  if (key == "memory clock rate") device.attributes.emplace(kMemoryClock, count * 1000);
  if (key == "gpu max clock rate" || key == "gpu clock rate") {
    device.attributes.emplace(kCoreClock, count * 1000);
  }
}

}  // namespace

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::vector<Count> integers_in(std::string_view text) {
  std::vector<Count> numbers;
  for (const char *at = text.data(), *end = at + text.size(); at != end;) {
    at = is_digit(*at) ? std::from_chars(at, end, numbers.emplace_back()).ptr : at + 1;
  }
  return numbers;
}

std::string label_key(std::string_view label) {
  std::string key;
  int depth = 0;
  const auto is_small = [](char c) { return c >= 'a' && c <= 'z'; };
  const std::string lowered = lower(label);
  for (std::size_t i = 0; i < label.size(); ++i) {
    const char c = lowered[i];
    depth += c == '(' || c == '[' ? 1 : (c == ')' || c == ']') && depth > 0 ? -1 : 0;
    const bool kept = depth == 0 && (is_small(c) || is_digit(c));
    const bool hump = i > 0 && c != label[i] && is_small(label[i - 1]);
    if ((!kept || hump) && !key.empty() && key.back() != ' ') key += ' ';
    if (kept) key += c;
  }
  // A qualifier in brackets makes another fact.
  if (contains(lowered, "(opt")) key += " optin";
  return std::string(trim(key));
}

bool names_device(std::string_view key) {
  return contains(
      "|name|device name|gpu name|product name|gpu model|gpu|device|cuda device|gpus|gpu type|"
      "graphics card|graphics|video card|card|nvidia gpu|gpu models and configuration|",
      cat('|', key, '|'));
}

void read_fact(std::string_view label, std::string_view value, Profile& device) {
  const std::string key = label_key(label);
  const std::string lowered = lower(trim(value));
  if (is_absent(lowered)) return;
  if (key.ends_with("uuid") && lowered.size() == 40) device.uuid = trim(value);
  if (key.starts_with("cuda driver version") && cuda_version_in(lowered)) {
    device.cuda_version = cuda_version_in(lowered);
  }
  read_attribute(key, lowered, device);
  // A bare "Memory" is as likely a clock, or the host's.
  if (key == "memory" || key == "mem") return;
  std::string spelling = without_filler(key);
  for (const std::string_view unit : {"inbytes", "inkb", "inmb", "ingb", "kb", "mb", "gb"}) {
    if (spelling.ends_with(unit)) spelling.resize(spelling.size() - unit.size());
  }
  const std::string wanted = cat(' ', spelling, ' ');
  const auto* labels = std::find_if(std::begin(kLabels), std::end(kLabels),
                                    [&](const Labels& l) { return contains(l.spellings, wanted); });
  if (labels == std::end(kLabels)) return;
  for (const Fact& fact : facts()) {
    if (fact.name != labels->fact || fact_text(device, fact)) continue;
    ValueReader read{label, lowered, fact, device};
    std::visit([&](auto member) { read(device.*member); }, fact.member);
    if (!fact_text(device, fact) && device.notes.size() < facts().size()) {
      device.notes.push_back(cat(fact.name, ": could not read ", quoted(trim(value))));
    }
  }
}

void read_board_memory(std::string_view value, Profile& device) {
  if (device.global_memory) return;
  read_fact("global memory (MiB)", value, device);
  const Bytes total = device.global_memory.value_or(0);
  if (total > 0) device.memory_range = Range{least_memory(total, std::nullopt), total};
}

}  // namespace gpuprobe::listing
