#include "io/record_text.hpp"

#include <cstdio>
#include <ctime>

#include "core/base/text.hpp"
#include "core/kernel/index.hpp"
#include "core/spec/compiled.hpp"

namespace gpuprobe {
namespace {

std::string describe_choice(const Choice& choice) {
  constexpr std::array kNouns{"pin", "measurement", "ban"};
  return cat("the ", kNouns[static_cast<std::size_t>(choice.kind)], ' ', to_text(choice.values),
             choice.time_ms ? cat(" (", measured_time_text(*choice.time_ms), ')') : "", " for ",
             name_in(choice), " on ", choice.gpu);
}

std::string describe_body(const Record& record) {
  if (record.choice) return describe_choice(*record.choice);
  if (record.spec) return cat("the spec ", record.spec->name);
  if (record.binary) return cat("the build ", build_name(*record.binary));
  if (record.device) return cat("the GPU ", record.device->name);
  if (record.kernel)
    return cat("the kernel ", short_name(*record.kernel), ' ', record.kernel->arch);
  if (record.run) return cat("a run of ", record.run->program, " on ", record.run->gpu);
  const SeenLaunch& seen = record.launch.value();
  return cat("a launch of ", seen.launch.kernel, " by ", seen.program);
}

}  // namespace

const std::string& name_in(const Choice& choice) {
  if (!choice.spec.empty()) return choice.spec;
  return choice.kernel_name.empty() ? choice.kernel : choice.kernel_name;
}

std::string build_name(const Binary& build) {
  constexpr std::size_t kDigits = 12;
  return cat(build.name, '@', build.id.substr(0, kDigits));
}

std::string describe(const Record& record) {
  // A template's name can run to megabytes.
  constexpr std::size_t kLongest = 1000;
  const std::string text = describe_body(record);
  return printable(text.size() <= kLongest ? text : text.substr(0, kLongest) + "...");
}

std::string describe_version(const Record& record) {
  if (record.written_at == 0) return describe(record);
  return cat(describe(record), " (", printable(record.author), record.author.empty() ? "" : ", ",
             time_of_day_text(record.written_at), " UTC)");
}

std::string measured_time_text(double milliseconds) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.5g ms", milliseconds);
  return text.data();
}

std::string time_of_day_text(Count time) {
  const std::time_t seconds = time / 1000;
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %R", &parts)};
}

}  // namespace gpuprobe
