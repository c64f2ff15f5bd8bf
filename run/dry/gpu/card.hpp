#pragma once

#include <gpuprobe/types/device.hpp>

#include "core/rules/occupancy.hpp"
#include "run/dry/gpu/status.hpp"

namespace gpuprobe::dry {

// No real card has this one, so nothing that was stored for one is taken for it.
constexpr CUuuid kUuid{"gpuprobe dryrun"};
constexpr const char* kUuidText = "GPU-67707570-726f-6265-2064-727972756e00";

// What the program is told of the card. Its architecture is known.
class Card {
 public:
  explicit Card(const Profile& profile);

  const Profile& profile;
  const std::optional<Multiprocessor> multiprocessor;

  // These can differ between cards of one architecture, so the witness hears of them.
  std::string name() const;
  Bytes total_memory() const;
  // Fails for a number that is no CUdevice_attribute.
  int attribute(int number) const;
  // By its name in lower case, without CU_DEVICE_ATTRIBUTE_.
  int attribute(std::string_view name) const;

  // The newest CUDA that the driver runs, and its own version.
  int cuda_version() const;
  std::string driver_version() const;

 private:
  std::map<int, int> attributes_;
  // The attributes that are not known for this card, by name, and so have a typical value.
  std::map<int, std::string_view> typical_;
};

}  // namespace gpuprobe::dry
