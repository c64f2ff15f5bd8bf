#include "io/tuner_results.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "core/base/try.hpp"
#include "core/spec/compiled.hpp"

namespace gpuprobe {
namespace {

using Json = nlohmann::json;
using Outcome = TunerResults::Outcome;

constexpr int kMaxDepth = 32;
// Old versions of Kernel Tuner record a failure as this time.
constexpr double kFailureTime = 1e20;
// Up to here a double holds every integer.
constexpr double kLargestExact = 0x1p53;

// Makes strict JSON of what Python wrote. NaN and Infinity become null, and a cache that was never
// closed is closed after its last whole entry.
Result<std::string> mend(std::string_view text) {
  std::string mended;
  mended.reserve(text.size() + 2);
  std::string_view section;
  std::size_t whole = 0;
  int depth = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const std::string_view rest = text.substr(i);
    if (c == '"') {
      std::size_t end = 1;
      while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2 : 1;
      if (depth == 1) section = rest.substr(1, end - 1);
      mended += rest.substr(0, end + 1);
      i += end;
    } else if (rest.starts_with("NaN") || rest.starts_with("Infinity")) {
      if (mended.ends_with('-')) mended.pop_back();
      mended += "null";
      i += c == 'N' ? 2 : 7;
    } else {
      mended += c;
      const bool opens = c == '{' || c == '[';
      const bool closes = c == '}' || c == ']';
      depth += int{opens} - int{closes};
      if (depth > kMaxDepth) return too_large("nested more than ", kMaxDepth, " deep");
      if ((opens || closes) && depth == 2 && section == "cache") whole = mended.size();
    }
  }
  if (depth > 0 && section == "cache" && whole > 0) mended.replace(whole, mended.npos, "}}");
  return mended;
}

const Json& field(const Json& object, const std::string& name) {
  static const Json absent;
  const auto found = object.find(name);
  return found == object.end() ? absent : *found;
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

// Numbers may be written in quotes.
std::optional<double> number_of(const Json& value) {
  if (value.is_number()) return value.get<double>();
  if (value.is_boolean()) return value.get<bool>() ? 1 : 0;
  const std::string text(trim(text_of(value)));
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool whole_text = error == std::errc{} && end == text.data() + text.size();
  return whole_text && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

Level level_of(const Json& value) {
  if (value.is_number_integer() && value.get<double>() < kLargestExact)
    return {cat(value.get<std::int64_t>()), value.get<double>()};
  return {value.dump(), number_of(value)};
}

Outcome outcome_of(const Json& time, double to_ms) {
  const double number = number_of(time).value_or(0);
  if (number > 0 && number < kFailureTime) return {number * to_ms};
  return {.failure = time.is_string() ? text_of(time) : "no valid time"};
}

// A later result for the same configuration replaces the earlier one.
Result<> add(TunerResults& results, const Json& configuration, Outcome outcome) {
  std::vector<Level> values;
  values.reserve(results.space.axes().size());
  for (const Axis& axis : results.space.axes()) {
    const auto value = configuration.find(axis.name);
    if (value == configuration.end()) return invalid("no value for ", gpuprobe::quoted(axis.name));
    values.push_back(level_of(*value));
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
  for (const Json& part : field(header, "problem_size")) {
    if (!part.is_number_unsigned() || part.get<Count>() <= 0) {
      results.elements.reset();
      break;
    }
    results.elements = saturating_multiply(results.elements.value_or(1), part.get<Count>());
  }
  return results;
}

Result<TunerResults> read_cache(const Json& file) {
  std::vector<std::string> names;
  for (const Json& name : field(file, "tune_params_keys")) names.push_back(text_of(name));
  if (names.empty()) return invalid("\"tune_params_keys\" names no parameters");
  TunerResults results = describe(file);
  results.space = SearchSpace(names);
  for (const auto& item : field(file, "cache").items()) {
    const Json& entry = item.value();
    const Json& time = field(entry, entry.contains("__error__") ? "__error__" : "time");
    // It breaks a restriction, so it was never a candidate.
    if (text_of(time) == "InvalidConfig") continue;
    const Result<> added = add(results, entry, outcome_of(time, 1));
    if (!added) return at(cat("entry ", gpuprobe::quoted(item.key())), added).error();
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
  for (const Json& measurement : field(result, "measurements")) {
    if (text_of(field(measurement, "name")) != "time") continue;
    const std::string unit = text_of(field(measurement, "unit"));
    return outcome_of(field(measurement, "value"),
                      GPUPROBE_TRY(milliseconds_in(unit.empty() ? file_unit : unit)));
  }
  const Json& runs = field(field(result, "times"), "runtimes");
  double mean = 0;
  for (const Json& run : runs) mean += number_of(run).value_or(NAN) / runs.size();
  return outcome_of(mean, GPUPROBE_TRY(milliseconds_in(file_unit)));
}

Result<TunerResults> read_t4(const Json& file) {
  const Json& metadata = field(file, "metadata");
  const std::string unit = text_of(field(metadata, "timeunit"));
  TunerResults results = describe(metadata);
  Count number = 0;
  for (const Json& result : field(file, "results")) {
    const std::string place = cat("result ", ++number);
    const Json& configuration = field(result, "configuration");
    if (!configuration.is_object() || configuration.empty())
      return invalid(place, ": no \"configuration\"");
    if (number == 1) {
      std::vector<std::string> names;
      for (const auto& item : configuration.items()) names.push_back(item.key());
      results.space = SearchSpace(names);
    }
    if (configuration.size() != results.space.axes().size())
      return invalid(place, ": its parameters are not those of the first result");
    if (text_of(field(result, "invalidity")) == "constraints") continue;
    Outcome outcome = GPUPROBE_TRY(at(place, t4_outcome(result, unit)));
    GPUPROBE_TRY(at(place, add(results, configuration, std::move(outcome))));
  }
  return results;
}

bool is_whole(const Level& level) {
  return level.number && std::abs(*level.number) < kLargestExact &&
         *level.number == std::floor(*level.number);
}

}  // namespace

bool is_tuner_results(std::string_view text) {
  const auto has = [&](std::string_view key) { return text.find(key) != text.npos; };
  return trim(text).starts_with('{') &&
         ((has("\"tune_params_keys\"") && has("\"cache\"")) ||
          (has("\"results\"") && (has("\"configuration\"") || has("\"schema_version\""))));
}

Result<TunerResults> read_tuner_results(std::string_view text) {
  if (!is_tuner_results(text)) return invalid("not a Kernel Tuner cache or a T4 results file");
  Json file;
  try {
    file = Json::parse(GPUPROBE_TRY(mend(text)));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    return invalid("not valid JSON:", message.substr(message.find(']') + 1, 120));
  }
  TunerResults results = GPUPROBE_TRY(file.contains("cache") ? read_cache(file) : read_t4(file));
  if (results.outcomes.empty()) return invalid("the file holds no results");
  return results;
}

Result<std::vector<Record>> read_tuner_records(std::string_view text) {
  const TunerResults results = GPUPROBE_TRY(read_tuner_results(text));
  const std::vector<Axis>& axes = results.space.axes();
  std::vector<bool> whole;
  for (const Axis& axis : axes) whole.push_back(std::ranges::all_of(axis.levels, is_whole));

  std::vector<Record> records(results.outcomes.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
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
          whole[axis] ? Count(*level.number) : Count{results.space.levels(i)[axis]};
      if (!whole[axis]) notes.push_back(cat(axes[axis].name, " is ", level.text));
    }
    choice.note = join(notes, "; ");
    records[i].choice = std::move(choice);
  }
  return records;
}

std::optional<Spec> implied_spec(std::span<const Record> choices) {
  std::map<std::string, std::set<std::int64_t>> seen;
  for (const Record& record : choices) {
    for (const auto& [name, value] : record.choice->values) seen[name].insert(value);
  }
  Spec spec{.name = choices.front().choice->spec};
  for (const auto& [name, values] : seen)
    spec.parameters.push_back({name, {values.begin(), values.end()}});
  if (seen.contains("block_size_x")) {
    for (const char* side : {"block_size_x", "block_size_y", "block_size_z"})
      spec.launch.block.emplace_back(seen.contains(side) ? side : "1");
  }
  return CompiledSpec::of(spec) ? std::optional(spec) : std::nullopt;
}

}  // namespace gpuprobe
