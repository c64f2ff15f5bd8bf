#include <gmock/gmock.h>

#include <set>

#include "core/base/numbers.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "core/device/models.hpp"
#include "io/file.hpp"
#include "io/json.hpp"
#include "io/pasted.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/recorded.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::HasSubstr;

// The listings here were written for these tests, in the forms that the tools print.
constexpr std::string_view kDeviceQuery = R"(Detected 2 CUDA Capable device(s)

Device 0: "NVIDIA GeForce RTX 3070"
  CUDA Driver Version / Runtime Version          12.4 / 12.1
  CUDA Capability Major/Minor version number:    8.6
  Total amount of global memory:                 7973 MBytes (8360296448 bytes)
  (046) Multiprocessors, (128) CUDA Cores/MP:    5888 CUDA Cores
  Memory Clock rate:                             7001 Mhz
  Total amount of shared memory per block:       49152 bytes
  Total number of registers available per block: 65536
  Max dimension size of a thread block (x,y,z): (1024, 1024, 64)
  Max dimension size of a grid size    (x,y,z): (2147483647, 65535, 65535)
  Texture alignment:                             512 bytes
  Run time limit on kernels:                     Yes
  Device PCI Domain ID / Bus ID / location ID:   0 / 1 / 0

Device 1: "Mystery Card"
  CUDA Capability Major/Minor version number:    7.5
  Total amount of global memory:                 3904 MBytes (4093640704 bytes)
  ( 9) Multiprocessors, ( 64) CUDA Cores/MP:     576 CUDA Cores
> Peer access from NVIDIA GeForce RTX 3070 (GPU0) -> Mystery Card (GPU1) : No

deviceQuery, CUDA Driver = CUDART, NumDevs = 2, Device0 = NVIDIA GeForce RTX 3070
)";

// "name|capability|multiprocessors|memory" of each device, or the error.
std::string read(std::string_view text) {
  const auto devices = read_pasted(text);
  if (!devices) return devices.error().message;
  std::vector<std::string> lines;
  for (const Profile& device : *devices) {
    lines.push_back(device.name);
    for (const Fact& fact : facts().first(3)) {
      lines.back() += cat('|', fact_text(device, fact).value_or("?"));
    }
  }
  return join(lines, "\n");
}

Profile first(std::string_view text) { return must(read_pasted(text)).at(0); }

std::string with_lines(std::string_view text, std::string_view before, std::string_view after) {
  std::string changed;
  while (!text.empty()) changed += cat(before, take_line(text), after, '\n');
  return changed;
}

std::string table_of(std::string_view name, std::string_view memory) {
  return cat("| NVIDIA-SMI 470.82.01    Driver Version: 470.82.01    CUDA Version: 11.4     |\n",
             "|   0  ", name, "  Off  | 00000000:01:00.0  On |                  N/A |\n",
             "| 30%   35C    P8    20W / 350W |    421MiB / ", memory,
             " |      1%      Default |\n",
             "|    0   N/A  N/A      1234      G   /usr/lib/xorg/Xorg                102MiB |\n");
}

TEST(Listing, DeviceQueryGivesEveryDeviceAndMarksWhatWasFilledIn) {
  EXPECT_EQ(read(kDeviceQuery),
            "NVIDIA GeForce RTX 3070|8.6|46|8360296448\nMystery Card|7.5|9|4093640704");
  const Profile gpu = first(kDeviceQuery);
  EXPECT_EQ(gpu.cuda_version, 12040);
  EXPECT_EQ(gpu.watchdog, true);
  EXPECT_EQ(gpu.shared_per_block_optin, 101376);
  EXPECT_EQ(gpu.sources.at("shared_per_block_optin"), Source::kArchitecture);
  EXPECT_FALSE(gpu.sources.contains("shared_per_block"));
  EXPECT_FALSE(gpu.sources.contains("max_grid"));
  EXPECT_TRUE(gpu.notes.empty());
}

