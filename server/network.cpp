#include "server/network.hpp"

#include <openssl/crypto.h>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "io/address.hpp"

namespace gpuprobe {

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

Result<> Network::admit(std::string_view address) const {
  constexpr Count kLastPort = 65535;
  const std::size_t colon = address.rfind(':');
  const Result<Count> port = parse_count(address.substr(colon + 1));
  if (colon == std::string_view::npos || colon == 0 || !port || *port > kLastPort) {
    return invalid(quoted(address), " is not HOST:PORT");
  }
  if (is_loopback(address) || (has_tls() && (read_token || write_token))) return {};
  return denied(address,
                " is beyond loopback, which needs TLS (--tls-cert and --tls-key) and a "
                "credential (--read-token-file or --write-token-file)");
}

Role Network::role_of(std::string_view authorization) const {
  constexpr std::string_view kScheme = "Bearer ";
  if (!authorization.starts_with(kScheme)) return Role::kAnonymous;
  authorization.remove_prefix(kScheme.size());
  if (write_token && same_secret(authorization, *write_token)) return Role::kWriter;
  if (read_token && same_secret(authorization, *read_token)) return Role::kReader;
  return Role::kAnonymous;
}

}  // namespace gpuprobe
