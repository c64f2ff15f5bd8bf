// Asks whether a launch would run on a card that you do not have. It needs no GPU and no CUDA.
//
//   will_it_run "1080 ti"
#include <cstdio>
#include <gpuprobe/client.hpp>

int fail(const gpuprobe::Error& error) {
  std::fprintf(stderr, "%s\n", error.message.c_str());
  return 2;
}

int main(int count, char** arguments) {
  const auto client = gpuprobe::Client::connect();
  if (!client) return fail(client.error());

  gpuprobe::CheckRequest request;
  request.gpus.emplace_back().name = count > 1 ? arguments[1] : "sm_75+";
  gpuprobe::Kernel& kernel = request.kernels.emplace_back();
  kernel.name = "reduce";
  kernel.registers = 32;
  kernel.static_shared = 0;
  gpuprobe::Launch& launch = request.launches.emplace_back();
  launch.grid = {528};
  launch.block = {256};
  launch.opt_in = launch.dynamic_shared = 96 * 1024;

  const auto response = client->call(request);
  if (!response) return fail(response.error());
  for (const gpuprobe::CheckResult& result : response->results) {
    std::printf("%s: %s\n", result.gpu.c_str(), gpuprobe::name_of(result.verdict));
    for (const gpuprobe::Finding& finding : result.findings) {
      std::printf("  %s: %s\n", finding.code.c_str(), finding.fix.c_str());
    }
  }
}
