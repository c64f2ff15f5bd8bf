#include <gmock/gmock.h>

#include "core/base/numbers.hpp"
#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "core/device/merge.hpp"
#include "core/device/ranges.hpp"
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
  constexpr std::string_view kQuery = "nvidia-smi-q.txt";
  for (const std::string_view file : {std::string_view("nvidia-smi.txt"), kQuery}) {
    const std::string text = must(read_text(source_path(cat("tests/fixtures/h100/", file)), kMiB));
    EXPECT_EQ(read(text), h100);
    EXPECT_EQ(read(with_lines(text, "> ", "\r")), h100);
    // The driver gives programs 81,079 MiB. Only -q says what it keeps.
    const Count mebibytes = memory_of(first(text))->low / kMiB;
    EXPECT_NEAR(mebibytes, 81079, file == kQuery ? 0 : 200);
    EXPECT_EQ(first(text).cuda_version, 13000);
    EXPECT_EQ(first(text).sources.at("multiprocessors"), Source::kCatalog);
  }
  EXPECT_EQ(read("name, memory.used [MiB], memory.total [MiB]\nNVIDIA H100 80GB HBM3, 4, 81559"),
            h100);
  EXPECT_EQ(read("index\tname\tmemory.total\n0\tNVIDIA H100 80GB HBM3\t81559 MiB"), h100);
  EXPECT_EQ(read("NVIDIA H100 80GB HBM3, 81559 MiB, 9.0"), h100);
  EXPECT_EQ(read("memory.total [MiB], name\n81559 MiB, NVIDIA H100 80GB HBM3"), h100);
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

TEST(Listing, AToolsFiguresBeatTypedLines) {
  const std::string table = table_of("NVIDIA GeForce RTX 4090", "24564MiB");
  const std::string typed =
      "- GPU: RTX 4090\n- Compute capability: 8.6\n- Total memory: 64 GB\n- VRAM: 12 GB\n"
      "- Driver version: 390.1\n- CUDA version: 11.8\n";
  for (const std::string& report : {cat(typed, table), cat(table, typed)}) {
    EXPECT_EQ(to_json(must(read_pasted(report))), to_json(must(read_pasted(table))));
  }
  EXPECT_EQ(first(cat("CUDA version: 11.8\n", kDeviceQuery)).cuda_version, 12040);
  for (const char* name : {"GPU: H100\nCompute capability: 9.0\n", "GPU 0: H100\n"}) {
    EXPECT_EQ(read(cat(name, table_of("NVIDIA H100 PCIe", "81559MiB"))),
              "NVIDIA H100 PCIe|9.0|114|85520809984");
  }
}

TEST(Listing, ATypedNameCompletesOneThatWasCut) {
  const Profile gpu = first(cat("GPU: RTX 3090\n", table_of("NVIDIA GeForce ...", "24268MiB")));
  EXPECT_EQ(gpu.compute_capability, (ComputeCapability{8, 6}));
  EXPECT_EQ(gpu.multiprocessors, 82);
}

TEST(Listing, TheProcessorsCacheIsNotTheGpus) {
  constexpr std::string_view kLscpu = "L1d cache: 384 KiB\nL1i cache: 256 KiB\nL2 cache: 10 MiB\n";
  constexpr std::string_view kCollectEnv = "GPU models and configuration: GPU 0: NVIDIA A10\n";
  for (const std::string& report : {cat(kLscpu, kDeviceQuery), cat(kDeviceQuery, kLscpu)}) {
    EXPECT_EQ(to_json(must(read_pasted(report))), to_json(must(read_pasted(kDeviceQuery))));
  }
  const Profile gpu = first(cat(kCollectEnv, "Nvidia driver version: 535.54.03\n", kLscpu));
  EXPECT_EQ(gpu.name, "NVIDIA A10");
  EXPECT_EQ(gpu.l2_cache, 6 * kMiB);
  EXPECT_EQ(gpu.cuda_version, 12020);
}

TEST(Listing, OtherThingsWithANameAreNoGpus) {
  for (const char* text :
       {"Product Name: XPS 15 9510", "Device name: DESKTOP-4F2K9\nTotal memory: 16 GB",
        R"({"devices":[{}]})", R"({"name": "left-pad"})", "Name: 1080 pixels wide\n"}) {
    EXPECT_FALSE(read_pasted(text)) << text;
  }
}

TEST(Listing, ATypedReportGivesItsCardAndDriver) {
  const Profile gpu = first(
      "It fails.\n  CPU: 6 cores\n  GPU: ASUS RTX 3060 Mobile (plugged in)\n"
      "  GPU Driver: open modules v550.67\n  CUDA version: 11.8\n");
  EXPECT_EQ(gpu.name, "NVIDIA GeForce RTX 3060 Laptop GPU");
  EXPECT_EQ(gpu.multiprocessors, 30);
  EXPECT_EQ(gpu.driver_version, "550.67");
  EXPECT_EQ(gpu.cuda_version, 12040);
  EXPECT_EQ(first("GPU: RTX 3060\nCUDA version: 11.8\n").cuda_version, std::nullopt);
}

