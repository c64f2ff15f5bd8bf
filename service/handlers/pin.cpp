#include "core/device/facts.hpp"
#include "core/spec/fit.hpp"
#include "core/spec/trial.hpp"
#include "core/suggest/choice_index.hpp"
#include "core/suggest/choices.hpp"
#include "service/admit.hpp"
#include "service/choice_gpus.hpp"
#include "service/handler.hpp"
#include "service/kernels.hpp"
#include "service/limits.hpp"
#include "service/value_states.hpp"
#include "service/write.hpp"

namespace gpuprobe {
namespace {

Result<Record> choice_on(const Profile& gpu, Choice choice) {
  choice.gpu = reported_name(gpu);
  choice.compute_capability = gpu.compute_capability;
  choice.multiprocessors = gpu.multiprocessors;
  Record record{.choice = std::move(choice)};
  GPUPROBE_TRY(admit_alone(record));
  return record;
}

Result<std::vector<Record>> choices_of_spec(const Call& call, std::span<const Profile> gpus,
                                            Choice choice) {
  const CompiledSpec spec =
      GPUPROBE_TRY(CompiledSpec::of(GPUPROBE_TRY(stored_spec(call, choice.spec))));
  GPUPROBE_TRY(spec.validate(choice.values));
  GPUPROBE_TRY(admit_kernels_times_gpus(footprint(spec.spec()), gpus.size()));
  choice.code = code_of(spec.spec());
  std::vector<Record> records;
  for (const Profile& gpu : gpus) {
    if (choice.kind == ChoiceKind::kPinned) GPUPROBE_TRY(admit_pin(spec, choice.values, gpu));
    records.push_back(GPUPROBE_TRY(choice_on(gpu, choice)));
  }
  return records;
}

Result<std::vector<Record>> choices_of_kernel(Images images, std::span<const Profile> gpus,
                                              Choice choice) {
  GPUPROBE_TRY(admit_kernels_times_gpus(footprint_of(images), gpus.size()));
  std::vector<Record> records;
  for (const Profile& gpu : gpus) {
    Judgement judgement;
    const Kernel* image = choose_image(gpu, images, judgement);
    if (image == nullptr) {
      const CheckResult loading = std::move(judgement).conclude({});
      const Finding* error = first_error(loading);
      return invalid(gpu.name, ": ",
                     error != nullptr ? summary_of(*error) : join(loading.unchecked, "; "));
    }
    if (image->id.empty()) return invalid("the kernel has no id; take it from inspect --json");
    choice.kernel = image->id;
    choice.kernel_name = short_name(*image);
    records.push_back(GPUPROBE_TRY(choice_on(gpu, choice)));
    if (choice.kind == ChoiceKind::kPinned)
      GPUPROBE_TRY(admit_kernel_pin(gpu, *image, choice.values));
  }
  return records;
}

// The images that came with the request, and that the store lacks.
Result<> add_new_images(const Call& call, Images images, std::vector<Record>& records) {
  for (const Kernel* image : images) {
    Record record{.kernel = *image};
    GPUPROBE_TRY(admit_alone(record));
    if (!GPUPROBE_TRY(call.find_key(record.key))) records.push_back(std::move(record));
  }
  return {};
}

template <class Request, ChoiceKind kKind>
Result<PutResponse> store_choice(const Call& call, const Request& request) {
  const bool for_kernel = !request.kernel.empty() || !request.kernels.empty();
  if (for_kernel != request.spec.empty()) return invalid("name either a spec or a kernel");
  if (request.elements.value_or(0) < 0) return invalid("elements is negative");
  Choice choice{.spec = request.spec,
                .values = request.values,
                .kind = kKind,
                .note = request.note,
                .how = How::kManual};
  if (request.elements) choice.size_class = size_class_of(*request.elements);
  const std::vector<Profile> gpus = GPUPROBE_TRY(every_variant(call, request.gpus));
  KernelFinder kernels(call, request.kernels, request.build);
  const Images images = for_kernel ? GPUPROBE_TRY(kernels.find(request.kernel)) : Images();
  std::vector<Record> records = GPUPROBE_TRY(for_kernel ? choices_of_kernel(images, gpus, choice)
                                                        : choices_of_spec(call, gpus, choice));
  // Variants of a card share a name, and so a key.
  std::map<std::string, const Record*> firsts;
  for (const Record& record : records) firsts.emplace(record.key, &record);
  std::erase_if(records, [&](const Record& record) { return firsts[record.key] != &record; });
  if (!request.kernels.empty()) GPUPROBE_TRY(add_new_images(call, images, records));
  const Action action = kKind == ChoiceKind::kPinned ? Action::kPin : Action::kBan;
  PutResponse response = GPUPROBE_TRY(
      store_records(call, records, {}, GPUPROBE_TRY(call.stamp(action, request.author))));
  response.notes = notes_on_inapplicable(
      call, for_kernel ? std::string(short_name(*images[0])) : request.spec, images);
  return response;
}

}  // namespace

constinit const Method kPinMethod =
    method<PinRequest, store_choice<PinRequest, ChoiceKind::kPinned>>(Role::kWriter);
constinit const Method kBanMethod =
    method<BanRequest, store_choice<BanRequest, ChoiceKind::kBad>>(Role::kWriter);

}  // namespace gpuprobe
