#include "io/tuner_export.hpp"

#include <chrono>

#include "core/base/try.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "io/records_file.hpp"
#include "io/tuner_results.hpp"

namespace gpuprobe {

Result<std::string> export_of_tuner_results(std::string_view text, const TunerImport& options) {
  std::vector<Record> records = GPUPROBE_TRY(read_tuner_records(text));
  if (records.empty()) return write_records({});
  const Choice first = records[0].choice.value();
  const std::string spec = options.spec.value_or(first.spec);
  if (spec.empty()) return invalid("it names no kernel; give --spec NAME");
  if (first.gpu.empty() && !options.gpu) return invalid("it names no GPU; give --gpu MODEL");
  const std::vector<Profile> known = cards_reported_as(first.gpu);
  const Profile gpu = options.gpu.value_or(known.empty() ? Profile{.name = first.gpu} : known[0]);
  const Count now =
      std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  for (Record& record : records) {
    Choice& choice = record.choice.value();
    choice.spec = spec;
    choice.gpu = reported_name(gpu);
    choice.compute_capability = gpu.compute_capability;
    choice.multiprocessors = gpu.multiprocessors;
    choice.how = How::kImported;
    record.written_at = now;
  }
  if (!GPUPROBE_TRY(options.has_spec(spec))) {
    if (auto implied = implied_spec(records)) records.push_back({.spec = *std::move(implied)});
  }
  return write_records(records);
}

}  // namespace gpuprobe
