#include "core/rules/image.hpp"

#include "core/base/text.hpp"

namespace gpuprobe {

const Kernel* choose_image(const Profile& gpu, Images images, Judgement& judgement) {
  const std::string native = cat("sm_", gpu.compute_capability.value_or(ComputeCapability{}).sm());
  for (const Kernel* image : images) {
    if (image->image == ImageKind::kDescribed || image->arch == native) return image;
  }
  judgement.doubt("kernel image: none is built for exactly this GPU");
  return nullptr;
}

void check_code(const Subject& subject, Judgement& judgement) {
  if (subject.kernel.null_call) judgement.doubt("a null call");
}

}  // namespace gpuprobe
