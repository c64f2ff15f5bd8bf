// 256 clients on one daemon, beside a Watch reader that has stalled. usage: daemon_load [SECONDS]
#include <atomic>
#include <csignal>
#include <cstdio>
#include <gpuprobe/types/records.hpp>
#include <gpuprobe/types/suggest.hpp>
#include <random>
#include <thread>

#include "client/connect.hpp"
#include "tests/bench/usage.hpp"
#include "tests/support/process.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

bool any_call(Api& api, std::minstd_rand& random) {
  static const Kernel kKernel = h100_kernel("regs_b");
  const Launch launch{"regs_b", Dim3{Count(random() % 99999)}, Dim3{Count(random() % 1100)}};
  const unsigned draw = random() % 100;
  if (draw < 2)
    return static_cast<bool>(api.call(PutRequest{{{.launch = SeenLaunch{.launch = launch}}}}));
  if (draw < 4) return static_cast<bool>(api.call(ListRequest{.kind = RecordKind::kDevice}));
  if (draw < 14) return static_cast<bool>(api.call(BindRequest{"some kernel"}));
  if (draw < 24)
    return static_cast<bool>(
        api.call(SuggestRequest{.kernels = {kKernel}, .problem = {{Count(random())}}}));
  return static_cast<bool>(api.call(CheckRequest{.kernels = {kKernel}, .launches = {launch}}));
}

void load(int seconds) {
  Home home;
  home.plug_in_h100();
  const auto daemon = home.start_daemon();
  const Process watcher({"/proc/self/exe", "watch", home.address()});
  std::this_thread::sleep_for(std::chrono::seconds(1));
  watcher.signal(SIGSTOP);
  std::atomic<long> calls = 0;
  std::atomic<long> errors = 0;
  std::vector<std::jthread> clients;
  for (int i = 0; i < 256; ++i) {
    clients.emplace_back([&, i](const std::stop_token& stop) {
      std::minstd_rand random(i + 1);
      std::shared_ptr<Api> api;
      while (!stop.stop_requested()) {
        if (!api || random() % 1000 == 0) api = connect({.address = home.address()});
        ++(any_call(*api, random) ? calls : errors);
        std::this_thread::sleep_for(std::chrono::milliseconds(random() % 100));
      }
    });
  }
  for (int tenth = 1; tenth <= 10; ++tenth) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100 * seconds));
    std::printf("%4d s: %ld calls, %ld errors, %.1f MiB\n", tenth * seconds / 10, calls.load(),
                errors.load(), resident_mib(daemon->pid()));
    std::fflush(stdout);
  }
  for (std::jthread& client : clients) client.request_stop();
}

}  // namespace
}  // namespace gpuprobe::testing

int main(int argc, char** argv) {
  using namespace gpuprobe;
  if (argc == 3)
    return connect({.address = argv[2]})->call(WatchRequest{.after_revision = 1, .wait_ms = 60'000})
               ? 0
               : 1;
  testing::load(argc > 1 ? std::stoi(argv[1]) : 600);
}
