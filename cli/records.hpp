#pragma once

#include <gpuprobe/types/records.hpp>

#include "cli/kernel_files.hpp"
#include "cli/session.hpp"

namespace gpuprobe {

// Every page of a listing, oldest first.
Result<ListResponse> list_all(Session& session, ListRequest request);

// Prints what a change replaced or removed, and how to bring that back.
void print_losses(Session& session, const std::optional<Change>& change);

// Prints the response as JSON, or else "WHAT in STORE" with its losses. Notes go to standard error.
int report_write(Session& session, const PutResponse& response, std::string_view what);
int report_removal(Session& session, const DeleteResponse& response);

// Stores the kernels that were read from `path` as the current build of the program of that name.
struct StoredBuild {
  std::string name;
  // How many records were new or different.
  Count changed = 0;
};
// `from_run` is as in PutRequest.
Result<StoredBuild> store_build(Session& session, const std::string& path, const KernelFiles& files,
                                bool from_run = false);

// Reads "NAME=VALUE" arguments.
Result<Values> parse_values(std::span<const std::string> arguments);

}  // namespace gpuprobe
