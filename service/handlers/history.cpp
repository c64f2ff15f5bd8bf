#include <gpuprobe/types/database.hpp>

#include "io/random_word.hpp"
#include "service/handler.hpp"

namespace gpuprobe {
namespace {

Result<HistoryResponse> list_history(const Call& call, const HistoryRequest& request) {
  constexpr Count kDefaultChanges = 20;
  constexpr Count kMostChanges = 1000;
  if (request.page_size < 0 || request.page_size > kMostChanges)
    return too_large("a page holds at most ", kMostChanges, " changes");
  return HistoryResponse{GPUPROBE_TRY(
      call.store.history(call.caller.owner, request.before.value_or(kUnbounded),
                         request.page_size == 0 ? kDefaultChanges : request.page_size))};
}

Result<PutResponse> undo(const Call& call, const UndoRequest& request) {
  const Stamp stamp = GPUPROBE_TRY(call.stamp(Action::kUndo, request.author));
  constexpr std::size_t kLongestRequestId = 128;
  if (request.request_id.size() > kLongestRequestId)
    return too_large("request_id is over ", kLongestRequestId, " characters");
  // The store itself repeats a write when it loses its connection to PostgreSQL.
  const std::string request_id = request.request_id.empty() ? random_word() : request.request_id;
  Undone undone = GPUPROBE_TRY(call.store.undo(request.change, stamp, request_id));
  PutResponse response{.changed = undone.written.changed,
                       .revision = undone.written.revision,
                       .change = std::move(undone.written.change)};
  for (const std::string& record : undone.named)
    response.notes.push_back(cat("kept ", record, ", which came after change ", undone.change.id));
  if (const Count more = undone.kept - std::ssize(undone.named); more > 0)
    response.notes.push_back(cat("kept ", more, " more that came after it"));
  return response;
}

}  // namespace

constinit const Method kHistoryMethod = method<HistoryRequest, list_history>(Role::kReader);
constinit const Method kUndoMethod = method<UndoRequest, undo>(Role::kWriter);

}  // namespace gpuprobe
