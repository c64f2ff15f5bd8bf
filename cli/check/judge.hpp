#pragma once

#include "cli/check/question.hpp"

namespace gpuprobe {

// Is given each question in order, with one answer for each GPU.
using AnswerSink = std::function<void(const Question& question, std::span<Answer> answers)>;

// The service judges the kernels that it stores. Those in hand are judged here, by the same rules,
// since a library has too many to send.
Result<> judge(Session& session, Questions& questions, std::span<const Profile> gpus,
               const AnswerSink& sink);

}  // namespace gpuprobe
