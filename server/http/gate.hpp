#pragma once

#include "server/network.hpp"

struct x509_st;

namespace gpuprobe::http {

// Decides which requests are meant for this daemon, and who sent them. Thread-safe.
class Gate {
 public:
  // `address` is the HOST:PORT that is served.
  static Result<Gate> create(std::string_view address, const Network& network);

  bool beyond_loopback() const { return beyond_loopback_; }
  std::string_view scheme() const { return network_.has_tls() ? "https://" : "http://"; }

  // Another site can point its own name at this address, and the browser then lets it read.
  bool serves_host(std::string_view host) const;
  bool is_own_origin(std::string_view origin, std::string_view host) const;

  // A token that lasts as long as this process. That of the empty owner is the administrator's.
  std::string token_for(std::string_view owner) const;
  // Anonymous unless the value of the Authorization header holds a good token.
  Caller identify(std::string_view authorization) const;

 private:
  Network network_;
  bool beyond_loopback_ = false;
  std::shared_ptr<x509_st> certificate_;
  std::array<unsigned char, 32> secret_{};
};

}  // namespace gpuprobe::http
