#include "tests/support/fixtures.hpp"

#include <cstdlib>
#include <filesystem>

#include "core/base/text.hpp"
#include "io/file.hpp"

namespace gpuprobe::testing {

std::string source_path(std::string_view relative) {
  return cat(GPUPROBE_SOURCE_DIR "/", relative);
}
std::string build_path(std::string_view relative) { return cat(GPUPROBE_BINARY_DIR "/", relative); }

bool is_emulated() { return environment("TESTS_ARE_EMULATED").has_value(); }

std::vector<Row> read_table(std::string_view fixture) {
  const std::string content = must(read_text(source_path(cat("tests/fixtures/", fixture)), kGiB));
  std::string_view rest = content;
  const auto columns = split(take_line(rest), '\t');
  std::vector<Row> rows;
  while (!rest.empty()) {
    const auto cells = split(take_line(rest), '\t');
    Row& row = rows.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) row.emplace(columns.at(i), cells[i]);
  }
  return rows;
}

Scratch::Scratch() : path_("/tmp/gpuprobe-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make a scratch folder");
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Scratch::path(std::string_view name) const { return cat(path_, '/', name); }

std::string Scratch::write(std::string_view name, std::string_view content) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  must(write_file(path(name), content));
  return path(name);
}

}  // namespace gpuprobe::testing
