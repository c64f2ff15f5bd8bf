#include "cli/choice_options.hpp"

#include "cli/records.hpp"
#include "core/base/try.hpp"
#include "core/device/catalog.hpp"
#include "core/kernel/index.hpp"
#include "core/rules/check.hpp"
#include "core/spec/fit.hpp"
#include "core/spec/trial.hpp"
#include "core/suggest/choices.hpp"
#include "io/binary.hpp"

namespace gpuprobe {
namespace {

Result<CompiledSpec> fetch_spec(Session& session, const std::string& name) {
  const ListResponse found =
      GPUPROBE_TRY(session.call(ListRequest{.kind = RecordKind::kSpec, .subject = name}));
  // The caller's own spec hides a published one.
  const Record* spec = nullptr;
  for (const Record& record : found.records) {
    if (spec == nullptr || !record.owner.empty()) spec = &record;
  }
  if (spec != nullptr) return CompiledSpec::of(*spec->spec);
  // Asking for its values gets the service's own words, with the nearest names.
  GPUPROBE_TRY(session.call(FitRequest{.name = name}));
  return not_found("no spec named ", quoted(name), " is stored");
}

// The catalog's cards that `typed` fits as well as it fits `smallest`, one for each name.
std::vector<Profile> variants_of(const std::string& typed, Profile smallest) {
  smallest.notes.clear();
  std::vector<Profile> variants{smallest};
  for (const Profile& model : catalog()) {
    if (std::ranges::count(variants, model.name, &Profile::name) > 0) continue;
    const Result<Profile> either = find_model(typed, std::array{smallest, model});
    if (either && !either->notes.empty()) variants.push_back(model);
  }
  return variants;
}

}  // namespace

std::string names_text(std::span<const Profile> gpus) {
  constexpr std::size_t kMostNamed = 4;
  if (gpus.size() > kMostNamed) return counted(std::ssize(gpus), "GPU");
  std::vector<std::string> names;
  for (const Profile& gpu : gpus) names.push_back(gpu.name);
  return join(names, ", ");
}

Result<std::vector<Profile>> every_variant(Session& session, std::vector<GpuRef> named) {
  std::vector<GpuRef> references;
  for (GpuRef& reference : named) {
    const std::vector<Profile> found =
        GPUPROBE_TRY(session.call(DevicesRequest{{reference}})).devices;
    if (found.size() != 1 || found[0].source != Source::kCatalog || found[0].notes.empty()) {
      references.push_back(std::move(reference));
      continue;
    }
    for (Profile& variant : variants_of(reference.name, found[0]))
      references.push_back({.profile = std::move(variant)});
  }
  return resolve_profiles(session, std::move(references));
}

void ChoiceOptions::declare(Options& options) {
  options.text("NAME", "NAME", subject_, "A stored spec, or a file with kernels").required = true;
  options.texts("VALUES", "VALUES", rest_, "NAME=VALUE for a spec; the kernel's name for a file");
  options.dimensions("--block", block_, "The kernel's block");
  options.size("--shared", shared_, "The kernel's dynamic shared memory");
  options.dimensions("--elements", elements_,
                     "Only for problems of about this size (the same power of two)");
  options.text("--note", "TEXT", note_, "Why, for whoever reads it later");
  gpus_.declare(options);
}

Choice ChoiceOptions::choice_for(const Profile& gpu, ChoiceKind kind, Values values) const {
  Choice choice{.gpu = gpu.name,
                .values = std::move(values),
                .kind = kind,
                .compute_capability = gpu.compute_capability,
                .multiprocessors = gpu.multiprocessors,
                .note = note_};
  if (elements_) choice.size_class = size_class_of(volume(*elements_));
  return choice;
}

Result<std::vector<Record>> ChoiceOptions::for_spec(Session& session, std::span<const Profile> gpus,
                                                    ChoiceKind kind) const {
  const Values values = GPUPROBE_TRY(parse_values(rest_));
  const CompiledSpec spec = GPUPROBE_TRY(fetch_spec(session, subject_));
  GPUPROBE_TRY(spec.validate(values));
  std::vector<Record> records;
  for (const Profile& gpu : gpus) {
    // The service checks too, but knows the GPU only by its name.
    if (kind == ChoiceKind::kPinned) GPUPROBE_TRY(admit_pin(spec, values, gpu));
    records.push_back({.choice = choice_for(gpu, kind, values)});
    records.back().choice->spec = subject_;
  }
  return records;
}

Result<std::vector<Record>> ChoiceOptions::for_kernel(std::span<const Profile> gpus,
                                                      ChoiceKind kind) const {
  if (rest_.size() > 1) return invalid("--block takes a file and one kernel's name");
  const BinaryFile file = GPUPROBE_TRY(read_binary(subject_));
  const KernelIndex index(file.kernels);
  const KernelIndex::Group& images = *GPUPROBE_TRY(index.find(rest_.empty() ? "*" : rest_[0]));
  Values values = values_of(*block_);
  if (shared_) values["dynamic_shared"] = *shared_;
  std::vector<Record> records;
  for (const Profile& gpu : gpus) {
    Judgement judgement;
    const Kernel* image = choose_image(gpu, images, judgement);
    const CheckResult loading = std::move(judgement).conclude({});
    if (image == nullptr) {
      const Finding* error = first_error(loading);
      return invalid(gpu.name, ": ",
                     error != nullptr ? summary_of(*error) : join(loading.unchecked, "; "));
    }
    records.push_back({.kernel = *image});
    records.push_back({.choice = choice_for(gpu, kind, values)});
    records.back().choice->kernel = image->id;
    records.back().choice->kernel_name = short_name(*image);
  }
  return records;
}

Result<int> ChoiceOptions::store(Session& session, ChoiceKind kind) const {
  const bool has_values = !rest_.empty() && rest_[0].find('=') != std::string::npos;
  if (has_values == block_.has_value() || (shared_ && !block_)) {
    return invalid("give a spec and NAME=VALUE pairs, or a file, a kernel and --block");
  }
  std::vector<GpuRef> named = GPUPROBE_TRY(gpus_.references());
  const std::vector<Profile> gpus = GPUPROBE_TRY(every_variant(session, std::move(named)));
  std::vector<Record> records =
      GPUPROBE_TRY(block_ ? for_kernel(gpus, kind) : for_spec(session, gpus, kind));
  const Choice& last = *records.back().choice;
  const std::string what =
      cat(kind == ChoiceKind::kPinned ? "pinned " : "banned ", to_text(last.values), " for ",
          last.spec, last.kernel_name, " on ", names_text(gpus));
  return put_and_report(session, std::move(records), what);
}

}  // namespace gpuprobe
