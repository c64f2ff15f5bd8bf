#pragma once

#include <gpuprobe/types/records.hpp>

#include "cli/session.hpp"

namespace gpuprobe {

// As resolve_profiles, but a loose name such as "h100" gives each of its variants.
Result<std::vector<Profile>> every_variant(Session& session, const std::vector<GpuRef>& named);
// Their names, or the count of many.
std::string names_text(std::span<const Profile> gpus);

// The arguments of `params pin` and `params ban`: values for a stored spec, or a block for a
// kernel that is in a file or stored.
class ChoiceOptions {
 public:
  void declare(Options& options);
  // Stores a choice for each GPU, all or none.
  Result<int> store(Session& session, ChoiceKind kind) const;

 private:
  template <class Request>
  Result<int> send(Session& session, std::string_view done) const;

  std::string subject_;
  std::vector<std::string> rest_;
  std::optional<Dim3> block_;
  std::optional<Bytes> shared_;
  std::optional<Dim3> elements_;
  bool stored_ = false;
  std::optional<std::string> build_;
  std::string note_;
  GpuOption gpus_;
};

}  // namespace gpuprobe
