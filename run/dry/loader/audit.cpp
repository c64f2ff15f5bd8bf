// The dynamic loader asks this library, named in LD_AUDIT, about every file that it looks for.
// Nothing else sees them all: LD_LIBRARY_PATH loses to an RPATH, and LD_PRELOAD misses a dlopen.
#include <link.h>
#include <unistd.h>

#include <algorithm>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "io/file.hpp"
#include "run/dry/loader/facade.hpp"
#include "run/dry/loader/folder.hpp"
#include "run/dry/loader/libraries.hpp"

namespace gpuprobe::dry {
namespace {

// The facade for a path that the loader is about to try. Empty to let it go on.
std::string facade_for(const std::string& folder, const std::string& path, unsigned stage) {
  const std::string name = path.substr(path.rfind('/') + 1);
  if (name.starts_with("libcuda.so")) return cat(folder, '/', kDriverName);
  if (name.starts_with("libnvidia-ml.so")) return cat(folder, '/', kNvmlName);
  if (name == path || path.starts_with(folder) || find_library(name) == nullptr) return "";
  if (access(path.c_str(), F_OK) != 0) {
    const std::string spare = cat(folder, kSpareRuntimes, '/', name);
    return stage == LA_SER_DEFAULT && access(spare.c_str(), F_OK) == 0 ? spare : "";
  }
  const Result<Exports> exports = read_exports(path);
  if (!exports) return "";
  std::string facade = cat(folder, '/', hash_of(exports->real_path), '.', exports->soname);
  const bool ready = access(facade.c_str(), F_OK) == 0 ||
                     write_facade(facade, *exports, cat(folder, '/', kStandInsName));
  return ready ? facade : "";
}

}  // namespace
}  // namespace gpuprobe::dry

#pragma GCC visibility push(default)
extern "C" {

unsigned la_version(unsigned version) { return std::min<unsigned>(version, LAV_CURRENT); }

char* la_objsearch(const char* path, uintptr_t*, unsigned stage) {
  using namespace gpuprobe;
  // The loader holds its lock, and is done with one answer before it asks for the next.
  static auto& facade = *new std::string;
  static const auto& folder = *new std::string(environment(dry::kFacadesVariable).value_or(""));
  facade = folder.empty() ? "" : dry::facade_for(folder, path, stage);
  return facade.empty() ? const_cast<char*>(path) : facade.data();
}
}
#pragma GCC visibility pop
