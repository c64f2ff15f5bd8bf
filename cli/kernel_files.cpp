#include "cli/kernel_files.hpp"

#include <filesystem>

#include "cli/command.hpp"
#include "cli/render/progress.hpp"
#include "core/kernel/build.hpp"
#include "io/installed.hpp"

namespace gpuprobe {
namespace {

// A Python program's kernels are in its packages, and not in the script or the interpreter.
std::string advice_on_python(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return "";
  if (file.extension() == ".py")
    return cat("; to test a script, run: gpuprobe run --dry --as CARD -- python ", file.string());
  if (!file.filename().string().starts_with("python")) return "";
  return "; to check the packages of this Python, give the folder of its environment";
}

}  // namespace

Result<std::vector<std::string>> scan_files(const std::string& path, const ReadOptions& options,
                                            bool show_progress, decltype(ScanSink::take) take) {
  ProgressBar bar("reading");
  ScanSink sink{.take = std::move(take)};
  if (show_progress) sink.progress = [&](double fraction) { bar.show(fraction); };
  Result<std::vector<Error>> errors = scan_path(path, options, sink);
  if (!errors && errors.error().kind == ErrorKind::kNotFound)
    return not_found(errors.error().message, advice_on_python(path));
  std::vector<std::string> messages;
  for (Error& error : GPUPROBE_TRY(std::move(errors))) {
    messages.push_back(std::move(error.message));
  }
  return messages;
}

Result<KernelFiles> load_kernel_files(const std::string& path, const ReadOptions& options) {
  KernelFiles files;
  const auto take = [&](const Origin& origin, std::vector<Kernel>&& kernels) {
    files.origins.push_back(origin);
    std::move(kernels.begin(), kernels.end(), std::back_inserter(files.kernels));
  };
  files.errors = GPUPROBE_TRY(scan_files(path, options, true, take));
  return files;
}

Result<KernelFiles> load_build(const std::string& path) {
  std::optional<Installed> installed;
  {
    ProgressBar bar("reading");
    const auto show = [&](double fraction) { bar.show(fraction); };
    installed = GPUPROBE_TRY(read_installed(path, show, Depth::kWhole));
  }
  if (!installed || installed->packages.empty()) return load_kernel_files(path, {.traits = true});
  KernelFiles files{.origins = std::move(installed->origins),
                    .errors = std::move(installed->errors)};
  files.packaged = unpack(std::move(installed->packages), files.kernels);
  return files;
}

Result<std::vector<const KernelIndex::Group*>> select_kernels(
    const KernelIndex& index, const std::optional<std::string>& pattern, const std::string& path,
    const KernelFiles& files) {
  if (pattern) {
    auto selected = at(path, index.select(*pattern));
    // The kernel may well be in the part that could not be read.
    if (!selected && !files.errors.empty()) return invalid(files.errors.front());
    return selected;
  }
  std::vector<const KernelIndex::Group*> all;
  for (const KernelIndex::Group& group : index.groups()) all.push_back(&group);
  return all;
}

int status_after(Session& session, std::span<const std::string> errors, int status) {
  for (const std::string& error : errors) session.tell(error);
  return errors.empty() ? status : kExitCouldNotRun;
}

}  // namespace gpuprobe
