#include "cli/check/input.hpp"

#include "core/rules/check.hpp"

namespace gpuprobe {

Result<> CheckInput::load(const std::string& path, const ReadOptions& options) {
  path_ = path;
  files_ = GPUPROBE_TRY(load_kernel_files(path, options));
  index_.emplace(files_.kernels);
  return {};
}

Result<> CheckInput::describe(Kernel kernel) {
  described_ = std::move(kernel);
  static_shared_assumed_ = !described_.static_shared;
  if (static_shared_assumed_) described_.static_shared = 0;
  given_ = {&described_};
  return validate(described_);
}

const Origin* CheckInput::origin_of(const Kernel& kernel) const {
  return kernel.image == ImageKind::kDescribed ? nullptr : &files_.origins[kernel.module];
}

Result<> CheckInput::ask(const std::optional<std::string>& pattern, const Launch& launch) {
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

Result<> CheckInput::ask_lines(LaunchSurvey survey) {
  lines_ = std::move(survey.file);
  for (LaunchSurvey::Name& name : survey.names) {
    if (!index_) {
      need_store_ |= given_.empty() && name.line_without_resources;
      continue;
    }
    const Result<const KernelIndex::Group*> found = index_->find(name.text);
    if (found) named_.emplace(std::move(name.text), **found);
    // A recording also holds the launches of libraries, whose kernels are not in the program.
    if (!found && name.line_without_resources)
      return at(cat(lines_->path(), ", line ", *name.line_without_resources), found).error();
  }
  return {};
}

std::size_t CheckInput::divide(Count size) {
  batch_size_ = size;
  if (lines_) parts_ = lines_->parts(size);
  return lines_ ? parts_.size() : divide_up(std::ssize(selected_), size);
}

Result<CheckBatch> CheckInput::batch(std::size_t index) const {
  CheckBatch batch;
  if (lines_) {
    batch.items.reserve(batch_size_);
    GPUPROBE_TRY(lines_->read(parts_[index], [&](LaunchLine&& line) {
      batch.items.push_back(item_of(std::move(line), batch));
    }));
    return batch;
  }
  const std::size_t end = std::min(selected_.size(), (index + 1) * batch_size_);
  for (std::size_t i = index * batch_size_; i < end; ++i) {
    batch.items.push_back(item_of(launch_, selected_[i]));
    if (index_) batch.items.back().launch.kernel = selected_[i].front()->name;
  }
  return batch;
}

CheckItem CheckInput::item_of(Launch launch, Images images) const {
  CheckItem item{.launch = std::move(launch), .images = images};
  if (static_shared_assumed_ && (item.launch.dynamic_shared > 0 || item.launch.cooperative))
    item.assumption = "static shared memory: it was taken as 0; give --static-shared";
  return item;
}

CheckItem CheckInput::item_of(LaunchLine&& line, CheckBatch& batch) const {
  const auto named = named_.find(line.launch.kernel);
  CheckItem item =
      item_of(std::move(line.launch), named == named_.end() ? Images(given_) : named->second);
  item.launches_file = lines_.value().path();
  item.line = line.line;
  if (auto& seen = item.launch.seen_on; seen && seen->gpu.empty())
    seen->gpu = line.gpu.value_or("");
  item.runtime_version = line.runtime_version;
  if (!item.images.empty() || !line.resources) return item;
  // The resources that were recorded stand in for the kernel's images.
  Kernel& kernel = batch.recorded.emplace_back(*std::move(line.resources));
  kernel.name = item.launch.kernel;
  kernel.image = ImageKind::kDescribed;
  item.images = {&batch.images.emplace_back(&kernel), 1};
  if (!item.launch.seen_on) item.launch.seen_on = {.gpu = line.gpu.value_or("another GPU")};
  return item;
}

}  // namespace gpuprobe
