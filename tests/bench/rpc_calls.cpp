// Check over gRPC beside an empty call to the same daemon. usage: rpc_calls SOCKET GPU
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/impl/codegen/client_unary_call.h>
#include <grpcpp/impl/rpc_method.h>

#include <algorithm>
#include <cstdio>
#include <gpuprobe/types/check.hpp>
#include <random>

#include "client/connect.hpp"
#include "proto/grpc_bytes.hpp"

namespace gpuprobe {
namespace {

using Clock = std::chrono::steady_clock;

template <class Call>
double microseconds(Call call) {
  const auto start = Clock::now();
  if (!call()) std::abort();
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

double median(std::vector<double> times) {
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

void run(const std::string& address, const std::string& gpu) {
  const std::shared_ptr<Api> api = connect({.address = address});
  const auto channel = grpc::CreateChannel(address, grpc::InsecureChannelCredentials());
  // gRPC's own health check: no code of ours, and two bytes each way.
  const auto empty_call = [&] {
    grpc::ClientContext context;
    const grpc::Slice nothing(std::string{});
    grpc::ByteBuffer answer;
    return grpc::internal::BlockingUnaryCall<grpc::ByteBuffer, grpc::ByteBuffer>(
               channel.get(),
               {"/grpc.health.v1.Health/Check", grpc::internal::RpcMethod::NORMAL_RPC}, &context,
               grpc::ByteBuffer(&nothing, 1), &answer)
        .ok();
  };
  std::mt19937 random(1);
  const auto any_launch = [&](bool refused) {
    return Launch{.kernel = "k",
                  .grid = Dim3{Count(1 + random() % 99999)},
                  .block = Dim3{Count(1 + random() % 768)},
                  .dynamic_shared = Count(random() % 40000) + (refused ? 60000 : 0)};
  };
  CheckRequest request{.gpus = {{.name = gpu}},
                       .kernels = {{.name = "k", .registers = 78, .static_shared = 100}}};
  const auto check = [&] { return static_cast<bool>(api->call(request)); };

  std::vector<double> empty;
  std::vector<double> single;
  for (int i = 0; i < 10000; ++i) {
    request.launches = {any_launch(false)};
    empty.push_back(microseconds(empty_call));
    single.push_back(microseconds(check));
  }
  std::printf("empty call %.1f us, Check %.1f us: %.3fx\n", median(empty), median(single),
              median(single) / median(empty));

  constexpr int kBatch = 1000;
  for (const int percent_refused : {0, 10, 100}) {
    request.launches.clear();
    for (int i = 0; i < kBatch; ++i)
      request.launches.push_back(any_launch(i % 100 < percent_refused));
    std::vector<double> batches;
    for (int i = 0; i < 200; ++i) batches.push_back(microseconds(check));
    std::printf("batches of %d, %d%% refused: %.0f checks a second\n", kBatch, percent_refused,
                kBatch * 1e6 / median(batches));
  }
}

}  // namespace
}  // namespace gpuprobe

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  gpuprobe::run(std::string("unix:") + argv[1], argv[2]);
}
