#pragma once

#include <functional>

#include "core/rules/codes.hpp"
#include "core/rules/judgement.hpp"

// Whether the GPU's driver is new enough, for the GPU itself and for the kernel's image.
namespace gpuprobe {

void check_driver_knows_gpu(const Subject& subject, Judgement& judgement);
void check_toolkit(const Profile& gpu, const Kernel& image, Judgement& judgement);
void check_compression(const Profile& gpu, const Kernel& image, Judgement& judgement);

// Whether the driver is surely older than CUDA `needed`. Where that is not known, `what` is listed
// as unchecked, and a driver beyond the table of releases also leaves the verdict unknown.
bool driver_lacks(const Profile& gpu, Count needed, const std::function<std::string()>& what,
                  Stage stage, Judgement& judgement);

// `other_fix` is the way out that needs no new driver.
Finding driver_too_old(const Profile& gpu, FindingCode code, std::string message, Count needed,
                       std::string other_fix);

}  // namespace gpuprobe
