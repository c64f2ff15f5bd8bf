#include <cmath>

#include "service/handler.hpp"
#include "service/paging.hpp"
#include "service/value_states.hpp"

namespace gpuprobe {
namespace {

bool comes_before(const StoredValue& a, const StoredValue& b, ValueOrder order) {
  const double time_a = a.choice.time_ms.value_or(HUGE_VAL);
  const double time_b = b.choice.time_ms.value_or(HUGE_VAL);
  const Choice& x = a.choice;
  const Choice& y = b.choice;
  if (order == ValueOrder::kGpu && x.gpu != y.gpu) return x.gpu < y.gpu;
  if (order == ValueOrder::kKind && x.kind != y.kind) return x.kind < y.kind;
  if (order == ValueOrder::kTime && time_a != time_b) return time_a < time_b;
  if (order == ValueOrder::kWritten && a.written_at != b.written_at)
    return a.written_at < b.written_at;
  return std::tie(a.name, x.gpu, x.size_class, x.kind, time_a, x.values, a.key, a.owner) <
         std::tie(b.name, y.gpu, y.size_class, y.kind, time_b, y.values, b.key, b.owner);
}

// A key or a kernel's id finds only some of a name's values, and their states depend on the rest.
Result<StoredParameters> with_their_rivals(const Call& call, const std::string& name) {
  StoredParameters found = GPUPROBE_TRY(require_parameters(call, name));
  if (found.values.empty() || found.values[0].name == name) return found;
  return find_parameters(call, found.values[0].name);
}

Result<ParametersResponse> list_parameters(const Call& call, const ParametersRequest& request) {
  constexpr Count kDefaultValues = 1000;
  constexpr Count kMostValues = 200'000;
  const std::optional<std::string>& name = request.name;
  StoredParameters stored =
      GPUPROBE_TRY(name ? with_their_rivals(call, *name) : find_parameters(call, {}));
  const std::string search = lower(request.search);
  const auto is_found = [&](std::string_view text) {
    return search.empty() || lower(text).find(search) != text.npos;
  };
  std::vector<StoredValue*> values;
  for (StoredValue& value : stored.values) {
    const bool is_named =
        !name || value.name == name || value.key == name || value.choice.kernel == name;
    if (is_named && value.choice.kind == request.kind.value_or(value.choice.kind) &&
        (is_found(value.name) || is_found(value.choice.gpu))) {
      values.push_back(&value);
    }
  }
  std::ranges::sort(values, [&](const StoredValue* a, const StoredValue* b) {
    return request.descending ? comes_before(*b, *a, request.order)
                              : comes_before(*a, *b, request.order);
  });
  const std::span<StoredValue* const> page =
      GPUPROBE_TRY(page_of(values, request, kDefaultValues, kMostValues));
  GPUPROBE_TRY(find_states(call, stored, page));
  ParametersResponse response{.total = std::ssize(values)};
  for (StoredValue* value : page) response.values.push_back(std::move(*value));
  // The caller's own spec comes later, and hides a published one.
  std::map<std::string, Spec> specs;
  for (Record& record : stored.specs) {
    const std::string spec = record.spec.value().name;
    if (is_found(spec) && (!name || spec == name || record.key == name))
      specs[spec] = std::move(record.spec.value());
  }
  for (auto& [spec_name, spec] : specs) response.specs.push_back(std::move(spec));
  return response;
}

}  // namespace

constinit const Method kParametersMethod =
    method<ParametersRequest, list_parameters>(Role::kReader);

}  // namespace gpuprobe
