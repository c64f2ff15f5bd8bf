#pragma once

#include <gpuprobe/result.hpp>

namespace gpuprobe {

// Keeps the message for gpuprobe_last_error(), and gives a status that is not 0.
int c_failure(const Error& error);

// Runs the body of a C function, out of which no exception may pass.
template <class Body>
int c_status(Body body) noexcept {
  try {
    const Result<> result = body();
    return result ? 0 : c_failure(result.error());
  } catch (const std::exception& error) {
    return c_failure({ErrorKind::kInternal, error.what()});
  }
}

}  // namespace gpuprobe
