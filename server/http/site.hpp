#pragma once

#include "server/http/gate.hpp"
#include "server/http/message.hpp"
#include "server/http/transport.hpp"
#include "server/http/workers.hpp"
#include "service/service.hpp"

namespace gpuprobe::http {

// The page, /api/<Method>, /metrics and /healthz.
class Site : public Handler {
 public:
  Site(Gate gate, std::shared_ptr<Service> service)
      : gate_(std::move(gate)), service_(std::move(service)) {}
  // Ends the long polls, which the workers would otherwise wait out.
  ~Site() override { service_->store().stop_waiting(); }

  Admission admit(const Request& headers) const override;
  void answer(Request request, Caller caller, Reply reply) override;

 private:
  std::optional<Response> objection(const Request& headers, const Caller& caller) const;
  Response ask_service(const Request& request, const Caller& caller) const;

  // A poll keeps its connection's place, so some places are left for everything else.
  static constexpr std::size_t kMostLongPolls = kMostConnections * 3 / 4;

  Gate gate_;
  std::shared_ptr<Service> service_;
  // Apart, so that neither strangers nor long polls can keep a user waiting.
  Workers for_strangers_{2};
  Workers for_users_{8};
  Workers for_long_polls_{kMostLongPolls};
};

}  // namespace gpuprobe::http
