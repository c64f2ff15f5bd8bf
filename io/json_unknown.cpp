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

// A number stays in the tree as its own digits, in a string that starts with this byte, which UTF-8
// never has. RapidJSON's conversion would round it, and is undefined for some, such as 0e49.
constexpr char kNumberMark = '\xff';

struct Tree : rapidjson::Document {
  using rapidjson::Document::Document;

  bool RawNumber(const char* digits, rapidjson::SizeType size, bool) {
    return String(cat(kNumberMark, std::string_view(digits, size)).c_str(), size + 1, true);
  }
};

struct TreeWriter : rapidjson::Writer<rapidjson::StringBuffer> {
  using Writer::Writer;

  bool String(const char* text, rapidjson::SizeType size, bool) {
    if (text[0] == kNumberMark) return RawValue(text + 1, size - 1, rapidjson::kNumberType);
    return Writer::String(text, size);
  }
};

// RapidJSON's tree is built and written by recursion, so the nesting is bounded first.
Result<> parse_tree(std::string_view json, Tree& tree) {
  using namespace rapidjson;
  GPUPROBE_TRY(walk_json(json, [](auto, auto) {}));
  MemoryStream bytes(json.data(), json.size());
  EncodedInputStream<UTF8<>, MemoryStream> in(bytes);
  const auto parse = [&](Document&) {
    return !rapidjson::Reader().Parse<kParseNumbersAsStringsFlag>(in, tree).IsError();
  };
  tree.Populate(parse);
  return {};
}

std::string tree_text(const rapidjson::Value& value) {
  rapidjson::StringBuffer out;
  TreeWriter writer(out);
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
  Tree tree;
  GPUPROBE_TRY(parse_tree(json, tree));
  SetAside aside;
  take_unknown(tree, shape, "", aside);
  aside.known = tree_text(tree);
  return aside;
}

std::string with_unknown(std::string json, const UnknownFields& fields) {
  // Names are looked up in a copy that does not grow, since RapidJSON searches an object in order.
  Tree known;
  Tree tree;
  if (fields.empty() || !parse_tree(json, known) || !parse_tree(json, tree)) return json;
  for (const auto& [text, value] : fields) {
    const rapidjson::Pointer pointer(text.data(), text.size());
    Tree parsed(&tree.GetAllocator());
    if (!text.starts_with('/') || !pointer.IsValid() || !parse_tree(value, parsed)) continue;
    const std::size_t last = pointer.GetTokenCount() - 1;
    const rapidjson::Pointer to_parent(pointer.GetTokens(), last);
    const rapidjson::Value* parent = to_parent.Get(known);
    if (parent == nullptr || !parent->IsObject() || pointer.Get(known) != nullptr) continue;
    const auto& name = pointer.GetTokens()[last];
    to_parent.Get(tree)->AddMember(rapidjson::Value(name.name, name.length, tree.GetAllocator()),
                                   parsed.Move(), tree.GetAllocator());
  }
  return tree_text(tree);
}

}  // namespace gpuprobe
