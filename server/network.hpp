#pragma once

#include "service/call.hpp"

namespace gpuprobe {

// What protects the daemon's TCP ports. Secrets are kept here and never logged.
struct Network {
  // PEM; both or neither.
  std::string certificate;
  std::string private_key;
  std::optional<std::string> read_token;
  std::optional<std::string> write_token;

  bool has_tls() const { return !certificate.empty(); }

  // Refuses a certificate and key that are not a pair in PEM form.
  Result<> check_tls() const;

  // Refuses an address that is no HOST:PORT, or that is beyond loopback without TLS and a token.
  Result<> admit(std::string_view address) const;

  // The role that the value of an Authorization header earns.
  Role role_of(std::string_view authorization) const;
};

// In time that does not depend on where they differ.
bool same_secret(std::string_view a, std::string_view b);

}  // namespace gpuprobe
