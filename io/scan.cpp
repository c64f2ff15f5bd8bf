#include "io/scan.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "core/kernel/elf.hpp"
#include "core/kernel/nvidia_libraries.hpp"
#include "core/kernel/ptx.hpp"
#include "io/archive.hpp"
#include "io/file_source.hpp"
#include "io/folder.hpp"
#include "io/in_order.hpp"
#include "io/locations.hpp"
#include "io/threads.hpp"
#include "io/triton.hpp"

namespace gpuprobe {
namespace {

using Kernels = std::vector<Kernel>;

// An image, a layer, a conda package, its tar file and a static library make five.
constexpr std::size_t kDeepestArchive = 8;

constexpr Offset kLargestRecord = 256 * kMiB;

constexpr std::size_t kMostFiles = 5'000'000;
// In a folder that a link leads out to, which may be a whole disk.
constexpr std::size_t kMostFilesOutside = 10'000;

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
  const std::string_view base = name.substr(name.rfind('/') + 1);
  // macOS keeps a file's attributes in a second file, and an image's layer marks a deleted one.
  if (base.starts_with("._") || base.starts_with(".wh.")) return is_binary(start);
  if (is_binary(start) || is_archive(name, start) || is_thin_archive(start)) return true;
  if (unsupported_archive(start)) return true;
  const auto named = [&](std::initializer_list<std::string_view> extensions) {
    return std::ranges::any_of(extensions, [&](auto one) { return name.ends_with(one); });
  };
  if (named({".cubin", ".fatbin", ".ptx", ".whl", ".conda", ".deb"})) return true;
  const auto holds = [&](std::string_view word) { return start.find(word) != start.npos; };
  // Linker scripts and LLVM bitcode rightly have a library's name.
  if (holds("GROUP") || holds("INPUT") || start.starts_with("BC\xC0\xDE")) return false;
  const bool versioned = base.starts_with("lib") && base.find(".so.") != base.npos &&
                         std::isdigit(base.back() & 0xff) != 0;
  return versioned || named({".so", ".a", ".o"});
}

// The static library that holds an object. The name is empty if there is none.
struct StaticLibrary {
  std::string name;
  bool large = false;
};

class Scanner {
 public:
  Scanner(const ReadOptions& options, const ScanSink& sink) : options_(options), sink_(sink) {}

  Result<std::vector<Error>> scan(const std::string& path) && {
    if (is_folder(path)) folder_ = path;
    GPUPROBE_TRY(folder_ ? scan_folder(path) : scan_file(path));
    if (modules_ > 0 || errors_.size() > 1) return std::move(errors_);
    if (!errors_.empty()) return errors_.front();
    return not_found(path, ": ",
                     why_empty_.empty() || folder_ ? "it holds no CUDA kernels" : why_empty_);
  }

 private:
  using Step = std::function<void(Scanner& first)>;

  Result<> scan_folder(const std::string& folder) {
    // Closing any descriptor of an SQLite file drops the locks that this process holds on it.
    const std::array database{database_path(), database_path() + "-journal"};
    FolderListing listing =
        GPUPROBE_TRY(list_folder(folder, database, outside_ ? kMostFilesOutside : kMostFiles,
                                 skim_ ? skim_->passes_over : PathFilter{}));
    std::ranges::move(listing.errors, std::back_inserter(errors_));
    double total = 1;
    for (const auto& file : listing.files) total += static_cast<double>(file.size);
    if (skim_ != nullptr) {
      GPUPROBE_TRY(skim_files(listing.files, total));
    } else {
      for (const auto& file : listing.files) {
        share_ = static_cast<double>(file.size) / total;
        keep_error(scan_file(file.path));
        done_ += share_;
        report(0);
      }
    }
    for (const std::string& link : listing.links_out) {
      if (outside_) {
        if (!is_folder(link)) keep_error(scan_file(link));
      } else if (skim_ != nullptr && skim_->follows_links && folder == folder_) {
        keep_error(is_folder(link) ? scan_folder(link) : scan_file(link));
      } else if (may_lead_to_gpu_code(link)) {
        errors_.push_back(invalid(link, ": a link out of ", folder,
                                  ", which was not checked; check it by its own name"));
      }
    }
    return {};
  }

