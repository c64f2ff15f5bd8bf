#include "service/api.hpp"

#include "core/base/try.hpp"
#include "io/json.hpp"
#include "service/handler.hpp"

namespace gpuprobe {
namespace {

#define GPUPROBE_METHOD_ROW(Name) &k##Name##Method,
constexpr std::array kMethods{GPUPROBE_EACH_METHOD(GPUPROBE_METHOD_ROW)};

}  // namespace

std::span<const Method* const> methods() { return kMethods; }

Result<const Method*> find_method(std::string_view name) {
  for (const Method* method : kMethods) {
    if (method->name == name) return method;
  }
  std::vector<std::string_view> names;
  for (const Method* method : kMethods) names.push_back(method->name);
  return not_found("no method is named ", quoted(name), did_you_mean(name, names));
}

Result<std::string> Api::call(std::string_view name, std::string_view json) {
  const Method& method = *GPUPROBE_TRY(find_method(name));
  const Message request = method.new_request();
  const Message response = method.new_response();
  GPUPROBE_TRY(read_json(json, *method.request, request.get()));
  GPUPROBE_TRY(invoke(method, request.get(), response.get()));
  std::string answer;
  write_json(*method.response, response.get(), JsonStyle::kComplete, answer);
  return answer;
}

}  // namespace gpuprobe
