#include "cli/choice_options.hpp"

#include <algorithm>
#include <gpuprobe/types/database.hpp>

#include "cli/records.hpp"
#include "core/base/try.hpp"
#include "core/device/facts.hpp"
#include "core/kernel/index.hpp"
#include "core/spec/compiled.hpp"
#include "core/suggest/choices.hpp"
#include "io/scan.hpp"
#include "service/choice_gpus.hpp"

namespace gpuprobe {

std::string names_text(std::span<const Profile> gpus) {
  constexpr std::size_t kMostNamed = 12;
  std::vector<std::string> names;
  for (const Profile& gpu : gpus) {
    add_once(names, reported_name(gpu));
    if (names.size() > kMostNamed) return counted(std::ssize(gpus), "GPU");
  }
  return join(names, ", ");
}

Result<std::vector<Profile>> every_variant(Session& session, const std::vector<GpuRef>& named) {
  if (named.empty()) return resolve_profiles(session, {});
  return every_variant(named, [&](const GpuRef& one) -> Result<std::vector<Profile>> {
    return GPUPROBE_TRY(session.call(DevicesRequest{{one}})).devices;
  });
}

void ChoiceOptions::declare(Options& options) {
  options
      .text("NAME", "NAME", subject_,
            "A stored spec, any file that `check` reads, or with --stored a kernel")
      .required = true;
  options.texts("VALUES", "VALUES", rest_, "NAME=VALUE for a spec; the kernel's name for a file");
  options.flag("--stored", stored_, "NAME is a kernel in the database, and not a file");
  options.text("--build", "BUILD", build_,
               "With --stored: take it from this build, or this program's current one");
  options.dimensions("--block", block_, "The kernel's block");
  options.size("--shared", shared_, "The kernel's dynamic shared memory");
  options.dimensions("--elements", elements_,
                     "Only for problems of about this size (the same power of two)");
  options.text("--note", "TEXT", note_, "Why, for whoever reads it later");
  gpus_.declare(options);
}

template <class Request>
Result<int> ChoiceOptions::send(Session& session, std::string_view done) const {
  const std::vector<Profile> gpus =
      GPUPROBE_TRY(every_variant(session, GPUPROBE_TRY(gpus_.references())));
  Request request{.note = note_};
  for (const Profile& gpu : gpus) request.gpus.push_back({.profile = gpu});
  if (elements_) request.elements = volume(*elements_);
  std::string name = subject_;
  KernelFiles program;
  if (stored_) {
    request.kernel = subject_;
    request.build = build_;
  } else if (block_) {
    if (rest_.size() > 1) return invalid("--block takes a file and one kernel's name");
    program = GPUPROBE_TRY(load_build(subject_));
    if (!program.errors.empty()) return invalid(program.errors.front());
    const KernelIndex index(program.kernels);
    for (const Kernel* image : *GPUPROBE_TRY(index.find(rest_.empty() ? "*" : rest_[0])))
      request.kernels.push_back(*image);
    name = short_name(request.kernels.front());
  } else {
    request.spec = subject_;
  }
  request.values = block_ ? values_of(*block_) : GPUPROBE_TRY(parse_values(rest_));
  if (shared_) request.values["dynamic_shared"] = *shared_;
  const PutResponse response = GPUPROBE_TRY(session.call(request));
  if (!program.kernels.empty()) GPUPROBE_TRY(store_build(session, subject_, program));
  return report_write(
      session, response,
      cat(done, ' ', to_text(request.values), " for ", name, " on ", names_text(gpus)));
}

Result<int> ChoiceOptions::store(Session& session, ChoiceKind kind) const {
  const bool has_values = !rest_.empty() && rest_[0].find('=') != std::string::npos;
  if (build_ && !stored_) return invalid("--build goes with --stored");
  if (stored_ && (!block_ || !rest_.empty()))
    return invalid("--stored takes one kernel's name and --block");
  if (has_values == block_.has_value() || (shared_ && !block_)) {
    return invalid("give a spec and NAME=VALUE pairs, or a file, a kernel and --block");
  }
  return kind == ChoiceKind::kPinned ? send<PinRequest>(session, "pinned")
                                     : send<BanRequest>(session, "banned");
}

}  // namespace gpuprobe
