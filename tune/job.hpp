#pragma once

#include <gpuprobe/result.hpp>
#include <gpuprobe/types/spec.hpp>

#include "core/base/numbers.hpp"

namespace gpuprobe {

// clang-format off
enum class NumberType {
  kInt8, kInt16, kInt32, kInt64, kUint8, kUint16, kUint32, kUint64,
  kFloat16, kBfloat16, kFloat32, kFloat64
};
constexpr auto words_of(NumberType) {
  return std::array{"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
                    "float16", "bfloat16", "float32", "float64"};
}
// clang-format on

enum class Fill { kConstant, kRandom, kIndex, kFile };
constexpr auto words_of(Fill) { return std::array{"constant", "random", "index", "file"}; }

// One argument of the kernel: an array in global memory if it has a count, else a number.
struct KernelArgument {
  std::string name;
  NumberType type = NumberType::kFloat32;
  // Expressions in the parameters.
  std::optional<std::string> count;
  std::optional<std::string> value;
  Fill fill = Fill::kConstant;
  // The constant, or the bound of random numbers.
  double number = 0;
  // Files of raw little-endian numbers: its content, and what it must hold after a launch.
  std::string file;
  std::string expected;
};
GPUPROBE_FIELDS(KernelArgument, name, type, count, value, fill, number, file, expected)

// A spec with its [tune] table. Exactly one of `file`, `source` and `command` is set.
struct TuneJob {
  Spec spec;
  // Of the spec; absolute, with a final slash. The other paths are absolute too.
  std::string folder;
  std::string file;
  std::string source;
  std::string kernel;
  std::vector<std::string> compiler_options;
  std::vector<KernelArgument> arguments;
  std::vector<std::string> command;
  // Names of arguments, or of files that the command writes.
  std::vector<std::string> outputs;
  // The values whose outputs are right.
  std::optional<Values> reference;
  double tolerance = 1e-5;
  double absolute_tolerance = 0;
  double timeout_seconds = 10;
  std::optional<Count> elements;
};
GPUPROBE_FIELDS(TuneJob, spec, folder, file, source, kernel, compiler_options, arguments, command,
                outputs, reference, tolerance, absolute_tolerance, timeout_seconds, elements)

constexpr Bytes kLargestSource = 16 * kMiB;
constexpr Bytes kLargestDataFile = 16 * kGiB;

// Errors begin with the path and the line.
Result<TuneJob> read_tune_job(const std::string& path);

}  // namespace gpuprobe
