#pragma once

#include "core/base/text.hpp"

// The daemon's log, on standard error. Only log.cpp sees spdlog, which is slow to compile.
namespace gpuprobe {

enum class LogLevel { kInfo, kWarning, kError };

// Control characters are replaced, so that a client's text cannot forge a line.
void write_log(LogLevel level, std::string_view message);

template <class... Parts>
void log_info(const Parts&... parts) {
  write_log(LogLevel::kInfo, cat(parts...));
}
template <class... Parts>
void log_warning(const Parts&... parts) {
  write_log(LogLevel::kWarning, cat(parts...));
}

// Logs a call that had no valid token. Anyone can send those, so at most one line is written every
// ten seconds, with the count so far.
void log_refused_token(std::string_view protocol);

}  // namespace gpuprobe
