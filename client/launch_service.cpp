#include "client/launch_service.hpp"

#include <atomic>

#include "client/connect.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds kDeadline{500};
constexpr std::chrono::seconds kPauseAfterTimeout{5};

class ShortDeadlineApi : public Api {
 public:
  Result<> invoke(const Method& method, const void* request, void* response) override {
    const Clock::time_point start = Clock::now();
    if (start < paused_until_.load()) return unavailable("the store did not answer a moment ago");
    Result<> result = api_->invoke(method, request, response);
    if (!result && Clock::now() - start >= kDeadline * 0.9)
      paused_until_ = Clock::now() + kPauseAfterTimeout;
    return result;
  }

 private:
  const std::shared_ptr<Api> api_ = connect({.deadline = kDeadline});
  std::atomic<Clock::time_point> paused_until_;
};

}  // namespace

Api& launch_service() {
  // Never destroyed, since other threads may launch while the process exits.
  static auto* const api = new ShortDeadlineApi;
  return *api;
}

}  // namespace gpuprobe
