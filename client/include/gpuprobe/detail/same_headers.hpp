// Every way into the C++ API first makes sure that the library was built from the same structs as
// the program. The C ABI needs no such check, since its structs never change.
#pragma once

#include <gpuprobe/gpuprobe.h>

#include <gpuprobe/detail/fingerprint.hpp>
#include <gpuprobe/result.hpp>

// Puts the fields of a struct that has no GPUPROBE_FIELDS into its fingerprint. The library does
// not compile if one is left out.
#ifdef GPUPROBE_BUILD
#define GPUPROBE_LAYOUT(Type, ...)                      \
  GPUPROBE_MEMBERS(Type, __VA_ARGS__)                   \
  inline void lists_every_field(const Type& whole) {    \
    [[maybe_unused]] const auto& [__VA_ARGS__] = whole; \
  }
#else
#define GPUPROBE_LAYOUT GPUPROBE_MEMBERS
#endif

namespace gpuprobe {

GPUPROBE_LAYOUT(Error, kind, message, field_begin, field_end)

namespace detail {

GPUPROBE_API bool library_has(Fingerprint fingerprint);

template <Fingerprint kFingerprint>
bool same_headers() {
  static const bool same = library_has(kFingerprint);
  return same;
}

constexpr const char* kOtherHeaders =
    "this program was compiled with the headers of another version of gpuprobe than the library "
    "that it loaded: compile it again";

// The program makes this error itself, since it could misread one from the library.
[[gnu::cold]] inline Error other_headers() { return {ErrorKind::kUnavailable, kOtherHeaders}; }

// For calls that cannot return an error. It prints that message and exits with status 2.
[[noreturn]] GPUPROBE_API void exit_for_other_headers();

}  // namespace detail
}  // namespace gpuprobe
