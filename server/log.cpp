#include "server/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <atomic>
#include <chrono>

namespace gpuprobe {

void write_log(LogLevel level, std::string_view message) {
  constexpr std::array kLevels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  static const auto logger = spdlog::stderr_color_mt("gpuprobed");
  logger->log(kLevels[static_cast<std::size_t>(level)], spdlog::string_view_t(printable(message)));
}

void log_refused_token(std::string_view protocol) {
  using Clock = std::chrono::steady_clock;
  static std::atomic<Count> refused = 0;
  static std::atomic<Clock::time_point> quiet_until;
  const Count total = ++refused;
  Clock::time_point until = quiet_until;
  if (Clock::now() >= until &&
      quiet_until.compare_exchange_strong(until, Clock::now() + std::chrono::seconds(10)))
    log_warning("refused a call over ", protocol, " without a valid token (", total, " so far)");
}

}  // namespace gpuprobe
