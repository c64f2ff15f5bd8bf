#include "core/rules/alignment.hpp"

namespace gpuprobe {

void check_alignment(const Subject& subject, Judgement& judgement) {
  if (!subject.launch.pointers.empty()) judgement.doubt("pointer alignment");
}

}  // namespace gpuprobe
