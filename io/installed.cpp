#include "io/installed.hpp"

#include <algorithm>
#include <filesystem>

#include "core/base/try.hpp"
#include "core/kernel/nvidia_libraries.hpp"
#include "io/package_records.hpp"

namespace gpuprobe {
namespace {

bool ends_with_any(std::string_view text, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view one) { return text.ends_with(one); });
}

bool path_exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

template <class Test>
bool has_entry(const std::string& folder, Test test) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (test(entry->path().filename().string())) return true;
  }
  return false;
}

bool is_image_root(const std::string& folder) {
  return path_exists(folder + "/etc/os-release") || path_exists(folder + "/usr/lib/os-release");
}

bool is_environment_folder(const std::string& folder) {
  const auto marks = [](const std::string& name) {
    return name == "pyvenv.cfg" || name == "conda-meta" || name == "oci-layout" ||
           name.ends_with(".dist-info") || name == "site-packages" ||
           is_run_by_programs(find_nvidia_library(name));
  };
  // A source tree has an .egg-info too, so that alone does not count.
  const auto marks_libraries = [&](const std::string& name) {
    return is_run_by_programs(find_nvidia_library(name)) ||
           (name.starts_with("python") &&
            path_exists(cat(folder, "/lib/", name, "/site-packages")));
  };
  return ends_with_any(folder, {"-packages", "-packages/"}) || is_image_root(folder) ||
         has_entry(folder, marks) || has_entry(folder + "/lib", marks_libraries) ||
         has_entry(folder + "/lib64", marks_libraries);
}

// Whether a file or folder is passed over by its path alone.
bool holds_no_package_code(std::string_view within) {
  if (PackageRecords::is_record(within)) return false;
  const std::string path = cat('/', within);
  const auto under = [&](std::string_view folder) { return path.find(folder) != path.npos; };
  if (under("/__pycache__/") || under("/share/doc/") || under("/share/man/")) return true;
  if (path.ends_with('/')) return false;
  std::string_view name = std::string_view(path).substr(path.rfind('/') + 1);
  const NvidiaLibrary* library = find_nvidia_library(name);
  if (library != nullptr) return library->use == LibraryUse::kBuildOrProfile;
  // Test suites keep damaged archives, and kernels that nothing else loads.
  if ((under("/tests/") || under("/test/")) && name.find('.') != name.npos)
    return name.find(".so") == name.npos;
  if (ends_with_any(name, {".gz", ".xz", ".bz2"})) name = name.substr(0, name.rfind('.'));
  return ends_with_any(name,
                       {".py",   ".pyc",  ".pyi",  ".pxd", ".pyx", ".h",   ".hpp", ".cuh",   ".inl",
                        ".c",    ".cc",   ".cpp",  ".cu",  ".txt", ".rst", ".md",  ".cmake", ".csv",
                        ".json", ".yaml", ".html", ".js",  ".png", ".npy", ".npz", ".pkl"});
}

std::string place_of(const Origin& origin) { return join(origin.parts, "/"); }

// A static library is one file, and so are all of a package's bare images.
std::string code_file_of(const Origin& origin, const std::string& root) {
  std::span<const std::string> parts = origin.parts;
  if (parts.size() > 1 && parts[parts.size() - 2].ends_with(".a"))
    parts = parts.first(parts.size() - 1);
  std::string_view path = parts.back();
  if (parts.size() == 1) path.remove_prefix(path == root ? path.rfind('/') + 1 : root.size());
  return std::string(path.substr(path.starts_with('/') ? 1 : 0));
}

// "libcublas" at version "13.1.0" for NVIDIA's libcublas.so.13.1.0, and else the path.
PackageName name_of_loose_file(const std::string& path) {
  if (find_nvidia_library(path) == nullptr) return {path};
  const std::string name = path.substr(path.rfind('/') + 1);
  const std::size_t version = name.find(".so.");
  return {name.substr(0, name.find_first_of("._")),
          version == name.npos ? "" : name.substr(version + 4)};
}

class InstalledReader {
 public:
  explicit InstalledReader(std::string root) : root_(std::move(root)) {}

  Result<> scan(std::function<void(double)> progress, Depth depth) {
    const bool conda = path_exists(root_ + "/conda-meta");
    const auto passes_over = [conda](std::string_view path) {
      // Conda's first prefix also holds its downloads and the other environments.
      return (conda && (path == "/pkgs/" || path == "/envs/")) || holds_no_package_code(path);
    };
    const auto take_record = [&](const Origin& origin, std::string&& content) {
      const Result<> added = at(origin.file, records_.add(place_of(origin), std::move(content)));
      if (!added) installed_.errors.push_back(added.error().message);
    };
    const Skim skim{.passes_over = passes_over,
                    .is_record = PackageRecords::is_record,
                    .take_record = take_record,
                    .take_unread = [&](const Origin& origin) { unread_.push_back(origin); },
                    .follows_links = !is_image_root(root_),
                    .samples = depth == Depth::kSample};
    const auto take = [&](const Origin& origin, std::vector<Kernel>&& kernels) {
      installed_.origins.push_back(origin);
      modules_.push_back(std::move(kernels));
    };
    const ReadOptions options =
        skim.samples ? ReadOptions{.pointers = false} : ReadOptions{.traits = true};
    const auto errors = scan_path(root_, options, {take, std::move(progress), &skim});
    if (!errors && (errors.error().kind != ErrorKind::kNotFound || !unread_.empty()))
      return errors.error();
    for (const Error& error : errors ? *errors : std::vector<Error>{})
      installed_.errors.push_back(error.message);
    return {};
  }

