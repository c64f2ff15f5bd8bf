#include "arguments/options.hpp"

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"

namespace gpuprobe {
namespace {

template <class T>
auto parsed_into(std::optional<T>& value, Result<T> (*read)(std::string_view)) {
  return [&value, read](const std::string& text) -> Result<> {
    value = GPUPROBE_TRY(read(text));
    return {};
  };
}

template <class Use>
auto always(Use use) {
  return [use](const std::string& text) -> Result<> {
    use(text);
    return {};
  };
}

}  // namespace

Options::Option& Options::flag(std::string name, bool& value, std::string help) {
  return add({std::move(name), "", std::move(help), always([&value](auto&) { value = true; })});
}

Options::Option& Options::text(std::string name, std::string placeholder, std::string& value,
                               std::string help) {
  return add({std::move(name), std::move(placeholder), std::move(help),
              always([&value](auto& text) { value = text; })});
}

Options::Option& Options::text(std::string name, std::string placeholder,
                               std::optional<std::string>& value, std::string help) {
  return add({std::move(name), std::move(placeholder), std::move(help),
              always([&value](auto& text) { value = text; })});
}

Options::Option& Options::texts(std::string name, std::string placeholder,
                                std::vector<std::string>& values, std::string help) {
  return add({std::move(name), std::move(placeholder), std::move(help),
              always([&values](auto& text) { values.push_back(text); }), true});
}

Options::Option& Options::count(std::string name, std::optional<Count>& value, std::string help) {
  return add({std::move(name), "N", std::move(help), parsed_into(value, parse_count)});
}

Options::Option& Options::size(std::string name, std::optional<Bytes>& value, std::string help) {
  return add({std::move(name), "BYTES", std::move(help), parsed_into(value, parse_size)});
}

Options::Option& Options::dimensions(std::string name, std::optional<Dim3>& value,
                                     std::string help) {
  return add({std::move(name), "X[,Y[,Z]]", std::move(help), parsed_into(value, parse_dim3)});
}

}  // namespace gpuprobe
