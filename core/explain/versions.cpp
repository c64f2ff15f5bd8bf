#include "core/explain/versions.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/text.hpp"
#include "core/explain/numbers.hpp"
#include "core/explain/phrase_finder.hpp"
#include "core/kernel/target.hpp"
#include "core/kernel/toolkit.hpp"

namespace gpuprobe {
namespace {

// The digits and dots that `text` starts with, after any punctuation.
std::string_view leading_version(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" :=>("), text.size()));
  text = text.substr(0, text.find_first_not_of("0123456789."));
  return text.substr(0, text.find_last_not_of('.') + 1);
}

// The CUDA that the program was built with, or that its container asks for.
std::optional<Count> program_cuda_in(const Log& log) {
  for (const Place& place : log.version_mentions) {
    if (!mentions(place.phrase, "cuda")) continue;
    if (const Result<Count> cuda = parse_driver(leading_version(place.after))) return *cuda;
  }
  return std::nullopt;
}

// Where the log shows the diagnosis, or null.
const Place* place_showing(const Diagnosis& cause, const Log& log) {
  for (const SeenSymptom& seen : log.symptoms) {
    if (seen.symptom->diagnosis == &cause) return &seen.place;
  }
  return nullptr;
}

// The first "sm_90a" or "compute_35" in `text`.
std::optional<Target> target_in(std::string_view text) {
  const std::size_t start = std::min(text.find("sm_"), text.find("compute_"));
  if (start == std::string_view::npos) return std::nullopt;
  text.remove_prefix(start);
  return parse_target(text.substr(0, text.find_first_not_of("0123456789af", text.find('_') + 1)));
}

// "sm_70 needs CUDA 9.0 to 12.9".
std::string toolkits_for(ComputeCapability capability) {
  const std::optional<Count> first = first_toolkit(capability);
  const std::optional<Count> last = last_toolkit(capability);
  if (!first && !last) return "";
  const std::string start = cat("sm_", capability.sm(), " needs CUDA ");
  if (first && last) return cat(start, cuda_version_text(*first), " to ", cuda_version_text(*last));
  return first ? cat(start, cuda_version_text(*first), " or newer")
               : cat(start, cuda_version_text(last.value()), " or older");
}

std::string unknown_target_advice(const Place* place, std::optional<ComputeCapability> own) {
  std::optional<ComputeCapability> wanted = own;
  if (place != nullptr) {
    if (const auto target = target_in(place->message)) wanted = target->capability();
    if (const auto listed = version_after(place->message, "Unknown CUDA arch"))
      wanted = parse_compute_capability(cat("sm_", *listed));
  }
  if (!wanted)
    return "CUDA 13 dropped every GPU before sm_75, and an RTX 50 card needs 12.8 or newer";
  const std::string toolkits = toolkits_for(*wanted);
  if (toolkits.empty() || wanted == own) return toolkits;
  return cat(toolkits, ", so ", own ? "" : "if that is not your GPU, ",
             "take it out of the build's list of targets");
}

std::string ptx_advice(const Place& place, bool by_driver) {
  const std::optional<Count> needed = version_after(place.message, ".version");
  const std::optional<Count> known = version_after(place.message, "current version is");
  if (!needed || !known) return "";
  const std::string old_cuda = cuda_version_text(cuda_for_ptx(*known));
  const Count new_cuda = cuda_for_ptx(*needed);
  return by_driver ? cat("the PTX needs ", driver_text(new_cuda),
                         ", and this driver compiles that of CUDA ", old_cuda, " or older")
                   : cat("the PTX needs the ptxas of CUDA ", cuda_version_text(new_cuda),
                         " or newer, and this one is from CUDA ", old_cuda);
}

