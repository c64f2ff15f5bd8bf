// Times every method on a small and a large request, in process, over gRPC and over HTTP.
// usage: method_calls [SCALE], where 1 stores 1,000 GPUs, 40,000 kernels and 4,000 choices.
#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <gpuprobe/types/explain.hpp>
#include <gpuprobe/types/occupancy.hpp>
#include <gpuprobe/types/records.hpp>
#include <gpuprobe/types/suggest.hpp>

#include "client/connect.hpp"
#include "io/dashboard_link.hpp"
#include "io/file.hpp"
#include "io/spec_file.hpp"
#include "service/service.hpp"
#include "service/store/sql/sql_store.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

using Clock = std::chrono::steady_clock;
constexpr const char* kGpu = "H100 80GB HBM3";

std::string name_at(Count i) { return cat("_ZN2at6native18elementwise_kernelILi", i, "EEEvi"); }

std::string uuid_at(Count i) { return cat("GPU-", 10'000'000 + i, "-0000-0000-0000-000000000000"); }

Kernel kernel_at(Count i) {
  const Count name = i / 4;
  return {.name = name_at(name),
          .demangled = cat("void at::native::elementwise_kernel<", name, ">(int)"),
          .arch = std::array{"sm_75", "sm_80", "sm_86", "sm_90"}[i % 4],
          .registers = 16 + name % 200,
          .static_shared = 0,
          .stack = 0,
          .id = cat("id-", i),
          .image = ImageKind::kCubin};
}

// One connection a call, as curl makes.
void post(const DashboardLink& link, std::string_view method, const std::string& body) {
  const Descriptor socket(::socket(AF_INET, SOCK_STREAM, 0));
  const auto port =
      static_cast<uint16_t>(std::stoi(link.address.substr(link.address.rfind(':') + 1)));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw std::runtime_error("cannot connect");
  must(write_all(socket.get(), cat("POST /api/", method, " HTTP/1.0\r\nHost: localhost\r\n",
                                   "Authorization: Bearer ", link.token,
                                   "\r\nContent-Length: ", body.size(), "\r\n\r\n", body)));
  std::array<char, 64 * kKiB> chunk;
  const std::string_view start(
      chunk.data(), std::max<ssize_t>(0, read(socket.get(), chunk.data(), chunk.size())));
  if (start.find(" 200 ") != 8) throw std::runtime_error(std::string(start));
  while (read(socket.get(), chunk.data(), chunk.size()) > 0) continue;
}

class Bench {
 public:
  Bench()
      : daemon_(home_.start_daemon()),
        link_(home_.gpuprobe({"dashboard", "--json"}).json<DashboardLink>()),
        remote_(gpuprobe::connect({.address = home_.address()})) {
    const std::string path = home_.path("gpuprobe.db");
    const auto store = std::make_shared<SqlStore>(sqlite_database(path));
    local_ = std::make_shared<LocalApi>(std::make_shared<Service>(path, store, probe_in_process()),
                                        Caller{Role::kAdministrator});
  }

  Api& api() { return *local_; }

  // `make` is given a number that is new on each call, and is not timed.
  template <class Make>
  void row_of(const char* label, Make make) {
    std::printf("%-42s", label);
    for (Api* api : {local_.get(), remote_.get(), static_cast<Api*>(nullptr)}) {
      std::vector<double> times;
      const auto end = Clock::now() + std::chrono::milliseconds(200);
      while (times.size() < 3 || Clock::now() < end) {
        const auto request = make(++calls_);
        const std::string json = api == nullptr ? to_json(request, JsonStyle::kBrief) : "";
        const auto start = Clock::now();
        api == nullptr ? post(link_, request.kMethod, json) : void(must(api->call(request)));
        times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
      }
      std::sort(times.begin(), times.end());
      std::printf("%11.3f", times[times.size() / 2]);
    }
    std::puts("");
    std::fflush(stdout);
  }

  template <class Request>
  void row(const char* label, const Request& request) {
    row_of(label, [&](Count) { return request; });
  }

 private:
  Home home_;
  std::unique_ptr<Process> daemon_;
  DashboardLink link_;
  std::shared_ptr<Api> remote_;
  std::shared_ptr<Api> local_;
  Count calls_ = 0;
};

void fill(Api& api, Count scale, const Spec& spec) {
  Profile gpu = must(api.call(DevicesRequest{{{.name = kGpu}}})).devices[0];
  must(api.call(PutRequest{{{.spec = spec}}}));
  for (Count part = 0; part < 10 * scale; ++part) {
    PutRequest put;
    Binary binary{.id = cat("binary-", part), .name = cat("lib", part, ".so")};
    for (Count i = 4000 * part; i < 4000 * (part + 1); ++i) {
      put.records.push_back({.kernel = kernel_at(i)});
      binary.kernels.push_back(cat("id-", i));
      if (i % 10 == 3) {
        put.records.push_back({.choice = Choice{.kernel = cat("id-", i),
                                                .gpu = gpu.name,
                                                .values = {{"block", 128}},
                                                .kind = ChoiceKind::kMeasured,
                                                .time_ms = 1}});
      }
      gpu.uuid = uuid_at(i);
      gpu.node = cat("node-", i / 320);
      // With this machine's own, ten times as many are still within what Fit takes.
      if (i % 40 == 0 && i > 400) put.records.push_back({.device = gpu});
    }
    put.records.push_back({.binary = binary});
    must(api.call(put));
  }
}

