#include "cli/findings/sarif.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/base/hash.hpp"
#include "core/kernel/demangle.hpp"
#include "core/kernel/index.hpp"
#include "core/rules/codes.hpp"
#include "io/json.hpp"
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
  PhysicalLocation physicalLocation;
  std::vector<LogicalLocation> logicalLocations;
};
GPUPROBE_FIELDS(Location, physicalLocation, logicalLocations)

// What --baseline reads back.
struct Properties {
  std::string kernel;
  std::vector<std::string> gpus;
  std::optional<Count> requested;
  std::optional<Count> limit;
  std::string binary;
};
GPUPROBE_FIELDS(Properties, kernel, gpus, requested, limit, binary)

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
  Message shortDescription;
  Message fullDescription;
  Message help;
};
GPUPROBE_FIELDS(Rule, id, shortDescription, fullDescription, help)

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

sarif::Rule rule_of(const std::string& code) {
  const CodeRow* row = find_code(code);
  std::string title(row != nullptr ? row->title
                                   : "The verdict depends on something that is not known");
  std::erase(title, '`');
  return {code, {title}, {title + '.'}, {title + ". Each result says why, and how to fix it."}};
}

}  // namespace

struct SarifLog::Results {
  // By severity. Each holds up to the limit, since any may turn out to be all that there is.
  std::array<std::vector<sarif::Entry>, 3> entries;
  // The position of each entry, by a hash of all but its GPUs.
  std::unordered_map<std::string, std::size_t> positions;
  Count dropped = 0;
};

SarifLog::SarifLog() : results_(std::make_unique<Results>()) {}
SarifLog::~SarifLog() = default;

void SarifLog::add(const LocatedFinding& located) {
  const auto& [finding, kernel, gpu, file, line, binary] = located;
  std::vector<sarif::Entry>& entries = results_->entries[static_cast<int>(finding.severity)];
  std::string sentence = sentence_of(finding);
  std::string key = hash_of(cat(finding.code, name_of(finding.severity), sentence, '\n', kernel,
                                '\n', file, '\n', line, '\n', binary));
  if (const auto known = results_->positions.find(key); known != results_->positions.end()) {
    std::vector<std::string>& gpus = entries[known->second].properties.gpus;
    if (gpus.back() != gpu) gpus.emplace_back(gpu);
    return;
  }
  if (std::ssize(entries) == kMostResults) return void(++results_->dropped);
  results_->positions.emplace(std::move(key), entries.size());
  // GitHub refuses a result with no file, which a described or stored kernel lacks.
  sarif::Location location{
      {{uri_of(file.empty() ? "command-line" : file)}, {std::max<Count>(1, line)}}};
  if (!kernel.empty()) {
    location.logicalLocations = {
        {kernel_label({.demangled = demangle(std::string(kernel))}), std::string(kernel)}};
  }
  entries.push_back({finding.code,
                     finding.severity,
                     {std::move(sentence)},
                     {std::move(location)},
                     {std::string(kernel),
                      {std::string(gpu)},
                      finding.requested,
                      finding.limit,
                      std::string(binary)}});
}

Count SarifLog::left_out() const {
  return results_->dropped + std::max<Count>(0, std::ssize(results_->positions) - kMostResults);
}

std::string SarifLog::text(std::span<const std::string> errors) const {
  std::string text =
      R"({"$schema":"https://json.schemastore.org/sarif-2.1.0.json","version":"2.1.0",)"
      "\"runs\":[{\"results\":[";
  std::set<std::string> codes;
  Count written = 0;
  for (const std::vector<sarif::Entry>& entries : results_->entries) {
    for (std::size_t i = 0; i < entries.size() && written < kMostResults; ++i) {
      sarif::Entry entry = entries[i];
      const auto& kernels = entry.locations[0].logicalLocations;
      const std::string& binary = entry.properties.binary;
      // The location can name only the archive, so the message names the member.
      entry.message.text = cat(kernels.empty() ? "The program" : kernels[0].name,
                               binary.ends_with(')') ? cat(" in ", binary) : "", " on ",
                               join(entry.properties.gpus, ", "), ": ", entry.message.text);
      text += cat(written++ == 0 ? "\n" : ",\n", to_json(entry, JsonStyle::kBrief));
      codes.insert(entry.ruleId);
    }
  }
  sarif::Driver driver;
  for (const std::string& code : codes) driver.rules.push_back(rule_of(code));
  sarif::Invocation invocation{.executionSuccessful = errors.empty()};
  auto& notifications = invocation.toolExecutionNotifications;
  for (const std::string& error : errors) notifications.push_back({{error}});
  if (left_out() > 0) {
    notifications.push_back({{cat(counted(left_out(), "finding"), " did not fit in the limit of ",
                                  kMostResults, " results")},
                             Severity::kWarning});
  }
  return cat(text, "\n],\"tool\":{\"driver\":", to_json(driver), "},\"invocations\":[",
             to_json(invocation), "]}]}\n");
}

}  // namespace gpuprobe
