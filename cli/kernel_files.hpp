#pragma once

#include "cli/session.hpp"
#include "core/kernel/index.hpp"
#include "io/scan.hpp"

namespace gpuprobe {

// As scan_path, with a progress bar if asked.
// The errors of unreadable parts come back as their messages.
Result<std::vector<std::string>> scan_files(const std::string& path, const ReadOptions& options,
                                            bool show_progress, decltype(ScanSink::take) take);

// All that was read from a file, archive or folder.
struct KernelFiles {
  std::vector<Kernel> kernels;
  // By each kernel's `module`.
  std::vector<Origin> origins;
  std::vector<std::string> errors;
  // Only from load_build, for a wheel or an environment.
  std::vector<PackagedFile> packaged;
};

Result<KernelFiles> load_kernel_files(const std::string& path, const ReadOptions& options);

// What is stored of `path`. Of an environment, that is the files which `check` judges.
Result<KernelFiles> load_build(const std::string& path);

// The kernels that `pattern` names, or all. `index` is of `files`, which was read from `path`.
Result<std::vector<const KernelIndex::Group*>> select_kernels(
    const KernelIndex& index, const std::optional<std::string>& pattern, const std::string& path,
    const KernelFiles& files);

// Prints the errors, and returns `status` only if there are none: such a run is never clean.
int status_after(Session& session, std::span<const std::string> errors, int status);

}  // namespace gpuprobe
