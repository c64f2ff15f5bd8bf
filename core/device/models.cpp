#include "core/device/models.hpp"

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/device/architecture.hpp"
#include "core/device/facts.hpp"

namespace gpuprobe {
namespace {

using enum MemoryKind;
using enum Evidence;

constexpr Model kModels[] = {
    // Fermi
    {"GeForce GTX 480", 20, 15, 1.5, kPlain, kSheet},
    {"GeForce GTX 560 Ti", 21, 8, 1, kPlain, kSheet},
    {"GeForce GTX 580", 20, 16, 1.5, kPlain, kListing, "", 1609760768},
    {"Tesla C2075", 20, 14, 6, kEcc, kListing, "", 5636292608},
    {"Tesla M2070", 20, 14, 6, kEcc, kListing, "", 5636554752},
    {"Tesla M2090", 20, 16, 6, kEcc, kListing, "", 5636554752},
    // Kepler
    {"GeForce GTX 660", 30, 5, 2, kPlain, kSheet},
    {"GeForce GTX 680", 30, 8, 2, kPlain, kSheet},
    {"GeForce GTX 760", 30, 6, 2, kPlain, kSheet},
    {"NVIDIA GeForce GTX 760 (192-bit)", 30, 6, 1.5, kPlain, kListing, "", 1554251776},
    {"GeForce GTX 770", 30, 8, 2, kPlain, kSheet},
    {"GeForce GTX 780", 35, 12, 3, kPlain, kSheet},
    {"GeForce GTX 780 Ti", 35, 15, 3, kPlain, kSheet},
    {"GeForce GTX TITAN", 35, 14, 6, kPlain, kSheet},
    {"Quadro K2000", 30, 2, 2, kPlain, kSheet},
    {"Tesla K20c", 35, 13, 5, kEcc, kSheet},
    {"Tesla K40m", 35, 15, 12, kEcc, kSheet},
    {"Tesla K80", 37, 13, 12, kEcc, kListing, "", 11996954624},
    {"GK20A", 32, 1, 2, kShared, kSheet, "Jetson TK1"},
    // Maxwell
    {"GeForce GTX 750 Ti", 50, 5, 2, kPlain, kSheet},
    {"GeForce 940MX", 50, 3, 2, kPlain, kRecalled},
    {"GeForce GTX 860M", 50, 5, 2, kPlain, kListing, "", 2100232192},
    {"NVIDIA GeForce GTX 960M", 50, 5, 2, kPlain, kListing, "GTX 960M 2GB", 2101870592},
    {"NVIDIA GeForce GTX 960M", 50, 5, 4, kPlain, kSheet, "GTX 960M 4GB"},
    {"NVIDIA GeForce GTX 960", 52, 8, 2, kPlain, kSheet, "GTX 960 2GB"},
    {"NVIDIA GeForce GTX 960", 52, 8, 4, kPlain, kRecalled, "GTX 960 4GB"},
    {"NVIDIA GeForce GTX 970", 52, 13, 4, kPlain, kSheet},
    {"NVIDIA GeForce GTX 980", 52, 16, 4, kPlain, kSheet},
    {"NVIDIA GeForce GTX 980 Ti", 52, 22, 6, kPlain, kSheet},
    {"NVIDIA GeForce GTX TITAN X", 52, 24, 12, kPlain, kSheet},
    {"Quadro K2200", 50, 5, 4, kPlain, kSheet},
    {"Quadro M4000", 52, 13, 8, kPlain, kSheet},
    {"Tesla M40", 52, 24, 12, kEcc, kSheet},
    {"Tesla M60", 52, 16, 8, kEcc, kSheet},
    {"NVIDIA Tegra X1", 53, 1, 2, kShared, kListing, "Jetson Nano 2GB", 2076037120},
    {"NVIDIA Tegra X1", 53, 1, 4, kShared, kSheet, "Jetson Nano 4GB"},
    {"NVIDIA Tegra X1", 53, 2, 4, kShared, kSheet, "Jetson TX1"},
    // Pascal
    {"NVIDIA GeForce GT 1030", 61, 3, 2, kPlain, kSheet},
    {"NVIDIA GeForce MX150", 61, 3, 2, kPlain, kSheet},
    {"NVIDIA GeForce GTX 1050", 61, 5, 2, kPlain, kSheet},
    {"NVIDIA GeForce GTX 1050 Ti", 61, 6, 4, kPlain, kListing, "", 4233035776},
    {"NVIDIA GeForce GTX 1060 3GB", 61, 9, 3, kPlain, kSheet},
    {"NVIDIA GeForce GTX 1060 6GB", 61, 10, 6, kPlain, kSheet},
    {"NVIDIA GeForce GTX 1070", 61, 15, 8, kPlain, kSheet},
    {"NVIDIA GeForce GTX 1070 Ti", 61, 19, 8, kPlain, kSheet},
    {"NVIDIA GeForce GTX 1080", 61, 20, 8, kPlain, kListing, "", 8511881216},
    {"NVIDIA GeForce GTX 1080 Ti", 61, 28, 11, kPlain, kListing, "", 11811028992},
    {"NVIDIA TITAN X (Pascal)", 61, 28, 12, kPlain, kSheet},
    {"NVIDIA TITAN Xp", 61, 30, 12, kPlain, kSheet},
    {"Quadro P2000", 61, 8, 5, kPlain, kSheet},
    {"Quadro P4000", 61, 14, 8, kPlain, kSheet},
    {"Tesla P4", 61, 20, 8, kEcc, kSheet},
    {"Tesla P40", 61, 30, 24, kEcc, kSheet},
    {"Tesla P100-PCIE-12GB", 60, 56, 12, kHbm, kSheet},
    {"Tesla P100-PCIE-16GB", 60, 56, 16, kHbm, kSheet},
    {"NVIDIA Tegra X2", 62, 2, 8, kShared, kListing, "Jetson TX2", 8231813120},
    // Volta
    {"NVIDIA TITAN V", 70, 80, 12, kHbm, kSheet},
    {"Tesla V100-PCIE-16GB", 70, 80, 16, kHbm, kSheet},
    {"Tesla V100-PCIE-32GB", 70, 80, 32, kHbm, kSheet},
    {"Tesla V100-SXM2-16GB", 70, 80, 16, kHbm, kSheet},
    {"Tesla V100-SXM2-32GB", 70, 80, 32, kHbm, kSheet},
    {"Xavier", 72, 6, 8, kShared, kSheet, "Jetson Xavier NX 8GB"},
    {"Xavier", 72, 8, 16, kShared, kSheet, "Jetson AGX Xavier 16GB"},
    {"Xavier", 72, 8, 32, kShared, kSheet, "Jetson AGX Xavier 32GB"},
    // Turing
    {"NVIDIA GeForce GTX 1650", 75, 14, 4, kPlain, kSheet},
    {"NVIDIA GeForce GTX 1650 SUPER", 75, 20, 4, kPlain, kSheet},
    {"NVIDIA GeForce GTX 1660", 75, 22, 6, kPlain, kSheet},
    {"NVIDIA GeForce GTX 1660 SUPER", 75, 22, 6, kPlain, kSheet},
    {"NVIDIA GeForce GTX 1660 Ti", 75, 24, 6, kPlain, kSheet},
    {"NVIDIA GeForce RTX 2060", 75, 30, 6, kPlain, kSheet, "RTX 2060 6GB"},
    {"NVIDIA GeForce RTX 2060", 75, 34, 12, kPlain, kSheet, "RTX 2060 12GB"},
    {"NVIDIA GeForce RTX 2060 SUPER", 75, 34, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 2070", 75, 36, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 2070 SUPER", 75, 40, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 2080", 75, 46, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 2080 SUPER", 75, 48, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 2080 Ti", 75, 68, 11, kPlain, kListing, "", 11348934656},
    {"NVIDIA TITAN RTX", 75, 72, 24, kPlain, kSheet},
    {"Quadro RTX 4000", 75, 36, 8, kPlain, kSheet},
    {"Quadro RTX 5000", 75, 48, 16, kEcc, kSheet},
    {"Quadro RTX 6000", 75, 72, 24, kEcc, kSheet},
    {"Quadro RTX 8000", 75, 72, 48, kEcc, kSheet},
    {"Tesla T4", 75, 40, 16, kEcc, kSheet},
    // Ampere
    {"NVIDIA GeForce RTX 3050", 86, 18, 6, kPlain, kSheet, "RTX 3050 6GB"},
    {"NVIDIA GeForce RTX 3050", 86, 20, 8, kPlain, kSheet, "RTX 3050 8GB"},
    {"NVIDIA GeForce RTX 3050 Laptop GPU", 86, 16, 4, kPlain, kSheet},
    {"NVIDIA GeForce RTX 3050 Ti Laptop GPU", 86, 20, 4, kPlain, kListing, "", 3983802368},
    {"NVIDIA GeForce RTX 3060", 86, 28, 8, kPlain, kSheet, "RTX 3060 8GB"},
    {"NVIDIA GeForce RTX 3060", 86, 28, 12, kPlain, kSheet, "RTX 3060 12GB"},
    {"NVIDIA GeForce RTX 3060 Laptop GPU", 86, 30, 6, kPlain, kListing, "", 5996544000},
    {"NVIDIA GeForce RTX 3060 Ti", 86, 38, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 3070", 86, 46, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 3070 Laptop GPU", 86, 40, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 3070 Ti", 86, 48, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 3080", 86, 68, 10, kPlain, kSheet, "RTX 3080 10GB"},
    {"NVIDIA GeForce RTX 3080", 86, 70, 12, kPlain, kSheet, "RTX 3080 12GB"},
    {"NVIDIA GeForce RTX 3080 Laptop GPU", 86, 48, 8, kPlain, kSheet, "RTX 3080 Laptop 8GB"},
    {"NVIDIA GeForce RTX 3080 Laptop GPU", 86, 48, 16, kPlain, kRecalled, "RTX 3080 Laptop 16GB"},
    {"NVIDIA GeForce RTX 3080 Ti", 86, 80, 12, kPlain, kSheet},
    {"NVIDIA GeForce RTX 3090", 86, 82, 24, kPlain, kSheet},
    {"NVIDIA GeForce RTX 3090 Ti", 86, 84, 24, kEcc, kSheet},
    {"NVIDIA RTX A2000", 86, 26, 6, kEcc, kSheet},
    {"NVIDIA RTX A2000 12GB", 86, 26, 12, kEcc, kSheet},
    {"NVIDIA RTX A4000", 86, 48, 16, kEcc, kSheet},
    {"NVIDIA RTX A5000", 86, 64, 24, kEcc, kSheet},
    {"NVIDIA RTX A6000", 86, 84, 48, kEcc, kSheet},
    {"NVIDIA A10", 86, 72, 24, kEcc, kSheet},
    {"NVIDIA A10G", 86, 80, 24, kEcc, kRecalled},
    {"NVIDIA A30", 80, 56, 24, kHbm, kSheet},
    {"NVIDIA A40", 86, 84, 48, kEcc, kSheet},
    {"NVIDIA A100-PCIE-40GB", 80, 108, 40, kHbm, kListing, "", 42298834944},
    {"NVIDIA A100-SXM4-40GB", 80, 108, 40, kHbm, kSheet},
    {"NVIDIA A100 80GB PCIe", 80, 108, 80, kHbm, kSheet},
    {"NVIDIA A100-SXM4-80GB", 80, 108, 80, kHbm, kSheet},
    {"Orin", 87, 4, 4, kShared, kSheet, "Jetson Orin Nano 4GB"},
    {"Orin", 87, 8, 8, kShared, kSheet, "Jetson Orin Nano 8GB"},
    {"Orin", 87, 8, 8, kShared, kSheet, "Jetson Orin NX 8GB"},
    {"Orin", 87, 8, 16, kShared, kSheet, "Jetson Orin NX 16GB"},
    {"Orin", 87, 14, 32, kShared, kSheet, "Jetson AGX Orin 32GB"},
    {"Orin", 87, 16, 64, kShared, kSheet, "Jetson AGX Orin 64GB"},
    // Ada
    {"NVIDIA GeForce RTX 4050 Laptop GPU", 89, 20, 6, kPlain, kSheet},
    {"NVIDIA GeForce RTX 4060", 89, 24, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 4060 Laptop GPU", 89, 24, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 4060 Ti", 89, 34, 8, kPlain, kSheet, "RTX 4060 Ti 8GB"},
    {"NVIDIA GeForce RTX 4060 Ti", 89, 34, 16, kPlain, kSheet, "RTX 4060 Ti 16GB"},
    {"NVIDIA GeForce RTX 4070", 89, 46, 12, kPlain, kSheet},
    {"NVIDIA GeForce RTX 4070 Laptop GPU", 89, 36, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 4070 SUPER", 89, 56, 12, kPlain, kSheet},
    {"NVIDIA GeForce RTX 4070 Ti", 89, 60, 12, kPlain, kSheet},
    {"NVIDIA GeForce RTX 4070 Ti SUPER", 89, 66, 16, kPlain, kSheet},
    {"NVIDIA GeForce RTX 4080", 89, 76, 16, kPlain, kSheet},
    {"NVIDIA GeForce RTX 4080 Laptop GPU", 89, 58, 12, kPlain, kSheet},
    {"NVIDIA GeForce RTX 4080 SUPER", 89, 80, 16, kPlain, kSheet},
    {"NVIDIA GeForce RTX 4090", 89, 128, 24, kPlain, kSheet},
    {"NVIDIA GeForce RTX 4090 Laptop GPU", 89, 76, 16, kPlain, kSheet},
    {"NVIDIA RTX 4000 Ada Generation", 89, 48, 20, kEcc, kSheet},
    {"NVIDIA RTX 5000 Ada Generation", 89, 100, 32, kEcc, kSheet},
    {"NVIDIA RTX 6000 Ada Generation", 89, 142, 48, kEcc, kSheet},
    {"NVIDIA L4", 89, 58, 24, kEcc, kRecalled},
    {"NVIDIA L40", 89, 142, 48, kEcc, kSheet},
    {"NVIDIA L40S", 89, 142, 48, kEcc, kSheet},
    // Hopper
    {"NVIDIA H100 PCIe", 90, 114, 80, kHbm, kSheet},
    {"NVIDIA H100 80GB HBM3", 90, 132, 80, kHbm, kRecorded, "H100 SXM5", 85017493504},
    {"NVIDIA H100 NVL", 90, 132, 94, kHbm, kSheet},
    {"NVIDIA H200", 90, 132, 141, kHbm, kSheet},
    {"NVIDIA GH200 480GB", 90, 132, 96, kHbm, kRecalled},
    // Blackwell
    {"NVIDIA GeForce RTX 5060", 120, 30, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 5060 Ti", 120, 36, 8, kPlain, kSheet, "RTX 5060 Ti 8GB"},
    {"NVIDIA GeForce RTX 5060 Ti", 120, 36, 16, kPlain, kSheet, "RTX 5060 Ti 16GB"},
    {"NVIDIA GeForce RTX 5070", 120, 48, 12, kPlain, kSheet},
    {"NVIDIA GeForce RTX 5070 Laptop GPU", 120, 36, 8, kPlain, kSheet},
    {"NVIDIA GeForce RTX 5070 Ti", 120, 70, 16, kPlain, kSheet},
    {"NVIDIA GeForce RTX 5080", 120, 84, 16, kPlain, kSheet},
    {"NVIDIA GeForce RTX 5090", 120, 170, 32, kPlain, kListing, "", 33668857856},
    {"NVIDIA GeForce RTX 5090 Laptop GPU", 120, 82, 24, kPlain, kSheet},
    {"NVIDIA RTX PRO 6000 Blackwell Workstation Edition", 120, 188, 96, kEcc, kSheet},
    {"NVIDIA B200", 100, 148, 180, kHbm, kRecalled},
    {"NVIDIA GB10", 121, 48, 128, kShared, kListing, "DGX Spark", 128523960320},
    {"NVIDIA Thor", 110, 20, 128, kShared, kRecalled, "Jetson AGX Thor T5000"},
};

constexpr std::array kReferences{
    "recorded from this card's driver (580, CUDA 13.0)",
    "a device listing that an owner of this card published",
    "TechPowerUp's specification, as copied in github.com/reox007/RightNow-GPU-Database",
    "model-labelled from the vendor's specification; no source was found to confirm all of it"};

// The margins are wider than those of every card with a reported figure.
Bytes estimated_memory(const Model& model) {
  const Bytes advertised = advertised_memory(model);
  const auto percent = [&](Count share) { return round_down(advertised / 100 * share, kMiB); };
  switch (model.memory) {
    case kShared:
      return percent(80);
    case kHbm:
      return percent(97);
    case kEcc:
      // Before Maxwell, ECC takes an eighth.
      return percent(model.sm < 50 ? 87 : 90);
    case kPlain:
      break;
  }
  // From Turing on, the driver's firmware lives in the card's memory.
  return model.sm < 75 ? percent(94) : percent(99) - 448 * kMiB;
}

}  // namespace

std::span<const Model> models() { return kModels; }

std::string_view key_of(const Model& model) {
  static const std::vector<std::string> keys = [] {
    std::vector<std::string> all;
    for (const Model& row : kModels) all.push_back(model_key(row.name));
    return all;
  }();
  return keys[&model - kModels];
}

Bytes advertised_memory(const Model& model) {
  return static_cast<Bytes>(model.advertised_gib * kGiB);
}

Profile profile_of(const Model& model) {
  Profile profile{
      .name = model.name,
      .compute_capability = ComputeCapability{model.sm / 10, model.sm % 10},
      .source = Source::kCatalog,
      .multiprocessors = model.multiprocessors,
      .global_memory = model.reported_memory > 0 ? model.reported_memory : estimated_memory(model),
      // Every listing from Fermi to Blackwell gives 512.
      .texture_alignment = 512,
      .integrated = model.memory == kShared,
      .reference = kReferences[static_cast<std::size_t>(model.evidence)]};
  if (model.evidence != kRecorded) {
    profile.memory_range = Range{*profile.global_memory, advertised_memory(model)};
  }
  if (model.evidence == kRecorded) profile.texture_pitch_alignment = 32;
  if (*model.sold_as != '\0') profile.reference->insert(0, cat(kSoldAs, model.sold_as, "; "));
  if (model.reported_memory == 0) {
    *profile.reference +=
        cat("; global_memory is a low estimate from ", model.advertised_gib, " GB");
  }
  fill_from_architecture(profile);
  return profile;
}

}  // namespace gpuprobe
