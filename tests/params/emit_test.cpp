#include "core/spec/emit.hpp"

#include <gmock/gmock.h>

#include <set>

#include "core/device/catalog.hpp"
#include "core/device/facts.hpp"
#include "core/rules/memory_account.hpp"
#include "core/spec/fit.hpp"
#include "io/spec_file.hpp"
#include "tests/params/random_spec.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

// A quarter of the catalog, and the cards that have choices, as a running program finds them.
std::vector<Profile> live_devices() {
  std::vector<Profile> gpus;
  for (std::size_t row = 0; row < catalog().size(); ++row) {
    Profile gpu = catalog()[row];
    const std::string& name = reported_name(gpu);
    const bool has_choices =
        name.ends_with("1080 Ti") || name == "Tesla T4" || name.ends_with("80GB HBM3");
    if (row % 4 != 0 && !has_choices) continue;
    gpu.free_memory = GpuMemory(gpu).available().value().low;
    gpu.multiprocessor_range.reset();
    gpu.name = reported_name(gpu);
    gpus.push_back(std::move(gpu));
  }
  return gpus;
}

std::string device_table(std::span<const Profile> gpus) {
  std::string rows;
  for (const Profile& g : gpus) {
    rows += cat("{\"", g.name, "\", {", g.compute_capability->sm(), ',', *g.multiprocessors, ',',
                *g.free_memory, ',', *g.shared_per_block, ',', *g.shared_per_block_optin, ',',
                *g.shared_per_multiprocessor, ',', *g.reserved_shared_per_block, ',',
                *g.registers_per_block, ',', *g.registers_per_multiprocessor, ',',
                *g.max_threads_per_multiprocessor, ',', *g.max_blocks_per_multiprocessor, ',',
                g.max_grid->x, ',', *g.cooperative_launch, ',', *g.cluster_launch, "}},\n");
  }
  return cat("#include <cstdio>\n#include <cstring>\n",
             "const struct { const char* name; long long facts[14]; } devices[] = {", rows, "};\n");
}

// Prints what the header finds for each device, as `expected` does for resolve(). `change` is a
// statement that may alter `device`.
std::string printer(const Spec& spec, Count elements = -1, std::string_view change = "") {
  const std::string space = spec.name == "hvm.evaluator" ? "hvm_evaluator_fit" : spec.name + "_fit";
  std::string code = cat("for (const auto& row : devices) {\n", space, "::Device device;\n",
                         "memcpy(&device, row.facts, sizeof device);\n", change,
                         "const auto fit = ", space, "::fit(device, row.name, ", elements, ");\n",
                         "if (fit.found) printf(\"%lld\", fit.opt_in);\n");
  for (const Parameter& parameter : spec.parameters) {
    code += cat("if (fit.found) printf(\" %lld\", fit.values.", parameter.name, ");\n");
  }
  return code + "puts(\"\");\n}\n";
}

std::string expected(const Spec& spec, const FitResult& result) {
  if (result.verdict != Verdict::kOk) return "";
  std::string line = cat(result.opt_in.value_or(0));
  for (const Parameter& p : spec.parameters) line += cat(' ', result.values.at(p.name));
  return line;
}

TEST(Emit, TheHeaderServesPinsAndTunedValuesAndNeverABannedOne) {
  const Spec spec = must(read_spec(source_path("examples/hvm.toml")));
  const auto stored = [](ChoiceKind kind, std::string gpu, Values values,
                         std::optional<Count> size_class = std::nullopt) {
    return Choice{.spec = "hvm.evaluator",
                  .gpu = std::move(gpu),
                  .size_class = size_class,
                  .values = std::move(values),
                  .kind = kind};
  };
  std::vector choices{
      stored(ChoiceKind::kPinned, "GeForce GTX 1080 Ti", {{"L", 2048}, {"G", 1 << 28}}),
      stored(ChoiceKind::kPinned, "sm_61", {{"L", 1280}, {"G", 1 << 29}}),
      stored(ChoiceKind::kPinned, "sm_89", {{"L", 1408}, {"G", 1 << 26}}, 10),
      stored(ChoiceKind::kPinned, "a \"card\" \\ of */ @PAGE@ ?\?/", {{"L", 1536}, {"G", 1 << 26}}),
      stored(ChoiceKind::kPinned, "sm_75", {{"L", 2048}, {"G", 1 << 20}}),
      stored(ChoiceKind::kPinned, "sm_80", {{"GONE", 1}}),
      stored(ChoiceKind::kMeasured, "NVIDIA H100 80GB HBM3", {{"L", 6400}, {"G", 1 << 29}}),
      stored(ChoiceKind::kBad, "sm_86", {{"L", 6400}}),
      stored(ChoiceKind::kBad, "sm_86", {{"L", 8192}}),
      stored(ChoiceKind::kBad, "Tesla T4", {{"L", 5248}, {"G", 1 << 29}}, 12)};
  const std::vector<Profile> gpus = live_devices();
  const Scratch scratch;
  scratch.write("fit.h", must(emit_header(spec, choices)));
  const std::vector<Count> sizes{-1, 0, 600, 3000, 1 << 30};
  std::string body;
  for (const Count elements : sizes) body += printer(spec, elements);
  scratch.write("main.cpp",
                cat(device_table(gpus), "#include \"fit.h\"\nint main() {\n", body, "}"));
  const Outcome built = run({GPUPROBE_CXX, "-std=c++11", "-Wall", "-Werror",
                             scratch.path("main.cpp"), "-o", scratch.path("main")});
  ASSERT_EQ(built.status, 0) << built.err;

  const std::string output = run({scratch.path("main")}).out;
  std::string_view rest = output;
  std::set<Basis> bases;
  for (const Count elements : sizes) {
    const StoredValues values{choices, elements < 0 ? std::nullopt : std::optional(elements)};
    for (const Profile& gpu : gpus) {
      const FitResult result = must(resolve(spec, {&gpu, 1}, values)).results[0];
      ASSERT_EQ(take_line(rest), expected(spec, result)) << gpu.name << " for " << elements;
      if (result.basis) bases.insert(*result.basis);
    }
  }
  EXPECT_EQ(bases.size(), 4);
}

