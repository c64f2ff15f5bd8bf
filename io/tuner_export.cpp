#include "io/tuner_export.hpp"

#include <chrono>

#include "core/base/try.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "io/records_file.hpp"
#include "io/tuner_results.hpp"

namespace gpuprobe {

Result<std::string> export_of_tuner_results(std::string_view text, const TunerImport& options) {
  std::vector<Choice> choices = GPUPROBE_TRY(read_tuner_choices(text));
  const Choice first = choices.front();
  const std::string spec = options.spec.value_or(first.spec);
  if (spec.empty()) return invalid("it names no kernel; give --spec NAME");
  if (first.gpu.empty() && !options.gpu) return invalid("it names no GPU; give --gpu MODEL");
  const std::vector<Profile> known = cards_reported_as(first.gpu);
  const Profile gpu = options.gpu.value_or(known.empty() ? Profile{.name = first.gpu} : known[0]);
  const Count now =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  for (Choice& choice : choices) {
    choice.spec = spec;
    choice.gpu = reported_name(gpu);
    choice.compute_capability = gpu.compute_capability;
    choice.multiprocessors = gpu.multiprocessors;
    choice.how = How::kImported;
  }
  std::optional<Spec> implied;
  if (!GPUPROBE_TRY(options.has_spec(spec))) implied = implied_spec(choices);
  RecordsWriter writer;
  // A record is several times the size of a choice, so one serves for them all.
  Record record{.written_at = now};
  for (Choice& choice : choices) {
    record.choice = std::move(choice);
    writer.add(record);
  }
  if (implied) writer.add({.spec = std::move(implied)});
  return std::move(writer).finish();
}

}  // namespace gpuprobe
