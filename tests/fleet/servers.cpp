#include "tests/fleet/servers.hpp"

#include <glob.h>
#include <unistd.h>

#include <csignal>

#include "io/file.hpp"

namespace gpuprobe::testing {
namespace {

constexpr uid_t kNobody = 65534;
constexpr int kPostgresPort = 5432;
constexpr int kPgBouncerPort = 6432;

void succeed(const Arguments& command) {
  const Outcome outcome = run(command);
  if (outcome.status != 0) throw std::runtime_error(outcome.out + outcome.err);
}

std::string postgres_program(const char* name) {
  glob_t found{};
  glob(cat("/usr/lib/postgresql/*/bin/", name).c_str(), GLOB_NOCHECK, nullptr, &found);
  std::string newest = found.gl_pathv[found.gl_pathc - 1];
  globfree(&found);
  return newest;
}

// PostgreSQL and PgBouncer refuse to run as root.
Arguments without_root(Arguments command) {
  if (geteuid() == 0)
    command.insert(command.begin(), {"setpriv", cat("--reuid=", kNobody), cat("--regid=", kNobody),
                                     "--clear-groups", "--pdeathsig=QUIT"});
  return command;
}

}  // namespace

Postgres::Postgres() {
  if (geteuid() == 0 && chown(folder_.path().c_str(), kNobody, kNobody) != 0)
    throw std::runtime_error("chown");
  succeed(command("initdb", {"--no-sync", "--auth=trust", "--username=gpuprobe", "--encoding=UTF8",
                             "--locale=C"}));
  start();
  if (environment("THROUGH_PGBOUNCER")) start_pgbouncer();
}

void Postgres::start_pgbouncer() {
  const std::string users = folder_.write("users", "\"gpuprobe\" \"hunter2secret\"\n");
  const std::string settings = folder_.write(
      "pgbouncer.ini",
      cat("[databases]\npostgres = host=", folder_.path(),
          "\n[pgbouncer]\nunix_socket_dir = ", folder_.path(), "\nlisten_port = ", kPgBouncerPort,
          "\nauth_type = trust\nauth_file = ", users,
          "\npool_mode = transaction\nserver_reset_query_always = 1\n",
          "server_round_robin = 1\nserver_login_retry = 0\nquery_wait_timeout = 3\n",
          "client_login_timeout = 3\n"));
  succeed({"chmod", "a+r", users, settings});
  pgbouncer_ = std::make_unique<Process>(without_root({"/usr/sbin/pgbouncer", settings}));
  if (!eventually([&] { return pgbouncer_->err().find("process up") != std::string::npos; }))
    throw std::runtime_error(pgbouncer_->err());
}

Postgres::~Postgres() { stop(); }

Arguments Postgres::command(const char* program, const Arguments& arguments) const {
  Arguments all{"env", "-C", "/", postgres_program(program), "-D", folder_.path("data")};
  all.insert(all.end(), arguments.begin(), arguments.end());
  return without_root(all);
}

std::string Postgres::settings_for(int port) const {
  return cat("host=", folder_.path(), " port=", port,
             " user=gpuprobe dbname=postgres password=hunter2secret");
}

std::string Postgres::settings() const {
  return settings_for(pgbouncer_ ? kPgBouncerPort : kPostgresPort);
}

void Postgres::start() {
  server_ = std::make_unique<Process>(command("postgres", {"-k", folder_.path(), "-h", ""}),
                                      Environment{{"LC_ALL", "C"}});
  if (!eventually([&] { return server_->err().find("ready to accept") != std::string::npos; }))
    throw std::runtime_error(server_->err());
}

void Postgres::stop(int signal) {
  if (!server_->running()) return;
  server_->signal(signal);
  server_->wait();
}

void Postgres::run_client(const char* program, const Arguments& arguments) const {
  Arguments all{postgres_program(program), "--dbname", settings_for(kPostgresPort)};
  all.insert(all.end(), arguments.begin(), arguments.end());
  succeed(all);
}

void Postgres::run_sql(const std::string& sql) const { run_client("psql", {"-Xc", sql}); }

Credentials::Credentials() {
  write("read", "0123456789-read-only\n");
  write("write", "0123456789-read-write\n");
  write("wrong", "0123456789-not-a-token\n");
  succeed({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
           "-nodes", "-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
           path("key"), "-out", path("certificate")});
}

std::unique_ptr<GrpcApi> Credentials::client(const std::string& address, const char* token) const {
  return std::make_unique<GrpcApi>(
      Endpoint{address, path(token), path("certificate"), std::chrono::seconds(60)});
}

Hub::Hub(const Postgres& database, const Credentials& credentials) : credentials_(credentials) {
  home_.environment["GPUPROBE_POSTGRES"] = database.settings();
  start();
}

void Hub::start() {
  process = home_.start_daemon(
      {"--hub", "--listen", address_, "--tls-cert", credentials_.path("certificate"), "--tls-key",
       credentials_.path("key"), "--read-token-file", credentials_.path("read"),
       "--write-token-file", credentials_.path("write")});
  const std::string log = process->err();
  const std::size_t start = log.find("127.0.0.1:");
  address_ = log.substr(start, log.find(' ', start) - start);
}

std::string Hub::metrics() const {
  const std::string log = process->err();
  const std::size_t start = log.find("https://");
  return run({"curl", "-sS", "--noproxy", "*", "--cacert", credentials_.path("certificate"), "-H",
              "Authorization: Bearer 0123456789-read-only",
              log.substr(start, log.find('\n', start) - start) + "metrics"})
      .out;
}

Record ban(Count block, std::string gpu) {
  return {.choice = Choice{.kernel = "k",
                           .gpu = std::move(gpu),
                           .values = {{"block", block}},
                           .kind = ChoiceKind::kBad}};
}

}  // namespace gpuprobe::testing
