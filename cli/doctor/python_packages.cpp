#include "cli/doctor/python_packages.hpp"

#include <algorithm>
#include <cstdio>

#include "cli/check/packages.hpp"
#include "core/rules/package.hpp"
#include "io/file.hpp"

namespace gpuprobe {
namespace {

std::vector<std::string> active_python_folders() {
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const std::optional<std::string> prefix = environment(variable)) return {*prefix};
  }
  constexpr const char* kAsk = R"(cd / && python3 -c 'import os, sys
conda = os.path.isdir(sys.prefix + "/conda-meta")
print(*[sys.prefix] if conda else [p for p in sys.path if p.endswith("-packages")], sep="\n")
' 2>/dev/null)";
  const std::unique_ptr<FILE, int (*)(FILE*)> output(popen(kAsk, "r"), pclose);
  std::vector<std::string> folders;
  std::array<char, 4096> line{};
  while (output && std::fgets(line.data(), line.size(), output.get()) != nullptr) {
    if (!trim(line.data()).empty()) folders.emplace_back(trim(line.data()));
  }
  return folders;
}

// "torch 2.11.0 (CUDA 13.0; covers 7.5 to 12.1)".
std::string describe_package(const Package& package) {
  const PackageJudge judge(package);
  const std::optional<Count> cuda = judge.cuda();
  return cat(trim(cat(package.id.name, ' ', package.id.version)), " (",
             cuda ? cat("CUDA ", cuda_version_text(*cuda), "; ") : "", "covers ",
             coverage_text(judge.covers()), ')');
}

}  // namespace

void check_python_packages(Checkup& checkup) {
  std::vector<std::string> found;
  std::size_t unread = 0;
  for (const std::string& folder : active_python_folders()) {
    const Result<std::optional<Installed>> read = read_installed(folder);
    if (!read) ++unread;
    if (!read || !read->has_value()) continue;
    const Installed& installed = read->value();
    unread += installed.errors.size();
    for (const Package& package : installed.packages) found.push_back(describe_package(package));
    std::ranges::move(check_packages(installed, checkup.devices, [](const CheckItem&, auto) {}),
                      std::back_inserter(checkup.packages));
  }
  std::vector<HealthCheck>& checks = checkup.checks;
  const std::size_t listing = checks.size();
  checks.push_back(
      {"packages", found.empty() || checkup.devices.empty() ? Health::kAbsent : Health::kOk,
       found.empty() ? "none in the active Python environment holds GPU code" : join(found, ", ")});
  if (!found.empty() && checkup.devices.empty())
    checks[listing].fix = "with no GPU here, ask about one: gpuprobe check ENVIRONMENT --gpu NAME";
  // The errors name paths, which a report must not.
  if (unread > 0) {
    checks[listing].detail +=
        cat("; ", counted(static_cast<Count>(unread), "file"), " could not be read");
    checks[listing].fix = "`gpuprobe check ENVIRONMENT` names the files";
  }
  for (std::size_t gpu = 0; gpu < checkup.devices.size(); ++gpu) {
    // A machine's GPUs are mostly alike.
    if (gpu > 0 && checkup.devices[gpu].name == checkup.devices[gpu - 1].name) continue;
    for (const auto& [packages, result] :
         remedies_for(checkup.packages, gpu, checkup.devices.size())) {
      const bool fails = result->verdict == Verdict::kFails;
      if (fails) checks[listing].status = Health::kProblem;
      checks.push_back({printable(join(packages, ", ")), fails ? Health::kProblem : Health::kAbsent,
                        cat(name_of(result->verdict), " on ", result->gpu, ": ",
                            result->why.empty() ? "it has no code for this GPU" : result->why),
                        result->fix});
    }
  }
}

}  // namespace gpuprobe
