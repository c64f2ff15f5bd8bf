#include "cli/records.hpp"

#include "cli/command.hpp"
#include "core/base/try.hpp"
#include "core/spec/expression.hpp"

namespace gpuprobe {

Result<ListResponse> list_all(Session& session, ListRequest request) {
  ListResponse all;
  do {
    ListResponse page = GPUPROBE_TRY(session.call(request));
    std::move(page.records.begin(), page.records.end(), std::back_inserter(all.records));
    all.store = std::move(page.store);
    request.cursor = page.next_cursor;
  } while (request.cursor);
  all.total = std::ssize(all.records);
  return all;
}

Result<int> put_and_report(Session& session, std::vector<Record> records, std::string_view what) {
  const PutResponse response = GPUPROBE_TRY(session.call(PutRequest{std::move(records)}));
  if (session.json) {
    session.print_json(response);
  } else {
    session.print(cat(printable(cat(what, " in ", response.store)),
                      response.changed == 0 ? " (no change)\n" : "\n"));
  }
  return kExitClean;
}

Result<Values> parse_values(std::span<const std::string> arguments) {
  Values values;
  for (const std::string& argument : arguments) {
    const std::size_t mark = argument.find('=');
    if (mark == std::string::npos) return invalid(quoted(argument), " is not NAME=VALUE");
    const Result<std::int64_t> value = constant_value(std::string_view(argument).substr(mark + 1));
    if (!values.emplace(argument.substr(0, mark), GPUPROBE_TRY(at(quoted(argument), value)))
             .second) {
      return invalid(quoted(argument.substr(0, mark)), " is given twice");
    }
  }
  return values;
}

}  // namespace gpuprobe
