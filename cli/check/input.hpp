#pragma once

#include <list>

#include "cli/check/survey.hpp"
#include "cli/kernel_files.hpp"
#include "core/rules/image.hpp"
#include "io/launch_lines.hpp"

namespace gpuprobe {

// One kernel or launch, which gets a result for each GPU.
struct CheckItem {
  Launch launch;
  // Of every module that has the name. Empty for a kernel that the service looks up in its store.
  Images images;
  // Where it was written, if in a file of launches.
  std::string_view launches_file;
  Count line = 0;
  std::optional<Count> runtime_version;
  // What the options left open and was filled in, to be listed as unchecked.
  std::string_view assumption;
};

// Some items in a row, with the recorded kernels that they point into.
struct CheckBatch {
  std::vector<CheckItem> items;
  std::list<Kernel> recorded;
  std::list<const Kernel*> images;
};

// What `check` was asked. There may be millions of items, so they are made a batch at a time.
class CheckInput {
 public:
  CheckInput() = default;
  CheckInput(const CheckInput&) = delete;

  // Takes kernels from a file, archive or folder.
  Result<> load(const std::string& path, const ReadOptions& options);
  // Takes one kernel that the user described. Static shared memory that is absent is taken as 0.
  Result<> describe(Kernel kernel);

  // Asks about the kernels that `pattern` names, or all. Without kernels, it names a stored one.
  Result<> ask(const std::optional<std::string>& pattern, const Launch& launch);
  Result<> ask_lines(LaunchSurvey survey);

  // Whether any item is about a stored kernel.
  bool need_store() const { return need_store_; }
  // Returns how many batches there are, of at most `size` items.
  std::size_t divide(Count size);
  // Thread-safe.
  Result<CheckBatch> batch(std::size_t index) const;

  const KernelFiles& files() const { return files_; }
  // Null for a kernel that came from no file.
  const Origin* origin_of(const Kernel& kernel) const;

 private:
  CheckItem item_of(Launch launch, Images images) const;
  CheckItem item_of(LaunchLine&& line, CheckBatch& batch) const;

  std::string path_;
  KernelFiles files_;
  std::optional<KernelIndex> index_;
  Kernel described_;
  bool static_shared_assumed_ = false;
  std::vector<const Kernel*> given_;
  bool need_store_ = false;

  // Without a file of launches, the items are this launch of each selected kernel.
  Launch launch_;
  std::vector<Images> selected_;
  std::size_t batch_size_ = 1;
  // With one, they are its lines.
  std::optional<LaunchFile> lines_;
  std::vector<LaunchFile::Part> parts_;
  std::unordered_map<std::string, Images> named_;
};

}  // namespace gpuprobe
