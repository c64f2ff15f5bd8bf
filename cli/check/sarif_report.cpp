#include <algorithm>
#include <set>

#include "cli/check/accepted.hpp"
#include "cli/check/report.hpp"
#include "version.hpp"

// SARIF 2.1.0, whose names these structs keep.
namespace gpuprobe::sarif {

struct Message {
  std::string text;
};
GPUPROBE_FIELDS(Message, text)

struct Artifact {
  std::string uri;
};
GPUPROBE_FIELDS(Artifact, uri)

struct Region {
  Count startLine = 1;
};
GPUPROBE_FIELDS(Region, startLine)

struct PhysicalLocation {
  Artifact artifactLocation;
  Region region;
};
GPUPROBE_FIELDS(PhysicalLocation, artifactLocation, region)

struct LogicalLocation {
  std::string name;
  std::string decoratedName;
  std::string kind = "function";
};
GPUPROBE_FIELDS(LogicalLocation, name, decoratedName, kind)

struct Location {
  std::optional<PhysicalLocation> physicalLocation;
  std::vector<LogicalLocation> logicalLocations;
};
GPUPROBE_FIELDS(Location, physicalLocation, logicalLocations)

// What --baseline reads back.
struct Properties {
  std::string kernel;
  std::vector<std::string> gpus;
  std::optional<Count> requested;
  std::optional<Count> limit;
};
GPUPROBE_FIELDS(Properties, kernel, gpus, requested, limit)

struct Entry {
  std::string ruleId;
  Severity level = Severity::kError;
  Message message;
  std::vector<Location> locations;
  Properties properties;
};
GPUPROBE_FIELDS(Entry, ruleId, level, message, locations, properties)

struct Rule {
  std::string id;
};
GPUPROBE_FIELDS(Rule, id)

struct Driver {
  std::string name = "gpuprobe";
  std::string version = kVersion;
  std::vector<Rule> rules;
};
GPUPROBE_FIELDS(Driver, name, version, rules)

struct Notification {
  Message message;
  Severity level = Severity::kError;
};
GPUPROBE_FIELDS(Notification, message, level)

struct Invocation {
  bool executionSuccessful = true;
  std::vector<Notification> toolExecutionNotifications;
};
GPUPROBE_FIELDS(Invocation, executionSuccessful, toolExecutionNotifications)

}  // namespace gpuprobe::sarif

namespace gpuprobe {
namespace {

std::string uri_of(std::string_view path) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  if (path.starts_with("./")) path.remove_prefix(2);
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const unsigned char letter : path) {
    const bool plain =
        std::isalnum(letter) != 0 || std::string_view("/-._~()").find(letter) != path.npos;
    uri += plain ? std::string(1, letter) : cat('%', kDigits[letter >> 4], kDigits[letter & 15]);
  }
  return uri;
}

std::string sentence_of(const Finding& finding) {
  std::string text = finding.message;
  if (finding.requested && finding.limit) {
    text +=
        cat(" (", *finding.requested, ' ', finding.unit, "; the limit is ", *finding.limit, ')');
  }
  if (!finding.why.empty()) text += cat(". Why: ", finding.why);
  if (!finding.fix.empty()) text += cat(". Fix: ", finding.fix);
  return text + '.';
}

class SarifReport final : public CheckReport {
 public:
  explicit SarifReport(Session& session) : session_(session) {}

  // One entry for each finding, with all the GPUs that it holds for.
  void add(const Question& question, std::span<const Answer> answers) override {
    std::vector<sarif::Entry> entries;
    for (const Answer& answer : answers) {
      for (const Finding& finding : answer.result.findings)
        note(question, answer, finding, entries);
      if (answer.result.verdict != Verdict::kUnknown) continue;
      note(question, answer,
           {.code = std::string(kUnknownCode),
            .severity = Severity::kWarning,
            .message = cat("could not be judged: ", join(answer.result.unchecked, "; "))},
           entries);
    }
    for (sarif::Entry& entry : entries) {
      entry.message.text = cat(entry.locations[0].logicalLocations[0].name, " on ",
                               join(entry.properties.gpus, ", "), ": ", entry.message.text);
      session_.print(rules_.empty() ? kOpening : ",\n");
      session_.print(to_json(entry, JsonStyle::kBrief));
      rules_.insert(entry.ruleId);
    }
  }

  void finish(const CheckSummary& summary) override {
    sarif::Driver driver;
    for (const std::string& id : rules_) driver.rules.push_back({id});
    sarif::Invocation invocation{.executionSuccessful = summary.errors.empty()};
    for (const std::string& error : summary.errors)
      invocation.toolExecutionNotifications.push_back({{error}});
    session_.print(cat(rules_.empty() ? kOpening : "", "\n],\"tool\":{\"driver\":", to_json(driver),
                       "},\"invocations\":[", to_json(invocation), "]}]}\n"));
  }

 private:
  static constexpr std::string_view kOpening =
      R"({"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0",)"
      "\"runs\":[{\"results\":[\n";

  static void note(const Question& question, const Answer& answer, const Finding& finding,
                   std::vector<sarif::Entry>& entries) {
    std::string text = sentence_of(finding);
    const auto same = std::find_if(entries.begin(), entries.end(), [&](const sarif::Entry& entry) {
      return entry.message.text == text;
    });
    if (same != entries.end()) return same->properties.gpus.push_back(answer.result.gpu);
    sarif::Location location{
        .logicalLocations = {{label_of(question, answer.result), answer.result.kernel}}};
    if (question.line > 0) {
      location.physicalLocation = {{uri_of(question.launches_file)}, {question.line}};
    } else if (!answer.file.empty()) {
      location.physicalLocation = {{uri_of(answer.file_of(finding))}, {}};
    }
    entries.push_back(
        {finding.code,
         finding.severity,
         {std::move(text)},
         {std::move(location)},
         {answer.result.kernel, {answer.result.gpu}, finding.requested, finding.limit}});
  }

  Session& session_;
  std::set<std::string> rules_;
};

}  // namespace

std::unique_ptr<CheckReport> sarif_report(Session& session) {
  return std::make_unique<SarifReport>(session);
}

}  // namespace gpuprobe
