#pragma once

#include <string>
#include <utility>
#include <variant>

namespace gpuprobe {

enum class ErrorKind { kInvalid, kNotFound, kDenied, kTooLarge, kUnavailable, kInternal };

// Why something could not be done. A launch that breaks a limit is a Finding, not an Error.
struct Error {
  ErrorKind kind = ErrorKind::kInvalid;
  std::string message;
};

// A value, or the reason that there is none. Result<> carries no value.
template <class T = std::monostate>
class [[nodiscard]] Result {
 public:
  Result() = default;
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T&& operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &std::get<0>(state_); }
  const T* operator->() const { return &std::get<0>(state_); }
  const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

}  // namespace gpuprobe