TEST(Listing, ATypedSizeChoosesTheVariant) {
  EXPECT_EQ(first("GPU: RTX 3060\nVRAM: 6 GB").name, "NVIDIA GeForce RTX 3060 Laptop GPU");
  EXPECT_EQ(memory_of(first("GPU: Tesla T4\nVRAM: 16 GB")), memory_of(must(find_model("t4"))));
  EXPECT_EQ(memory_of(first("GPU: RTX 4060 Ti\nTotal memory: 16 GB")),
            memory_of(must(find_model("4060 ti"))));
}

TEST(Listing, AWrappedTableGivesWhatTheWholeOneDoes) {
  const std::string table =
      must(read_text(source_path("tests/fixtures/h100/nvidia-smi.txt"), kMiB));
  for (const std::size_t width : {72, 76, 78, 80}) {
    for (const bool at_spaces : {false, true}) {
      std::string wrapped;
      for (std::string_view line : split(table, '\n')) {
        const std::size_t space = at_spaces ? line.rfind(' ', width) : line.npos;
        const std::size_t end = std::min(space, width);
        if (line.size() > width) wrapped += cat(line.substr(0, end), '\n');
        wrapped += cat(line.size() > width ? line.substr(end + (space == end)) : line, '\n');
      }
      EXPECT_EQ(to_json(must(read_pasted(wrapped))), to_json(must(read_pasted(table))))
          << width << (at_spaces ? " at spaces" : "");
    }
  }
}

TEST(Listing, WhatShowPrintsIsReadInAFenceOrAReply) {
  const Profile one = must(find_model("3060 12gb"));
  const Profile other = must(find_model("orin nx 16gb"));
  const auto fenced = [](const auto& value) {
    return cat("My card:\n```json\n", to_json(value, JsonStyle::kIndented), "\n```\n");
  };
  const std::string both = to_json(std::vector{one, other});
  EXPECT_EQ(to_json(first(fenced(one))), to_json(one));
  EXPECT_EQ(read(R"(Sorted: {"compute_capability": "8.6", "name": "Z", "source": "probed"})"),
            "Z|8.6|?|?");
  EXPECT_EQ(to_json(first(with_lines(fenced(one), "> ", "\r"))), to_json(one));
  EXPECT_EQ(to_json(must(read_pasted(cat(fenced(one), fenced(other))))), both);
  EXPECT_EQ(to_json(must(read_pasted(fenced(GpuComparison{{one, other}, {"l2_cache"}})))), both);
}

TEST(Listing, SizesAreReadWithAnyCountrysSeparators) {
  for (const char* size : {"12.044 MB", "12,044 MB", "12 044 MiB", "12.629.049.344 bytes"}) {
    const std::string text = cat("Name: NVIDIA GeForce RTX 3060\nGlobal memory: ", size);
    EXPECT_EQ(first(text).global_memory, 12044 * kMiB) << size;
  }
  EXPECT_EQ(first("Name: NVIDIA GeForce RTX 3060\nGlobal memory: 11,75 GB").global_memory,
            12032 * kMiB);
  for (const char* header : {"", "name, memory.total [MiB]\n"}) {
    EXPECT_EQ(read(cat(header, "NVIDIA GeForce GTX 1050 Ti, 4,096 MiB")),
              "NVIDIA GeForce GTX 1050 Ti|6.1|6|4294967296");
  }
}

TEST(Listing, AnIndexMayHaveASpreadsheetsDecimals) {
  EXPECT_EQ(first("index,name,memory.total\n3.0,Tesla T4,15360.0").index, 3);
  EXPECT_EQ(first("index;name;memory.total\n10,00;Tesla T4;15360 MiB").index, 10);
}

TEST(Listing, AQuotedCellMayHoldTheSeparatorOrALineBreak) {
  const std::string plain = read("name, memory.total\nTesla T4, 15360 MiB\nNVIDIA L4, 23034 MiB");
  EXPECT_EQ(read("owner,name,memory.total\n\"lab 2, rack 7\",Tesla T4,\"15,360 MiB\"\n"
                 "\"the \"\"new\"\" one\",\"NVIDIA L4\",23034 MiB"),
            plain);
  EXPECT_EQ(read("name;owner;memory.total\nTesla T4;\"a; b\";15360 MiB\nNVIDIA L4;\"c;23034 MiB"),
            plain);
  EXPECT_EQ(
      read("name,notes,memory.total\nTesla T4,\"loud,\nold\nfan\",15360 MiB\nNVIDIA L4,,23034 MiB"),
      plain);
  // Two stray quotes do not make one row of two.
  EXPECT_EQ(read("name,rack,memory.total\nTesla T4,19\",15360 MiB\nNVIDIA L4,19\",23034 MiB"),
            plain);
  EXPECT_EQ(first("name,memory.total\n\"Tesla T4, rev 2\",15360 MiB").name, "Tesla T4, rev 2");
}

