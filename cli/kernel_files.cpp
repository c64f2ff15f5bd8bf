#include "cli/kernel_files.hpp"

#include "cli/command.hpp"
#include "cli/render/progress.hpp"

namespace gpuprobe {

Result<std::vector<std::string>> scan_files(const std::string& path, const ReadOptions& options,
                                            bool show_progress, decltype(ScanSink::take) take) {
  ProgressBar bar("reading");
  ScanSink sink{.take = std::move(take)};
  if (show_progress) sink.progress = [&](double fraction) { bar.show(fraction); };
  std::vector<std::string> messages;
  for (Error& error : GPUPROBE_TRY(scan_path(path, options, sink))) {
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
