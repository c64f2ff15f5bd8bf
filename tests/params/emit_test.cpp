#include "core/spec/emit.hpp"

#include <gmock/gmock.h>

#include "core/device/catalog.hpp"
#include "core/rules/rules.hpp"
#include "core/spec/fit.hpp"
#include "io/spec_file.hpp"
#include "tests/params/random_spec.hpp"
#include "tests/support/process.hpp"

namespace gpuprobe::testing {
namespace {

std::string device_table() {
  std::string rows;
  for (const Profile& g : catalog()) {
    rows += cat('{', g.compute_capability->sm(), ',', *g.multiprocessors, ',', *available_memory(g),
                ',', *g.shared_per_block, ',', *g.shared_per_block_optin, ',',
                *g.shared_per_multiprocessor, ',', *g.reserved_shared_per_block, ',',
                *g.registers_per_block, ',', *g.registers_per_multiprocessor, ',',
                *g.max_threads_per_multiprocessor, ',', *g.max_blocks_per_multiprocessor, ',',
                g.max_grid->x, ',', *g.cooperative_launch, ',', *g.cluster_launch, "},\n");
  }
  return cat("#include <cstdio>\n#include <cstring>\nconst long long devices[][14] = {", rows,
             "};\n");
}

// Prints what the header finds for each device, as `expected` does for fit().
std::string printer(const Spec& spec, const std::string& space) {
  std::string code = cat("for (const auto& row : devices) {\n", space, "::Device device;\n",
                         "memcpy(&device, row, sizeof device);\nconst auto fit = ", space,
                         "::fit(device);\nif (fit.found) printf(\"%lld\", fit.opt_in);\n");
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

TEST(Emit, UnderPlainNvccTheHeaderAgreesWithFitOnTheWholeCatalog) {
  const Scratch scratch;
  std::vector specs{must(read_spec(source_path("examples/hvm.toml")))};
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    specs.push_back(random_spec(seed));
    if (seed % 7 == 0) specs.back().kernel.registers.reset();
  }
  scratch.write("k.cu",
                "__global__ void k(int* p) { __shared__ int s[260]; s[threadIdx.x] = *p;"
                " __syncthreads(); *p = s[*p]; }");
  const Outcome fatbin =
      run({GPUPROBE_NVCC, "-fatbin", scratch.path("k.cu"), "-o", scratch.path("k.fatbin"),
           "-gencode=arch=compute_75,code=sm_75", "-gencode=arch=compute_80,code=sm_80",
           "-gencode=arch=compute_90,code=compute_90"});
  ASSERT_EQ(fatbin.status, 0) << fatbin.err;
  specs.push_back(must(
      parse_spec("name = 'file'\n[parameters]\nS = {min = 0, max = 300000, step = 16}\n[kernel]\n"
                 "file = 'k.fatbin'\n[launch]\nblock = 256\ndynamic_shared = 'S'",
                 scratch.path() + "/")));

  std::string includes = device_table();
  std::string body = "if (count > 1) hvm_evaluator_fit::apply(hvm_evaluator_fit::fit(), kernel);\n";
  for (const Spec& spec : specs) {
    includes +=
        cat("#include \"", scratch.write(spec.name + ".h", must(emit_header(spec))), "\"\n");
    body += printer(spec, spec.name == "hvm.evaluator" ? "hvm_evaluator_fit" : spec.name + "_fit");
  }
  scratch.write("main.cu", cat(includes, "__global__ void kernel() {}\n",
                               "int main(int count, char**) {\n", body, "}\n"));
  const Outcome built =
      run({GPUPROBE_NVCC, "-std=c++14", "-Werror=all-warnings", "-Xcompiler=-Wall,-Werror",
           scratch.path("main.cu"), "-o", scratch.path("main")});
  ASSERT_EQ(built.status, 0) << built.err;

  const std::string output = run({scratch.path("main")}).out;
  std::string_view rest = output;
  for (const Spec& spec : specs) {
    for (const FitResult& result : must(fit(spec, catalog())).results) {
      ASSERT_EQ(take_line(rest), expected(spec, result)) << spec.name << " on " << result.gpu;
    }
  }
}

}  // namespace
}  // namespace gpuprobe::testing
