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

// One argument of the kernel, or one member of a vector or struct that is an argument: an array in
// global memory if it has a count, else a number.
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
  // Which of the kernel's parameters it is part of, and where in that.
  Count parameter = 0;
  Bytes offset = 0;
};
GPUPROBE_FIELDS(KernelArgument, name, type, count, value, fill, number, file, expected, parameter,
                offset)

struct KernelParameter {
  std::string name;
  Bytes size = 0;
};
GPUPROBE_FIELDS(KernelParameter, name, size)

// A spec with its [tune] table. It runs `command` if that is set, and else the kernel in `file` or
// `source`.
struct TuneJob {
  Spec spec;
  // Where commands run: that of the spec, or the present one for a program. It is absolute, with a
  // final slash. The other paths are absolute too.
  std::string folder;
  std::string file;
  std::string source;
  std::string kernel;
  std::vector<std::string> compiler_options;
  std::vector<KernelParameter> parameters;
  std::vector<KernelArgument> arguments;
  // Runs before the command whenever the values have changed.
  std::vector<std::string> build;
  std::vector<std::string> command;
  // The command is a program that gets its values from `lookup`, and its kernels are timed.
  bool is_program = false;
  // A shell command that judges the command's output.
  std::string check;
  // Names of arguments, or of files that the command writes.
  std::vector<std::string> outputs;
  // The values whose outputs are right.
  std::optional<Values> reference;
  double tolerance = 1e-5;
  double absolute_tolerance = 0;
  std::optional<double> timeout_seconds;
  std::optional<Count> elements;
};
GPUPROBE_FIELDS(TuneJob, spec, folder, file, source, kernel, compiler_options, parameters,
                arguments, build, command, is_program, check, outputs, reference, tolerance,
                absolute_tolerance, timeout_seconds, elements)

// For a launch or a command, unless the spec says otherwise.
constexpr double kDefaultTimeoutSeconds = 10;
// For starting CUDA, compiling, building and making arguments.
constexpr double kSetupSeconds = 600;
constexpr Bytes kLargestSource = 16 * kMiB;
constexpr Bytes kLargestDataFile = 16 * kGiB;

// Errors begin with the path and the line. With a `program` to run, the spec needs no [tune] table.
Result<TuneJob> read_tune_job(const std::string& path,
                              const std::vector<std::string>& program = {});

}  // namespace gpuprobe
