#pragma once

#include <span>

#include "core/rules/judgement.hpp"

namespace gpuprobe {

// One kernel, as compiled for each of its targets.
using Images = std::span<const Kernel* const>;

// The image that the driver would load, or null. What is wrong or unsure goes to `judgement`.
// Where the name is in several modules, each must load, and the most demanding image is returned.
const Kernel* choose_image(const Profile& gpu, Images images, Judgement& judgement);

// The images of each module that holds the kernel. A module's images are next to each other.
std::vector<Images> split_modules(Images images);

// code.cpp
// What the kernel's code alone shows, such as a null call.
void check_code(const Subject& subject, Judgement& judgement);

}  // namespace gpuprobe
