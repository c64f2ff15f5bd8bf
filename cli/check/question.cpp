#include "cli/check/question.hpp"

#include "core/rules/check.hpp"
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

Result<> Questions::describe(Kernel kernel) {
  described_ = std::move(kernel);
  given_ = {&described_};
  return validate(described_);
}

const Origin* Questions::origin_of(const Kernel& kernel) const {
  return kernel.image == ImageKind::kDescribed ? nullptr : &files_.origins[kernel.module];
}

Result<> Questions::ask(const std::optional<std::string>& pattern, const Launch& launch) {
  launch_ = launch;
  if (!index_) {
    launch_.kernel = pattern.value_or("kernel");
    selected_ = {given_};
    need_store_ = given_.empty();
    return {};
  }
  for (const auto* images : GPUPROBE_TRY(select_kernels(*index_, pattern, path_, files_)))
    selected_.emplace_back(*images);
  return {};
}

Result<> Questions::ask_lines(LaunchSurvey survey) {
  lines_ = std::move(survey.file);
  for (LaunchSurvey::Name& name : survey.names) {
    if (!index_) {
      need_store_ |= given_.empty() && name.bare_line;
      continue;
    }
    const Result<const KernelIndex::Group*> found = index_->find(name.text);
    if (found) named_.emplace(std::move(name.text), **found);
    // A recording also holds the launches of libraries, whose kernels are not in the program.
    if (!found && name.bare_line)
      return at(cat(lines_->path(), ", line ", *name.bare_line), found).error();
  }
  return {};
}

std::size_t Questions::divide(Count size) {
  batch_size_ = size;
  if (lines_) parts_ = lines_->parts(size);
  return lines_ ? parts_.size() : divide_up(std::ssize(selected_), size);
}

Result<QuestionBatch> Questions::batch(std::size_t index) const {
  QuestionBatch batch;
  if (lines_) {
    batch.questions.reserve(batch_size_);
    GPUPROBE_TRY(lines_->read(parts_[index], [&](LaunchLine&& line) {
      batch.questions.push_back(question_of(std::move(line), batch));
    }));
    return batch;
  }
  const std::size_t end = std::min(selected_.size(), (index + 1) * batch_size_);
  for (std::size_t i = index * batch_size_; i < end; ++i) {
    batch.questions.push_back({.launch = launch_, .images = selected_[i]});
    if (index_) batch.questions.back().launch.kernel = selected_[i].front()->name;
  }
  return batch;
}

Question Questions::question_of(LaunchLine&& line, QuestionBatch& batch) const {
  const auto named = named_.find(line.launch.kernel);
  Question question{.launch = std::move(line.launch),
                    .images = named == named_.end() ? Images(given_) : named->second,
                    .launches_file = lines_->path(),
                    .line = line.line,
                    .runtime_version = line.runtime_version};
  if (!question.images.empty() || !line.resources) return question;
  Kernel& kernel = batch.recorded.emplace_back(*std::move(line.resources));
  kernel.name = question.launch.kernel;
  kernel.image = ImageKind::kDescribed;
  question.images = {&batch.images.emplace_back(&kernel), 1};
  question.recorded_on = line.gpu.value_or("another GPU");
  return question;
}

}  // namespace gpuprobe
