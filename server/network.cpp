#include "server/network.hpp"

#include <openssl/crypto.h>
#include <openssl/pem.h>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "io/address.hpp"

namespace gpuprobe {

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

Result<> Network::check_tls() const {
  const auto reader = [](const std::string& pem) {
    return std::unique_ptr<BIO, int (*)(BIO*)>(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  };
  // OpenSSL would ask the terminal for one.
  pem_password_cb* no_passphrase = [](char*, int, int, void*) { return -1; };
  const std::unique_ptr<X509, void (*)(X509*)> leaf(
      PEM_read_bio_X509(reader(certificate).get(), nullptr, no_passphrase, nullptr), X509_free);
  if (!leaf) return invalid("--tls-cert holds no certificate in PEM form");
  const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
      PEM_read_bio_PrivateKey(reader(private_key).get(), nullptr, no_passphrase, nullptr),
      EVP_PKEY_free);
  if (!key) return invalid("--tls-key holds no private key in PEM form without a passphrase");
  if (X509_check_private_key(leaf.get(), key.get()) == 1) return {};
  return invalid("--tls-key is not the key of the first certificate in --tls-cert");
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
