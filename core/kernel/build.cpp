#include "core/kernel/build.hpp"

#include <algorithm>
#include <gpuprobe/detail/arithmetic.hpp>
#include <utility>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "core/kernel/target.hpp"

namespace gpuprobe {
namespace {

// The fields that a kernel's id does not cover, and that differ from one file to another.
template <class AnyKernel>
auto place_fields(AnyKernel& kernel) {
  return std::tie(kernel.arch, kernel.toolkit, kernel.ptx_version, kernel.module,
                  kernel.module_family, kernel.absent_from, kernel.compression_cuda,
                  kernel.module_globals, kernel.in_large_library);
}

std::string place_text(const Kernel& kernel) {
  const TritonLaunch triton = kernel.triton.value_or(TritonLaunch{});
  return cat(kernel.arch, ' ', kernel.toolkit.value_or(0), ' ', kernel.module, ' ',
             kernel.compression_cuda.value_or(0), ' ', kernel.module_globals, ' ', triton.threads,
             ' ', triton.dynamic_shared, ' ', join(kernel.absent_from, ","), ';');
}

}  // namespace

Binary build_of(std::string program, std::span<const Kernel> kernels) {
  Binary build{.name = std::move(program)};
  std::string identity = build.name + '\n';
  for (const Kernel& kernel : kernels) {
    if (build.parts.empty() || kernel.triton ||
        place_fields(kernel) != place_fields(build.parts.back().place)) {
      build.parts.push_back({.place = placed({}, kernel)});
      identity += place_text(kernel);
      add_once(build.images, kernel.arch);
    }
    ++build.parts.back().kernels;
    build.kernels.push_back(kernel.id);
    identity += kernel.id;
  }
  sort_targets(build.images);
  build.id = hash_of(identity);
  return build;
}

Kernel without_place(Kernel kernel) {
  const Kernel place{
      .arch = kernel.arch, .ptx_version = kernel.ptx_version, .toolkit = kernel.toolkit};
  return placed(std::move(kernel), place);
}

Kernel placed(Kernel kernel, const Kernel& place) {
  place_fields(kernel) = place_fields(place);
  kernel.triton = place.triton;
  return kernel;
}

void for_each_kernel(const Binary& build,
                     const std::function<void(const std::string& id, const Kernel* place)>& visit) {
  auto id = build.kernels.begin();
  for (const BinaryPart& part : build.parts) {
    for (Count i = 0; i < part.kernels && id != build.kernels.end(); ++i) visit(*id++, &part.place);
  }
  while (id != build.kernels.end()) visit(*id++, nullptr);
}

std::vector<PackagedFile> unpack(std::vector<Package> packages, std::vector<Kernel>& kernels) {
  std::vector<PackagedFile> files;
  for (auto& [id, of_package, unread] : packages) {
    for (CodeFile& file : of_package) {
      files.push_back({std::ssize(file.kernels), file.path, id.name, id.version, id.installer});
      std::ranges::move(std::exchange(file.kernels, {}), std::back_inserter(kernels));
    }
  }
  return files;
}

void for_each_package(const Binary& build, std::span<const Kernel> images,
                      const std::function<void(const Package&)>& visit) {
  Package package;
  const auto add = [&](const PackagedFile& file) {
    const auto own = images.first(std::clamp<Count>(file.kernels, 0, std::ssize(images)));
    if (own.empty()) return;
    images = images.subspan(own.size());
    PackageName id{file.package, file.version, file.installer};
    if (id != package.id && !package.files.empty()) visit(std::exchange(package, {}));
    package.id = std::move(id);
    package.files.push_back({file.path, {own.begin(), own.end()}});
  };
  for (const PackagedFile& file : build.files) add(file);
  add({.kernels = kUnbounded, .path = build.name, .package = build.name});
  if (!package.files.empty()) visit(package);
}

}  // namespace gpuprobe
