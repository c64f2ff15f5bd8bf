#pragma once

#include <gpuprobe/result.hpp>
#include <span>
#include <string>

namespace gpuprobe {

// Whether several words are the name of one card: "1080 ti" is, and "3060 3060ti" names two.
bool is_one_gpu_name(std::span<const std::string> words);

// `words` are an option that takes a GPU, its value, and all that follows. Fails where the value
// and the next words name one card, since `--gpu 1080 ti` would otherwise answer for a 1080.
Result<> refuse_unquoted_gpu(std::span<const std::string> words);

}  // namespace gpuprobe
