#pragma once

#include "core/base/text.hpp"

namespace gpuprobe {

// Left-aligned columns, two spaces apart.
class Table {
 public:
  Table() = default;
  explicit Table(std::vector<std::string> header) { add(std::move(header)); }

  void add(std::vector<std::string> row);
  std::string text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::size_t> widths_;
};

}  // namespace gpuprobe