  // Each file has a scanner of its own, which puts off what only this one may do.
  Result<> skim_files(std::vector<FolderListing::File>& files, double total_size) {
    // The largest go first, so that no thread is left with one at the end.
    std::ranges::stable_sort(files, std::greater{}, &FolderListing::File::size);
    const auto skim_file = [&](std::size_t index) -> Result<std::vector<Step>> {
      const ScanSink quiet{.skim = skim_};
      Scanner scanner(options_, quiet);
      scanner.folder_ = folder_;
      scanner.threads_ = 1;
      scanner.put_off_.emplace();
      scanner.keep_error(scanner.scan_file(files[index].path));
      for (Error& error : scanner.errors_)
        scanner.in_turn([error](Scanner& first) { first.errors_.push_back(error); });
      return std::move(scanner.put_off_).value();
    };
    return make_in_order<std::vector<Step>>(
        files.size(), threads_, [&] { return skim_file; },
        [&](std::size_t index, const std::vector<Step>& steps) {
          for (const Step& step : steps) step(*this);
          done_ += static_cast<double>(files[index].size) / total_size;
          report(0);
        });
  }

  void in_turn(Step step) { put_off_ ? put_off_->push_back(std::move(step)) : step(*this); }

  bool is_record(std::string_view path) const { return skim_ != nullptr && skim_->is_record(path); }

  Result<> take_record(const ByteSource& source, const Origin& origin) {
    if (source.size() > kLargestRecord)
      return too_large("larger than the limit of ", size_text(kLargestRecord));
    std::string buffer;
    std::string content(GPUPROBE_TRY(source.read(0, source.size(), "the record", buffer)));
    in_turn([origin, content = std::move(content)](Scanner& first) mutable {
      first.skim_->take_record(origin, std::move(content));
    });
    return {};
  }

  // Most links lead to none, as with a virtual environment's Python.
  bool may_lead_to_gpu_code(const std::string& link) const {
    const ScanSink discard{.take = [](const Origin&, Kernels&&) {}};
    Scanner scanner({.pointers = false, .demangle = false}, discard);
    scanner.outside_ = true;
    scanner.folder_ = link;
    const Result<> read = is_folder(link) ? scanner.scan_folder(link) : scanner.scan_file(link);
    return !read || scanner.modules_ > 0 || !scanner.errors_.empty();
  }

  Result<> scan_file(const std::string& path) {
    const std::unique_ptr<ByteSource> source = GPUPROBE_TRY(open_source(path));
    std::string buffer;
    const std::string_view start = GPUPROBE_TRY(at(path, read_start(*source, buffer)));
    if (folder_ && is_record(path)) return at(path, take_record(*source, {path, {path}}));
    if (folder_ && !is_wanted(path, start)) return {};
    if (is_thin_archive(start)) return scan_thin_archive(path, *source);
    triton_.reset();
    const bool ptx = path.ends_with(".ptx");
    if ((ptx || path.ends_with(".cubin")) && is_file(with_extension(path, ".json"))) {
      triton_ = GPUPROBE_TRY(read_triton_launch(with_extension(path, ".json")));
    }
    // Triton loads the cubin, and keeps the PTX only as its source.
    if (triton_ && ptx && folder_ && is_file(with_extension(path, ".cubin"))) return {};
    options_.allowance = &allowance_.emplace(source->size());
    scan_source(*source, {path, {path}}, {});
    return {};
  }

  Result<> scan_thin_archive(const std::string& path, const ByteSource& source) {
    for (const std::string& name : GPUPROBE_TRY(at(path, thin_archive_members(source)))) {
      const std::string object =
          name.starts_with('/') ? name : path.substr(0, path.rfind('/') + 1) + name;
      const Origin origin{cat(path, '(', name, ')'), {object}};
      // The folder's own scan reads the objects that are in it.
      if (folder_ && lies_in(*folder_, object)) continue;
      if (folder_ || !is_file(object)) {
        errors_.push_back(invalid(origin.file, ": the thin archive's object is ",
                                  folder_ ? cat("not in ", *folder_) : "missing"));
      } else if (const auto member = open_source(object)) {
        options_.allowance = &allowance_.emplace((*member)->size());
        scan_source(**member, origin, {path});
      } else {
        errors_.push_back(member.error());
      }
    }
    return {};
  }

