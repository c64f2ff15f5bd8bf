#include "server/settings.hpp"

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "io/address.hpp"
#include "io/file.hpp"

namespace gpuprobe {

const Usage& daemon_usage() {
  static const Usage usage{"gpuprobed",
                           "Probes this machine's GPUs, and serves gpuprobe over gRPC and HTTP",
                           "gpuprobed\n"
                           "gpuprobed --http 127.0.0.1:8750\n"
                           "gpuprobed --shared --socket /run/gpuprobe/gpuprobe.sock\n"
                           "gpuprobed --hub --listen 0.0.0.0:7447 --tls-cert hub.crt --tls-key "
                           "hub.key --write-token-file token\n"
                           "gpuprobed --sync-to hub.example:7447 --sync-token-file token"};
  return usage;
}

void Settings::declare(Options& options) {
  options.text("--socket", "PATH", socket, "The Unix socket for gRPC");
  options.flag("--shared", shared, "Serve every user of the machine, each with their own records");
  options.flag("--no-administrators", no_administrators,
               "Give even root only its own records, as for pods");
  options.text("--http", "HOST:PORT", http,
               "The dashboard's address, or off; by default a free port on loopback");
  options.text("--listen", "HOST:PORT", listen, "Serve gRPC on TCP too");
  options.text("--tls-cert", "FILE", certificate_file, "The certificate for --listen and --http");
  options.text("--tls-key", "FILE", key_file, "Its private key");
  options.text("--read-token-file", "FILE", read_token_file, "Holds the read-only credential");
  options.text("--write-token-file", "FILE", write_token_file, "Holds the read-write credential");
  options.count("--probe-every", probe_every, "Seconds between probes (300); SIGHUP probes now");
  options.count("--probe-timeout", probe_timeout, "Seconds to wait for the driver (60)");
  options.text("--labels-file", "FILE", labels_file, "Keep labels for Node Feature Discovery here");
  options.flag("--hub", hub,
               "Serve a fleet from PostgreSQL, named by GPUPROBE_POSTGRES or the PG variables");
  options.texts("--sync-to", "HOST:PORT", sync_to,
                "Exchange records with this hub. Repeat it for spares");
  options.text("--sync-token-file", "FILE", sync_token_file, "Holds the credential for the hub");
  options.text("--sync-ca", "FILE", sync_authority_file, "The certificates to trust for the hub");
  options.flag("--probe-once", probe_once, "Print what the driver says as JSON, and exit");
  options.flag("--version", version, "Print the version");
}

Result<Network> Settings::network() const {
  constexpr Count kYear = Count{365} * 24 * 3600;
  for (const std::optional<Count>& seconds : {probe_every, probe_timeout}) {
    if (seconds == 0 || seconds > kYear) return invalid("a time is from 1 to ", kYear, " seconds");
  }
  if (certificate_file.has_value() != key_file.has_value()) {
    return invalid("--tls-cert and --tls-key go together");
  }
  if (hub && !listen) return invalid("--hub needs --listen");
  if (hub && (!sync_to.empty() || socket || shared || labels_file))
    return invalid("a hub has no socket, GPUs or hub of its own");
  if (sync_to.empty() == sync_token_file.has_value())
    return invalid("--sync-to and --sync-token-file go together");
  if (sync_token_file) GPUPROBE_TRY(read_token(*sync_token_file));
  if (sync_authority_file) GPUPROBE_TRY(read_text(*sync_authority_file, kMiB));
  Network network;
  if (certificate_file) {
    network.certificate = GPUPROBE_TRY(read_text(*certificate_file, kMiB));
    network.private_key = GPUPROBE_TRY(read_text(*key_file, kMiB));
    GPUPROBE_TRY(network.check_tls());
  }
  if (read_token_file) network.read_token = GPUPROBE_TRY(read_token(*read_token_file));
  if (write_token_file) network.write_token = GPUPROBE_TRY(read_token(*write_token_file));
  if (network.read_token && network.read_token == network.write_token) {
    return invalid("the read-only and read-write credentials are the same");
  }
  if (listen) GPUPROBE_TRY(at("--listen", network.admit(*listen)));
  if (serves_http()) GPUPROBE_TRY(at("--http", network.admit(http)));
  return network;
}

}  // namespace gpuprobe
