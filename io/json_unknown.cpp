#include "io/json_unknown.hpp"

#include <algorithm>

#include "core/base/try.hpp"
#include "io/json_library.hpp"
#include "io/json_walk.hpp"
// After json_library.hpp, which configures them.
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>

namespace gpuprobe {
namespace {

// RapidJSON's tree is built and written by recursion, so the nesting is bounded first.
Result<> parse_tree(std::string_view json, rapidjson::Document& tree) {
  GPUPROBE_TRY(walk_json(json, [](auto, auto) {}));
  tree.Parse<rapidjson::kParseFullPrecisionFlag>(json.data(), json.size());
  return tree.HasParseError() ? Result<>(invalid("a number is too large")) : Result<>{};
}

std::string tree_text(const rapidjson::Value& value) {
  rapidjson::StringBuffer out;
  rapidjson::Writer<rapidjson::StringBuffer> writer(out);
  value.Accept(writer);
  return {out.GetString(), out.GetSize()};
}

std::string pointer_to(const std::string& parent, std::string_view name) {
  std::string pointer = parent + '/';
  for (const char c : name) pointer += c == '~' ? "~0" : c == '/' ? "~1" : std::string(1, c);
  return pointer;
}

void take_unknown(rapidjson::Value& value, const Shape& shape, const std::string& pointer,
                  SetAside& aside) {
  if (shape.kind == Shape::kOptional) return take_unknown(value, *shape.element, pointer, aside);
  if (shape.kind == Shape::kList && value.IsArray()) {
    for (rapidjson::SizeType i = 0; i < value.Size(); ++i)
      take_unknown(value[i], *shape.element, cat(pointer, '/', i), aside);
  }
  if (!value.IsObject() || (shape.kind != Shape::kStruct && shape.kind != Shape::kMap)) return;
  std::vector<std::string_view> names;
  for (const Field& field : shape.fields) names.push_back(field.name);
  for (int index = 0; index < static_cast<int>(value.MemberCount());) {
    const auto member = value.MemberBegin() + index;
    const std::string_view name(member->name.GetString(), member->name.GetStringLength());
    const auto field = std::ranges::find(shape.fields, name, &Field::name);
    const Shape* known = field == shape.fields.end() ? shape.element : field->shape;
    if (known != nullptr) {
      take_unknown(member->value, *known, pointer_to(pointer, name), aside);
      ++index;
      continue;
    }
    aside.looks_misspelled |= !did_you_mean(name, names).empty();
    aside.fields[pointer_to(pointer, name)] = tree_text(member->value);
    // The last member takes its place.
    value.RemoveMember(member);
  }
}

}  // namespace

Result<SetAside> set_unknown_aside(std::string_view json, const Shape& shape) {
  rapidjson::Document tree;
  GPUPROBE_TRY(parse_tree(json, tree));
  SetAside aside;
  take_unknown(tree, shape, "", aside);
  aside.known = tree_text(tree);
  return aside;
}

std::string with_unknown(std::string json, const UnknownFields& fields) {
  rapidjson::Document tree;
  if (fields.empty() || !parse_tree(json, tree)) return json;
  for (const auto& [text, value] : fields) {
    const rapidjson::Pointer pointer(text.data(), text.size());
    rapidjson::Document parsed(&tree.GetAllocator());
    if (!pointer.IsValid() || pointer.GetTokenCount() == 0 || !parse_tree(value, parsed)) continue;
    const rapidjson::Value* parent =
        rapidjson::Pointer(pointer.GetTokens(), pointer.GetTokenCount() - 1).Get(tree);
    if (parent != nullptr && parent->IsObject() && pointer.Get(tree) == nullptr)
      pointer.Set(tree, parsed.Move());
  }
  return tree_text(tree);
}

}  // namespace gpuprobe
