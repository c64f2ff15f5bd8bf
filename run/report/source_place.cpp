#include "run/report/source_place.hpp"

#include <algorithm>
#include <filesystem>

#include "core/base/text.hpp"

namespace gpuprobe {
namespace {

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return text.find(part) != text.npos; });
}

// The toolkit's own inline code, and the stub that nvcc writes for each kernel.
bool is_glue(std::string_view function, std::string_view file) {
  const std::string_view name = function.substr(0, function.find_first_of("(<"));
  return name.starts_with("cuda") ||
         has_any(name, {" cuda", "__cuda", "__nv_", "__device_stub", "cub::", "thrust::"}) ||
         has_any(file, {"/cuda_runtime.h", ".stub.c", "/crt/"});
}

}  // namespace

bool is_users_python(std::string_view file) {
  return !has_any(file, {"-packages/", "/lib/python3", "/lib64/python3", "/gpuprobe-run-"}) &&
         (!file.starts_with('<') || file == "<string>");
}

std::string place_in_traceback(std::string_view output) {
  constexpr std::string_view kFile = "File \"";
  constexpr std::string_view kLine = "\", line ";
  std::string place;
  while (!output.empty()) {
    const std::string_view line = trim(take_line(output));
    const std::size_t end = line.find(kLine);
    if (!line.starts_with(kFile) || end == line.npos || end < kFile.size()) continue;
    const std::string_view file = line.substr(kFile.size(), end - kFile.size());
    const std::string_view number = line.substr(end + kLine.size());
    if (is_users_python(file)) place = cat(file, ':', number.substr(0, number.find(',')));
  }
  return place;
}

std::string place_in_addr2line(std::string_view output,
                               const std::function<bool(std::string_view function)>& is_kernel) {
  // It prints a function and then "file:line" for each frame, with question marks for the unknown.
  while (!output.empty()) {
    const std::string_view function = take_line(output);
    const std::string_view line = take_line(output);
    if (line.empty() || function == "??" || is_glue(function, line) || is_kernel(function))
      continue;
    const std::string_view place = line.substr(0, line.find(" (discriminator"));
    const bool has_line = !place.ends_with(":?") && !place.ends_with(":0");
    return has_line ? std::string(place) : cat(function.substr(0, function.find('(')), "()");
  }
  return "";
}

std::string without_working_folder(std::string place) {
  std::error_code ignored;
  const std::string here = cat(std::filesystem::current_path(ignored).native(), '/');
  return place.starts_with(here) ? place.substr(here.size()) : std::move(place);
}

}  // namespace gpuprobe
