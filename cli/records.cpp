#include "cli/records.hpp"

#include <filesystem>
#include <set>

#include "cli/command.hpp"
#include "core/base/try.hpp"
#include "core/kernel/build.hpp"
#include "core/spec/expression.hpp"
#include "io/record_text.hpp"

namespace gpuprobe {

Result<ListResponse> list_all(Session& session, ListRequest request) {
  // The service counts every match for each page, so pages are large.
  request.page_size = 4000;
  ListResponse all;
  do {
    ListResponse page = GPUPROBE_TRY(session.call(request));
    std::ranges::move(page.records, std::back_inserter(all.records));
    request.cursor = page.next_cursor;
  } while (request.cursor);
  all.total = std::ssize(all.records);
  all.store = session.store();
  return all;
}

void print_losses(Session& session, const std::optional<Change>& change) {
  constexpr Count kMostPrinted = 20;
  if (!change || change->replaced + change->removed == 0) return;
  const Count printed = std::min(kMostPrinted, std::ssize(change->records));
  for (const ChangedRecord& record : std::span(change->records).first(printed))
    session.print(cat(record.after ? "  replaced " : "  removed ", printable(record.before), '\n'));
  if (const Count more = change->replaced + change->removed - printed; more > 0)
    session.print(cat("  and ", more, " more\n"));
  session.print(cat("to take this back, run: gpuprobe undo ", change->id, '\n'));
}

int report_write(Session& session, const PutResponse& response, std::string_view what) {
  if (session.json) {
    session.print_json(response);
  } else {
    session.print(cat(printable(cat(what, " in ", response.store)),
                      response.changed == 0 ? " (no change)\n" : "\n"));
    print_losses(session, response.change);
  }
  for (const std::string& note : response.notes) session.tell(note);
  return kExitClean;
}

int report_removal(Session& session, const DeleteResponse& response) {
  if (session.json) {
    session.print_json(response);
    return kExitClean;
  }
  session.print(cat("removed ", counted(response.deleted, "record"), " from ",
                    printable(response.store), '\n'));
  print_losses(session, response.change);
  return kExitClean;
}

// The build's own record goes last, so that a stored build is never incomplete.
Result<StoredBuild> store_build(Session& session, const std::string& path, const KernelFiles& files,
                                bool from_run) {
  constexpr std::size_t kKernelsAtOnce = 5000;
  std::error_code ignored;
  // A folder may be named as "." or with a slash at its end.
  const std::filesystem::path whole =
      std::filesystem::absolute(path + '/', ignored).lexically_normal();
  Binary build = build_of(whole.parent_path().filename(), files.kernels);
  build.files = files.packaged;
  StoredBuild stored{build_name(build)};
  const PutRequest empty{.from_run = from_run};
  PutRequest request = empty;
  std::set<std::string_view> ids;
  for (const Kernel& kernel : files.kernels) {
    if (ids.insert(kernel.id).second) request.records.push_back({.kernel = without_place(kernel)});
    if (request.records.size() == kKernelsAtOnce)
      stored.changed += GPUPROBE_TRY(session.call(std::exchange(request, empty))).changed;
  }
  request.records.push_back({.binary = std::move(build)});
  stored.changed += GPUPROBE_TRY(session.call(std::move(request))).changed;
  return stored;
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
