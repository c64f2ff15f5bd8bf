#pragma once

#include "cli/check/question.hpp"

namespace gpuprobe {

// Is given each question in order, with one answer for each GPU.
using AnswerSink = std::function<void(const Question& question, std::span<Answer> answers)>;

// Launches go to the service. What a binary alone decides is judged here, by the same rules,
// since a library has too many kernels to send.
Result<> judge(Session& session, const Questions& questions, std::span<const Profile> gpus,
               const AnswerSink& sink);

}  // namespace gpuprobe
