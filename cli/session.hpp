#pragma once

#include <gpuprobe/types/device.hpp>

#include "arguments/options.hpp"
#include "client/connect.hpp"
#include "io/json.hpp"
#include "service/api.hpp"

namespace gpuprobe {

// One run of a command: its service and its output.
class Session {
 public:
  // --json was given.
  bool json = false;
  // Read by the first api().
  ConnectOptions connection;

  Api& api();
  bool is_connected() const { return api_ != nullptr; }

  template <class Request>
  Result<typename Request::Response> call(const Request& request) {
    auto response = api().call(request);
    if (response) store_ = response->store;
    return response;
  }
  // The daemon or database that answered last.
  const std::string& store() const { return store_; }

  // To standard output.
  void print(std::string_view text);
  template <class T>
  void print_json(const T& value) {
    print(to_json(value, JsonStyle::kIndented));
    print("\n");
  }
  // One line to standard error.
  void tell(std::string_view message);

 private:
  std::shared_ptr<Api> api_;
  std::string store_;
};

// The repeating --gpu option.
class GpuOption {
 public:
  void declare(Options& options);
  bool given() const { return !names_.empty(); }
  // Reads the names that are files, since the service opens no paths.
  Result<std::vector<GpuRef>> references() const;
  // Never empty. Tells the user which variants an ambiguous name could mean.
  Result<std::vector<Profile>> profiles(Session& session) const;

 private:
  std::vector<std::string> names_;
};

// One name as --gpu takes it.
Result<GpuRef> gpu_reference(const std::string& name);
Result<std::vector<Profile>> resolve_profiles(Session& session, std::vector<GpuRef> references);

}  // namespace gpuprobe
