#pragma once

#include "tune/job.hpp"

// A kernel's arguments as the bytes that the GPU sees, and the comparison of outputs.
namespace gpuprobe {

Bytes size_of(NumberType type);

// The content of an array argument. Random numbers are the same on every run.
Result<std::string> array_bytes(const KernelArgument& argument, Count count);
// `value` is the argument's expression, if it has one.
Result<std::string> scalar_bytes(const KernelArgument& argument, std::optional<std::int64_t> value);

// These say where the first difference is. Integers must be equal; a real number may be off by
// absolute_tolerance + tolerance * |expected|.
std::optional<std::string> array_difference(const TuneJob& job, NumberType type,
                                            std::string_view actual, std::string_view expected);
// Words that are not numbers must be equal.
std::optional<std::string> text_difference(const TuneJob& job, std::string_view actual,
                                           std::string_view expected);

// In milliseconds: the last number with a unit of time, or else the number that ends the text.
std::optional<double> printed_time(std::string_view output);
// "1.204 ms".
std::string time_text(double milliseconds);
// One number in a format of printf's.
std::string formatted(const char* format, double number);

}  // namespace gpuprobe