TEST(Listing, ItsTotalAndDriverAreBelieved) {
  const Profile gpu =
      first("name, driver_version, memory.total [MiB]\nNVIDIA RTX A6000, 535.104.05, 49140 MiB");
  EXPECT_GT(memory_of(gpu)->low, 47 * kGiB);
  EXPECT_EQ(memory_of(gpu)->high, 49140 * kMiB);
  EXPECT_EQ(gpu.cuda_version, 12020);
  EXPECT_EQ(memory_of(first(kDeviceQuery)), (Range{8360296448, 8360296448}));
  EXPECT_GT(memory_of(first(table_of("NVIDIA GeForce RTX 4090", "49140MiB")))->low, 47 * kGiB);
}

TEST(Listing, ACutNameIsOneOfTheLongerNames) {
  EXPECT_EQ(multiprocessors_of(first(table_of("NVIDIA GeForce RTX 5060 ...", "8151MiB"))),
            (Range{26, 26}));
  EXPECT_EQ(multiprocessors_of(first(table_of("NVIDIA GeForce RTX 3050 ...", "4096MiB"))),
            (Range{16, 20}));
  EXPECT_EQ(first(table_of("NVIDIA RTX PRO...", "1000MiB")).compute_capability,
            (ComputeCapability{12, 0}));
}

TEST(Listing, EachMigInstanceIsAGpu) {
  const std::string named =
      "GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-00000000-0000-0000-0000-000000000001)\n"
      "  MIG 3g.20gb     Device  0: (UUID: MIG-00000000-0000-0000-0000-000000000002)\n"
      "  MIG 1g.5gb      Device  1: (UUID: MIG-00000000-0000-0000-0000-000000000003)\n";
  const std::string table =
      "|   0  NVIDIA A100-SXM4-40GB  On   | 00000000:07:00.0 Off |                   On |\n"
      "| N/A   30C    P0    50W / 400W |     20MiB / 40960MiB |     N/A      Default |\n"
      "| MIG devices:                                                                |\n"
      "|  0    2   0   0  |     19MiB / 19968MiB | 42      0 |  3   0    2    0    0 |\n"
      "|                  |      0MiB / 32767MiB |           |                       |\n"
      "|  0    9   0   1  |      6MiB /  4864MiB | 14      0 |  1   0    0    0    0 |\n";
  const std::string query =
      "GPU 00000000:07:00.0\n  Product Name : NVIDIA A100-SXM4-40GB\n  MIG Device\n"
      "    Multiprocessor count : 14\n    FB Memory Usage\n      Total : 4864 MiB\n"
      "    BAR1 Memory\n      Total : 8191 MiB\n  Accounting Mode : Disabled\n"
      "  FB Memory Usage\n    Total : 40960 MiB\n";
  const Profile small = must(read_pasted(named)).at(1);
  EXPECT_EQ(small.name, "NVIDIA A100-SXM4-40GB MIG 1g.5gb");
  EXPECT_EQ(small.uuid, "MIG-00000000-0000-0000-0000-000000000003");
  EXPECT_EQ(memory_of(small)->high, 5 * kGiB);
  EXPECT_EQ(read(query), "NVIDIA A100-SXM4-40GB MIG instance|8.0|14|5100273664");
  EXPECT_EQ(read(cat(named, table)),
            "NVIDIA A100-SXM4-40GB MIG 3g.20gb|8.0|42|20937965568\n"
            "NVIDIA A100-SXM4-40GB MIG 1g.5gb|8.0|14|5100273664");
}

TEST(Listing, MergingTwoOfOneCardLosesNoFactInEitherOrder) {
  const Profile from_table = first(table_of("NVIDIA GeForce RTX 30...", "8192MiB"));
  const Profile from_query = first(kDeviceQuery);
  ASSERT_TRUE(same_card(from_table, from_query));
  for (const Profile& both : {merged(from_table, from_query), merged(from_query, from_table)}) {
    EXPECT_EQ(both.name, from_query.name);
    EXPECT_EQ(both.driver_version, "470.82.01");
    EXPECT_EQ(memory_of(both), memory_of(from_query));
    EXPECT_EQ(multiprocessors_of(both), (Range{46, 46}));
    for (const Fact& fact : facts()) {
      EXPECT_EQ(fact_text(both, fact), fact_text(from_query, fact)) << fact.name;
      EXPECT_EQ(source_of(both, fact), source_of(from_query, fact)) << fact.name;
    }
  }
  EXPECT_FALSE(same_card(first(table_of("NVIDIA GeForce RTX 3060", "8192MiB")),
                         first(table_of("NVIDIA GeForce RTX 3060", "12288MiB"))));
}

}  // namespace
}  // namespace gpuprobe::testing
