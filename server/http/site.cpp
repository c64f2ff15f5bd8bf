#include "server/http/site.hpp"

#include <malloc.h>

#include <gpuprobe/types/sync.hpp>

#include "io/json.hpp"
#include "server/http/assets.hpp"
#include "server/http/metrics.hpp"
#include "server/log.hpp"

namespace gpuprobe {

struct HttpError {
  std::string error;
};
GPUPROBE_FIELDS(HttpError, error)

}  // namespace gpuprobe

namespace gpuprobe::http {
namespace {

constexpr Bytes kLargestBody = 64 * kMiB;
constexpr Bytes kLargestAnonymousBody = kMiB;
constexpr std::string_view kApi = "/api/";
constexpr std::string_view kHealth = "/healthz";
constexpr std::string_view kMetrics = "/metrics";
constexpr std::string_view kJson = "application/json";

std::string_view method_in(const Request& request) {
  return request.path.starts_with(kApi) ? std::string_view(request.path).substr(kApi.size()) : "";
}

Response failure(const Error& error, const Caller& caller) {
  constexpr std::array kStatuses{Status::kBadRequest,  Status::kNotFound,
                                 Status::kForbidden,   Status::kContentTooLarge,
                                 Status::kUnavailable, Status::kInternalError};
  const Status status = kStatuses[static_cast<std::size_t>(error.kind)];
  if (status >= Status::kInternalError) log_warning("HTTP: ", error.message);
  const bool needs_token = status == Status::kForbidden && caller.role == Role::kAnonymous;
  return refusal(needs_token ? Status::kUnauthorized : status, error.message);
}

}  // namespace

Response refusal(Status status, std::string message) {
  return {status, kJson, to_json(HttpError{std::move(message)})};
}

Admission Site::admit(const Request& headers) const {
  const Caller caller = gate_.identify(headers.authorization);
  return {objection(headers, caller), caller,
          caller.role == Role::kAnonymous ? kLargestAnonymousBody : kLargestBody};
}

std::optional<Response> Site::objection(const Request& headers, const Caller& caller) const {
  if (!gate_.serves_host(headers.host)) {
    return refusal(Status::kForbidden,
                   cat("this daemon does not answer to the host name ", quoted(headers.host)));
  }
  if (headers.origin && !gate_.is_own_origin(*headers.origin, headers.host)) {
    return refusal(Status::kForbidden, "requests from other sites are refused");
  }
  const bool is_api = headers.path.starts_with(kApi);
  const bool is_open = headers.path == kHealth || find_asset(headers.path) != nullptr;
  if (!is_api && !is_open && headers.path != kMetrics) {
    return refusal(Status::kNotFound, cat("there is nothing at ", quoted(headers.path)));
  }
  if (const std::string_view allowed = is_api ? "POST" : "GET"; headers.method != allowed) {
    Response response = refusal(Status::kMethodNotAllowed, cat("use ", allowed, " here"));
    response.allow = allowed;
    return response;
  }
  if (is_open || caller.role != Role::kAnonymous) return std::nullopt;
  if (!headers.authorization.empty()) {
    return refusal(Status::kUnauthorized, "the token is wrong, or from before a restart");
  }
  if (gate_.beyond_loopback()) return refusal(Status::kUnauthorized, "this daemon needs a token");
  return std::nullopt;
}

void Site::answer(Request request, Caller caller, Reply reply) {
  if (request.path == kHealth) return reply({Status::kOk, "text/plain", "ok\n"});
  if (const Asset* asset = find_asset(request.path)) {
    return reply({Status::kOk, asset->type, asset->text});
  }
  const bool is_long_poll =
      method_in(request) == WatchRequest::kMethod || method_in(request) == SyncRequest::kMethod;
  Workers& workers = caller.role == Role::kAnonymous ? for_strangers_
                     : is_long_poll                  ? for_long_polls_
                                                     : for_users_;
  if (&workers == &for_long_polls_ && workers.all_busy()) {
    return reply(refusal(Status::kUnavailable, cat(kMostLongPolls, " calls are waiting already")));
  }
  workers.run([this, request = std::move(request), caller = std::move(caller), reply] {
    try {
      Response response = ask_service(request, caller);
      const bool was_large = std::ssize(request.body) + std::ssize(response.body) > kMiB;
      reply(std::move(response));
      // Otherwise the daemon idles at the size of its largest call.
      if (was_large) malloc_trim(0);
    } catch (const std::exception& error) {
      reply(failure({ErrorKind::kInternal, error.what()}, caller));
    }
  });
}

Response Site::ask_service(const Request& request, const Caller& caller) const {
  const bool is_scrape = request.path == kMetrics;
  const std::string_view json = request.body.empty() ? std::string_view("{}") : request.body;
  Result<std::string> text = is_scrape ? metrics_text(service_, caller)
                                       : LocalApi(service_, caller).call(method_in(request), json);
  if (!text) return failure(text.error(), caller);
  return {Status::kOk, is_scrape ? "text/plain; version=0.0.4; charset=utf-8" : kJson,
          *std::move(text)};
}

}  // namespace gpuprobe::http
