#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/locations.hpp"
#include "server/grpc/socket_server.hpp"
#include "server/http/serve.hpp"
#include "server/log.hpp"
#include "server/probe/child.hpp"
#include "server/probe/prober.hpp"
#include "server/settings.hpp"
#include "service/store/sql/sql_store.hpp"
#include "version.hpp"

namespace gpuprobe {
namespace {

// Called before any thread starts, so that only sigwait() sees these.
sigset_t block_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  return signals;
}

void allow_many_connections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

Result<> serve(const Settings& settings) {
  const Network network = GPUPROBE_TRY(settings.network());
  const sigset_t signals = block_signals();
  allow_many_connections();
  const std::string path = settings.socket.value_or(socket_path());
  ListeningSocket socket = GPUPROBE_TRY(ListeningSocket::claim(path, settings.shared));

  const auto store = std::make_shared<SqlStore>(sqlite_database(database_path()));
  GPUPROBE_TRY(store->revision());
  const auto prober =
      std::make_shared<Prober>(store, std::chrono::seconds(settings.probe_every.value_or(300)),
                               std::chrono::seconds(settings.probe_timeout.value_or(60)));
  const auto service = std::make_shared<Service>(cat("gpuprobed at unix:", path), store, prober);

  std::shared_ptr<void> tcp;
  std::shared_ptr<void> http;
  if (settings.listen) tcp = GPUPROBE_TRY(serve_grpc_on_tcp(*settings.listen, network, service));
  if (settings.serves_http()) http = GPUPROBE_TRY(serve_http(settings.http, network, service));
  const SocketServer server(std::move(socket), service);
  log_info("gpuprobed ", kVersion, " serves unix:", path, " from ", database_path());

  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGHUP;) prober->probe_now();
  log_info("stopping");
  store->stop_waiting();
  prober->stop();
  return {};
}

Result<> run(std::span<const std::string> arguments) {
  Settings settings;
  Options options;
  settings.declare(options);
  if (const auto help = GPUPROBE_TRY(parse(daemon_usage(), options, arguments))) {
    return write_all(STDOUT_FILENO, *help);
  }
  if (settings.version) return write_all(STDOUT_FILENO, cat("gpuprobed ", kVersion, '\n'));
  return settings.probe_once ? print_probe() : serve(settings);
}

}  // namespace
}  // namespace gpuprobe

int main(int argc, char** argv) {
  const gpuprobe::Result<> result = gpuprobe::run(std::vector<std::string>(argv + 1, argv + argc));
  if (!result) write_log(gpuprobe::LogLevel::kError, result.error().message);
  return result ? 0 : 2;
}
