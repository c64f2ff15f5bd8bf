#pragma once

#include <new>
#include <optional>
#include <string>
#include <utility>

namespace gpuprobe {

enum class ErrorKind { kInvalid, kNotFound, kDenied, kTooLarge, kUnavailable, kInternal };

// Why something could not be done. A launch that breaks a limit is a Finding, not an Error.
struct Error {
  ErrorKind kind = ErrorKind::kInvalid;
  std::string message;
  // If one field of a request is at fault, where its name begins and ends in `message`.
  unsigned field_begin = 0;
  unsigned field_end = 0;
};

// The value of a Result<> that succeeded.
struct Done {};

// A value, or the Error that explains why there is none. It is true when it holds the value.
// Asking for the one that it does not hold throws std::bad_optional_access.
template <class T = Done>
class [[nodiscard]] Result {
 public:
  Result() : value_(), ok_(true) {}
  Result(T value) : value_(std::move(value)), ok_(true) {}
  Result(Error error) : error_(std::move(error)), ok_(false) {}
  Result(const Result& other) : ok_(other.ok_) { construct_from(other); }
  Result(Result&& other) noexcept : ok_(other.ok_) { construct_from(std::move(other)); }
  Result& operator=(Result other) noexcept {
    this->~Result();
    return *new (this) Result(std::move(other));
  }
  ~Result() { ok_ ? value_.~T() : error_.~Error(); }

  explicit operator bool() const { return ok_; }
  T& operator*() & { return *operator->(); }
  const T& operator*() const& { return *operator->(); }
  T&& operator*() && { return std::move(*operator->()); }
  T* operator->() { return checked(ok_, &value_); }
  const T* operator->() const { return checked(ok_, &value_); }
  const Error& error() const { return *checked(!ok_, &error_); }

 private:
  template <class Other>
  void construct_from(Other&& other) {
    if (ok_) {
      new (&value_) T(std::forward<Other>(other).value_);
    } else {
      new (&error_) Error(std::forward<Other>(other).error_);
    }
  }
  template <class Member>
  static Member* checked(bool is_held, Member* member) {
#if __cpp_exceptions
    if (!is_held) throw std::bad_optional_access();
#endif
    return is_held ? member : (__builtin_trap(), nullptr);
  }

  // A std::variant would add a third of a second to each file that nvcc compiles.
  union {
    T value_;
    Error error_;
  };
  bool ok_;
};

}  // namespace gpuprobe
