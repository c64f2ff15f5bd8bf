// An environment or image in an archive, and then the verdict on each of its packages. The input is
// the archive's members, each a path on one line and then its content, with a line of "--" between.
#include <archive.h>
#include <archive_entry.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <memory>

#include "core/base/text.hpp"
#include "core/device/architecture.hpp"
#include "core/rules/package.hpp"
#include "io/file.hpp"
#include "io/installed.hpp"

namespace gpuprobe {
namespace {

// A file in memory, under a name that shows it to be an archive.
struct TarFile {
  TarFile() { std::filesystem::create_symlink(cat("/proc/self/fd/", file.get()), path); }
  ~TarFile() { unlink(path.c_str()); }

  Descriptor file{memfd_create("input", 0)};
  std::string path = std::filesystem::temp_directory_path() / cat("fuzzed-", getpid(), ".tar");
};

void write_tar(const std::string& path, std::string_view members) {
  constexpr std::string_view kBetween = "\n--\n";
  const std::unique_ptr<archive, int (*)(archive*)> tar(archive_write_new(), archive_write_free);
  archive_write_set_format_gnutar(tar.get());
  if (archive_write_open_filename(tar.get(), path.c_str()) != ARCHIVE_OK) std::abort();
  while (!members.empty()) {
    std::string_view member = members.substr(0, members.find(kBetween));
    members.remove_prefix(std::min(members.size(), member.size() + kBetween.size()));
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), std::string(take_line(member)).c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_size(entry.get(), std::ssize(member));
    archive_write_header(tar.get(), entry.get());
    archive_write_data(tar.get(), member.data(), member.size());
  }
}

}  // namespace
}  // namespace gpuprobe

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace gpuprobe;
  static const TarFile tar;
  write_tar(tar.path, {data, size});
  const Result<std::optional<Installed>> read = read_installed(tar.path);
  if (!read || !read->has_value()) return 0;
  for (const Package& package : read->value().packages) {
    const PackageJudge judge(package);
    for (const ComputeCapability capability : {ComputeCapability{6, 1}, ComputeCapability{12, 0}}) {
      Profile gpu = profile_of(*find_architecture(capability));
      gpu.cuda_version = 12040;
      if (judge.on(gpu).verdict == Verdict::kOk && !package.unread.empty()) std::abort();
    }
  }
  return 0;
}
