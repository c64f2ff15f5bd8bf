#include "client/connect.hpp"

#include <unistd.h>

#include "client/remote/grpc_api.hpp"
#include "client/remote/socket_api.hpp"
#include "io/file.hpp"
#include "io/locations.hpp"
#include "service/service.hpp"
#include "service/store/sql/sql_store.hpp"

namespace gpuprobe {
namespace {

std::shared_ptr<Api> in_process(std::chrono::milliseconds patience) {
  const std::string path = database_path();
  auto service = std::make_shared<Service>(
      path, std::make_shared<SqlStore>(sqlite_database(path, patience)), probe_in_process());
  return std::make_shared<LocalApi>(std::move(service), Caller{Role::kAdministrator});
}

// The user's own daemon and this process share one database, so either may answer.
class OwnDaemon : public Api {
 public:
  explicit OwnDaemon(const Endpoint& endpoint)
      : daemon_(endpoint), fallback_(in_process(endpoint.deadline)) {}

  Result<> invoke(const Method& method, const void* request, void* response) override {
    constexpr std::chrono::seconds kPauseAfterTimeout{30};
    // The daemon may die after it has applied a write, which is then made here too.
    const Message copy = repeatable_copy(method, request);
    if (copy) request = copy.get();
    const bool writes = may_write(method);
    if (writes || Clock::now() >= silent_until_.load()) {
      auto [contact, result] = daemon_.attempt(method, request, response);
      if (contact == Contact::kAnswered) return std::move(result);
      // Otherwise a suspended daemon costs every question a whole deadline.
      if (contact != Contact::kAway) silent_until_ = Clock::now() + kPauseAfterTimeout;
      // The daemon may still apply this write when it resumes. If it were also made here, that late
      // copy could overwrite a newer change.
      if (contact == Contact::kLate && writes) return std::move(result);
    }
    return fallback_->invoke(method, request, response);
  }

 private:
  using Clock = RemoteApi::Clock;
  using Contact = RemoteApi::Contact;

  SocketApi daemon_;
  std::shared_ptr<Api> fallback_;
  std::atomic<Clock::time_point> silent_until_;
};

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

}  // namespace

std::shared_ptr<Api> connect(const ConnectOptions& options) {
  if (options.own_database) return in_process(options.deadline);
  Endpoint endpoint{
      .address = options.address.value_or(environment("GPUPROBE_ADDRESS").value_or("")),
      .token_file = environment("GPUPROBE_TOKEN_FILE"),
      .authority_file = environment("GPUPROBE_CA_FILE"),
      .deadline = options.deadline};
  if (endpoint.address.starts_with('/') || endpoint.address.starts_with('.'))
    endpoint.address.insert(0, "unix:");
  if (endpoint.address.starts_with("unix:")) return std::make_shared<SocketApi>(endpoint);
  if (!endpoint.address.empty()) {
    endpoint.settings = "GPUPROBE_ADDRESS and, for TLS, GPUPROBE_CA_FILE";
    return std::make_shared<GrpcApi>(endpoint);
  }
  if (exists(socket_path())) {
    endpoint.address = "unix:" + socket_path();
    return std::make_shared<OwnDaemon>(endpoint);
  }
  // The folder outlasts a restart of the machine's daemon, which the socket does not.
  const std::string system_socket = kSystemSocket;
  if (!environment("GPUPROBE_HOME") && exists(system_socket.substr(0, system_socket.rfind('/')))) {
    endpoint.address = "unix:" + system_socket;
    return std::make_shared<SocketApi>(endpoint);
  }
  return in_process(options.deadline);
}

}  // namespace gpuprobe
