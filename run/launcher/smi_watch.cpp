#include "run/launcher/smi_watch.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/locations.hpp"
#include "run/launcher/path_search.hpp"
#include "run/report/events.hpp"

namespace gpuprobe {

Result<> watch_smi(const std::string& folder, std::map<std::string, std::string>& variables) {
  const std::string path = environment("PATH").value_or("");
  const std::vector<std::filesystem::path> found = find_programs("nvidia-smi", path);
  if (found.empty()) return {};
  // The script finds everything from its own place, so no path has to be quoted for the shell.
  static_assert(kSmiMark.starts_with(kSmiFolder) && kSmiMark.ends_with("/ran"));
  constexpr std::string_view kScript =
      "#!/bin/sh\n"
      ": >\"${0%/*}/ran\"\n"
      "exec \"${0%/*}/real/nvidia-smi\" \"$@\"\n";
  const std::string script = cat(folder, kSmiScript);
  const std::string link = cat(folder, kSmiFolder, "/real/nvidia-smi");
  GPUPROBE_TRY(make_folder_for(link, 0700));
  GPUPROBE_TRY(write_file(script, kScript));
  if (chmod(script.c_str(), 0700) != 0 || symlink(found[0].c_str(), link.c_str()) != 0) {
    return system_error(cat("cannot write in ", folder));
  }
  variables["PATH"] = cat(folder, kSmiFolder, ':', path);
  return {};
}

}  // namespace gpuprobe