std::string old_driver_advice(const Log& log, const Profile* gpu, bool compiles_ptx) {
  std::vector<std::string> facts;
  const std::optional<Count> have = driver_cuda_in(log, gpu);
  if (have) facts.push_back(cat("the driver runs CUDA ", cuda_version_text(*have)));
  const std::optional<Count> needed = program_cuda_in(log);
  if (needed && *needed > have.value_or(0)) {
    facts.push_back(cat("the program asks for ", driver_text(*needed)));
  } else if (!compiles_ptx && have.value_or(0) < 13000) {
    facts.push_back(cat(
        have.value_or(0) < 12000 ? cat("CUDA 12 needs driver ", first_driver(12000), " and ") : "",
        "CUDA 13 needs driver ", first_driver(13000)));
  }
  if (gpu != nullptr && gpu->compute_capability) {
    if (const std::optional<Count> last = last_driver(gpu->compute_capability.value()))
      facts.push_back(cat("no driver for this GPU goes past CUDA ", cuda_version_text(*last)));
  }
  return join(facts, "; ");
}

// "libcublas.so.12" and "cublas64_12.dll" belong to CUDA 12. Other libraries have versions of their
// own.
std::string library_advice(const Place& place) {
  const std::string_view name = place.after.substr(0, place.after.find_first_of(" :,'\"\r\n"));
  const std::size_t start = name.find(mentions(name, ".dll") ? "_" : ".so.");
  const std::size_t digits = name.find_first_of("0123456789", start);
  if (digits == std::string_view::npos) return "";
  const bool cudnn = mentions(place.phrase, "cudnn");
  // Windows has cudart64_110.dll for CUDA 11.0.
  const std::string_view major = name.substr(digits, name[digits] == '1' ? 2 : 1);
  if (cudnn)
    return cat("the program needs cuDNN ", major, ", which no other major version can replace");
  if (!mentions(place.phrase, "cudart|cublas|nvrtc|cupti|nvjitlink")) return "";
  return cat("the program was built for CUDA ", major,
             ", which no other major version can replace");
}

}  // namespace

std::optional<Count> driver_cuda_in(const Log& log, const Profile* gpu) {
  for (const Place& place : log.version_mentions) {
    if (!place.mentions("nvidia|nvrm|cuda") || mentions(place.phrase, "cuda")) continue;
    const std::string_view version = leading_version(place.after);
    if (const std::optional<Count> cuda = cuda_of_driver(version); cuda && version.find('.') == 3)
      return cuda;
    // PyTorch gives the driver's CUDA as a number.
    const Result<Count> number = parse_count(version);
    if (mentions(place.phrase, "found") && number && *number >= 8000 && *number < 30000)
      return *number;
  }
  return gpu != nullptr ? gpu->cuda_version : std::nullopt;
}

std::string version_advice(const Diagnosis& cause, const Log& log, const Profile* gpu) {
  const std::optional<ComputeCapability> own =
      gpu != nullptr ? gpu->compute_capability : std::nullopt;
  const Place* place = place_showing(cause, log);
  if (&cause == &diagnosis::kUnknownTarget) return unknown_target_advice(place, own);
  if (&cause == &diagnosis::kOldDriver) return old_driver_advice(log, gpu, false);
  if (&cause == &diagnosis::kNewPtx)
    return place != nullptr ? ptx_advice(*place, true) : old_driver_advice(log, gpu, true);
  if (place != nullptr && &cause == &diagnosis::kOldPtxas) return ptx_advice(*place, false);
  if (place != nullptr && &cause == &diagnosis::kMissingLibrary) return library_advice(*place);
  if (!own) return "";
  if (&cause == &diagnosis::kNoImage || &cause == &diagnosis::kTorchLacksGpu)
    return toolkits_for(*own);
  if (cause.needs_sm > 0 && own->sm() >= cause.needs_sm) {
    return cat("this GPU's ", to_text(*own),
               " should be enough, so upgrade to a release that knows it");
  }
  const bool refused = cause.needs_sm > 0 || &cause == &diagnosis::kRefusedGpu ||
                       &cause == &diagnosis::kHopperOnly || &cause == &diagnosis::kTargetTooOld;
  return refused ? cat("this GPU has compute capability ", to_text(*own)) : "";
}

}  // namespace gpuprobe
