#include "core/device/catalog.hpp"

#include "core/base/try.hpp"
#include "core/device/architecture.hpp"
#include "core/device/facts.hpp"

namespace gpuprobe {

std::span<const Profile> catalog() {
  static const std::vector<Profile> models = [] {
    std::vector<Profile> rows;
    const auto add = [&](const char* name, ComputeCapability capability, Count sms, Bytes memory) {
      rows.push_back({.name = name,
                      .compute_capability = capability,
                      .source = Source::kCatalog,
                      .multiprocessors = sms,
                      .global_memory = memory});
      fill_from_architecture(rows.back());
    };
    add("NVIDIA GeForce GTX 1080 Ti", {6, 1}, 28, 11811028992);
    add("NVIDIA GeForce RTX 3060 Laptop GPU", {8, 6}, 30, 5996544000);
    add("NVIDIA H100 80GB HBM3", {9, 0}, 132, 85017493504);
    return rows;
  }();
  return models;
}

Result<Profile> find_model(std::string_view typed, std::span<const Profile> models) {
  for (const Profile& model : models) {
    if (model_key(model.name).find(model_key(typed)) != std::string::npos) return model;
  }
  return not_found("unknown GPU ", quoted(typed));
}

}  // namespace gpuprobe
