#pragma once

#include <gpuprobe/result.hpp>

#include "core/base/text.hpp"

// Yields a Result's value, or returns its error from the enclosing function.
#define GPUPROBE_TRY(...)               \
  __extension__({                       \
    auto&& tried_ = (__VA_ARGS__);      \
    if (!tried_) return tried_.error(); \
    *std::move(tried_);                 \
  })

namespace gpuprobe {

template <class... Parts>
Error invalid(const Parts&... parts) {
  return {ErrorKind::kInvalid, cat(parts...)};
}
template <class... Parts>
Error not_found(const Parts&... parts) {
  return {ErrorKind::kNotFound, cat(parts...)};
}
template <class... Parts>
Error denied(const Parts&... parts) {
  return {ErrorKind::kDenied, cat(parts...)};
}
template <class... Parts>
Error too_large(const Parts&... parts) {
  return {ErrorKind::kTooLarge, cat(parts...)};
}
template <class... Parts>
Error unavailable(const Parts&... parts) {
  return {ErrorKind::kUnavailable, cat(parts...)};
}

// Puts the place, such as a file name or line, before a failure's message.
template <class T>
Result<T> at(std::string_view place, Result<T> result) {
  if (result) return result;
  return Error{result.error().kind, cat(place, ": ", result.error().message)};
}

}  // namespace gpuprobe