TEST(Listing, HowItWasPastedChangesNothing) {
  const std::string clean = to_json(must(read_pasted(kDeviceQuery)));
  for (const auto& [before, after] : {std::pair{"", "\r"},
                                      {"> > ", ""},
                                      {"\t", "  "},
                                      {"    12\t", ""},
                                      {"7: ", ""},
                                      {"12 | ", ""},
                                      {"- ", "<br>"},
                                      {"# ", "\n"},
                                      {"\u00a0\u00a0", ""},
                                      {"\x1b[32m", "\x1b[0m"},
                                      {"2024-05-01T10:00:00.123Z ", ""}}) {
    const std::string report =
        cat("Name: Ada\nGPU: RTX 3070\nTotal memory: 64 GB\nIt crashes on device 0\n```text\n",
            with_lines(kDeviceQuery, before, after), "```\nName: torch\nVersion: 2.1\n");
    EXPECT_EQ(to_json(must(read_pasted(report))), clean) << before << "|" << after;
  }
}

TEST(Listing, AListingCutAnywhereNeverGivesAWrongNumber) {
  const Profile whole = first(kDeviceQuery);
  for (std::size_t size = 0; size < kDeviceQuery.find("Device 1"); ++size) {
    const auto cut = read_pasted(kDeviceQuery.substr(0, size));
    if (!cut) continue;
    for (const Fact& fact : facts()) {
      const auto text = fact_text(cut->at(0), fact);
      if (!text || source_of(cut->at(0), fact) != Source::kImported) continue;
      EXPECT_EQ(text, fact_text(whole, fact)) << fact.name << " cut at " << size;
    }
  }
}

TEST(Listing, TheOldestDeviceQueryIsRead) {
  const Profile gpu = first(R"(Device 0: "GeForce 9800 GT"
  Major revision number:                         1
  Minor revision number:                         1
  Total amount of global memory:                 536150016 bytes
  Number of multiprocessors:                     14
  Total amount of shared memory per block:       16384 bytes
  Maximum sizes of each dimension of a block:    512 x 512 x 64)");
  EXPECT_EQ(gpu.compute_capability, (ComputeCapability{1, 1}));
  EXPECT_EQ(gpu.multiprocessors, 14);
  EXPECT_EQ(gpu.global_memory, 536150016);
  EXPECT_EQ(gpu.max_block, (Dim3{512, 512, 64}));
  EXPECT_EQ(gpu.shared_per_block_optin, 16384);
  EXPECT_EQ(gpu.max_registers_per_thread, std::nullopt);
}

TEST(Listing, AHomeMadeListingsWrongLabelIsSetAside) {
  const Profile gpu = first(
      "--- General Information for device 0 ---\nName: NVIDIA GeForce RTX 4070\n"
      "Compute capability: 8.9\n--- Memory Information for device 0 ---\n"
      "Total global mem: 12452954112\n--- MP Information for device 0 ---\n"
      "Multiprocessor count: 46\nShared mem per mp: 49152\n");
  EXPECT_EQ(gpu.global_memory, 12452954112);
  EXPECT_EQ(gpu.shared_per_multiprocessor, 102400);
  EXPECT_THAT(gpu.notes.at(0), HasSubstr("49152 was set aside"));
}

TEST(Listing, OtherProgramsListingsAreRead) {
  EXPECT_EQ(read("_CudaDeviceProperties(name='Tesla T4', major=7, minor=5, total_memory=15102MB, "
                 "multi_processor_count=40)"),
            "Tesla T4|7.5|40|15835594752");
  EXPECT_EQ(read("Device Number: 0\n  Device name: Card\n  Memory Clock Rate (KHz): 877000\n"
                 "  Total global memory (Gbytes) 15.5\n  minor-major: 0-7\n  SM count: 80\n"),
            "Card|?|80|16642998272");
  EXPECT_EQ(read("name = NVIDIA A30\nmajor = 8\nminor = 0\ntotalGlobalMem = 25,229,983,744\n"),
            "NVIDIA A30|8.0|56|25229983744");
  EXPECT_EQ(read("  Device 0: NVIDIA Z9, compute capability 13.0, VMM: yes"), "NVIDIA Z9|13.0|?|?");
  EXPECT_EQ(read("Name: NVIDIA H100 80GB HBM3\nGlobal memory: 85.0 GB"),
            "NVIDIA H100 80GB HBM3|9.0|132|85000000000");
}

