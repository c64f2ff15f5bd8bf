#pragma once

#include <functional>
#include <map>

#include "service/call.hpp"

// A choice is stored under the name that a driver reports, which several cards may share.
namespace gpuprobe {

// "8.6" and "sm_86" give the same, as do two spellings of one model.
std::string gpu_key(const std::string& name);

// The GPUs that references name. A loose name such as "h100" gives each of its variants, since a
// choice under one variant's name would miss the others. `resolve` is asked about each in turn.
Result<std::vector<Profile>> every_variant(
    std::span<const GpuRef> references,
    const std::function<Result<std::vector<Profile>>(const GpuRef&)>& resolve);
// With no references, this machine's GPUs.
Result<std::vector<Profile>> every_variant(const Call& call, std::span<const GpuRef> references);

// Finds the GPU to judge stored choices on, once for each name.
class ChoiceGpus {
 public:
  explicit ChoiceGpus(const Call& call) : call_(call) {}

  // Of the known cards with the choice's name, the one with the most memory, since a choice is
  // served where it fits. An unknown card has only its name and architecture. It lasts as long as
  // this does.
  Result<const Profile*> find(const Choice& choice);

 private:
  Result<> list_known_cards(const std::string& model);

  const Call& call_;
  std::map<std::string, Profile> found_;
  std::map<std::string, Gpu> roomiest_;
  bool has_every_card_ = false;
};

}  // namespace gpuprobe
