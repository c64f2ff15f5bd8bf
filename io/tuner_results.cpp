#include "io/tuner_results.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <set>

#include "core/base/try.hpp"
#include "core/spec/compiled.hpp"
#include "io/json.hpp"
#include "io/tuner_json.hpp"

namespace gpuprobe {
namespace {

using Json = rapidjson::Value;
using Outcome = TunerResults::Outcome;

// Every record holds a copy.
constexpr std::size_t kLongestTunedName = 1024;
// As many as one Put takes.
constexpr std::size_t kMostImported = 1'000'000;
// Old versions of Kernel Tuner record a failure as this time.
constexpr double kFailureTime = 1e20;
// Up to here a double holds every integer.
constexpr double kLargestExact = 0x1p53;

const Json& field(const Json& object, const std::string& name) {
  static const Json absent;
  if (!object.IsObject()) return absent;
  const auto found = object.FindMember(Json(rapidjson::StringRef(name.data(), name.size())));
  return found == object.MemberEnd() ? absent : found->value;
}

// A single value stands for a list of one.
std::span<const Json> items_of(const Json& value) {
  if (value.IsArray()) return {value.Begin(), value.Size()};
  return {&value, value.IsNull() ? 0U : 1U};
}

std::string text_of(const Json& value) {
  return value.IsString() ? std::string(value.GetString(), value.GetStringLength()) : "";
}

// Numbers may be written in quotes.
std::optional<double> number_of(const Json& value) {
  if (value.IsBool()) return value.GetBool() ? 1 : 0;
  const std::string text(trim(text_of(value)));
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool whole_text = error == std::errc{} && end == text.data() + text.size();
  return whole_text && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

bool is_whole(const Level& level) {
  return level.number && std::abs(*level.number) < kLargestExact &&
         *level.number == std::floor(*level.number);
}

Level level_of(const Json& value) {
  Level level{text_of(value), number_of(value)};
  if (value.IsBool()) return {value.GetBool() ? "true" : "false", level.number};
  if (is_whole(level)) return {cat(static_cast<Count>(level.number.value())), level.number};
  if (level.number) return {cat(*level.number), level.number};
  if (value.IsString()) return {to_json(level.text)};
  if (value.IsNull()) return {"null"};
  std::vector<std::string> parts;
  if (value.IsArray()) {
    for (const Json& item : value.GetArray()) parts.push_back(level_of(item).text);
    return {cat('[', join(parts, ","), ']')};
  }
  for (const auto& one : value.GetObject())
    parts.push_back(cat(to_json(text_of(one.name)), ':', level_of(one.value).text));
  return {cat('{', join(parts, ","), '}')};
}

Outcome outcome_of(std::optional<double> time, double to_ms) {
  if (time > 0 && time < kFailureTime) return {time.value() * to_ms};
  return {.failure = "no valid time"};
}

Outcome outcome_of(const Json& time, double to_ms) {
  if (time.IsString() && !number_of(time)) return {.failure = text_of(time)};
  return outcome_of(number_of(time), to_ms);
}

bool has_field(const Json& object, const std::string& name) {
  return object.IsObject() && object.HasMember(name.c_str());
}

// A later result for the same configuration replaces the earlier one.
Result<> add(TunerResults& results, const Json& configuration, Outcome outcome) {
  // Before any is looked for, since each search goes through the entry.
  if (results.space.axes().size() > SearchSpace::kMaxAxes)
    return too_large("more than ", SearchSpace::kMaxAxes, " parameters");
  std::vector<Level> values;
  values.reserve(results.space.axes().size());
  for (const Axis& axis : results.space.axes()) {
    if (!has_field(configuration, axis.name))
      return invalid("no value for ", gpuprobe::quoted(axis.name));
    values.push_back(level_of(field(configuration, axis.name)));
  }
  const std::size_t candidate = GPUPROBE_TRY(results.space.add(values));
  results.outcomes.resize(results.space.size());
  results.outcomes[candidate] = std::move(outcome);
  return {};
}

TunerResults describe(const Json& header) {
  TunerResults results{.kernel = text_of(field(header, "kernel_name")),
                       .gpu = text_of(field(header, "device_name"))};
  // A number or a list. A part may also be an expression, which leaves the size unknown.
  for (const Json& part : items_of(field(header, "problem_size"))) {
    const Result<Count> size = parse_count(text_of(part));
    if (!size || *size == 0) {
      results.elements.reset();
      break;
    }
    results.elements = saturating_multiply(results.elements.value_or(1), *size);
  }
  return results;
}

Result<TunerResults> read_cache(const Json& file, const TunerJson& json) {
  std::vector<std::string> names;
  for (const Json& name : items_of(field(file, "tune_params_keys"))) names.push_back(text_of(name));
  if (names.empty()) return invalid("\"tune_params_keys\" names no parameters");

  TunerResults results = describe(file);
  results.space = SearchSpace(names);
  for (const std::string_view text : json.entries()) {
    const rapidjson::Document entry = GPUPROBE_TRY(json.parse(text));
    const Json& time = field(entry, has_field(entry, "__error__") ? "__error__" : "time");
    // It breaks a restriction, so it was never a candidate.
    if (text_of(time) == "InvalidConfig") continue;
    const Result<> added = add(results, entry, outcome_of(time, 1));
    if (!added) return at(cat("entry ", gpuprobe::quoted(TunerJson::key_of(text))), added).error();
  }
  return results;
}

Result<double> milliseconds_in(const std::string& unit) {
  // T4's schema spells it with one l.
  if (unit.empty() || unit == "ms" || unit == "miliseconds" || unit == "milliseconds") return 1.0;
  if (unit == "s" || unit == "seconds") return 1e3;
  if (unit == "us" || unit == "microseconds") return 1e-3;
  if (unit == "ns" || unit == "nanoseconds") return 1e-6;
  return invalid("unknown unit of time ", gpuprobe::quoted(unit));
}

Result<Outcome> t4_outcome(const Json& result, const std::string& file_unit) {
  const std::string invalidity = text_of(field(result, "invalidity"));
  for (const char* failure : {"compile", "runtime", "timeout", "correctness"}) {
    if (invalidity == failure) return Outcome{.failure = cat(failure, " failure")};
  }
  if (!invalidity.empty() && invalidity != "correct")
    return invalid("unknown invalidity ", gpuprobe::quoted(invalidity));
  if (number_of(field(result, "correctness")) == 0)
    return Outcome{.failure = "correctness failure"};
  for (const Json& measurement : items_of(field(result, "measurements"))) {
    if (text_of(field(measurement, "name")) != "time") continue;
    const std::string unit = text_of(field(measurement, "unit"));
    return outcome_of(field(measurement, "value"),
                      GPUPROBE_TRY(milliseconds_in(unit.empty() ? file_unit : unit)));
  }
  const std::span<const Json> runs = items_of(field(field(result, "times"), "runtimes"));
  double mean = 0;
  for (const Json& run : runs) mean += number_of(run).value_or(NAN) / runs.size();
  return outcome_of(std::optional(mean), GPUPROBE_TRY(milliseconds_in(file_unit)));
}

Result<TunerResults> read_t4(const Json& file, const TunerJson& json) {
  const Json& metadata = field(file, "metadata");
  const std::string unit = text_of(field(metadata, "timeunit"));
  TunerResults results = describe(metadata);
  Count number = 0;
  for (const std::string_view text : json.entries()) {
    const rapidjson::Document result = GPUPROBE_TRY(json.parse(text));
    const std::string place = cat("result ", ++number);
    const Json& configuration = field(result, "configuration");
    if (!configuration.IsObject() || configuration.ObjectEmpty())
      return invalid(place, ": no \"configuration\"");
    if (number == 1) {
      std::vector<std::string> names;
      for (const auto& one : configuration.GetObject()) names.push_back(text_of(one.name));
      std::ranges::sort(names);
      results.space = SearchSpace(names);
    }
    if (configuration.MemberCount() != results.space.axes().size())
      return invalid(place, ": its parameters are not those of the first result");
    if (text_of(field(result, "invalidity")) == "constraints") continue;
    Outcome outcome = GPUPROBE_TRY(at(place, t4_outcome(result, unit)));
    GPUPROBE_TRY(at(place, add(results, configuration, std::move(outcome))));
  }
  return results;
}

Result<TunerResults> read_results(std::string_view text, std::size_t most) {
  if (!is_tuner_results(text)) return invalid("not a Kernel Tuner cache or a T4 results file");
  const TunerJson json = GPUPROBE_TRY(TunerJson::split(text, most));
  TunerResults results =
      GPUPROBE_TRY((json.is_cache() ? read_cache : read_t4)(GPUPROBE_TRY(json.header()), json));
  if (results.outcomes.empty()) return invalid("the file holds no results");
  if (std::max(results.kernel.size(), results.gpu.size()) > kLongestTunedName) {
    return too_large("the kernel's or GPU's name is over the limit of ", kLongestTunedName,
                     " characters");
  }
  return results;
}

}  // namespace

bool is_tuner_results(std::string_view text) {
  const auto has = [&](std::string_view key) { return text.find(key) != text.npos; };
  return has("\"tune_params_keys\"") ||
         (trim(text).starts_with('{') &&
          (has("\"results\"") && (has("\"configuration\"") || has("\"schema_version\""))));
}

Result<TunerResults> read_tuner_results(std::string_view text) {
  return read_results(text, SearchSpace::kMaxCandidates);
}

Result<std::vector<Choice>> read_tuner_choices(std::string_view text) {
  const TunerResults results = GPUPROBE_TRY(read_results(text, kMostImported));
  const std::vector<Axis>& axes = results.space.axes();
  std::vector<bool> whole;
  for (const Axis& axis : axes) whole.push_back(std::ranges::all_of(axis.levels, is_whole));

  std::vector<Choice> choices;
  choices.reserve(results.outcomes.size());
  for (std::size_t i = 0; i < results.outcomes.size(); ++i) {
    const Outcome& outcome = results.outcomes[i];
    Choice choice{.spec = results.kernel,
                  .gpu = results.gpu,
                  .kind = outcome.time_ms ? ChoiceKind::kMeasured : ChoiceKind::kBad,
                  .time_ms = outcome.time_ms,
                  .kernel_name = results.kernel};
    if (results.elements) choice.size_class = std::bit_width(std::uint64_t(*results.elements));
    std::vector<std::string> notes;
    if (!outcome.time_ms) notes.push_back(outcome.failure);
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      const Level& level = results.space.value(i, axis);
      choice.values[axes[axis].name] =
          whole[axis] ? Count(level.number.value()) : Count{results.space.levels(i)[axis]};
      if (!whole[axis]) notes.push_back(cat(axes[axis].name, " is ", level.text));
    }
    choice.note = join(notes, "; ");
    choices.push_back(std::move(choice));
  }
  return choices;
}

std::optional<Spec> implied_spec(std::span<const Choice> choices) {
  std::map<std::string, std::set<std::int64_t>> seen;
  for (const Choice& choice : choices) {
    for (const auto& [name, value] : choice.values) seen[name].insert(value);
  }
  Spec spec{.name = choices.front().spec};
  for (const auto& [name, values] : seen)
    spec.parameters.push_back({name, {values.begin(), values.end()}});
  if (seen.contains("block_size_x")) {
    for (const char* side : {"block_size_x", "block_size_y", "block_size_z"})
      spec.launch.block.emplace_back(seen.contains(side) ? side : "1");
  }
  return CompiledSpec::of(spec) ? std::optional(spec) : std::nullopt;
}

}  // namespace gpuprobe