TEST(Listing, TheHostsMemoryIsNotTakenForTheCards) {
  EXPECT_LT(first("GPU: RTX 3070\nTotal memory: 64 GB\n").global_memory, 8 * kGiB);
  EXPECT_EQ(
      read("Total memory: 16 GB\n| GPU | Quadro Z |\n|---|---|\n| Compute capability | 8.6 |"),
      "Quadro Z|8.6|?|?");
}

TEST(Listing, EveryFormOfNvidiaSmiIsRead) {
  const std::string h100 = "NVIDIA H100 80GB HBM3|9.0|132|85520809984";
  for (const char* file : {"nvidia-smi.txt", "nvidia-smi-q.txt"}) {
    const std::string text = must(read_text(source_path(cat("tests/fixtures/h100/", file)), kMiB));
    EXPECT_EQ(read(text), h100);
    EXPECT_EQ(read(with_lines(text, "> ", "\r")), h100);
    EXPECT_EQ(first(text).attributes.at("reserved_memory") / kMiB, 480);
    EXPECT_EQ(first(text).cuda_version, 13000);
    EXPECT_EQ(first(text).sources.at("multiprocessors"), Source::kCatalog);
  }
  EXPECT_EQ(read("name, memory.used [MiB], memory.total [MiB]\nNVIDIA H100 80GB HBM3, 4, 81559"),
            h100);
  EXPECT_EQ(read("index\tname\tmemory.total\n0\tNVIDIA H100 80GB HBM3\t81559 MiB"), h100);
  EXPECT_EQ(read("NVIDIA H100 80GB HBM3, 81559 MiB, 9.0"), h100);
}

TEST(Listing, ACutNameIsCompletedOnlyWhereItsVariantsAgree) {
  EXPECT_EQ(read(table_of("GeForce GTX 108...", "11178MiB")),
            "GeForce GTX 108...|6.1|28|11720982528");
  EXPECT_EQ(read(table_of("NVIDIA GeForce ...", "24268MiB")), "NVIDIA GeForce ...|?|?|25446842368");
  EXPECT_EQ(first(table_of("NVIDIA GeForce RTX 3080", "12288MiB")).multiprocessors, 70);
}

TEST(Listing, OneCardShownByTwoToolsIsOneDevice) {
  EXPECT_EQ(read(cat(table_of("NVIDIA GeForce ...", "8192MiB"), kDeviceQuery)), read(kDeviceQuery));
}

TEST(Listing, TheTotalsOfAGpuInMigModeAreNotTakenForAProgramsShare) {
  const Profile gpu = first(
      "|   0  NVIDIA A100-SXM4-40GB  On   | 00000000:07:00.0 Off |                   On |\n"
      "| N/A   30C    P0    50W / 400W |     20MiB / 40960MiB |     N/A      Default |\n"
      "|                               |                      |              Enabled |\n");
  EXPECT_EQ(gpu.compute_capability, (ComputeCapability{8, 0}));
  EXPECT_EQ(gpu.global_memory, std::nullopt);
  EXPECT_EQ(gpu.multiprocessors, std::nullopt);
}

