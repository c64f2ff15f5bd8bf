#include "tune/gpu_arguments.hpp"

#include <algorithm>
#include <utility>

#include "core/base/try.hpp"
#include "io/file.hpp"
#include "tune/numbers.hpp"

namespace gpuprobe {

GpuArguments::GpuArguments(const TuneJob& job, const CompiledSpec& spec) : job_(job), spec_(spec) {}

Result<std::int64_t> GpuArguments::evaluate(const std::string& text, const Point& point) const {
  const char* fault = nullptr;
  const std::int64_t value =
      GPUPROBE_TRY(Expression::parse(text, spec_.names())).evaluate(point, fault);
  if (fault != nullptr)
    return invalid(quoted(text), ' ', fault, " at ", to_text(spec_.values_of(point)));
  return value;
}

Result<std::vector<std::string>> GpuArguments::reset(const Point& point) {
  std::vector<std::string> passed;
  for (const KernelParameter& parameter : job_.parameters)
    passed.emplace_back(parameter.size, '\0');
  for (const KernelArgument& argument : job_.arguments) {
    std::string bytes;
    if (argument.count) {
      const Count count = GPUPROBE_TRY(evaluate(*argument.count, point));
      GPUPROBE_TRY(at(argument.name, reset_array(argument, count)));
      bytes.assign(reinterpret_cast<const char*>(&arrays_[argument.name].address),
                   sizeof(CUdeviceptr));
    } else {
      std::optional<std::int64_t> value;
      if (argument.value) value = GPUPROBE_TRY(evaluate(*argument.value, point));
      bytes = GPUPROBE_TRY(scalar_bytes(argument, value));
    }
    passed.at(argument.parameter).replace(argument.offset, bytes.size(), bytes);
  }
  return passed;
}

Result<> GpuArguments::reset_array(const KernelArgument& argument, Count count) {
  if (count < 1) return invalid("its count is ", count);
  Array& array = arrays_[argument.name];
  const Bytes size = saturating_multiply(count, size_of(argument.type));
  if (size != std::ssize(array.content)) {
    if (array.address != 0) GPUPROBE_CU(cuMemFree)(std::exchange(array.address, 0));
    array.content.clear();
    GPUPROBE_TRY(cuda_result(GPUPROBE_CU(cuMemAlloc)(&array.address, size),
                             cat("allocating ", size_text(size))));
    array.content = GPUPROBE_TRY(array_bytes(argument, count));
  }
  if (!argument.expected.empty() && !array.expected)
    array.expected = GPUPROBE_TRY(read_file(argument.expected, kLargestDataFile));
  if (array.expected && std::ssize(*array.expected) != size)
    return invalid("it has ", size, " bytes, but what it is compared with has ",
                   array.expected->size());
  return cuda_result(GPUPROBE_CU(cuMemcpyHtoD)(array.address, array.content.data(), size),
                     "copying");
}

Result<std::string> GpuArguments::download(const Array& array) const {
  std::string bytes(array.content.size(), '\0');
  GPUPROBE_TRY(cuda_result(GPUPROBE_CU(cuMemcpyDtoH)(bytes.data(), array.address, bytes.size()),
                           "reading an output"));
  return bytes;
}

Result<> GpuArguments::keep_outputs() {
  for (const std::string& name : job_.outputs) {
    Array& array = arrays_.at(name);
    if (!array.expected) array.expected = GPUPROBE_TRY(download(array));
  }
  return {};
}

Result<std::optional<std::string>> GpuArguments::compare_outputs() {
  for (const std::string& name : job_.outputs) {
    const Array& array = arrays_.at(name);
    const NumberType type = std::ranges::find(job_.arguments, name, &KernelArgument::name)->type;
    const std::string actual = GPUPROBE_TRY(download(array));
    if (const auto difference = array_difference(job_, type, actual, array.expected.value()))
      return std::optional(cat("wrong result: ", name, *difference));
  }
  return std::optional<std::string>();
}

}  // namespace gpuprobe
