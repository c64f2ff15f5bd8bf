#include "cli/render/progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "core/base/text.hpp"

namespace gpuprobe {
namespace {

constexpr std::chrono::milliseconds kInterval{100};
constexpr int kWidth = 30;

}  // namespace

ProgressBar::ProgressBar(std::string_view label)
    : label_(label),
      terminal_(isatty(STDERR_FILENO) != 0),
      next_(std::chrono::steady_clock::now() + kInterval) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs("\r\033[K", stderr);
}

void ProgressBar::show(double fraction) {
  if (!terminal_ || std::chrono::steady_clock::now() < next_) return;
  next_ = std::chrono::steady_clock::now() + kInterval;
  drawn_ = true;
  const int percent = std::clamp(static_cast<int>(fraction * 100), 0, 100);
  const std::string bar = std::string(percent * kWidth / 100, '#').append(kWidth, '.');
  std::fputs(cat('\r', label_, " [", bar.substr(0, kWidth), "] ", percent, '%').c_str(), stderr);
}

}  // namespace gpuprobe
