#pragma once

#include <gpuprobe/types/device.hpp>

#include "arguments/options.hpp"
#include "client/connect.hpp"
#include "io/json.hpp"
#include "io/user.hpp"
#include "service/api.hpp"

namespace gpuprobe {

template <class Request>
concept HasAuthor = requires {
  &Request::author;
};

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
  requires(!HasAuthor<Request>) Result<typename Request::Response> call(const Request& request) {
    return send(request);
  }
  // A request that writes is sent in this user's name.
  template <HasAuthor Request>
  Result<typename Request::Response> call(Request request) {
    request.author = own_user_name();
    return send(request);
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
  template <class Request>
  Result<typename Request::Response> send(const Request& request) {
    auto response = api().call(request);
    if (response) store_ = response->store;
    return response;
  }

  std::shared_ptr<Api> api_;
  std::string store_;
};

// The repeating --gpu option.
class GpuOption {
 public:
  void declare(Options& options);
  void declare(Options& options, std::string help) {
    options.texts("--gpu", "GPU", names_, std::move(help));
  }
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
Result<std::vector<GpuRef>> gpu_references(const std::vector<std::string>& names);
Result<std::vector<Profile>> resolve_profiles(Session& session, std::vector<GpuRef> references);

}  // namespace gpuprobe