TEST(Emit, UnderPlainNvccTheHeaderAgreesWithFitAcrossTheCatalog) {
  const Scratch scratch;
  std::vector specs{must(read_spec(source_path("examples/hvm.toml")))};
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    specs.push_back(random_spec(seed));
    if (seed % 7 == 0) specs.back().kernel.registers.reset();
  }
  scratch.write("k.cu",
                "__global__ void k(int* p) { __shared__ int s[260]; s[threadIdx.x] = *p;"
                " __syncthreads(); *p = s[*p]; }\n"
                "__device__ int table[1 << 22];\n"
                "__global__ void deep(int* p) { int a[3000]; a[p[1]] = table[*p]; *p = a[*p]; }");
  const Outcome fatbin =
      run({GPUPROBE_NVCC, "-fatbin", scratch.path("k.cu"), "-o", scratch.path("k.fatbin"),
           "-gencode=arch=compute_75,code=sm_75", "-gencode=arch=compute_80,code=sm_80",
           "-gencode=arch=compute_90,code=compute_90"});
  ASSERT_EQ(fatbin.status, 0) << fatbin.err;
  specs.push_back(
      must(parse_spec("name = 'file'\n[parameters]\nS = {min = 0, max = 300000, step = 1024}\n"
                      "G = {min = 1, max = 64}\n[kernel]\nfile = 'k.fatbin'\nname = 'k'\n"
                      "[launch]\nblock = 256\ndynamic_shared = 'S'\nglobal_memory = 'G << 28'",
                      scratch.path() + "/")));
  Spec without_ptx = specs.back();
  without_ptx.name = "cubins";
  std::erase_if(without_ptx.kernel.images,
                [](const Kernel& image) { return image.image == ImageKind::kPtx; });
  specs.insert(specs.end() - 1, without_ptx);

  const std::vector<Profile> gpus = live_devices();
  std::string includes = device_table(gpus);
  std::string body =
      "if (count > 1) hvm_evaluator_fit::apply(hvm_evaluator_fit::fit(), kernel);\n"
      "if (count > 1) hvm_evaluator_fit::apply(hvm_evaluator_fit::fit(), kernel, \"other\");\n";
  for (const Spec& spec : specs) {
    includes +=
        cat("#include \"", scratch.write(spec.name + ".h", must(emit_header(spec))), "\"\n");
    body += printer(spec);
  }
  // The same cards, as if they were of an architecture that does not exist yet.
  for (const Spec& spec : {specs.back(), without_ptx})
    body += printer(spec, -1, "device.sm = 990;");
  scratch.write("main.cu", cat(includes, "__global__ void kernel() {}\n",
                               "int main(int count, char**) {\n", body, "}\n"));
  const Outcome built =
      run({GPUPROBE_NVCC, "-std=c++14", "-Werror=all-warnings", "-Xcompiler=-Wall,-Werror",
           scratch.path("main.cu"), "-o", scratch.path("main")});
  ASSERT_EQ(built.status, 0) << built.err;

  const std::string output = run({scratch.path("main")}).out;
  std::string_view rest = output;
  for (const Spec& spec : specs) {
    for (const FitResult& result : must(fit(spec, gpus)).results) {
      ASSERT_EQ(take_line(rest), expected(spec, result)) << spec.name << " on " << result.gpu;
    }
  }
  for (const FitResult& result : must(fit(specs.back(), gpus)).results) {
    const std::string_view line = take_line(rest);
    // These cards take the PTX already.
    if (result.compute_capability->major < 9) continue;
    EXPECT_NE(line, "");
    EXPECT_EQ(line, expected(specs.back(), result)) << result.gpu;
  }
  EXPECT_EQ(rest, std::string(gpus.size(), '\n'));
}

}  // namespace
}  // namespace gpuprobe::testing
