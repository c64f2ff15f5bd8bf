#include <lz4.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <random>

#include "core/kernel/cubin.hpp"
#include "core/kernel/demangle.hpp"
#include "core/kernel/ptx.hpp"
#include "io/in_order.hpp"
#include "io/locations.hpp"
#include "io/scan.hpp"
#include "tests/binaries/samples.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr std::uint64_t kLz4 = 0x2000;
constexpr std::uint64_t kZstd = 0x8000;
constexpr std::uint64_t kFamily = 0x200000;

template <class T>
void store(std::string& bytes, std::size_t at, T value) {
  std::memcpy(bytes.data() + at, &value, sizeof value);
}

// One fatbin entry, as fatbinary writes it.
std::string entry(std::string_view image, std::uint32_t sm, std::uint64_t flags = 0) {
  std::string payload(image);
  if ((flags & (kLz4 | kZstd)) != 0) {
    payload.resize(image.size() + 1024);
    payload.resize(
        (flags & kLz4) != 0
            ? LZ4_compress_default(image.data(), payload.data(), image.size(), payload.size())
            : ZSTD_compress(payload.data(), payload.size(), image.data(), image.size(), 1));
  }
  std::string header(64, '\0');
  store<std::uint16_t>(header, 0, is_ptx(image) ? 1 : 2);
  store<std::uint32_t>(header, 4, header.size());
  store<std::uint32_t>(header, 16, payload.size());
  payload.resize(round_up(std::ssize(payload), 8));
  store<std::uint64_t>(header, 8, payload.size());
  store(header, 28, sm);
  store(header, 40, flags);
  store<std::uint64_t>(header, 56, image.size());
  return header + payload;
}

std::string fatbin(const std::string& entries) {
  std::string header("\x50\xED\x55\xBA\x01\x00\x10\x00........", 16);
  store<std::uint64_t>(header, 8, entries.size());
  return header + entries;
}

std::string ptx(std::string_view rest) { return cat(".version 8.0\n.target sm_80\n", rest); }

struct Scanned {
  std::vector<std::string> files;
  std::vector<std::string> errors;
  std::optional<TritonLaunch> launch;
};

// Paths are given without `path`.
Scanned scan(const std::string& path) {
  Scanned scanned;
  const auto take = [&](const Origin& origin, std::vector<Kernel>&& kernels) {
    scanned.files.push_back(origin.file.substr(path.size()));
    scanned.launch = kernels[0].triton;
  };
  const auto errors = scan_path(path, {}, {.take = take});
  for (const Error& error : errors ? *errors : std::vector{errors.error()}) {
    scanned.errors.push_back(error.message.substr(path.size()));
  }
  return scanned;
}

TEST(Cubin, ResourcesAreThoseThatTheH100Reported) {
  const std::vector<Kernel> kernels = sample("h100.cubin");
  const std::vector<Row> rows = read_table("h100/resources.tsv");
  ASSERT_EQ(kernels.size(), rows.size());
  for (const Row& row : rows) {
    const Kernel kernel = image_of(kernels, row.at("kernel"), "sm_90");
    EXPECT_EQ(kernel.static_shared, std::stoll(row.at("static_shared"))) << kernel.name;
    // Another compiler allocates registers differently.
    if (kernel.toolkit != 13000) continue;
    EXPECT_EQ(kernel.registers, std::stoll(row.at("registers"))) << kernel.name;
    EXPECT_EQ(kernel.stack, std::stoll(row.at("local"))) << kernel.name;
    EXPECT_EQ(kernel.max_threads, std::stoll(row.at("max_threads"))) << kernel.name;
  }
  EXPECT_EQ(image_of(kernels, "cluster_2x2", "sm_90").cluster, (Dim3{2, 2, 1}));
  EXPECT_EQ(image_of(kernels, "cluster_max_4", "sm_90").max_cluster_size, 4);
  EXPECT_EQ(image_of(kernels, "shared_100", "sm_90").barriers, 1);
}

