#pragma once

#include <gpuprobe/types/basic.hpp>

#include "core/explain/errors.hpp"
#include "core/explain/signs.hpp"

namespace gpuprobe {

constexpr Bytes kLargestLog = Bytes{1} << 30;

// A phrase in a log, with its surroundings. All are views of the log.
struct Place {
  std::string_view phrase;
  std::string_view line;
  // From the phrase's end to the end of the next line.
  std::string_view after;
  // Three lines each way.
  std::string_view around;

  // The program went on after printing this.
  bool is_warning() const;
};

struct SeenError {
  const CudaError* error;
  Place place;
  // Read from a number or from wording that may mean something else.
  bool guessed = false;
};

struct SeenSign {
  const Sign* sign;
  Place place;
};

// What a log holds that bears on a failure, each in the log's order.
struct Log {
  // Each error and sign once.
  std::vector<SeenError> errors;
  std::vector<SeenSign> signs;
  // Where it may name a GPU, a compute capability or a kernel's registers.
  std::vector<Place> mentions;
  // Where it holds a finding of gpuprobe's own.
  std::vector<Place> findings;
};

// One pass over a text of any size. A text that is only an error's name or number is that error.
Log read_log(std::string_view text);

// The parts of `text` that read_log looks at, without terminal colours: a few kilobytes, however
// large the log.
std::string excerpt(std::string_view text);

}  // namespace gpuprobe
