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

// The last wheels of PyTorch and TensorFlow for each Python, and the last releases with each file.
// These are model-labelled.
constexpr SignOfAge kSignsOfAge[] = {
    {"libcudart.so.9|cudart64_90|cudart64_92", 9020},
    {"libcudart.so.10|cudart64_100|cudart64_101|cudart64_102|libcudnn.so.7|cudnn64_7|THCBlas.cu|"
     "python2.7/site-packages/torch|python3.5/site-packages/torch",
     10020},
    {"THCudaCheck|aten/src/THC|python3.6/site-packages/torch|python3.6/dist-packages/torch|"
     "tensorflow/stream_executor",
     11030},
    {"python3.7/site-packages/torch|python3.7/dist-packages/torch", 11070},
    {"libcudart.so.11|cudart64_110", 11080},
    {"python3.8/site-packages/torch|python3.8/dist-packages/torch", 12040},
};

// The digits and dots that `text` starts with, after any punctuation.
std::string_view leading_version(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" :=>("), text.size()));
  text = text.substr(0, text.find_first_not_of("0123456789."));
  return text.substr(0, text.find_last_not_of('.') + 1);
}

// The CUDA that the program was built with, or that its container asks for.
std::optional<Count> program_cuda_in(const Log& log) {
  for (const Place& place : log.cuda_mentions) {
    // "2.4.0+cu118" is a wheel's version, and "conv.cu:118" is not.
    const Result<Count> tag = parse_count(place.phrase.substr(2));
    std::optional<Count> version = version_after(leading_version(place.after).substr(0, 4), "");
    if (tag) version = place.before().ends_with('+') ? std::optional(*tag) : std::nullopt;
    if (version && *version >= 80) return *version / 10 * 1000 + *version % 10 * 10;
  }
  return std::nullopt;
}

// Machine code runs on the later GPUs of its major version, so that version's first CUDA will do.
// Turing is the exception: libraries for Volta fail on it.
bool is_older_than(Count cuda, ComputeCapability gpu) {
  const ComputeCapability first_of_kind{gpu.major, gpu.major == 7 ? gpu.minor : 0};
  return cuda < first_toolkit(first_of_kind).value_or(0);
}

std::optional<Count> newest_program_cuda(const Log& log) {
  const std::optional<Count> stated = program_cuda_in(log);
  return stated ? stated : log.newest_cuda;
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

// "sm_90 needs CUDA 11.8 or newer, and the program has CUDA 11.3".
std::string build_advice(const Log& log, ComputeCapability own) {
  std::string needed = toolkits_for(own);
  const std::optional<Count> cuda = newest_program_cuda(log);
  const bool stated = program_cuda_in(log).has_value();
  if (needed.empty() || !cuda || (!stated && !is_older_than(*cuda, own))) return needed;
  return cat(needed, ", and the program has CUDA ", cuda_version_text(*cuda),
             stated ? "" : " at most");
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

std::span<const SignOfAge> signs_of_age() { return kSignsOfAge; }

void weigh_versions(const Log& log, const Profile* gpu, CauseRanking& ranking) {
  if (ranking.empty()) return;
  const std::optional<Count> stated = program_cuda_in(log);
  const std::optional<Count> driver = driver_cuda_in(log, gpu);
  if (stated && driver && *stated / 1000 > *driver / 1000)
    ranking.support(diagnosis::kOldDriver, kStrong, "");
  const auto is_of_a_kernel = [](const SeenError& seen) {
    return seen.error->moment != Moment::kOther &&
           seen.error->diagnoses[0] != &diagnosis::kOutOfMemory;
  };
  if (gpu == nullptr || !gpu->compute_capability ||
      (!ranking.has(FindingKind::kNoKernelImage) &&
       std::ranges::none_of(log.errors, is_of_a_kernel))) {
    return;
  }
  const ComputeCapability own = gpu->compute_capability.value();
  const std::optional<Count> last = last_toolkit(own);
  if (is_older_than(newest_program_cuda(log).value_or(kUnbounded), own)) {
    ranking.support(diagnosis::kBuildOlderThanGpu, kStrong, "");
  } else if (stated && last && *stated > *last) {
    ranking.support(diagnosis::kNoImage, kStrong, "");
  } else if (last || stated.value_or(0) >= first_toolkit(own).value_or(kUnbounded)) {
    // The build knows the GPU, or the GPU is older than any build still in use.
    ranking.doubt(diagnosis::kBuildOlderThanGpu);
  }
}

std::optional<Count> driver_cuda_in(const Log& log, const Profile* gpu) {
  for (const Place& place : log.driver_mentions) {
    if (!place.mentions("nvidia|nvrm|cuda")) continue;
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
  if (&cause == &diagnosis::kNoImage || &cause == &diagnosis::kTorchLacksGpu ||
      &cause == &diagnosis::kBuildOlderThanGpu)
    return build_advice(log, *own);
  if (cause.needs_sm > 0 && own->sm() >= cause.needs_sm) {
    return cat("this GPU's ", to_text(*own),
               " should be enough, so upgrade to a release that knows it");
  }
  const bool refused = cause.needs_sm > 0 || &cause == &diagnosis::kRefusedGpu ||
                       &cause == &diagnosis::kNoAttentionKernel ||
                       &cause == &diagnosis::kUnsupportedType ||
                       &cause == &diagnosis::kHopperOnly || &cause == &diagnosis::kTargetTooOld;
  return refused ? cat("this GPU has compute capability ", to_text(*own)) : "";
}

}  // namespace gpuprobe
