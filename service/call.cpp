#include "service/call.hpp"

#include <algorithm>

#include "core/base/numbers.hpp"
#include "core/base/try.hpp"
#include "io/user.hpp"

namespace gpuprobe {

Result<std::vector<Record>> Call::find(Query query) const {
  query.viewer = caller.owner;
  std::vector<Record> records = GPUPROBE_TRY(store.find(query));
  std::stable_partition(records.begin(), records.end(),
                        [](const Record& record) { return record.owner.empty(); });
  return records;
}

Result<std::optional<Record>> Call::find_key(const std::string& key) const {
  std::vector<Record> stored = GPUPROBE_TRY(find({.keys = {key}}));
  return stored.empty() ? std::nullopt : std::optional(std::move(stored.back()));
}

Result<Stamp> Call::stamp(Action action, const std::string& author) const {
  constexpr std::size_t kLongestAuthor = 256;
  if (author.size() > kLongestAuthor)
    return too_large("an author's name is over ", kLongestAuthor, " characters");
  Stamp stamp = stamp_now(caller.owner);
  stamp.action = action;
  stamp.author = printable(author);
  // A user of a shared daemon is known from the socket, and cannot write under another's name.
  if (const Result<Count> uid = parse_count(caller.owner.substr(caller.owner.find(':') + 1))) {
    stamp.author = user_name(static_cast<uid_t>(*uid));
  } else if (author.empty()) {
    stamp.author = caller.role == Role::kAdministrator ? own_user_name() : "a client";
  }
  return stamp;
}

}  // namespace gpuprobe
