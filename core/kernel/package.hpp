#pragma once

#include <gpuprobe/types/kernel.hpp>
#include <map>

namespace gpuprobe {

struct PackageName {
  std::string name;
  std::string version;
  // kNone for a file that belongs to no package, and so stands for itself.
  Installer installer = Installer::kNone;

  friend auto operator<=>(const PackageName&, const PackageName&) = default;
};

// A program or library, or all of a package's bare cubins and PTX.
struct CodeFile {
  // Within the environment.
  std::string path;
  std::vector<Kernel> kernels;
  // Where the kernels are samples: by each one's `module`, how many modules it stands for.
  std::map<Count, Count> samples;
};

// Something that is installed as one, with its GPU code.
struct Package {
  PackageName id;
  std::vector<CodeFile> files;
  // The paths of its binaries that could not be read.
  std::vector<std::string> unread;
};

}  // namespace gpuprobe
