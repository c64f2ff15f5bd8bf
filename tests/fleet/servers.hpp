#pragma once

#include <csignal>
#include <gpuprobe/types/records.hpp>

#include "client/remote/grpc_api.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {

// A PostgreSQL of its own, on a Unix socket. If THROUGH_PGBOUNCER is set, settings() leads to a
// PgBouncer in transaction mode, which discards the session's state after every transaction.
class Postgres {
 public:
  Postgres();
  ~Postgres();

  std::string settings() const;
  void start();
  // SIGQUIT is as a crash, and SIGINT is clean.
  void stop(int signal = SIGQUIT);
  void run_sql(const std::string& sql) const;
  // One of its client programs, such as pg_dump.
  void run_client(const char* program, const Arguments& arguments) const;

 private:
  Arguments command(const char* program, const Arguments& arguments) const;
  std::string settings_for(int port) const;
  void start_pgbouncer();

  Scratch folder_;
  std::unique_ptr<Process> server_;
  std::unique_ptr<Process> pgbouncer_;
};

// A certificate for localhost, and the two tokens.
struct Credentials : Scratch {
  Credentials();
  std::unique_ptr<GrpcApi> client(const std::string& address, const char* token = "write") const;
};

// A hub with TLS on loopback, which keeps its port when it is started again.
class Hub {
 public:
  Hub(const Postgres& database, const Credentials& credentials);

  void start();
  const std::string& address() const { return address_; }
  std::string metrics() const;

  std::unique_ptr<Process> process;

 private:
  const Credentials& credentials_;
  Home home_;
  std::string address_ = "127.0.0.1:0";
};

Record ban(Count block, std::string gpu = "NVIDIA H100 80GB HBM3");

}  // namespace gpuprobe::testing
