#pragma once

#include <gpuprobe/types/database.hpp>

#include "service/write.hpp"

namespace gpuprobe {

// Decides, within one transaction, which imported records to store.
//
// Each exported record has the time when its version was written. A stored version that was written
// later has changed since the export, and is kept. One that was written at that very time is the
// version that the file has edited.
class Importer {
 public:
  Importer(Transaction& store, const Stamp& stamp, bool replace)
      : store_(store), stamp_(stamp), replace_(replace) {}

  // At most kRecordsAtOnce, which have passed admit_alone. It may change them.
  Result<> add_exported(std::span<Record> records);
  // A card of a pasted listing. It is merged with what is stored under its UUID.
  Result<> add_listed(Record record);

  // Without what the store says once the transaction is over.
  ImportResponse response() && { return std::move(response_); }

 private:
  bool takes(Record& incoming, const StoredVersions& stored);
  Result<> add_exported_device(const Record& record, const StoredVersions& stored);
  Result<std::optional<Record>> newest_profile(const Record& record);
  void keep(const Record& incoming, const Record& stored);
  void report(const Profile& device);
  bool is_from_this_import(const Record& stored) const;

  Transaction& store_;
  const Stamp& stamp_;
  const bool replace_;
  ImportResponse response_;
};

}  // namespace gpuprobe
