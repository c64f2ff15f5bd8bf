#include "io/scan.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "core/kernel/ptx.hpp"
#include "io/archive.hpp"
#include "io/file_source.hpp"
#include "io/folder.hpp"
#include "io/threads.hpp"
#include "io/triton.hpp"

namespace gpuprobe {
namespace {

using Kernels = std::vector<Kernel>;

// A wheel may hold a static library, but nothing real nests deeper.
constexpr int kDeepestArchive = 2;

// Reading a pipe that nobody named could wait for ever.
bool is_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

std::string with_extension(std::string_view path, std::string_view extension) {
  return cat(path.substr(0, path.rfind('.')), extension);
}

// Whether a file among others is read. One that is named like a binary is read whatever it holds,
// so that its damage is reported.
bool is_wanted(std::string_view name, std::string_view start) {
  if (is_binary(start) || start.starts_with("!<arch>\n")) return true;
  const auto named = [&](std::initializer_list<std::string_view> extensions) {
    return std::any_of(extensions.begin(), extensions.end(),
                       [&](auto e) { return name.ends_with(e); });
  };
  const std::string_view base = name.substr(name.rfind('/') + 1);
  // macOS keeps a file's attributes in a second file with this prefix.
  if (base.starts_with("._")) return false;
  if (named({".cubin", ".fatbin", ".ptx", ".whl"})) return true;
  const auto holds = [&](std::string_view word) { return start.find(word) != start.npos; };
  // Linker scripts, thin archives, LLVM bitcode and Mach-O rightly have a library's name.
  const bool other_kind = holds("GROUP") || holds("INPUT") || start.starts_with("!<thin>") ||
                          start.starts_with("BC\xC0\xDE") || start.starts_with("\xCF\xFA\xED\xFE");
  const bool versioned = base.find(".so.") != base.npos && std::isdigit(base.back() & 0xff) != 0;
  return !other_kind && (versioned || named({".so", ".a", ".o"}));
}

class Scanner {
 public:
  Scanner(const ReadOptions& options, const ScanSink& sink) : options_(options), sink_(sink) {}

  Result<std::vector<Error>> scan(const std::string& path) && {
    const bool folder = is_folder(path);
    GPUPROBE_TRY(folder ? scan_folder(path) : scan_file(path, false));
    if (modules_ > 0 || errors_.size() > 1) return std::move(errors_);
    if (!errors_.empty()) return errors_.front();
    return not_found(path, ": ",
                     why_empty_.empty() || folder ? "it holds no CUDA kernels" : why_empty_);
  }

 private:
  Result<> scan_folder(const std::string& path) {
    FolderListing listing = GPUPROBE_TRY(list_folder(path, sink_.except));
    errors_ = std::move(listing.errors);
    double total = 1;
    for (const auto& file : listing.files) total += static_cast<double>(file.size);
    for (const auto& file : listing.files) {
      share_ = static_cast<double>(file.size) / total;
      const Result<> read = scan_file(file.path, true);
      if (!read) errors_.push_back(read.error());
      done_ += share_;
      report(0);
    }
    return {};
  }

  Result<> scan_file(const std::string& path, bool among_others) {
    const std::unique_ptr<ByteSource> source = GPUPROBE_TRY(open_source(path));
    std::string buffer;
    const std::string_view start = GPUPROBE_TRY(at(path, read_start(*source, buffer)));
    if (among_others && !is_wanted(path, start)) return {};
    Origin origin{.file = path};
    const bool ptx = path.ends_with(".ptx");
    if ((ptx || path.ends_with(".cubin")) && is_file(with_extension(path, ".json"))) {
      origin.launch = GPUPROBE_TRY(read_triton_launch(with_extension(path, ".json")));
    }
    // Triton loads the cubin, and keeps the PTX only as its source.
    if (origin.launch && ptx && among_others && is_file(with_extension(path, ".cubin"))) return {};
    options_.allowance = &allowance_.emplace(source->size());
    scan_source(*source, start, origin, 0);
    return {};
  }

  void scan_source(const ByteSource& source, std::string_view start, const Origin& origin,
                   int depth) {
    const auto take = [&](Kernels&& kernels) {
      if (origin.launch) add_triton_source(origin, kernels);
      for (Kernel& kernel : kernels) kernel.module = modules_;
      ++modules_;
      sink_.take(origin, std::move(kernels));
    };
    const auto progress = [&](double fraction) {
      if (depth == 0) report(fraction);
    };
    const Result<> read = is_archive(start)
                              ? scan_archive(source, origin.file, depth, progress)
                              : read_modules(source, options_, {take, progress, threads_});
    if (read) return;
    if (read.error().kind == ErrorKind::kNotFound && is_binary(start)) {
      why_empty_ = read.error().message;
    } else {
      errors_.push_back(at(origin.file, read).error());
    }
  }

  Result<> scan_archive(const ByteSource& source, const std::string& file, int depth,
                        const std::function<void(double)>& progress) {
    if (depth == kDeepestArchive) return too_large("archives nest more than ", depth, " deep");
    const auto take = [&](std::string_view name, const ByteSource& member) {
      std::string buffer;
      const Result<std::string_view> start = read_start(member, buffer);
      scan_source(member, start ? *start : "", {.file = cat(file, '(', name, ')')}, depth + 1);
    };
    return read_archive(source, {is_wanted, take, progress}, *allowance_);
  }

  void add_triton_source(const Origin& origin, Kernels& kernels) const {
    const std::string path = with_extension(origin.file, ".ptx");
    if (!options_.pointers || !is_file(path)) return;
    const Result<BinaryFile> source = read_binary(path, {.name = options_.name, .sm = options_.sm});
    if (source) add_ptx_facts(source->kernels, kernels);
  }

  void report(double fraction) const {
    if (sink_.progress) sink_.progress(done_ + share_ * fraction);
  }

  ReadOptions options_;
  // Of the current file.
  std::optional<Allowance> allowance_;
  const ScanSink& sink_;
  unsigned threads_ = usable_threads();
  Count modules_ = 0;
  std::vector<Error> errors_;
  std::string why_empty_;
  // Of the whole scan: what is behind, and what the current file is worth.
  double done_ = 0;
  double share_ = 1;
};

}  // namespace

Result<std::vector<Error>> scan_path(const std::string& path, const ReadOptions& options,
                                     const ScanSink& sink) {
  return Scanner(options, sink).scan(path);
}

}  // namespace gpuprobe
