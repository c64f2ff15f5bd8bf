#include "cli/command.hpp"
#include "cli/render/table.hpp"
#include "core/base/try.hpp"
#include "core/rules/alignment.hpp"
#include "core/rules/report.hpp"

namespace gpuprobe {
namespace {

std::string render(std::span<const SharedArray> arrays, const SharedLayout& layout) {
  Table table({"ARRAY", "OFFSET", "BYTES", "ALIGNMENT"});
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    const ArrayShape& shape = arrays[i].shape;
    table.add(
        {arrays[i].name, cat(layout.offsets[i]), cat(shape.end_from(0)), cat(shape.alignment)});
  }
  std::string text =
      cat(table.text(), '\n', counted(layout.size, "byte"), " of dynamic shared memory\n");
  for (const Finding& finding : layout.findings)
    text += '\n' + finding_text(finding, "dynamic shared memory");
  return text;
}

class LayoutCommand : public Command {
 public:
  void declare(Options& options) override {
    options
        .texts("ARRAY", "ARRAY", arrays_,
               "TYPE:COUNT, with @OFFSET to check a given place. A struct is SIZE/ALIGNMENT")
        .required = true;
    options.text("--offsets", "LIST", offsets_, "Check these offsets, one for each array: 0,8");
    options.flag("--pack", pack_, "Put the most aligned arrays first, which needs no padding");
  }

  Result<int> run(Session& session) override {
    std::vector<SharedArray> arrays;
    for (const std::string& text : arrays_) arrays.push_back(GPUPROBE_TRY(parse_array(text)));
    if (offsets_) {
      const std::vector<std::string_view> offsets = split(*offsets_, ',');
      if (offsets.size() != arrays.size()) {
        return invalid("--offsets has ", offsets.size(), " for ",
                       counted(std::ssize(arrays), "array"));
      }
      for (std::size_t i = 0; i < arrays.size(); ++i) {
        if (arrays[i].offset) return invalid("give offsets after @ or in --offsets, not both");
        arrays[i].offset = GPUPROBE_TRY(at("--offsets", parse_size(offsets[i])));
      }
    }
    const SharedLayout layout = GPUPROBE_TRY(lay_out(arrays, pack_));
    session.json ? session.print_json(layout) : session.print(render(arrays, layout));
    return layout.findings.empty() ? kExitClean : kExitFindings;
  }

 private:
  std::vector<std::string> arrays_;
  std::optional<std::string> offsets_;
  bool pack_ = false;
};

const bool kLayoutRegistered = register_command<LayoutCommand>(
    {"layout", 39, "Place arrays in dynamic shared memory so that each is aligned",
     "gpuprobe layout bool:3 int64:3\n"
     "gpuprobe layout bool:3@0 int64:3@3\n"
     "gpuprobe layout half:100 float4:32 24/8:10 --pack"});

}  // namespace
}  // namespace gpuprobe
