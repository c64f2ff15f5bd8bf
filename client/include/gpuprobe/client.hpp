#pragma once

#include <any>
#include <gpuprobe/detail/same_headers.hpp>
#include <gpuprobe/types/explain.hpp>
#include <gpuprobe/types/occupancy.hpp>
#include <gpuprobe/types/records.hpp>
#include <gpuprobe/types/suggest.hpp>

namespace gpuprobe {

class Api;

// Calls any method of the service. It needs no GPU. It is thread-safe, and its copies share one
// connection, which is opened again when the daemon restarts. A call waits at most a minute, plus
// any wait that its request asks for.
class GPUPROBE_API Client {
 public:
  // Uses the store that the command line would use. It fails if that is a daemon that is away.
  [[gnu::always_inline]] static inline Result<Client> connect();
  // Uses the daemon at "unix:PATH" or "HOST:PORT". In gpuprobe::offline the address is the path
  // of an exported file.
  [[gnu::always_inline]] static inline Result<Client> connect(const std::string& address);

  // Each request names its response: a CheckRequest gives a CheckResponse, and so on.
  template <class Request>
  Result<typename Request::Response> call(const Request& request) const {
    if (!detail::same_headers<detail::fingerprint<Request>()>() ||
        !detail::same_headers<detail::fingerprint<typename Request::Response>()>()) {
      return detail::other_headers();
    }
    typename Request::Response response;
    const Result<> done = invoke(Request::kMethod, &request, &response);
    if (!done) return done.error();
    return response;
  }

  // Calls a method by its name, such as "Check", with the request and the response as JSON.
  Result<std::string> call(std::string_view method, std::string_view request) const;

 private:
  Client(Api& api, std::any owner) : api_(&api), owner_(std::move(owner)) {}
  static Result<Client> open(const std::string* address);
  Result<> invoke(std::string_view method, const void* request, void* response) const;

  Api* api_;
  // Holds a std::shared_ptr to the Api, whose own header is slow to compile.
  std::any owner_;
};

namespace detail {
constexpr Fingerprint kClientFingerprint = fingerprint<Error, Result<>, Result<Client>>();
}

inline Result<Client> Client::connect() {
  return detail::same_headers<detail::kClientFingerprint>() ? open(nullptr)
                                                            : detail::other_headers();
}
inline Result<Client> Client::connect(const std::string& address) {
  return detail::same_headers<detail::kClientFingerprint>() ? open(&address)
                                                            : detail::other_headers();
}

}  // namespace gpuprobe
