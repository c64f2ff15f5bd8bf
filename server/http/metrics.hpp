#pragma once

#include "service/service.hpp"

namespace gpuprobe::http {

// Prometheus's text format. An anonymous caller gets this machine's GPUs alone, and nobody gets the
// name of a kernel or a program.
Result<std::string> metrics_text(const std::shared_ptr<Service>& service, const Caller& caller);

}  // namespace gpuprobe::http
