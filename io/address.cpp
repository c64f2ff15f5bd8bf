#include "io/address.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include "core/base/try.hpp"
#include "io/file.hpp"

namespace gpuprobe {

bool is_loopback(std::string_view address) {
  const std::string host(address.substr(0, address.rfind(':')));
  in_addr numeric{};
  if (inet_pton(AF_INET, host.c_str(), &numeric) == 1) return ntohl(numeric.s_addr) >> 24 == 127;
  return host == "localhost" || host == "[::1]";
}

Result<std::string> read_token(const std::string& path) {
  constexpr std::size_t kShortest = 16;
  const std::string text = GPUPROBE_TRY(read_text(path, 4 * kKiB));
  const std::string_view token = trim(text);
  if (token.size() < kShortest ||
      !std::all_of(token.begin(), token.end(), [](char c) { return c > ' ' && c <= '~'; })) {
    return invalid(path, ": a token is one line of at least ", kShortest,
                   " visible ASCII characters, such as `openssl rand -hex 32` prints");
  }
  return std::string(token);
}

}  // namespace gpuprobe
