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
#include "proto/wire.hpp"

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
  const auto stock_call = [&](const char* path, const std::string& request) {
    grpc::ClientContext context;
    const grpc::Slice bytes(request);
    grpc::ByteBuffer answer;
    return grpc::internal::BlockingUnaryCall<grpc::ByteBuffer, grpc::ByteBuffer>(
               channel.get(), {path, grpc::internal::RpcMethod::NORMAL_RPC}, &context,
               grpc::ByteBuffer(&bytes, 1), &answer)
        .ok();
  };
  // gRPC's own health check: no code of ours, and two bytes in all.
  const auto empty_call = [&] { return stock_call("/grpc.health.v1.Health/Check", ""); };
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
  std::vector<double> stock;
  std::vector<double> single;
  for (int i = 0; i < 30000; ++i) {
    request.launches = {any_launch(false)};
    // In turns of a hundred, so that each finds its connection warm.
    const int turn = i / 100 % 3;
    if (turn == 0) empty.push_back(microseconds(empty_call));
    if (turn == 1)
      stock.push_back(microseconds([&] {
        return stock_call("/gpuprobe.v1.GpuProbeService/Check",
                          encode_proto(kShape<CheckRequest>, &request));
      }));
    if (turn == 2) single.push_back(microseconds(check));
  }
  std::printf(
      "empty call %.1f us; Check %.1f us (%.2fx), and %.1f us (%.2fx) from gpuprobe's client\n",
      median(empty), median(stock), median(stock) / median(empty), median(single),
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
