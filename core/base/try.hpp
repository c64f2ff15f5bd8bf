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
// The message is the field's name, and then the parts. A form can then mark that field.
template <class... Parts>
Error invalid_field(std::string_view field, const Parts&... parts) {
  return {ErrorKind::kInvalid, cat(field, parts...), 0, static_cast<unsigned>(field.size())};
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
  const Error& error = result.error();
  const unsigned shift = error.field_end == 0 ? 0 : static_cast<unsigned>(place.size()) + 2;
  return Error{error.kind, cat(place, ": ", error.message), error.field_begin + shift,
               error.field_end + shift};
}

}  // namespace gpuprobe
