#pragma once

#include <gpuprobe/types/basic.hpp>

namespace gpuprobe {

enum class DryNoteKind {
  // Something that the verdict leaves out.
  kUnchecked,
  // Something that makes the verdict unknown.
  kDoubt,
  // A call that the stand-ins do not model, and that the program saw fail.
  kNotModelled,
  // The program has read device data, or a kernel's time, which a dry run cannot give it.
  kReadData,
  kReadTime,
  // It has asked for a fact that differs between the cards of one architecture.
  kAskedAboutCard,
  // A library has its own copy of the runtime, which cannot be replaced.
  kStaticRuntime,
  // The card refused a call other than a launch. The text is the key of its report.
  kSetback,
  // The program has got past that.
  kRecovered,
};
constexpr auto words_of(DryNoteKind) {
  return std::array{"unchecked",        "doubt",          "not_modelled", "read_data", "read_time",
                    "asked_about_card", "static_runtime", "setback",      "recovered"};
}

// What a process of a dry run tells, besides its launches and findings.
struct DryNote {
  DryNoteKind kind = DryNoteKind::kUnchecked;
  std::string text;
};
GPUPROBE_FIELDS(DryNote, kind, text)

}  // namespace gpuprobe
