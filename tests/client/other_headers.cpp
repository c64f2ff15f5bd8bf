// Enters the C++ API by the way that its argument names, and prints the error that it gets.
#include <cstdio>
#include <gpuprobe/gpuprobe.hpp>

template <class Result>
std::string error_of(const Result& result) {
  return result ? "no error" : result.error().message;
}

int main(int, char** arguments) {
  const std::string way = arguments[1];
  const gpuprobe::KernelRef kernel(gpuprobe_function{});
  std::string said;
  if (way == "bind") said = error_of(gpuprobe::bind(kernel));
  if (way == "configure") said = error_of(gpuprobe::configure(kernel, {1}));
  if (way == "check") said = gpuprobe::check(kernel, {}).text();
  if (way == "lookup") said = error_of(gpuprobe::lookup_in_context("spec"));
  if (way == "connect") said = error_of(gpuprobe::Client::connect());
  if (way == "call") said = error_of(gpuprobe::Client::connect()->call(gpuprobe::CheckRequest{}));
  std::puts(said.c_str());
}
