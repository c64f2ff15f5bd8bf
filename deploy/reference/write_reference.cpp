// Writes both programs' man pages and completions, laid out as under share/: write_reference FOLDER
#include <cstdio>

#include "cli/reference/pages.hpp"
#include "core/base/try.hpp"
#include "io/file.hpp"
#include "io/locations.hpp"
#include "server/settings.hpp"

namespace gpuprobe {
namespace {

Result<> write_program(std::string_view folder, std::span<const Page> pages) {
  const auto write = [&](std::string_view name, std::string_view content) -> Result<> {
    const std::string path = cat(folder, '/', name);
    GPUPROBE_TRY(make_folder_for(path, 0755));
    return write_file(path, content);
  };
  for (const Page& page : pages) {
    GPUPROBE_TRY(write(cat("man/man1/", manual_name(page.usage.name), ".1"), man_page(page)));
  }
  const std::string& program = pages[0].usage.name;
  const std::map<std::string, std::string> scripts{
      {"bash", cat("bash-completion/completions/", program)},
      {"zsh", cat("zsh/vendor-completions/_", program)},
      {"fish", cat("fish/vendor_completions.d/", program, ".fish")}};
  for (const auto& [shell, name] : scripts) {
    GPUPROBE_TRY(write(name, GPUPROBE_TRY(completion_script(shell, pages))));
  }
  return {};
}

Result<> write_reference(std::string_view folder) {
  Settings settings;
  Options options;
  settings.declare(options);
  GPUPROBE_TRY(write_program(folder, std::array{page_of(daemon_usage(), options)}));
  return write_program(folder, command_pages());
}

}  // namespace
}  // namespace gpuprobe

int main(int count, char** arguments) {
  const gpuprobe::Result<> written =
      count == 2 ? gpuprobe::write_reference(arguments[1]) : gpuprobe::invalid("name one folder");
  if (!written) std::fprintf(stderr, "%s\n", written.error().message.c_str());
  return written ? 0 : 2;
}
