#include "server/http/site.hpp"

#include <malloc.h>

#include "io/json.hpp"
#include "server/http/assets.hpp"
#include "server/http/metrics.hpp"
#include "server/log.hpp"
#include "service/handler.hpp"

namespace gpuprobe {

struct HttpError {
  std::string error;
  // The field of the request that is at fault, and what `error` says after its name.
  std::optional<std::string> field;
  std::optional<std::string> complaint;
};
GPUPROBE_FIELDS(HttpError, error, field, complaint)

}  // namespace gpuprobe

namespace gpuprobe::http {
namespace {

constexpr Bytes kLargestBody = 64 * kMiB;
constexpr Bytes kLargestAnonymousBody = kMiB;
constexpr std::string_view kApi = "/api/";
constexpr std::string_view kHealth = "/healthz";
constexpr std::string_view kMetrics = "/metrics";
constexpr std::string_view kJson = "application/json";

// Without the query.
std::string_view path_of(const Request& request) {
  return request.target().substr(0, request.target().find('?'));
}

Response make_response(Status status, std::string_view type, std::string body) {
  constexpr unsigned kHttp11 = 11;
  Response response(status, kHttp11, std::move(body));
  response.set(Header::content_type, type);
  response.set(Header::cache_control, "no-store");
  // The page may load nothing from another host, and no other site may frame it or read from it.
  response.set("Content-Security-Policy",
               "default-src 'self'; font-src data:; base-uri 'none'; form-action 'none'; "
               "frame-ancestors 'none'");
  response.set("Cross-Origin-Resource-Policy", "same-origin");
  response.set("Referrer-Policy", "same-origin");
  response.set("X-Content-Type-Options", "nosniff");
  if (status == Status::unauthorized) response.set(Header::www_authenticate, "Bearer");
  response.prepare_payload();
  return response;
}

Response failure(const Error& error, const Caller& caller) {
  // Indexed by ErrorKind.
  constexpr std::array kStatuses{Status::bad_request,         Status::not_found,
                                 Status::forbidden,           Status::payload_too_large,
                                 Status::service_unavailable, Status::internal_server_error};
  const Status status = kStatuses[static_cast<std::size_t>(error.kind)];
  if (status >= Status::internal_server_error) log_warning("HTTP: ", error.message);
  const bool needs_token = status == Status::forbidden && caller.role == Role::kAnonymous;
  if (status == Status::bad_request && error.field_end > 0 &&
      error.field_end <= error.message.size()) {
    const HttpError body{
        error.message, error.message.substr(error.field_begin, error.field_end - error.field_begin),
        error.message.substr(error.field_end)};
    return make_response(status, kJson, to_json(body));
  }
  return refusal(needs_token ? Status::unauthorized : status, error.message);
}

}  // namespace

Response refusal(Status status, std::string message) {
  return make_response(status, kJson, to_json(HttpError{std::move(message)}, JsonStyle::kBrief));
}

Site::Admission Site::admit(const Request& headers) const {
  const Caller caller = gate_.identify(headers[Header::authorization]);
  return {refusal_of(headers, caller), caller,
          caller.role == Role::kAnonymous ? kLargestAnonymousBody : kLargestBody};
}

std::optional<Response> Site::refusal_of(const Request& headers, const Caller& caller) const {
  const std::string_view host = headers.count(Header::host) == 1 ? headers[Header::host] : "";
  if (!gate_.serves_host(host)) {
    return refusal(Status::forbidden,
                   cat("this daemon does not answer to the host name ", quoted(host)));
  }
  if (headers.count(Header::origin) > 0 && !gate_.is_own_origin(headers[Header::origin], host)) {
    return refusal(Status::forbidden, "requests from other sites are refused");
  }
  const std::string_view path = path_of(headers);
  const bool is_api = path.starts_with(kApi);
  const bool is_public = path == kHealth || find_asset(path) != nullptr;
  if (!is_api && !is_public && path != kMetrics) {
    return refusal(Status::not_found, cat("there is nothing at ", quoted(path)));
  }
  using beast::http::verb;
  const bool reads = headers.method() == verb::get || headers.method() == verb::head;
  if (is_api ? headers.method() != verb::post : !reads) {
    const char* allowed = is_api ? "POST" : "GET";
    Response response = refusal(Status::method_not_allowed, cat("use ", allowed, " here"));
    response.set(Header::allow, allowed);
    return response;
  }
  if (is_public || caller.role != Role::kAnonymous) return std::nullopt;
  const bool has_token = !headers[Header::authorization].empty();
  if (!has_token && !gate_.beyond_loopback()) return std::nullopt;
  log_refused_token("HTTP");
  return refusal(Status::unauthorized, has_token ? "the token is wrong, or from before a restart"
                                                 : "this daemon needs a token");
}

void Site::answer(Request& request, const Caller& caller,
                  const std::function<void(Response)>& reply) {
  const std::string path(path_of(request));
  if (path == kHealth) return reply(make_response(Status::ok, "text/plain", "ok\n"));
  if (const Asset* asset = find_asset(path)) {
    return reply(make_response(Status::ok, asset->type, asset->text));
  }
  // A scrape takes its thread as a List does.
  const Result<const Method*> method =
      path == kMetrics ? &kListMethod : find_method(path.substr(kApi.size()));
  if (!method) return reply(failure(method.error(), caller));
  const Result<> queued = threads_.run(
      **method, caller.role, [this, path, body = std::move(request.body()), caller, reply] {
        try {
          Response response = ask_service(path, body, caller);
          const bool was_large = std::ssize(body) + std::ssize(response.body()) > kMiB;
          reply(std::move(response));
          // Otherwise the daemon idles at the size of its largest call.
          if (was_large) malloc_trim(0);
        } catch (const std::exception& error) {
          reply(failure({ErrorKind::kInternal, error.what()}, caller));
        }
      });
  if (!queued) reply(failure(queued.error(), caller));
}

Response Site::ask_service(const std::string& path, std::string_view json,
                           const Caller& caller) const {
  const bool is_scrape = path == kMetrics;
  Result<std::string> text =
      is_scrape
          ? metrics_text(service_, caller)
          : LocalApi(service_, caller).call(path.substr(kApi.size()), json.empty() ? "{}" : json);
  if (!text) return failure(text.error(), caller);
  return make_response(Status::ok, is_scrape ? "text/plain; version=0.0.4; charset=utf-8" : kJson,
                       *std::move(text));
}

}  // namespace gpuprobe::http
