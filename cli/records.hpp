#pragma once

#include <gpuprobe/types/records.hpp>

#include "cli/session.hpp"

namespace gpuprobe {

// Every page of a listing, oldest first.
Result<ListResponse> list_all(Session& session, ListRequest request);
// The same, holding one page at a time.
Result<> for_each_record(Session& session, ListRequest request,
                         const std::function<void(Record&&)>& take);

// Stores the records, and prints the response or "WHAT in STORE".
Result<int> put_and_report(Session& session, std::vector<Record> records, std::string_view what);

// Reads "NAME=VALUE" arguments.
Result<Values> parse_values(std::span<const std::string> arguments);

}  // namespace gpuprobe
