#include "run/ledger/module_code.hpp"

#include <algorithm>

#include "core/kernel/elf.hpp"
#include "core/rules/image.hpp"
#include "io/binary.hpp"
#include "io/fatbin_reader.hpp"
#include "io/file.hpp"
#include "run/ledger/libraries.hpp"

namespace gpuprobe {
namespace {

// Code on the heap may be freed once it is loaded, so it is copied, within these limits.
constexpr std::size_t kLargestCopy = 16 * kMiB;
constexpr std::size_t kMostCopied = 256 * kMiB;
// Following more PTX than this would hold up a first launch for seconds.
constexpr Offset kLargestPtx = 32 * kMiB;

// Code that cannot be read is only unknown: the driver's own figures still judge the launch.
ModuleCode::Image read_image(std::string_view bytes, const Profile& gpu) {
  ModuleCode::Image image;
  std::vector<Kernel> kernels;
  const MemorySource source(bytes);
  if (!is_fatbin(bytes)) {
    if (Result<BinaryFile> file = read_binary_bytes(bytes)) kernels = std::move(file->kernels);
  } else if (auto fatbins = read_fatbins(source, 0, bytes.size()); fatbins && !fatbins->empty()) {
    image.missing = keep_images_for(gpu, fatbins->front());
    std::erase_if(fatbins->front().entries, [](const FatbinEntry& entry) {
      return entry.target.kind == ImageKind::kPtx && entry.unpacked_size > kLargestPtx;
    });
    if (auto read = FatbinReader(source, {}).read(fatbins->front())) kernels = *std::move(read);
  }
  // Cubins come before PTX, and so win.
  for (Kernel& kernel : kernels) image.kernels.emplace(std::string(kernel.name), std::move(kernel));
  return image;
}

}  // namespace

std::string_view image_bytes(const void* image) {
  constexpr std::uint32_t kWrapperMagic = 0x466243b1;
  const auto* start = static_cast<const char*>(image);
  const std::string_view head(start, 16);
  if (load<std::uint32_t>(head) == kWrapperMagic) return image_bytes(load<const void*>(head, 8));
  if (is_fatbin(head)) return {start, head.size() + load<Offset>(head, 8)};
  if (!Elf::recognises(head)) return start;
  const auto elf = load<Elf64_Ehdr>({start, sizeof(Elf64_Ehdr)});
  return {start, std::max(elf.e_shoff + Offset{elf.e_shnum} * elf.e_shentsize,
                          elf.e_phoff + Offset{elf.e_phnum} * elf.e_phentsize)};
}

std::optional<Finding> keep_images_for(const Profile& gpu, Fatbin& fatbin) {
  std::vector<Kernel> targets;
  for (const FatbinEntry& entry : fatbin.entries) {
    targets.push_back({.arch = to_text(entry.target), .image = entry.target.kind});
  }
  std::vector<const Kernel*> images;
  for (const Kernel& target : targets) images.push_back(&target);
  Judgement judgement;
  const Kernel* chosen = images.empty() ? nullptr : choose_image(gpu, images, judgement);
  const int sm = gpu.compute_capability.value_or(ComputeCapability{}).sm();
  std::vector<FatbinEntry> kept;
  const FatbinEntry* ptx = nullptr;
  for (std::size_t i = 0; chosen != nullptr && i < targets.size(); ++i) {
    const FatbinEntry& entry = fatbin.entries[i];
    if (entry.target.kind == ImageKind::kCubin) {
      if (targets[i].arch == chosen->arch) kept.push_back(entry);
    } else if (entry.target.sm <= sm && (ptx == nullptr || entry.target.sm > ptx->target.sm)) {
      ptx = &entry;
    }
  }
  if (ptx != nullptr) kept.push_back(*ptx);
  fatbin.entries = std::move(kept);
  const std::vector<Finding> findings = std::move(judgement).conclude({}).findings;
  return chosen != nullptr || findings.empty() ? std::nullopt : std::optional(findings[0]);
}

ModuleCode::ModuleCode(std::string_view bytes, std::string library)
    : library_(std::move(library)),
      copy_(library_.empty() ? bytes : ""),
      bytes_(library_.empty() ? copy_ : bytes) {}

const ModuleCode::Image& ModuleCode::image_for(const Profile& gpu) {
  const auto [at, is_new] =
      images_.try_emplace(gpu.compute_capability.value_or(ComputeCapability{}).sm());
  if (is_new) at->second = read_image(bytes_, gpu);
  return at->second;
}

void ModuleIndex::add(const void* handle, std::string_view bytes, std::string library) {
  by_handle_.erase(handle);
  const bool too_large = bytes.size() > kLargestCopy || copied_bytes_ + bytes.size() > kMostCopied;
  if (library.empty() && too_large) return;
  auto code = std::make_shared<ModuleCode>(bytes, std::move(library));
  copied_bytes_ += code->copied_bytes();
  by_handle_[handle] = {std::move(code)};
}

void ModuleIndex::load(const void* handle, const void* image) {
  const std::string_view bytes = image_bytes(image);
  add(handle, bytes, library_at(bytes.data()));
}

void ModuleIndex::load_file(const void* handle, const char* path) {
  if (const Result<std::string> bytes = read_file(path, kLargestCopy)) add(handle, *bytes, "");
}

void ModuleIndex::derive(const void* handle, const void* parent, std::string_view kernel) {
  const auto found = by_handle_.find(parent);
  if (found == by_handle_.end()) {
    by_handle_.erase(handle);
  } else {
    Entry entry{found->second.code, std::string(kernel.empty() ? found->second.kernel : kernel)};
    by_handle_[handle] = std::move(entry);
  }
}

void ModuleIndex::unload(const void* handle) {
  const ModuleCode* code = find(handle);
  if (code == nullptr) return;
  copied_bytes_ -= code->copied_bytes();
  std::erase_if(by_handle_, [&](const auto& entry) { return entry.second.code.get() == code; });
}

ModuleCode* ModuleIndex::find(const void* handle) const {
  const auto found = by_handle_.find(handle);
  return found == by_handle_.end() ? nullptr : found->second.code.get();
}

std::string_view ModuleIndex::kernel_name(const void* handle) const {
  const auto found = by_handle_.find(handle);
  return found == by_handle_.end() ? std::string_view() : found->second.kernel;
}

}  // namespace gpuprobe
