#pragma once

#include "arguments/options.hpp"
#include "server/network.hpp"

namespace gpuprobe {

// gpuprobed's command line.
struct Settings {
  std::optional<std::string> socket;
  bool shared = false;
  bool no_administrators = false;
  std::string http = "127.0.0.1:0";
  std::optional<std::string> listen;
  std::optional<std::string> certificate_file;
  std::optional<std::string> key_file;
  std::optional<std::string> read_token_file;
  std::optional<std::string> write_token_file;
  std::optional<Count> probe_every;
  std::optional<Count> probe_timeout;
  std::optional<std::string> labels_file;
  bool hub = false;
  std::vector<std::string> sync_to;
  std::optional<std::string> sync_token_file;
  std::optional<std::string> sync_authority_file;
  bool probe_once = false;
  bool version = false;

  void declare(Options& options);
  bool serves_http() const { return http != "off"; }
  // Reads the certificate and tokens, and refuses addresses that they do not protect.
  Result<Network> network() const;
};

const Usage& daemon_usage();

}  // namespace gpuprobe
