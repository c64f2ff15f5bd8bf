#pragma once

#include <gpuprobe/types/basic.hpp>

#include "core/explain/errors.hpp"
#include "core/explain/symptoms.hpp"

namespace gpuprobe {

constexpr Bytes kLargestLog = Bytes{1} << 30;

// A phrase in a log, with its surroundings. All are views of the log.
struct Place {
  std::string_view phrase;
  std::string_view line;
  // The line, with the others that it was wrapped onto.
  std::string_view message;
  // From the phrase's end to the end of the third line after it.
  std::string_view after;
  // Three lines each way.
  std::string_view around;

  // The part of the line before the phrase.
  std::string_view before() const { return {line.data(), phrase.data()}; }
  // Whether the message has one of the phrases, wherever its lines were broken.
  bool mentions(std::string_view phrases) const;
  // The program went on after printing this.
  bool is_warning() const;
};

struct SeenError {
  const CudaError* error;
  Place place;
  // Read from a number or from wording that may mean something else.
  bool guessed = false;
};

struct SeenSymptom {
  const Symptom* symptom;
  Place place;
  // The symptom's own, or less if its line does not show CUDA.
  Strength strength;
};

// What a log holds that bears on a failure, each in the log's order.
struct Log {
  // Each error, symptom, false alarm and framework once.
  std::vector<SeenError> errors;
  std::vector<SeenSymptom> symptoms;
  std::vector<const FalseAlarm*> false_alarms;
  std::vector<std::string_view> frameworks;
  // Where it may name a GPU, a compute capability or a kernel's registers.
  std::vector<Place> gpu_mentions;
  // Where it may give the version of the driver, and that of the program's CUDA.
  std::vector<Place> driver_mentions;
  std::vector<Place> cuda_mentions;
  // The newest CUDA that the program can have been built with, going by the names of its files.
  std::optional<Count> newest_cuda;
  // Where it holds a finding of gpuprobe's own.
  std::vector<Place> findings;
  bool shows_cuda = false;
  // It has the words of AMD's, Intel's, Apple's or Google's accelerators, or of Vulkan.
  bool shows_other_platform = false;
};

// One pass over a text of any size. A text that is only an error's name or number is that error.
Log read_log(std::string_view text);

// The parts of `text` that read_log looks at, without terminal colours: a few kilobytes, however
// large the log.
std::string excerpt(std::string_view text);

}  // namespace gpuprobe
