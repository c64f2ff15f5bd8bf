#pragma once

#include <boost/beast/http/message.hpp>
#include <boost/beast/http/string_body.hpp>

#include "server/call_threads.hpp"
#include "server/http/gate.hpp"
#include "server/http/serve.hpp"

namespace gpuprobe::http {

namespace beast = boost::beast;
using Request = beast::http::request<beast::http::string_body>;
using Response = beast::http::response<beast::http::string_body>;
using Header = beast::http::field;
using Status = beast::http::status;

// Its body is {"error": message}.
Response refusal(Status status, std::string message);

// The page, /api/<Method>, /metrics and /healthz. It is called on the I/O thread, and never blocks.
class Site {
 public:
  // What a request may do, decided from its headers alone.
  struct Admission {
    std::optional<Response> refusal;
    Caller caller;
    Bytes largest_body = 0;
  };

  Site(Gate gate, std::shared_ptr<Service> service)
      : gate_(std::move(gate)), service_(std::move(service)) {}
  // Ends the long polls, which the threads would otherwise wait out.
  ~Site() { service_->store().stop_waiting(); }

  Admission admit(const Request& headers) const;
  // Takes the request's body. `reply` is called once, on any thread.
  void answer(Request& request, const Caller& caller, const std::function<void(Response)>& reply);

 private:
  std::optional<Response> refusal_of(const Request& headers, const Caller& caller) const;
  Response ask_service(const std::string& path, std::string_view json, const Caller& caller) const;

  Gate gate_;
  std::shared_ptr<Service> service_;
  // A long poll keeps its connection's place, so some places are left for everything else.
  CallThreads threads_{kMostConnections * 3 / 4};
};

}  // namespace gpuprobe::http
