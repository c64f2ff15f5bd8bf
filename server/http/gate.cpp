#include "server/http/gate.hpp"

#include <arpa/inet.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <unistd.h>

#include "core/base/hash.hpp"
#include "core/base/try.hpp"
#include "io/address.hpp"
#include "io/file.hpp"

namespace gpuprobe::http {
namespace {

// The port is not compared, since tunnels and proxies change it.
std::string name_in(std::string_view host) {
  const std::size_t last = host.find_last_not_of("0123456789");
  return lower(last != std::string_view::npos && host[last] == ':' ? host.substr(0, last) : host);
}

bool is_numeric(const std::string& name) {
  in6_addr address{};
  if (name.starts_with('[') && name.ends_with(']')) {
    return inet_pton(AF_INET6, name.substr(1, name.size() - 2).c_str(), &address) == 1;
  }
  return inet_pton(AF_INET, name.c_str(), &address) == 1;
}

}  // namespace

Result<Gate> Gate::create(std::string_view address, const Network& network) {
  Gate gate;
  gate.network_ = network;
  gate.beyond_loopback_ = !is_loopback(address);
  if (getentropy(gate.secret_.data(), gate.secret_.size()) != 0) {
    return system_error("cannot make a token");
  }
  if (network.has_tls()) {
    const std::unique_ptr<BIO, int (*)(BIO*)> pem(BIO_new_mem_buf(network.certificate.c_str(), -1),
                                                  BIO_free);
    gate.certificate_.reset(PEM_read_bio_X509(pem.get(), nullptr, nullptr, nullptr), X509_free);
  }
  return gate;
}

bool Gate::serves_host(std::string_view host) const {
  const std::string name = name_in(host);
  // Health checks and scrapers use numeric addresses, which nobody can point elsewhere.
  if (is_loopback(name + ":0") || (beyond_loopback_ && is_numeric(name))) return true;
  return certificate_ && !name.empty() && !name.starts_with('.') &&
         X509_check_host(certificate_.get(), name.data(), name.size(), 0, nullptr) == 1;
}

bool Gate::is_own_origin(std::string_view origin, std::string_view host) const {
  return lower(origin) == lower(cat(scheme(), host));
}

std::string Gate::token_for(std::string_view owner) const {
  std::array<unsigned char, 32> signature{};
  const std::string message = cat("owner ", owner);
  if (HMAC(EVP_sha256(), secret_.data(), static_cast<int>(secret_.size()),
           reinterpret_cast<const unsigned char*>(message.data()), message.size(), signature.data(),
           nullptr) == nullptr) {
    throw std::runtime_error("cannot sign a token");
  }
  return cat(owner, owner.empty() ? "" : ".",
             to_hex({reinterpret_cast<const char*>(signature.data()), signature.size()}));
}

Caller Gate::identify(std::string_view authorization) const {
  constexpr std::string_view kScheme = "Bearer ";
  if (!authorization.starts_with(kScheme)) return {};
  const std::string_view token = authorization.substr(kScheme.size());
  const std::size_t dot = token.find('.');
  const std::string owner(token.substr(0, dot == std::string_view::npos ? 0 : dot));
  if (!same_secret(token, token_for(owner))) return {network_.role_of(authorization)};
  return {owner.empty() ? Role::kAdministrator : Role::kWriter, owner};
}

}  // namespace gpuprobe::http