TEST(Cubin, AKernelHasOneIdInAProgramAndInItsLoadedCubinUntilItsCodeChanges) {
  const auto id = [](const char* file, const char* name) {
    return image_of(sample(file), name, "sm_90").id;
  };
  const char* scale = "_ZN4demo5scaleIfEEvPT_";
  EXPECT_EQ(id("app", scale), id("app.cubin", scale));
  EXPECT_NE(id("app.cubin", scale), id("changed.cubin", scale));
  EXPECT_EQ(id("app.cubin", "tiled"), id("changed.cubin", "tiled"));
}

TEST(Binary, AProgramListsEveryImageOfEveryModule) {
  const BinaryFile app = must(read_binary(sample_path("app")));
  EXPECT_EQ(app.summary.name, "app");
  EXPECT_THAT(app.summary.images, ElementsAre("sm_80", "sm_90", "compute_90"));
  EXPECT_EQ(app.kernels.size(), 7 * 3 + 1);
  for (const char* arch : {"sm_80", "sm_90", "compute_90"}) {
    EXPECT_EQ(image_of(app.kernels, "tiled", arch).static_shared, 1040) << arch;
    EXPECT_EQ(image_of(app.kernels, "bounded", arch).launch_bounds, 128) << arch;
    EXPECT_EQ(image_of(app.kernels, "deep_stack", arch).stack, 32768) << arch;
    EXPECT_EQ(image_of(app.kernels, "deep_stack", arch).parameter_bytes, 12) << arch;
    EXPECT_TRUE(image_of(app.kernels, "recursive", arch).unbounded_stack) << arch;
    EXPECT_FALSE(image_of(app.kernels, "tiled", arch).unbounded_stack) << arch;
  }
  EXPECT_FALSE(image_of(app.kernels, "tiled", "compute_90").registers);
  EXPECT_EQ(app.kernels.back().demangled, "twin(float*)");
  EXPECT_NE(app.kernels.back().module, app.kernels.front().module);
}

TEST(Binary, OneKernelCanBeReadForOneArchitectureWithWhatItsPtxShows) {
  const std::vector<Kernel> kernels = sample("app", {.name = "tiled", .sm = 80, .traits = true});
  ASSERT_EQ(kernels.size(), 1);
  EXPECT_EQ(kernels[0].id, image_of(sample("app"), "tiled", "sm_80").id);
  EXPECT_EQ(kernels[0].pointers.at(0).alignment, 4);
  EXPECT_TRUE(kernels[0].traits);
}

TEST(Binary, SeparatelyCompiledKernelsAppearOnceAndAreFinalOnlyAfterLinking) {
  EXPECT_TRUE(image_of(sample("separate.o"), "tiled", "sm_80").unlinked);
  const std::vector<Kernel> linked = sample("separate", {.name = "tiled"});
  ASSERT_EQ(linked.size(), 2);
  EXPECT_FALSE(image_of(linked, "tiled", "sm_80").unlinked);
  EXPECT_EQ(image_of(linked, "tiled", "compute_80").module, linked[0].module);
  EXPECT_THAT(sample("separate"),
              ::testing::Contains(::testing::Field(&Kernel::demangled, "twin(float*)")));
}

TEST(Fatbin, EachCodecAndTargetSuffixIsRead) {
  const std::string cubin = sample_bytes("app.cubin");
  const std::string plain = must(read_binary_bytes(cubin)).summary.id;
  for (const std::uint64_t flags : {std::uint64_t{0}, kLz4, kZstd}) {
    EXPECT_EQ(must(read_binary_bytes(fatbin(entry(cubin, 90, flags)))).summary.id, plain);
  }
  EXPECT_EQ(must(read_binary_bytes(fatbin(entry(cubin, 100, kFamily)))).kernels[0].arch, "sm_100f");
  EXPECT_EQ(sample("specific.fatbin")[0].arch, "sm_90a");
}

TEST(Fatbin, ANamedKernelIsFoundInALargeImageAndOthersArePassedOver) {
  std::string cubin = sample_bytes("app.cubin");
  EXPECT_EQ(may_hold_kernel(cubin, "untiled"), false);
  EXPECT_EQ(may_hold_kernel(cubin.substr(0, 100), "untiled"), std::nullopt);
  cubin.resize(kMiB);
  for (const std::uint64_t flags : {std::uint64_t{0}, kLz4, kZstd}) {
    const std::string bytes = fatbin(entry(cubin, 90, flags));
    EXPECT_EQ(must(read_binary_bytes(bytes, {.name = "tiled"})).kernels.size(), 1);
    EXPECT_EQ(must(read_binary_bytes(bytes, {.name = "untiled"})).kernels.size(), 0);
  }
}