TEST(Listing, OurOwnReportIsReadAsImported) {
  Profile probed = h100();
  probed.source = Source::kProbed;
  const std::string json = to_json(DevicesResponse{.devices = {probed}}, JsonStyle::kBrief);
  for (const std::string& text :
       {json, cat("### Report\n```json\n", json, "\n```\nThanks {you}")}) {
    EXPECT_EQ(first(text).global_memory, h100().global_memory);
    EXPECT_EQ(first(text).source, Source::kImported);
  }
}

TEST(Listing, TextWithoutAGpuSaysWhatIsMissing) {
  EXPECT_THAT(read("Name: torch\nVersion: 2.1\n"), HasSubstr("no GPU's name"));
  EXPECT_THAT(read("name,age\nAda,36\n"), HasSubstr("no GPU's name"));
  EXPECT_THAT(read("cudaGetDeviceCount returned 35\nResult = FAIL"), HasSubstr("the driver"));
  EXPECT_THAT(read(std::string(kLargestListing + 1, 'x')), HasSubstr("at most 4 MiB"));
}

TEST(Catalog, EveryRowIsSoundHasASourceAndIsFoundByItsOwnName) {
  std::set<std::string> names;
  for (const Model& model : models()) {
    const Profile row = profile_of(model);
    names.insert(row.name);
    EXPECT_TRUE(validate(row) && row.reference && row.shared_per_block_optin) << row.name;
    EXPECT_LE(row.global_memory, advertised_memory(model)) << row.name;
    const Profile found = must(find_model(*model.sold_as != '\0' ? model.sold_as : model.name));
    EXPECT_EQ(to_json(found), to_json(row));
  }
  EXPECT_GE(names.size(), 80);
}

TEST(Catalog, TheEstimateIsBelowEveryFigureThatADriverReported) {
  for (Model model : models()) {
    const Bytes reported = std::exchange(model.reported_memory, 0);
    EXPECT_TRUE(reported == 0 || profile_of(model).global_memory <= reported) << model.name;
  }
}

TEST(Catalog, TheH100IsAsRecorded) {
  const Profile row = must(find_model("H100 80GB HBM3"));
  for (const Fact& fact : facts()) {
    const auto listed = fact_text(row, fact);
    const auto recorded = fact_text(h100(), fact);
    EXPECT_TRUE(!listed || !recorded || listed == recorded) << fact.name;
  }
}

TEST(Catalog, NamesMatchAsPeopleTypeThem) {
  for (const auto& [typed, name] : {std::pair{"1080ti", "NVIDIA GeForce GTX 1080 Ti"},
                                    {"GTX 1080 Ti, 11 GB", "NVIDIA GeForce GTX 1080 Ti"},
                                    {"1080", "NVIDIA GeForce GTX 1080"},
                                    {"RTX3060 mobile", "NVIDIA GeForce RTX 3060 Laptop GPU"},
                                    {"4070tisuper", "NVIDIA GeForce RTX 4070 Ti SUPER"},
                                    {"h100-sxm", "NVIDIA H100 80GB HBM3"},
                                    {"a40", "NVIDIA A40"},
                                    {"Jetson Nano", "NVIDIA Tegra X1"}}) {
    EXPECT_EQ(must(find_model(typed)).name, name);
  }
}

TEST(Catalog, AnAmbiguousNameTakesTheSmallestVariantOrListsTheModels) {
  const Profile small = must(find_model("3060"));
  EXPECT_LT(small.global_memory, 8 * kGiB);
  EXPECT_THAT(small.notes.back(), HasSubstr("smallest of RTX 3060 8GB, RTX 3060 12GB"));
  EXPECT_GT(must(find_model("3060 12 gb")).global_memory, 11 * kGiB);
  EXPECT_THAT(error_of(find_model("rtx 6000")), HasSubstr("Quadro RTX 6000, NVIDIA RTX 6000 Ada"));
  EXPECT_THAT(error_of(find_model("rtx 3061")), HasSubstr("did you mean 'rtx 3060'"));
}

}  // namespace
}  // namespace gpuprobe::testing