  bool found_records() const { return records_.any(); }

  Installed by_package() && {
    std::set<std::string> places;
    for (const auto* origins : {&installed_.origins, &unread_}) {
      for (const Origin& origin : *origins) places.insert(place_of(origin));
    }
    // A static library is listed, and not its objects.
    for (const Origin& origin : installed_.origins) places.insert(listed_place(origin));
    const std::map<std::string, PackageName> owners = records_.owners(places);
    std::map<PackageName, Package> packages;
    const auto package_of = [&](const Origin& origin) -> Package* {
      if (records_.is_replaced(listed_place(origin), places)) return nullptr;
      const auto owner = owners.find(listed_place(origin));
      const PackageName id =
          owner != owners.end() ? owner->second : name_of_loose_file(loose_name(origin));
      return &packages.try_emplace(id, Package{id}).first->second;
    };
    for (std::size_t module = 0; module < modules_.size(); ++module) {
      const Origin& origin = installed_.origins[module];
      if (Package* package = package_of(origin)) add_module(*package, module);
    }
    for (const Origin& origin : unread_) {
      if (Package* package = package_of(origin))
        package->unread.push_back(code_file_of(origin, root_));
    }
    for (auto& [id, package] : packages) installed_.packages.push_back(std::move(package));
    note_unchecked();
    return std::move(installed_);
  }

 private:
  static std::string listed_place(const Origin& origin) {
    const std::string place = place_of(origin);
    const std::size_t size = origin.parts.size();
    if (size < 2 || !origin.parts[size - 2].ends_with(".a")) return place;
    return place.substr(0, place.size() - origin.parts.back().size() - 1);
  }

  // Bare images in one folder may be alternatives, so they are judged together.
  std::string loose_name(const Origin& origin) const {
    const std::string path = code_file_of(origin, root_);
    if (!ends_with_any(path, {".cubin", ".ptx"})) return path;
    return path.substr(0, path.rfind('/') + 1) + "*.{cubin,ptx}";
  }

  void add_module(Package& package, std::size_t module) {
    const Origin& origin = installed_.origins[module];
    const std::string path = loose_name(origin);
    auto file = std::ranges::find(package.files, path, &CodeFile::path);
    if (file == package.files.end()) file = package.files.insert(file, {path});
    if (origin.sample_of > 0) file->samples[static_cast<Count>(module)] = origin.sample_of;
    std::ranges::move(modules_[module], std::back_inserter(file->kernels));
  }

  void note_unchecked() {
    if (std::ranges::any_of(installed_.origins, [](auto& one) { return one.sample_of > 0; }))
      installed_.unchecked.emplace_back(
          "in large libraries, the resources of kernels, and kernels that are only for newer GPUs "
          "(--kernels)");
    std::vector<std::string> compilers;
    for (const char* name : {"triton", "numba-cuda", "warp-lang", "taichi"}) {
      if (records_.has(name)) compilers.emplace_back(name);
    }
    if (!compilers.empty())
      installed_.unchecked.push_back(
          cat("kernels that are compiled at run time, as by ", join(compilers, " and ")));
    for (const std::string& name : records_.editable())
      installed_.unchecked.push_back(cat(name, " is an editable install; check its source folder"));
  }

  std::string root_;
  PackageRecords records_;
  Installed installed_;
  std::vector<std::vector<Kernel>> modules_;
  std::vector<Origin> unread_;
};

}  // namespace

Result<std::optional<Installed>> read_installed(const std::string& path,
                                                std::function<void(double)> progress, Depth depth) {
  std::string root = path;
  while (root.size() > 1 && root.ends_with('/')) root.pop_back();
  const bool folder = is_folder(root);
  const bool sure =
      folder ? is_environment_folder(root) : is_run_by_programs(find_nvidia_library(root));
  // Only its content tells whether an archive holds packages.
  const bool archive = !folder && ends_with_any(root, {".whl", ".conda", ".tar", ".tar.gz", ".tgz",
                                                       ".tar.bz2", ".tar.xz", ".tar.zst"});
  if ((!sure && !archive) || !path_exists(root)) return std::optional<Installed>();
  InstalledReader reader(root);
  GPUPROBE_TRY(reader.scan(std::move(progress), depth));
  if (!sure && !reader.found_records()) return std::optional<Installed>();
  return std::optional(std::move(reader).by_package());
}

}  // namespace gpuprobe
