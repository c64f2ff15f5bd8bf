#pragma once

#include "core/base/shape.hpp"
#include "core/base/try.hpp"
#include "proto_methods.hpp"
#include "service/call.hpp"

namespace gpuprobe {

// The most results, launches times GPUs, that one request may ask for.
constexpr Count kMostResults = 1'000'000;

// In milliseconds.
constexpr Count kLongestWait = 60'000;

// The end of a wait that a request asks for.
inline Result<Deadline> deadline_after(Count wait_ms) {
  if (wait_ms < 0 || wait_ms > kLongestWait) return invalid("wait_ms is from 0 to ", kLongestWait);
  return Deadline::clock::now() + std::chrono::milliseconds(wait_ms);
}

// Makes the table's row for a handler.
template <class Request,
          Result<typename Request::Response> (*kHandler)(const Call&, const Request&)>
constexpr Method method(Role least_role) {
  using Response = typename Request::Response;
  const auto run = [](const Call& call, const void* request, void* response) -> Result<> {
    auto& answer = *static_cast<Response*>(response);
    answer = GPUPROBE_TRY(kHandler(call, *static_cast<const Request*>(request)));
    if (call.caller.role != Role::kAnonymous) answer.store = call.store_name;
    return {};
  };
  return {Request::kMethod,
          least_role,
          &kShape<Request>,
          &kShape<Response>,
          []() -> Message { return std::make_shared<Request>(); },
          []() -> Message { return std::make_shared<Response>(); },
          run};
}

// Each rpc of service.proto has a row named like kCheckMethod, which a file in handlers/ defines.
#define GPUPROBE_DECLARE_METHOD(Name) extern const Method k##Name##Method;
GPUPROBE_EACH_METHOD(GPUPROBE_DECLARE_METHOD)

}  // namespace gpuprobe
