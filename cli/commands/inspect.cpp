#include <unistd.h>

#include <algorithm>
#include <set>

#include "cli/command.hpp"
#include "cli/kernel_files.hpp"
#include "cli/records.hpp"
#include "cli/render/kernel_list.hpp"
#include "core/kernel/target.hpp"
#include "core/rules/image.hpp"

namespace gpuprobe {
namespace {

class InspectCommand : public Command {
 public:
  void declare(Options& options) override {
    options
        .text("FILE", "", path_,
              "A program, library, object, archive, wheel, fatbin, cubin, PTX or folder")
        .required = true;
    options.text("KERNEL", "", pattern_,
                 "A mangled name, demangled name or glob; the default is all");
    options.text("--arch", "TARGET", arch_, "Only this target: sm_90, sm_90a or compute_90");
    options.flag("--store", store_,
                 "Store all of the file's kernels, as the program's current build");
  }

  Result<int> run(Session& session) override {
    if (arch_) {
      const std::optional<ComputeCapability> capability = parse_compute_capability(*arch_);
      target_ = capability ? Target{.sm = capability->sm()} : parse_target(*arch_);
      if (!target_) return invalid("--arch: ", quoted(*arch_), " is not a target such as sm_90");
    }
    KernelList list(session, path_);
    Inspection inspection;
    GPUPROBE_TRY(store_ || pattern_ ? list_loaded(session, list, inspection)
                                    : list_as_read(list, inspection));
    if (list.size() == 0 && inspection.errors.empty()) return no_such_target();
    inspection.images.assign(images_.begin(), images_.end());
    sort_targets(inspection.images);
    list.finish(inspection);
    return status_after(session, inspection.errors, kExitClean);
  }

 private:
  // Keeps no kernel, so memory does not grow with the file.
  Result<> list_as_read(KernelList& list, Inspection& inspection) {
    ReadOptions options{.pointers = false};
    if (target_) options.sm = target_->sm;
    const auto take = [&](const Origin& origin, std::vector<Kernel>&& kernels) {
      const KernelIndex index(kernels);
      for (const KernelIndex::Group& images : index.groups()) list_images(images, origin, list);
    };
    auto errors = scan_files(path_, options, isatty(STDOUT_FILENO) == 0, take);
    if (!errors && target_ && errors.error().kind == ErrorKind::kNotFound) return no_such_target();
    inspection.errors = GPUPROBE_TRY(errors);
    return {};
  }

  Result<> list_loaded(Session& session, KernelList& list, Inspection& inspection) {
    const KernelFiles files =
        GPUPROBE_TRY(store_ ? load_build(path_) : load_kernel_files(path_, {.traits = true}));
    inspection.errors = files.errors;
    const KernelIndex index(files.kernels);
    const auto selected = GPUPROBE_TRY(select_kernels(index, pattern_, path_, files));
    if (store_ && files.errors.empty()) {
      const StoredBuild build = GPUPROBE_TRY(store_build(session, path_, files));
      inspection.stored = build.changed;
      inspection.store = session.store();
      inspection.build = build.name;
    }
    for (const KernelIndex::Group* group : selected) {
      for (const Images images : split_modules(*group)) {
        list_images(images, files.origins[images.front()->module], list);
      }
    }
    return {};
  }

  // PTX has no resources to show, so it is left out beside a cubin of the same architecture.
  void list_images(Images images, const Origin& origin, KernelList& list) {
    const auto target_of = [](const Kernel* image) { return *parse_target(image->arch); };
    const bool only_ptx = target_ && target_->kind == ImageKind::kPtx;
    for (const Kernel* image : images) {
      images_.insert(image->arch);
      const Target target = target_of(image);
      if (target_ && target.sm != target_->sm) continue;
      if (target_ && target_->suffix != 0 && target.suffix != target_->suffix) continue;
      const auto compiled = [&](const Kernel* other) {
        return other->image == ImageKind::kCubin && target_of(other).sm == target.sm;
      };
      const bool shown = image->image == ImageKind::kCubin
                             ? !only_ptx
                             : only_ptx || std::none_of(images.begin(), images.end(), compiled);
      if (shown) list.add(*image, origin.file);
    }
  }

  Error no_such_target() const {
    const Result<KernelFiles> all =
        load_kernel_files(path_, {.pointers = false, .demangle = false});
    if (!all) return all.error();
    return not_found(path_, ": no ", pattern_ ? "such " : "", "kernel is built for ", arch_.value(),
                     "; the file's targets are ", join(summarise("", all->kernels).images, ", "));
  }

  std::string path_;
  std::optional<std::string> pattern_;
  std::optional<std::string> arch_;
  bool store_ = false;
  std::optional<Target> target_;
  std::set<std::string> images_;
};

const bool kInspectRegistered =
    register_command<InspectCommand>({"inspect", 20, "List a binary's kernels and their resources",
                                      "gpuprobe inspect ./app\n"
                                      "gpuprobe inspect libtorch_cuda.so '*softmax*' --arch sm_90\n"
                                      "gpuprobe inspect ./app --store"});

}  // namespace
}  // namespace gpuprobe