TEST(Fatbin, AKernelThatOneImageLacksIsMarked) {
  const std::string both =
      fatbin(entry(sample_bytes("app.cubin"), 90) + entry(ptx(".entry old() { ret; }"), 80));
  const std::vector<Kernel> kernels = must(read_binary_bytes(both)).kernels;
  EXPECT_THAT(image_of(kernels, "old", "compute_80").absent_from, ElementsAre("sm_90"));
}

TEST(Fatbin, SizesThatLieAreErrors) {
  const auto with = [](std::size_t at, std::uint64_t value, std::uint64_t codec) {
    std::string bytes = fatbin(entry(sample_bytes("app.cubin"), 90, codec));
    store(bytes, at, value);
    return error_of(read_binary_bytes(bytes));
  };
  for (const std::uint64_t codec : {kLz4, kZstd}) {
    EXPECT_THAT(with(8, ~0ULL, codec), HasSubstr("a fatbin runs past the end"));
    EXPECT_THAT(with(16 + 8, ~0ULL - 7, codec), HasSubstr("an image runs past the end"));
    EXPECT_THAT(with(16 + 56, 1ULL << 40, codec), HasSubstr("unpacks past the limit of 128 MiB"));
    EXPECT_THAT(with(16 + 56, 100, codec), HasSubstr("does not unpack to its stated size"));
    EXPECT_THAT(with(16 + 56, 1 << 20, codec), HasSubstr("does not unpack to its stated size"));
  }
}

TEST(Binary, AFileCutAnywhereIsAnErrorThatNamesIt) {
  const Scratch scratch;
  std::mt19937 random(1);
  for (const char* name : {"app.cubin", "debug.fatbin", "app.o", "app", "libapp.a", "app.whl"}) {
    const std::string bytes = sample_bytes(name);
    for (int round = 0; round < 40; ++round) {
      const std::size_t length = round == 0 ? bytes.size() - 2 : random() % (bytes.size() - 1);
      EXPECT_THAT(scan(scratch.write(name, bytes.substr(0, length))).errors,
                  ::testing::Contains(HasSubstr(": ")))
          << name << " cut at " << length;
    }
  }
}

TEST(Binary, OtherFilesAreNamedForWhatTheyAre) {
  EXPECT_THAT(error_of(read_binary_bytes("")), HasSubstr("empty"));
  EXPECT_THAT(error_of(read_binary_bytes("__global__ void k();")), HasSubstr("not a CUDA binary"));
  EXPECT_THAT(error_of(read_binary("/bin/sh")), HasSubstr("/bin/sh: it holds no CUDA device code"));
  EXPECT_THAT(error_of(read_binary("/dev/zero")), HasSubstr("is a device"));
}

TEST(Demangle, ANameThatWouldExpandWithoutEndIsLeftAsItIs) {
  std::string name = "_Z1k1aIiiE";
  for (const char level : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    name += cat("S_IS", level, "_S", level, "_E");
  }
  EXPECT_EQ(demangle(name.substr(0, 20)), "k(a<int, int>, a<a<int, int>, a<int, int> >)");
  EXPECT_EQ(demangle(name), name);
}

TEST(Ptx, ACallToHostOnlyCodeIsFoundInDebugAndReleaseBuilds) {
  for (const auto& [file, arch] : {std::pair{"debug.fatbin", "compute_90"},
                                   {"debug.fatbin", "sm_90"},
                                   {"debug.cubin", "sm_90"}}) {
    EXPECT_EQ(image_of(sample(file), "calls_host", arch).null_call,
              "float transform<Halve>(Halve, float)");
    EXPECT_FALSE(image_of(sample(file), "calls_pointer", arch).null_call);
  }
  EXPECT_TRUE(image_of(sample("release.ptx"), "calls_host", "compute_90").dropped_code);
  EXPECT_FALSE(image_of(sample("release.ptx"), "does_nothing", "compute_90").dropped_code);
}

