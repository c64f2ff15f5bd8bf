#pragma once

#include "core/rules/judgement.hpp"
#include "core/rules/modules.hpp"

namespace gpuprobe {

// The image that the driver would load, or null. What is wrong or unsure goes to `judgement`.
// Where the name is in several modules, each must load, and the most demanding image is returned.
const Kernel* choose_image(const Profile& gpu, Images images, Judgement& judgement);
// The same for one of the modules that modules_for() returns.
const Kernel* choose_image_of_module(const Profile& gpu, Images module, Judgement& judgement);

// code.cpp
// What the kernel's code alone shows, such as a null call.
void check_code(const Subject& subject, Judgement& judgement);
// Warns where `image` is empty, and another image of its module is not.
void check_not_empty(const Kernel& image, Images module, const Launch& launch,
                     Judgement& judgement);

}  // namespace gpuprobe
