// The #include lines of a tuned kernel's source. The first line is a compiler option.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "core/base/text.hpp"
#include "io/source_hash.hpp"

namespace gpuprobe {
namespace {

// Two deep, so that "-I.." leads to no other file.
struct SourceFolder {
  SourceFolder() { std::filesystem::create_directories(path); }
  ~SourceFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(top, ignored);
  }

  std::string top = std::filesystem::temp_directory_path() / cat("fuzzed-", getpid());
  std::string path = top + "/source/";
};

}  // namespace
}  // namespace gpuprobe

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  static const SourceFolder folder;
  // The fuzzer must not choose files to open.
  std::string text(data, size);
  std::replace(text.begin(), text.end(), '/', '_');
  std::string_view source = text;
  const std::string options[] = {std::string(take_line(source))};
  std::ofstream(folder.path + "k.cu") << source;
  if (!hash_of_source(folder.path, "k.cu", options)) std::abort();
  return 0;
}
