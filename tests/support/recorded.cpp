#include "tests/support/recorded.hpp"

#include "core/base/numbers.hpp"
#include "core/device/architecture.hpp"
#include "tests/support/fixtures.hpp"

namespace gpuprobe::testing {

Profile any_gpu(std::string_view capability) {
  return profile_of(*find_architecture(parse_compute_capability(capability)));
}

Profile h100() {
  Profile gpu = any_gpu("9.0");
  gpu.name = "NVIDIA H100 80GB HBM3";
  gpu.multiprocessors = 132;
  gpu.global_memory = 85017493504;
  gpu.texture_alignment = 512;
  gpu.texture_pitch_alignment = 32;
  return gpu;
}

Kernel h100_kernel(std::string_view name) {
  static const std::vector<Row> rows = read_table("h100/resources.tsv");
  for (const Row& row : rows) {
    if (row.at("kernel") != name) continue;
    Kernel kernel{.name = row.at("kernel"),
                  .registers = std::stol(row.at("registers")),
                  .static_shared = std::stol(row.at("static_shared")),
                  .stack = std::stol(row.at("local")),
                  .max_threads = std::stol(row.at("max_threads"))};
    // The attributes of h100/kernels.cu, which the recording leaves out.
    if (name.starts_with("bounds") || name == "cluster_max_4") {
      kernel.launch_bounds = kernel.max_threads;
    }
    if (name == "cluster_max_4") kernel.max_cluster_size = 4;
    if (name == "cluster_2") kernel.cluster = Dim3{2};
    if (name == "cluster_2x2") kernel.cluster = Dim3{2, 2};
    return kernel;
  }
  throw std::runtime_error("no such recorded kernel");
}

std::vector<RecordedLaunch> h100_launches() {
  std::vector<RecordedLaunch> launches;
  for (const Row& row : read_table("h100/launches.tsv")) {
    const auto count = [&](const char* column) -> std::optional<Count> {
      if (row.at(column) == "-") return std::nullopt;
      return std::stol(row.at(column));
    };
    const auto dimensions = [&](const char* column) -> std::optional<Dim3> {
      if (row.at(column) == "-") return std::nullopt;
      return must(parse_dim3(row.at(column)));
    };
    launches.push_back({.launch = {.kernel = row.at("kernel"),
                                   .grid = dimensions("grid"),
                                   .block = dimensions("block"),
                                   .dynamic_shared = count("dynamic_shared").value_or(0),
                                   .opt_in = count("max_dynamic_shared"),
                                   .cluster = dimensions("cluster"),
                                   .non_portable_cluster = count("non_portable_cluster") == 1,
                                   .cooperative = count("cooperative") == 1},
                        .opt_in_refused = row.at("attribute_result").starts_with("cudaError"),
                        .error = row.at("launch_result"),
                        .blocks_per_sm = count("blocks_per_sm")});
  }
  return launches;
}

std::vector<std::string> codes(const CheckResult& result) {
  std::vector<std::string> found;
  for (const Finding& finding : result.findings) found.push_back(finding.code);
  return found;
}

}  // namespace gpuprobe::testing