TEST(Ptx, ANullCallInAnotherSourceFileIsFoundAfterLinking) {
  EXPECT_TRUE(image_of(sample("linked"), "calls_other_file", "sm_80").null_call);
  EXPECT_TRUE(image_of(sample("linked"), "calls_other_file", "compute_80").null_call);
}

TEST(Ptx, LineEndsDoNotChangeAKernelsId) {
  EXPECT_EQ(must(read_ptx(ptx(".entry k() {\r\nret;\r\n}")))[0].id,
            must(read_ptx(ptx(".entry k() {\nret;\n}")))[0].id);
}

TEST(Ptx, ARegisterThatIsOnlySometimesZeroIsNoNullCall) {
  const auto calls_null = [](std::string_view more) {
    return must(read_ptx(ptx(cat(".entry k() { mov.b64 %rd1, 0; mov.b64 %rd2, %rd1;", more,
                                 "call %rd2, (), prototype; ret; }"))))[0]
        .null_call.has_value();
  };
  EXPECT_TRUE(calls_null(""));
  EXPECT_FALSE(calls_null("@%p1 ld.global.u64 %rd2, [table];"));
}

TEST(Ptx, DirectivesAndDeclarationsAreReadWhateverTheLayout) {
  const Kernel kernel = must(read_ptx("\xEF\xBB\xBF/* { */\r\n" + ptx(R"(
    .shared .align 8 .b8 common[16];
    .shared .b32 unused[100];
    .func helper() { mov.u32 %r1, common; ret; }
    .visible .entry k(.param .u8 a, .param .u64 .ptr .global .align 64 b, .param .align 16 .b8 c[20])
    .reqntid 32, 4 .explicitcluster .reqnctapercluster 2, 1, 1 .maxclusterrank 4
    {  // }
      add.s32 %r1, %r1, 1;.shared .v2 .f32 tile[4][2];
      // .shared .b8 old[4096];
      call.uni helper, ();
      ret;
    })")))
                            .at(0);
  EXPECT_EQ(kernel.arch, "compute_80");
  EXPECT_EQ(kernel.ptx_version, 80);
  EXPECT_EQ(kernel.static_shared, 16 + 64);
  EXPECT_EQ(kernel.parameter_bytes, 16 + 20);
  EXPECT_EQ(kernel.required_block, (Dim3{32, 4, 1}));
  EXPECT_EQ(kernel.cluster, (Dim3{2, 1, 1}));
  EXPECT_EQ(kernel.max_cluster_size, 4);
  EXPECT_TRUE(kernel.explicit_cluster);
}

TEST(Ptx, TextThatStopsEarlyIsAnError) {
  EXPECT_THAT(error_of(read_ptx(ptx(cat('\0', ".entry k() { ret; }")))), HasSubstr("NUL"));
  EXPECT_THAT(error_of(read_ptx(ptx(".entry k() { ret;"))), HasSubstr("truncated"));
  EXPECT_THAT(error_of(read_ptx(ptx(".entry k(.param .u64"))), HasSubstr("truncated"));
}

TEST(Ptx, OnlyFirmAlignmentIsRequired) {
  const std::vector<Kernel> kernels = sample("pointers.ptx");
  const auto needs = [&](std::string_view name) {
    std::string text;
    for (const PointerNeed& need : image_of(kernels, name, "compute_90").pointers) {
      text += cat("(p", need.parameter, '+', need.offset, ")%", need.alignment, ' ');
    }
    return std::string(trim(text));
  };
  EXPECT_EQ(needs("copy"), "(p0+0)%16 (p2+0)%16");
  EXPECT_EQ(needs("first_lane"), "(p0+0)%4 (p1+0)%8");
  EXPECT_EQ(needs("shifted"), "(p0+4)%16");
  EXPECT_EQ(needs("strided_with_tail"), "(p0+0)%16");
  for (const char* name :
       {"tests_alignment", "told_by_flag", "told_by_width", "peels_a_head", "element_offset"}) {
    EXPECT_EQ(needs(name), "(p0+0)%4") << name;
  }
  EXPECT_EQ(needs("byte_offset"), "");
  EXPECT_EQ(needs("optional_output"), "");
}

TEST(Scan, ArchivesAndWheelsNameTheirMembers) {
  EXPECT_THAT(scan(sample_path("libapp.a")).files, ElementsAre("(app.o)", "(other.o)"));
  EXPECT_THAT(scan(sample_path("app.whl")).files,
              ElementsAre("(libapp.a)(app.o)", "(libapp.a)(other.o)", "(debug.cubin)"));
}

TEST(Scan, ALargeMemberOfAWheelIsReadUnlessItPacksAsOnlyABombDoes) {
  const Scratch scratch;
  const auto wheel_padded_to = [&](Bytes size) {
    const std::string member = scratch.write("app.so", sample_bytes("app"));
    EXPECT_EQ(truncate(member.c_str(), size), 0);
    run({"/usr/bin/env", "-C", scratch.path(), "cmake", "-E", "tar", "cf", "a.whl", "--format=zip",
         "app.so"});
    return scan(scratch.path("a.whl"));
  };
  EXPECT_THAT(wheel_padded_to(33 * kMiB).files, ElementsAre("(app.so)", "(app.so)"));
  EXPECT_THAT(wheel_padded_to(300 * kMiB).errors,
              ElementsAre(HasSubstr("'app.so': it unpacks past the limit")));
}

TEST(Scan, ABadFileInAFolderIsReportedAndHidesNoOther) {
  const Scratch scratch;
  const std::string cubin = sample_bytes("app.cubin");
  scratch.write("a.cubin", cubin.substr(0, 500));
  scratch.write("b.so", "");
  scratch.write("c.bin", cubin);
  scratch.write("libc.so", "GROUP ( libc.so.6 )");
  scratch.write("notes.txt", "nothing here");
  setenv("GPUPROBE_HOME", scratch.path().c_str(), 1);
  must(write_file(database_path(), cubin));
  ASSERT_EQ(symlink("c.bin", scratch.path("d.link").c_str()), 0);
  ASSERT_EQ(symlink(database_path().c_str(), scratch.path("e.link").c_str()), 0);
  ASSERT_EQ(symlink(".", scratch.path("loop").c_str()), 0);
  ASSERT_EQ(mkfifo(scratch.path("pipe.cubin").c_str(), 0600), 0);
  const Scanned scanned = scan(scratch.path());
  unsetenv("GPUPROBE_HOME");
  EXPECT_THAT(scanned.files, ElementsAre("/c.bin"));
  EXPECT_THAT(scanned.errors,
              ElementsAre(HasSubstr("/a.cubin: truncated"), "/b.so: the file is empty"));
}

TEST(Scan, TritonsMetadataGivesTheLaunch) {
  const Scratch scratch;
  scratch.write("k.cubin", sample_bytes("app.cubin"));
  scratch.write("k.ptx", sample_bytes("pointers.ptx"));
  scratch.write("__grp__k.json", R"({"child_paths": {}})");
  scratch.write("k.json",
                R"({"target": {"arch": 90}, "num_warps": 8, "num_ctas": 2, "shared": 98304})");
  const Scanned scanned = scan(scratch.path());
  EXPECT_THAT(scanned.files, ElementsAre("/k.cubin"));
  ASSERT_TRUE(scanned.launch);
  EXPECT_EQ(scanned.launch->threads, 256);
  EXPECT_EQ(scanned.launch->cluster, Dim3{2});
  EXPECT_EQ(scanned.launch->dynamic_shared, 98304);
  scratch.write("k.json", R"({"num_warps": 8, "sha)");
  EXPECT_THAT(scan(scratch.path()).errors,
              ::testing::Contains(HasSubstr("/k.json: not valid JSON")));
}

TEST(MakeInOrder, ItemsArriveInOrderUpToTheFirstError) {
  std::vector<std::size_t> taken;
  const auto make = [](std::size_t index) -> Result<std::size_t> {
    if (index >= 900) return invalid("item ", index);
    return index;
  };
  const auto take = [&](std::size_t, std::size_t item) { taken.push_back(item); };
  EXPECT_EQ(error_of(make_in_order<std::size_t>(
                1000, 4, [&] { return make; }, take)),
            "item 900");
  EXPECT_EQ(taken.size(), 900);
  EXPECT_TRUE(std::is_sorted(taken.begin(), taken.end()));
}

}  // namespace
}  // namespace gpuprobe::testing
