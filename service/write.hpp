#pragma once

#include "service/call.hpp"

namespace gpuprobe {

// The most records or keys in one request.
constexpr std::size_t kLargestWrite = 1'000'000;

// A tuner's mark has the same key as a person's ban of those values, and must not take its place:
// a later run of the tuner may lift its own marks.
bool would_weaken(const Record& incoming, const Record& stored);

// The stored versions of the records, published and the caller's own, deleted ones too.
struct StoredVersions {
  std::optional<Record> published;
  std::optional<Record> own;
};
Result<std::map<std::string, StoredVersions>> stored_versions(Transaction& store,
                                                              const std::string& owner,
                                                              std::span<const Record> records);
// stored_versions takes at most this many.
constexpr std::size_t kRecordsAtOnce = 256;

// Stores admitted records and deletes the keys in `remove`, as one change. A launch's count adds to
// that of earlier runs, and the last build becomes the current one even if it is stored already.
Result<PutResponse> store_records(const Call& call, std::span<const Record> records,
                                  std::span<const std::string> remove, const Stamp& stamp);

Result<DeleteResponse> delete_records(const Call& call, std::span<const std::string> keys,
                                      const std::string& author);

}  // namespace gpuprobe
