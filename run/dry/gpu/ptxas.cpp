#include "run/dry/gpu/ptxas.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "core/base/hash.hpp"
#include "core/kernel/target.hpp"
#include "io/file.hpp"
#include "io/locations.hpp"
#include "io/random_word.hpp"
#include "run/dry/gpu/gpu.hpp"
#include "run/dry/gpu/tools.hpp"

namespace gpuprobe::dry {
namespace {

// A larger module is compiled a kernel at a time, since a program uses few of its kernels.
constexpr std::size_t kLargestWholeModule = 256 * kKiB;

// A conda environment has its own, beside its Python.
std::vector<std::string> ptxas_programs() {
  std::vector<std::string> programs = gpu().settings.ptxas;
  std::error_code ignored;
  programs.insert(
      programs.begin(),
      std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("ptxas"));
  return programs;
}

}  // namespace

Result<std::string> compile_ptx(std::string_view ptx, char suffix, const std::string& kernel) {
  ptx = ptx.substr(0, ptx.find('\0'));
  const std::string target =
      to_text(Target{.sm = gpu().settings.gpu.compute_capability.value().sm(), .suffix = suffix});
  const std::string entry = ptx.size() > kLargestWholeModule ? kernel : "";
  Error error = not_found("no ptxas was found that compiles them for ", target);
  for (const std::string& ptxas : ptxas_programs()) {
    struct stat program {};
    if (stat(ptxas.c_str(), &program) != 0) continue;
    const std::string path =
        cat(gpu().settings.cache, "/ptx/",
            hash_of(cat(hash_of(ptx), target, entry, ' ', program.st_size, ' ', program.st_mtime)),
            ".cubin");
    if (Result<std::string> kept = read_file(path, kGiB)) return kept;

    const std::string draft = cat(path, '.', random_word());
    const std::string source = draft + ".ptx";
    GPUPROBE_TRY(make_folder_for(path, 0700));
    GPUPROBE_TRY(write_file(source, ptx));
    std::vector<std::string> command{ptxas, "-arch=" + target, source, "-o", draft};
    if (!entry.empty()) command.push_back("--entry=" + entry);
    const std::string output = output_of(std::move(command));
    unlink(source.c_str());
    if (rename(draft.c_str(), path.c_str()) == 0) return read_file(path, kGiB);
    // A ptxas of another release stops with a fatal message alone, before it finds any error.
    if (const std::size_t at = output.find("; error"); at != output.npos) {
      std::string_view rest = std::string_view(output).substr(at + 2);
      error = invalid("ptxas reports ", take_line(rest));
    }
  }
  return error;
}

}  // namespace gpuprobe::dry
