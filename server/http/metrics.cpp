#include "server/http/metrics.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "version.hpp"

namespace gpuprobe::http {
namespace {

using Labels = std::vector<std::pair<std::string_view, std::string>>;

// Writes gauges. A family's samples must follow its heading.
class Exposition {
 public:
  void family(std::string_view name, std::string_view help) {
    name_ = cat("gpuprobe_", name);
    text_ += cat("# HELP ", name_, ' ', help, "\n# TYPE ", name_, " gauge\n");
  }

  void sample(const Labels& labels, Count value) {
    std::vector<std::string> pairs;
    for (const auto& [label, text] : labels) pairs.push_back(cat(label, "=\"", escaped(text), '"'));
    text_ += cat(name_, pairs.empty() ? "" : cat('{', join(pairs, ","), '}'), ' ', value, '\n');
  }

  const std::string& text() const { return text_; }

 private:
  static std::string escaped(std::string_view text) {
    std::string out;
    for (const char c : printable(text)) out += cat(c == '"' || c == '\\' ? "\\" : "", c);
    return out;
  }

  std::string name_;
  std::string text_;
};

struct GpuGauge {
  std::string_view name;
  std::string_view help;
  std::optional<Count> Profile::*fact;
};

constexpr GpuGauge kGpuGauges[] = {
    {"gpu_multiprocessors", "Streaming multiprocessors.", &Profile::multiprocessors},
    {"gpu_memory_bytes", "Global memory.", &Profile::global_memory},
    {"gpu_free_memory_bytes", "Free global memory at the last probe.", &Profile::free_memory},
    {"gpu_shared_per_block_bytes", "Shared memory of a block.", &Profile::shared_per_block},
    {"gpu_shared_per_block_optin_bytes", "Shared memory of a block that opts in.",
     &Profile::shared_per_block_optin},
    {"gpu_cuda_version", "The newest CUDA that the driver runs: 13000 for 13.0.",
     &Profile::cuda_version},
};

// As dcgm-exporter names them, so that the two can be joined.
Labels labels_of(const Profile& gpu) {
  return {{"gpu", cat(gpu.index.value_or(0))},
          {"UUID", gpu.uuid.value_or("")},
          {"modelName", gpu.name},
          {"Hostname", gpu.node.value_or("")},
          {"DCGM_FI_DRIVER_VERSION", gpu.driver_version.value_or("")}};
}

void add_gpus(const ProbeOutcome& probe, Exposition& out) {
  out.family("probe_success", "Whether the last probe of the driver worked.");
  out.sample({}, probe.error ? 0 : 1);
  std::vector<Profile> gpus;
  for (std::size_t i = 0; i < probe.gpus.size(); ++i) {
    gpus.emplace_back(*probe.gpus[i]).free_memory = probe.free_memory[i];
  }
  out.family("gpus", "GPUs in this machine.");
  out.sample({}, std::ssize(gpus));
  out.family("gpu_info", "A GPU of this machine; always 1.");
  for (const Profile& gpu : gpus) {
    Labels labels = labels_of(gpu);
    labels.emplace_back("compute_capability",
                        gpu.compute_capability ? to_text(*gpu.compute_capability) : "");
    out.sample(labels, 1);
  }
  for (const GpuGauge& gauge : kGpuGauges) {
    out.family(gauge.name, gauge.help);
    for (const Profile& gpu : gpus) {
      if (const auto value = gpu.*gauge.fact) out.sample(labels_of(gpu), *value);
    }
  }
}

void add_nodes(std::span<const Node> nodes, Exposition& out) {
  out.family("nodes", "Nodes that have reported to this hub's database.");
  const Count stale = std::ranges::count(nodes, true, &Node::stale);
  out.sample({{"state", "reporting"}}, std::ssize(nodes) - stale);
  out.sample({{"state", "stale"}}, stale);
  out.family("node_probe_success", "Whether a reporting node's last probe of its driver worked.");
  for (const Node& node : nodes) {
    // A node of version 0.1.0 does not say.
    if (node.stale || (node.gpus.empty() && !node.probe_error)) continue;
    out.sample({{"Hostname", node.name}, {"id", node.id}}, node.probe_error ? 0 : 1);
  }
}

void add_sync(const SyncStatus& sync, Exposition& out) {
  out.family("sync_success", "Whether the last exchange with the hub worked.");
  out.sample({}, sync.error ? 0 : 1);
  out.family("sync_unsent_records", "Records that the hub has not acknowledged.");
  out.sample({}, sync.unsent);
}

Result<> add_records(Api& api, Exposition& out) {
  out.family("records", "Stored records that the caller can see.");
  const StatusResponse status = GPUPROBE_TRY(api.call(StatusRequest{}));
  for (const auto& [kind, count] : status.records) out.sample({{"kind", kind}}, count);

  if (!status.nodes.empty()) add_nodes(status.nodes, out);
  if (status.sync) add_sync(*status.sync, out);

  std::map<std::pair<std::string, std::string>, Count> launches;
  ListRequest request{.kind = RecordKind::kLaunch};
  do {
    const ListResponse page = GPUPROBE_TRY(api.call(request));
    for (const Record& record : page.records) {
      const SeenLaunch& seen = record.launch.value();
      if (seen.dry.value_or(false)) continue;
      Count& total = launches[{seen.gpu, seen.repaired ? "repaired" : name_of(seen.verdict)}];
      total = saturating_add(total, std::max<Count>(seen.count, 0));
    }
    request.cursor = page.next_cursor;
  } while (request.cursor);
  out.family("launches", "Launches in the stored activity, by what became of them.");
  for (const auto& [key, count] : launches) {
    out.sample({{"modelName", key.first}, {"outcome", key.second}}, count);
  }
  return {};
}

}  // namespace

Result<std::string> metrics_text(const std::shared_ptr<Service>& service, const Caller& caller) {
  Exposition out;
  out.family("build_info", "The daemon's version; always 1.");
  out.sample({{"version", kVersion}}, 1);
  // Not through Devices, which would start a probe for every scrape.
  add_gpus(*service->local_gpus().latest(), out);
  if (caller.role != Role::kAnonymous) {
    LocalApi api(service, caller);
    GPUPROBE_TRY(add_records(api, out));
  }
  return out.text();
}

}  // namespace gpuprobe::http
