#include "cli/records.hpp"

#include "cli/command.hpp"
#include "core/base/try.hpp"
#include "core/spec/expression.hpp"

namespace gpuprobe {

Result<> for_each_record(Session& session, ListRequest request,
                         const std::function<void(Record&&)>& take) {
  // The service counts every match for each page.
  request.page_size = 4000;
  do {
    ListResponse page = GPUPROBE_TRY(session.call(request));
    for (Record& record : page.records) take(std::move(record));
    request.cursor = page.next_cursor;
  } while (request.cursor);
  return {};
}

Result<ListResponse> list_all(Session& session, ListRequest request) {
  ListResponse all;
  GPUPROBE_TRY(for_each_record(session, std::move(request),
                               [&](Record&& record) { all.records.push_back(std::move(record)); }));
  all.total = std::ssize(all.records);
  all.store = session.store();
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
