#include "cli/check/question.hpp"

#include "core/rules/worst.hpp"

namespace gpuprobe {

void Answer::join(CheckResult other, std::string_view other_file) {
  if (elsewhere.empty()) {
    for (const Finding& finding : result.findings) elsewhere.emplace_back(finding, file);
  }
  for (const Finding& finding : other.findings) elsewhere.emplace_back(finding, other_file);
  if (keep_worse(result, std::move(other))) file = other_file;
}

std::string_view Answer::file_of(const Finding& finding) const {
  for (const auto& [seen, seen_in] : elsewhere) {
    if (seen.code == finding.code && seen.why == finding.why &&
        seen.requested == finding.requested && seen.limit == finding.limit) {
      return seen_in;
    }
  }
  return file;
}

Result<> Questions::load(const std::string& path, const ReadOptions& options) {
  path_ = path;
  files_ = GPUPROBE_TRY(load_kernel_files(path, options));
  index_.emplace(files_.kernels);
  return {};
}

void Questions::describe(Kernel kernel) { given_ = keep(std::move(kernel)); }

Images Questions::keep(Kernel kernel) {
  kernel.image = ImageKind::kDescribed;
  return {&pointers_.emplace_back(&described_.emplace_back(std::move(kernel))), 1};
}

const Origin* Questions::origin_of(const Kernel& kernel) const {
  return kernel.image == ImageKind::kDescribed ? nullptr : &files_.origins[kernel.module];
}

Result<> Questions::ask(const std::optional<std::string>& pattern, const Launch& launch) {
  if (!index_) {
    questions_.push_back({.launch = launch, .images = given_});
    questions_.back().launch.kernel = pattern.value_or("kernel");
    return {};
  }
  for (const auto* images : GPUPROBE_TRY(select_kernels(*index_, pattern, path_, files_))) {
    questions_.push_back({.launch = launch, .images = *images});
    questions_.back().launch.kernel = images->front()->name;
  }
  return {};
}

Result<> Questions::ask_lines(const std::string& path, std::vector<LaunchLine> lines) {
  // A search by demangled name visits every kernel, and files repeat their names.
  std::unordered_map<std::string, Result<const KernelIndex::Group*>> searched;
  for (LaunchLine& line : lines) {
    Question question{.launch = std::move(line.launch),
                      .images = given_,
                      .launches_file = path,
                      .line = line.line,
                      .runtime_version = line.runtime_version};
    const std::string& name = question.launch.kernel;
    if (index_) {
      if (!searched.contains(name)) searched.emplace(name, index_->find(name));
      const Result<const KernelIndex::Group*>& found = searched.at(name);
      if (found) question.images = **found;
      // A recording also holds the launches of libraries, whose kernels are not in the program.
      if (!found && !line.resources) return at(cat(path, ", line ", line.line), found).error();
    }
    if (question.images.empty() && line.resources) {
      line.resources->name = name;
      question.images = keep(*std::move(line.resources));
      question.recorded_on = line.gpu.value_or("another GPU");
    }
    questions_.push_back(std::move(question));
  }
  return {};
}

}  // namespace gpuprobe