void time_questions(Bench& bench, const Spec& spec) {
  const std::vector<GpuRef> one{{.name = kGpu}};
  const std::vector<GpuRef> all{{.name = "all"}};
  const std::vector<GpuRef> stored{{.name = "stored"}};
  const std::vector<Kernel> given{kernel_at(3)};
  const Launch launch{.kernel = name_at(0), .grid = Dim3{99}, .block = Dim3{256}};
  Launch readable = launch;
  readable.kernel = "at::native::elementwise_kernel<77>";
  std::vector<Launch> distinct(1000, launch);
  for (Count i = 0; i < 1000; ++i) distinct[i].kernel = name_at(i * 7);
  bench.row("Check, one launch", CheckRequest{one, given, {launch}});
  bench.row("Check, 10,000 launches", CheckRequest{one, given, std::vector(10'000, launch)});
  bench.row("Check, a stored kernel", CheckRequest{one, {}, {launch}});
  bench.row("Check, by its readable name", CheckRequest{one, {}, {readable}});
  bench.row("Check, 1,000 stored kernels", CheckRequest{one, {}, distinct});
  bench.row("Check, every stored GPU", CheckRequest{stored, given, {launch}});
  const Problem problem{.elements = Dim3{1 << 20}};
  bench.row("Suggest", SuggestRequest{one, given, "", problem});
  bench.row("Suggest, the catalog",
            SuggestRequest{all, {{.name = "k", .registers = 40, .static_shared = 0}}, "", problem});
  bench.row("Suggest, every stored GPU", SuggestRequest{stored, given, "", problem});
  bench.row("Bind", BindRequest{"id-3"});
  bench.row("Fit, a stored spec", FitRequest{.gpus = one, .name = spec.name});
  bench.row("Fit, the catalog", FitRequest{all, spec});
  bench.row("Fit, every stored GPU", FitRequest{stored, spec});
  bench.row("Occupancy", OccupancyRequest{one, given, launch});
  bench.row("Occupancy, the catalog", OccupancyRequest{all, given, launch});
  const std::string error = "CUDA error: an illegal memory access was encountered\n";
  std::string log;
  for (Count i = 0; std::ssize(log) < 10 * kMiB; ++i) log += cat("step ", i, ": loss 0.", i, '\n');
  bench.row("Explain, one line", ExplainRequest{error});
  bench.row("Explain, 10 MiB", ExplainRequest{log + error});
  bench.row("Devices, a model", DevicesRequest{{{.name = "3060 laptop"}}});
  bench.row("Devices, a stored UUID", DevicesRequest{{{.name = uuid_at(800)}}});
  bench.row("Devices, the catalog", DevicesRequest{all});
}

void time_records(Bench& bench) {
  bench.row("Status", StatusRequest{});
  bench.row("List, 50", ListRequest{.kind = RecordKind::kKernel, .page_size = 50});
  bench.row("List, 10,000", ListRequest{.page_size = 10'000});
  bench.row("List, a search", ListRequest{.kind = RecordKind::kKernel, .search = "<9999>"});
  bench.row("Watch, 1,000 changes", WatchRequest{});
  bench.row("Watch, no change of its kind",
            WatchRequest{.after_revision = 1, .kinds = {RecordKind::kSpec}});
  for (const Count size : {1, 1000}) {
    const auto put = [&](Count call) {
      PutRequest request;
      for (Count i = 0; i < size; ++i)
        request.records.push_back({.kernel = kernel_at((call << 24) + i)});
      return request;
    };
    bench.row_of(cat("Put, ", size).c_str(), put);
    bench.row_of(cat("Delete, ", size).c_str(),
                 [&](Count call) { return DeleteRequest{must(bench.api().call(put(call))).keys}; });
  }
}

}  // namespace
}  // namespace gpuprobe::testing

int main(int argc, char** argv) {
  using namespace gpuprobe::testing;
  const gpuprobe::Spec spec = must(gpuprobe::read_spec(source_path("examples/hvm.toml")));
  Bench bench;
  fill(bench.api(), argc > 1 ? std::stoi(argv[1]) : 1, spec);
  std::printf("%-42s%11s%11s%11s\n", "milliseconds", "in process", "gRPC", "HTTP");
  time_questions(bench, spec);
  time_records(bench);
}
