#include "cli/session.hpp"

#include <sys/stat.h>

#include <cstdio>

#include "cli/render/table.hpp"
#include "core/base/try.hpp"
#include "core/device/listing.hpp"
#include "io/file.hpp"

namespace gpuprobe {

Api& Session::api() {
  if (!api_) api_ = connect(connection);
  return *api_;
}

void Session::print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void Session::tell(std::string_view message) {
  std::fflush(stdout);
  std::fprintf(stderr, "gpuprobe: %s\n", printable(message).c_str());
}

void GpuOption::declare(Options& options) {
  options.texts("--gpu", "GPU", names_,
                "An index, UUID, sm_86, sm_75+, model name, file with a pasted listing, common, "
                "stored or all. Repeats; the default is this machine's GPUs");
}

Result<std::vector<GpuRef>> GpuOption::references() const {
  std::vector<GpuRef> references;
  for (const std::string& name : names_) references.push_back(GPUPROBE_TRY(gpu_reference(name)));
  return references;
}

Result<std::vector<Profile>> GpuOption::profiles(Session& session) const {
  return resolve_profiles(session, GPUPROBE_TRY(references()));
}

Result<GpuRef> gpu_reference(const std::string& name) {
  struct stat status {};
  const bool exists = stat(name.c_str(), &status) == 0 && !S_ISDIR(status.st_mode);
  const bool is_keyword = name == "all" || name == "common" || name == "stored" ||
                          parse_compute_capability(name) ||
                          name.find_first_not_of("0123456789") == std::string::npos;
  const bool looks_like_a_path =
      name == "-" || name.find('/') != std::string::npos || name.ends_with(".txt");
  if (is_keyword || (!exists && !looks_like_a_path)) return GpuRef{.name = name};
  std::string listing = GPUPROBE_TRY(read_text(name, kLargestListing));
  if (trim(listing).empty()) return invalid(name, ": the file is empty");
  return GpuRef{.name = name, .listing = std::move(listing)};
}

Result<std::vector<Profile>> resolve_profiles(Session& session, std::vector<GpuRef> references) {
  DevicesResponse response = GPUPROBE_TRY(session.call(DevicesRequest{std::move(references)}));
  // Asking for the first GPU gets the service's own words for there being none.
  if (response.devices.empty()) return resolve_profiles(session, {{.name = "0"}});
  for (Profile& profile : response.devices) {
    profile.free_memory.reset();
    if (profile.source != Source::kCatalog) continue;
    for (const std::string& note : profile.notes) session.tell(note);
  }
  return std::move(response.devices);
}

}  // namespace gpuprobe
