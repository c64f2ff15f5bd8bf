#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <gpuprobe/types/records.hpp>

#include "cli/command.hpp"
#include "core/base/try.hpp"
#include "io/dashboard_link.hpp"
#include "io/file.hpp"
#include "io/spawn.hpp"

namespace gpuprobe {
namespace {

constexpr Bytes kLargestLink = 16 * kKiB;

std::optional<DashboardLink> parse_link(const Result<std::string>& text) {
  if (!text) return std::nullopt;
  const Result<DashboardLink> link = from_json<DashboardLink>(*text);
  return link ? std::optional(*link) : std::nullopt;
}

std::optional<DashboardLink> link_of_own_daemon() {
  const Descriptor file(open(dashboard_link_path().c_str(), O_RDONLY | O_CLOEXEC));
  const bool daemon_runs = file && flock(file.get(), LOCK_SH | LOCK_NB) != 0;
  return daemon_runs ? parse_link(read_file(dashboard_link_path(), kLargestLink)) : std::nullopt;
}

std::optional<DashboardLink> link_from_shared_daemon(const std::string& daemon_socket) {
  sockaddr_un address{.sun_family = AF_UNIX};
  dashboard_link_socket(daemon_socket).copy(address.sun_path, sizeof address.sun_path - 1);
  const Descriptor connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const timeval patience{.tv_sec = 5};
  setsockopt(connection.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  if (connect(connection.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    return std::nullopt;
  }
  std::string text(kLargestLink, '\0');
  text.resize(std::max<ssize_t>(recv(connection.get(), text.data(), text.size(), MSG_WAITALL), 0));
  return parse_link(text);
}

// `store` names the daemon that answers this user's commands.
Result<DashboardLink> find_link(const std::string& store) {
  if (const auto own = link_of_own_daemon(); own && own->store == store) return *own;
  constexpr std::string_view kUnix = "unix:";
  // A daemon's name ends in its socket, which a container may have mounted elsewhere.
  const std::string named = store.substr(std::min(store.find(kUnix), store.size()));
  const std::string address = environment("GPUPROBE_ADDRESS").value_or(named);
  if (!address.starts_with(kUnix)) {
    return unavailable(
        "GPUPROBE_ADDRESS names a daemon on the network: open the address that it "
        "was given with --http, and sign in with your token");
  }
  if (const auto shared = link_from_shared_daemon(address.substr(kUnix.size()))) return *shared;
  return unavailable(
      store,
      " has no dashboard link for you: it runs with --http off, or keeps its link in "
      "another user's folder or GPUPROBE_HOME");
}

// In a session of its own, so that it outlives the terminal.
Result<pid_t> spawn_daemon(const std::string& log) {
  std::string program(PATH_MAX, '\0');
  if (readlink("/proc/self/exe", program.data(), program.size() - 1) < 0) {
    return system_error("cannot find gpuprobed");
  }
  program = program.substr(0, program.rfind('/')) + "/gpuprobed";
  GPUPROBE_TRY(make_folder_for(log, 0700));
  const Descriptor output(
      open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600));
  if (!output) return system_error(log);
  return spawn({.command = {program},
                .streams = {Spawn::kNothing, output.get(), output.get()},
                .closes_other_descriptors = true,
                .leads = POSIX_SPAWN_SETSID});
}

Result<DashboardLink> start_daemon(Session& session) {
  constexpr int kPollMicroseconds = 5000;
  constexpr int kPollsPerSecond = 1'000'000 / kPollMicroseconds;
  const std::string log = host_state_path("gpuprobed.log");
  const pid_t pid = GPUPROBE_TRY(spawn_daemon(log));
  for (int polls = 30 * kPollsPerSecond; polls > 0; --polls) {
    if (const auto link = link_of_own_daemon()) {
      if (link->pid == pid) session.tell(cat("started gpuprobed; to stop it: kill ", pid));
      return *link;
    }
    // It may have lost the socket to a daemon that started at the same moment.
    if (waitpid(pid, nullptr, WNOHANG) == pid) polls = std::min(polls, kPollsPerSecond);
    usleep(kPollMicroseconds);
  }
  const std::string said = GPUPROBE_TRY(read_file(log, kMiB));
  return unavailable("gpuprobed did not start: ", split(trim(said), '\n').back(), " (", log, ')');
}

class DashboardCommand : public Command {
 public:
  void declare(Options&) override {}

  Result<int> run(Session& session) override {
    const std::string store = GPUPROBE_TRY(session.call(StatusRequest{})).store;
    const bool no_daemon = store == database_path();
    const DashboardLink link = GPUPROBE_TRY(no_daemon ? start_daemon(session) : find_link(store));
    if (session.json) {
      session.print_json(link);
    } else {
      session.print(cat(printable(link.url), '\n'));
    }
    return kExitClean;
  }
};

const bool kDashboardRegistered = register_command<DashboardCommand>(
    {"dashboard", 60, "Print your link to the dashboard, starting a daemon if none runs",
     "gpuprobe dashboard\n"
     "xdg-open \"$(gpuprobe dashboard)\""});

}  // namespace
}  // namespace gpuprobe
