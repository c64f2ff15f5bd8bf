#include <absl/synchronization/mutex.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/file_system.hpp"
#include "io/locations.hpp"
#include "server/grpc/socket_server.hpp"
#include "server/http/serve.hpp"
#include "server/log.hpp"
#include "server/probe/child.hpp"
#include "server/probe/prober.hpp"
#include "server/settings.hpp"
#include "server/sync/postgres.hpp"
#include "server/sync/syncer.hpp"
#include "service/store/sql/sql_store.hpp"
#include "version.hpp"

namespace gpuprobe {
namespace {

// Over gRPC. A hub has one for each node.
constexpr std::size_t kMostLongPolls = 4096;
constexpr std::size_t kMostLongPollsOfAHub = 16384;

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

// Serves --listen and --http until the result is destroyed.
Result<std::vector<std::shared_ptr<void>>> serve_ports(const Settings& settings,
                                                       const Network& network,
                                                       const std::string& name,
                                                       const std::shared_ptr<Service>& service,
                                                       CallThreads& threads) {
  std::vector<std::shared_ptr<void>> servers;
  if (settings.listen)
    servers.push_back(
        GPUPROBE_TRY(GrpcServer::on_tcp(*settings.listen, network, *service, threads)));
  if (settings.serves_http())
    servers.push_back(
        GPUPROBE_TRY(http::serve(settings.http, network, name, service,
                                 settings.shared ? settings.socket.value_or(socket_path()) : "")));
  return servers;
}

void wait_for_stop(const sigset_t& signals, const std::function<void()>& on_hangup) {
  for (int signal = 0; sigwait(&signals, &signal) == 0 && signal == SIGHUP;) on_hangup();
  log_info("stopping");
}

Result<> serve_node(const Settings& settings, const Network& network, const sigset_t& signals) {
  const std::string path = settings.socket.value_or(socket_path());
  ListeningSocket socket = GPUPROBE_TRY(ListeningSocket::claim(path, settings.shared));
  const auto store = std::make_shared<SqlStore>(sqlite_database(database_path()));
  GPUPROBE_TRY(store->revision());
  const auto prober = std::make_shared<Prober>(
      store, Prober::Plan{std::chrono::seconds(settings.probe_every.value_or(300)),
                          std::chrono::seconds(settings.probe_timeout.value_or(60)),
                          settings.labels_file, !settings.sync_to.empty()});
  std::optional<Syncer> syncer;
  SyncReporter sync_status;
  if (!settings.sync_to.empty()) {
    const bool is_shared = sharing_of(database_path()) != Sharing::kOneHost;
    syncer.emplace(*store, is_shared ? host_label() : "", *prober, settings.sync_to,
                   Endpoint{.token_file = settings.sync_token_file,
                            .authority_file = settings.sync_authority_file});
    sync_status = [&] { return syncer.value().status(); };
  }
  const std::string name = cat("gpuprobed at unix:", path);
  const auto service = std::make_shared<Service>(name, store, prober, sync_status);
  CallThreads threads(kMostLongPolls);
  const auto ports = GPUPROBE_TRY(serve_ports(settings, network, name, service, threads));
  const SocketServer server(std::move(socket), *service, threads, !settings.no_administrators);
  log_info("gpuprobed ", kVersion, " serves unix:", path, " from ", database_path());
  wait_for_stop(signals, [&] { prober->probe_now(); });
  store->stop_waiting();
  prober->stop();
  return {};
}

Result<> serve_hub(const Settings& settings, const Network& network, const sigset_t& signals) {
  struct NoGpus : LocalGpus {
    std::shared_ptr<const ProbeOutcome> latest() override {
      return ProbeOutcome::of(unavailable("this is a hub, whose fleet is --gpu stored"));
    }
  };
  const Database database =
      GPUPROBE_TRY(postgres_database(environment("GPUPROBE_POSTGRES").value_or("")));
  const auto store = std::make_shared<SqlStore>(database);
  // The database may come up later than the hub.
  if (const Result<Written> made = store->put({}, {}); !made) log_warning(made.error().message);
  const std::string name = cat("the hub on ", database.name);
  const auto service = std::make_shared<Service>(name, store, std::make_shared<NoGpus>());
  CallThreads threads(kMostLongPollsOfAHub);
  const auto ports = GPUPROBE_TRY(serve_ports(settings, network, name, service, threads));
  log_info("gpuprobed ", kVersion, " serves a fleet from ", database.name);
  wait_for_stop(signals, [] {});
  store->stop_waiting();
  return {};
}

Result<> serve(const Settings& settings) {
  const Network network = GPUPROBE_TRY(settings.network());
  const sigset_t signals = block_signals();
  allow_many_connections();
  // Debian builds Abseil with this on, and gRPC then spends a twentieth of its time in it.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // gRPC's own log would repeat each error in another form, and any stranger could fill it.
  setenv("GRPC_VERBOSITY", "NONE", /*overwrite=*/0);
  return (settings.hub ? serve_hub : serve_node)(settings, network, signals);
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
  // Otherwise the memory of each batch goes back to the kernel, and a third of the next one's time
  // is page faults.
  mallopt(M_MMAP_THRESHOLD, 4 * gpuprobe::kMiB);
  mallopt(M_TRIM_THRESHOLD, 8 * gpuprobe::kMiB);
  const gpuprobe::Result<> result = gpuprobe::run(std::vector<std::string>(argv + 1, argv + argc));
  if (!result) write_log(gpuprobe::LogLevel::kError, result.error().message);
  return result ? 0 : 2;
}
