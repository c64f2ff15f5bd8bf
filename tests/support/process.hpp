#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>

#include "io/json.hpp"
#include "tests/support/fixtures.hpp"

namespace gpuprobe::testing {

using Arguments = std::vector<std::string>;
// Added to this process's environment, less its GPUPROBE_ variables.
using Environment = std::map<std::string, std::string>;

struct Outcome {
  // 128 plus the signal, for a process that was killed.
  int status = 0;
  std::string out;
  std::string err;

  template <class T>
  T json() const {
    if (out.empty()) throw std::runtime_error("no output; standard error: " + err);
    return must(from_json<T>(out));
  }
};

// A child whose output goes to files. It is killed if it outlives this.
class Process {
 public:
  explicit Process(const Arguments& command, const Environment& environment = {},
                   std::string_view input = "");
  ~Process();

  pid_t pid() const { return pid_; }
  void signal(int number) const;
  bool running();
  // So far.
  std::string out() const;
  std::string err() const;
  Outcome wait();

 private:
  Scratch files_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

inline Outcome run(const Arguments& command, const Environment& environment = {},
                   std::string_view input = "") {
  return Process(command, environment, input).wait();
}

// Whether the condition came true within 30 seconds.
bool eventually(const std::function<bool()>& condition);

// A GPUPROBE_HOME of its own, on a machine whose driver sees no GPU.
class Home : public Scratch {
 public:
  Home();

  // From now on the driver replays this many H100s. tests/driver/stand_in.cpp lists more settings.
  void plug_in_h100(int count = 1);

  Outcome gpuprobe(Arguments arguments, std::string_view input = "") const;
  // Returns once it serves. A daemon stops when it is destroyed.
  std::unique_ptr<Process> start_daemon(Arguments arguments = {}) const;
  std::string address() const { return "unix:" + path("gpuprobe.sock"); }

  Environment environment;
};

}  // namespace gpuprobe::testing
