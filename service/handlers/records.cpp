#include "service/admit.hpp"
#include "service/handler.hpp"
#include "service/value_states.hpp"
#include "service/write.hpp"
#include "version.hpp"

namespace gpuprobe {
namespace {

constexpr Count kDefaultPage = 1000;
constexpr Count kLargestPage = 10'000;
// As the subject of a listing of devices, it gives only the newest profile of each.
constexpr std::string_view kEveryDevice = "*";

Result<PutResponse> put(const Call& call, const PutRequest& request) {
  if (request.records.size() + request.remove.size() > kLargestWrite) {
    return too_large("one Put takes at most ", kLargestWrite, " records");
  }
  std::vector<Record> records = request.records;
  GPUPROBE_TRY(admit(call, records));
  Stamp stamp = GPUPROBE_TRY(call.stamp(Action::kStore, request.author));
  stamp.from_run = request.from_run;
  PutResponse response = GPUPROBE_TRY(store_records(call, records, request.remove, stamp));
  for (const Record& record : records) {
    if (record.spec)
      std::ranges::move(notes_on_inapplicable(call, record.spec->name),
                        std::back_inserter(response.notes));
  }
  return response;
}

Result<ListResponse> list(const Call& call, const ListRequest& request) {
  if (call.caller.role == Role::kAnonymous && request.kind != RecordKind::kDevice) {
    return denied("listing anything but devices needs a credential");
  }
  if (request.page_size < 0 || request.page_size > kLargestPage ||
      std::ssize(request.keys) > kLargestPage) {
    return too_large("a page holds at most ", kLargestPage, " records");
  }
  Query query{.subject = request.subject,
              .search = request.search,
              .keys = request.keys,
              .viewer = call.caller.owner,
              .only_flagged = request.only_flagged,
              .newest_first = request.newest_first};
  if (request.kind) query.kinds = {*request.kind};
  if (request.kind == RecordKind::kDevice && request.subject == kEveryDevice) {
    query.subject.reset();
    query.without_history = true;
  }
  Query one_page = query;
  (request.newest_first ? one_page.before_revision : one_page.after_revision) = request.cursor;
  one_page.limit = request.page_size == 0 ? kDefaultPage : request.page_size;
  RecordPage page = GPUPROBE_TRY(call.store.page(one_page));
  ListResponse response{.records = std::move(page.records)};
  if (page.more) response.next_cursor = response.records.back().revision;
  const bool whole = !request.cursor && !response.next_cursor;
  response.total = whole ? std::ssize(response.records) : GPUPROBE_TRY(call.store.count(query));
  return response;
}

Result<DeleteResponse> remove(const Call& call, const DeleteRequest& request) {
  if (request.keys.size() > kLargestWrite) {
    return too_large("one Delete takes at most ", kLargestWrite, " keys");
  }
  return delete_records(call, request.keys, request.author);
}

Result<WatchResponse> watch(const Call& call, const WatchRequest& request) {
  const Deadline deadline = GPUPROBE_TRY(deadline_after(request.wait_ms));
  WatchResponse response{.revision = request.after_revision};
  while (response.records.empty()) {
    const Count newest = GPUPROBE_TRY(call.store.wait_for_change(response.revision, deadline));
    if (newest <= response.revision) break;
    Changes changes = GPUPROBE_TRY(call.store.changes(
        {.kinds = request.kinds, .viewer = call.caller.owner, .limit = kDefaultPage},
        response.revision, newest));
    response.records = std::move(changes.records);
    response.revision = changes.revision;
  }
  return response;
}

Result<StatusResponse> status(const Call& call, const StatusRequest&) {
  constexpr std::array kRoles{"anonymous", "reader", "writer", "administrator"};
  StatusResponse response{.version = kVersion,
                          .node = node_name(),
                          .role = kRoles[static_cast<std::size_t>(call.caller.role)]};
  if (call.caller.role == Role::kAnonymous) return response;
  response.revision = GPUPROBE_TRY(call.store.revision());
  if (Replica* replica = call.store.replica()) response.nodes = GPUPROBE_TRY(replica->nodes());
  if (call.sync_status) response.sync = GPUPROBE_TRY(call.sync_status());
  for (std::size_t i = 0; i < words_of(RecordKind{}).size(); ++i) {
    const auto kind = static_cast<RecordKind>(i);
    response.records[name_of(kind)] =
        GPUPROBE_TRY(call.store.count({.kinds = {kind}, .viewer = call.caller.owner}));
  }
  return response;
}

}  // namespace

constinit const Method kPutMethod = method<PutRequest, put>(Role::kWriter);
constinit const Method kListMethod = method<ListRequest, list>(Role::kAnonymous);
constinit const Method kDeleteMethod = method<DeleteRequest, remove>(Role::kWriter);
constinit const Method kWatchMethod = method<WatchRequest, watch>(Role::kReader);
constinit const Method kStatusMethod = method<StatusRequest, status>(Role::kAnonymous);

}  // namespace gpuprobe