  void scan_source(const ByteSource& source, const Origin& origin, const StaticLibrary& library) {
    std::string buffer;
    const Result<std::string_view> start = read_start(source, buffer);
    if (!start) return keep_error(at(origin.file, start));
    const auto progress = [&](double fraction) {
      if (origin.parts.size() == 1) report(fraction);
    };
    if (!is_binary(*start)) {
      if (is_archive(origin.parts.back(), *start))
        return keep_error(at(origin.file, scan_archive(source, *start, origin, progress)));
      const auto kind = is_thin_archive(*start) ? "a thin archive" : unsupported_archive(*start);
      if (kind) {
        return errors_.push_back(
            invalid(origin.file, ": ", *kind, " was not read; unpack it, and check the folder"));
      }
    }
    // A bare cubin or PTX has one target, so its alternatives are other files beside it.
    const std::string scope =
        Elf::is_cubin(*start) || is_ptx(*start)
            ? join(std::span(origin.parts).first(origin.parts.size() - 1), "\n")
        : library.name.empty() ? origin.file
                               : library.name;
    const auto take = [&](Kernels&& kernels, Count sample_of = 0) {
      if (triton_) add_triton_source(origin, kernels);
      for (Kernel& kernel : kernels) {
        kernel.in_large_library |= library.large;
        kernel.triton = triton_;
      }
      in_turn([found = Origin{origin.file, origin.parts, sample_of}, scope,
               kernels = std::move(kernels)](Scanner& first) mutable {
        first.take_module(found, scope, std::move(kernels));
      });
    };
    ModuleSink sink{take, progress, threads_};
    if (skim_ != nullptr && skim_->samples) {
      sink.take_sample = take;
      sink.targets_only = find_nvidia_library(origin.parts.back()) != nullptr;
    }
    const Result<> read = read_modules(source, options_, sink);
    if (!read && read.error().kind == ErrorKind::kNotFound && is_binary(*start)) {
      why_empty_ = read.error().message;
    } else if (!read) {
      keep_error(at(origin.file, read));
      if (skim_ != nullptr) in_turn([origin](Scanner& first) { first.skim_->take_unread(origin); });
    }
  }

  Result<> scan_archive(const ByteSource& source, std::string_view start, const Origin& archive,
                        const std::function<void(double)>& progress) {
    if (archive.parts.size() > kDeepestArchive)
      return too_large("archives nest more than ", kDeepestArchive, " deep");
    StaticLibrary library;
    if (start.starts_with("!<arch>")) library = {archive.file, source.size() >= kLargeLibrary};
    const auto take = [&](std::string_view name, const ByteSource& member) {
      Origin origin{cat(archive.file, '(', name, ')'), archive.parts};
      origin.parts.emplace_back(name);
      is_record(name) ? keep_error(at(origin.file, take_record(member, origin)))
                      : scan_source(member, origin, library);
    };
    const auto wants = [&](std::string_view name, std::string_view first_bytes) {
      if (skim_ != nullptr && skim_->passes_over(name)) return false;
      return is_record(name) || is_wanted(name, first_bytes);
    };
    return read_archive(archive.parts.back(), source, {wants, take, progress}, allowance_.value());
  }

  // Modules with the same scope are one family if they hold the same kernels, or are in a large
  // library, whose modules for one architecture may have a few kernels more.
  void take_module(const Origin& origin, const std::string& scope, Kernels&& kernels) {
    std::vector<std::size_t> names;
    for (const Kernel& kernel : kernels) {
      if (!kernel.in_large_library) names.push_back(std::hash<std::string>{}(kernel.name));
    }
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
    const Count family =
        families_.try_emplace({scope, std::move(names)}, std::ssize(families_)).first->second;
    for (Kernel& kernel : kernels) {
      kernel.module = modules_;
      kernel.module_family = family;
    }
    ++modules_;
    sink_.take(origin, std::move(kernels));
  }

  void add_triton_source(const Origin& origin, Kernels& kernels) const {
    const std::string path = with_extension(origin.file, ".ptx");
    if (!options_.pointers || !is_file(path)) return;
    const Result<BinaryFile> source = read_binary(path, {.name = options_.name, .sm = options_.sm});
    if (source) add_ptx_facts(source->kernels, kernels);
  }

  template <class T>
  void keep_error(const Result<T>& result) {
    if (!result) errors_.push_back(result.error());
  }

  void report(double fraction) const {
    if (sink_.progress) sink_.progress(done_ + share_ * fraction);
  }

  ReadOptions options_;
  const ScanSink& sink_;
  const Skim* skim_ = sink_.skim;
  std::optional<std::vector<Step>> put_off_;
  unsigned threads_ = usable_threads();
  std::optional<std::string> folder_;
  // It only looks whether a link out of the folder leads to GPU code.
  bool outside_ = false;
  // Of the current file.
  std::optional<Allowance> allowance_;
  std::optional<TritonLaunch> triton_;
  Count modules_ = 0;
  std::map<std::pair<std::string, std::vector<std::size_t>>, Count> families_;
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

Result<std::vector<Kernel>> read_kernels(const std::string& path, const ReadOptions& options) {
  Kernels all;
  const auto take = [&](const Origin&, Kernels&& kernels) {
    std::ranges::move(kernels, std::back_inserter(all));
  };
  const std::vector<Error> errors = GPUPROBE_TRY(scan_path(path, options, {take}));
  if (!errors.empty()) return errors.front();
  return all;
}

}  // namespace gpuprobe
