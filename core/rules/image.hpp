#pragma once

#include <span>

#include "core/rules/judgement.hpp"

namespace gpuprobe {

// One kernel, as compiled for each of its targets.
using Images = std::span<const Kernel* const>;

// The image that the driver would load, or null. What is wrong or unsure goes to `judgement`.
const Kernel* choose_image(const Profile& gpu, Images images, Judgement& judgement);

// What the kernel's code alone shows, such as a null call.
void check_code(const Subject& subject, Judgement& judgement);

}  // namespace gpuprobe
