// Prints api/types.ts: the method table and every shape that it reaches, as TypeScript.

#include <cstdio>

#include "core/base/shape.hpp"
#include "service/api.hpp"

namespace gpuprobe {
namespace {

class Declarations {
 public:
  std::string type_of(const Shape& shape) {
    switch (shape.kind) {
      case Shape::kBool:
        return "boolean";
      case Shape::kInteger:
      case Shape::kReal:
        return "number";
      case Shape::kText:
        return "string";
      case Shape::kWord:
        return union_of(shape.words);
      case Shape::kDim3:
        return "Dim3";
      case Shape::kOptional:
        return type_of(*shape.element) + " | null";
      case Shape::kList:
        return cat("Array<", type_of(*shape.element), '>');
      case Shape::kMap:
        return cat("{ [key: string]: ", type_of(*shape.element), " }");
      case Shape::kStruct:
        break;
    }
    declare(shape);
    return std::string(shape.name);
  }

  std::string text() const {
    std::string all;
    for (const auto& [name, fields] : interfaces_) {
      all += fields.empty() ? cat("\nexport type ", name, " = { [key: string]: never };\n")
                            : cat("\nexport interface ", name, " {\n", fields, "}\n");
    }
    return all;
  }

 private:
  static std::string union_of(std::span<const char* const> words) {
    std::vector<std::string> literals;
    for (const char* word : words) literals.push_back(cat('"', word, '"'));
    return literals.empty() ? "string" : join(literals, " | ");
  }

  void declare(const Shape& shape) {
    const auto [entry, added] = interfaces_.emplace(shape.name, "");
    if (!added) return;
    for (const Field& field : shape.fields) {
      entry->second += cat("  ", field.name, ": ", type_of(*field.shape), ";\n");
    }
  }

  std::map<std::string_view, std::string> interfaces_;
};

std::string typescript() {
  Declarations declarations;
  std::string text =
      "// Generated from the C++ shapes by `cmake --build build --target web-types`.\n\n"
      "export type Dim3 = [number, number, number];\n\n"
      "export interface Methods {\n";
  for (const Method* method : methods()) {
    text += cat("  ", method->name, ": { request: ", declarations.type_of(*method->request),
                "; response: ", declarations.type_of(*method->response), " };\n");
  }
  return cat(text, "}\n", declarations.text());
}

}  // namespace
}  // namespace gpuprobe

int main() { return std::fputs(gpuprobe::typescript().c_str(), stdout) < 0 ? 1 : 0; }
