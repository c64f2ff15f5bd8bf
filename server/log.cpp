#include "server/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

namespace gpuprobe {

void write_log(LogLevel level, std::string_view message) {
  constexpr std::array kLevels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  static const auto logger = spdlog::stderr_color_mt("gpuprobed");
  logger->log(kLevels[static_cast<std::size_t>(level)], spdlog::string_view_t(printable(message)));
}

}  // namespace gpuprobe
