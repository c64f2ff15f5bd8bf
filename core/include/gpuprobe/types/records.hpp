#pragma once

#include <gpuprobe/types/check.hpp>
#include <gpuprobe/types/choice.hpp>
#include <gpuprobe/types/spec.hpp>

namespace gpuprobe {

// A launch that `gpuprobe run` saw.
struct SeenLaunch {
  std::string program;
  std::string gpu;
  Launch launch;
  Count count = 0;
  Verdict verdict = Verdict::kUnknown;
  bool repaired = false;
  std::vector<Finding> findings;
  // The program's build, as "app@1a2b3c4d5e6f", where its own file holds the kernel.
  std::optional<std::string> build;
  // Identifies the latest run. Storing a launch of another run adds to the stored count.
  std::optional<std::string> run;
  // The kernel's readable name, where it differs from the launch's.
  std::optional<std::string> demangled;
  // True if a dry run saw it, so that no GPU ran it.
  std::optional<bool> dry;
};
GPUPROBE_FIELDS(SeenLaunch, program, gpu, launch, count, verdict, repaired, findings, build, run,
                demangled, dry)

// A finding, and where a run met it.
struct RunFinding {
  Finding finding;
  // A kernel or a CUDA call.
  std::string subject;
  // In the program's source, where that is known.
  std::string place;
};
GPUPROBE_FIELDS(RunFinding, finding, subject, place)

// The verdict of `gpuprobe run` on a whole program, for one card. It replaces the last one with the
// same `program`, `gpu`, `dry` and `build`.
struct ProgramRun {
  // The name of its file, or of its Python script or module.
  std::string program;
  std::string gpu;
  bool dry = false;
  // As in SeenLaunch. A script has none.
  std::optional<std::string> build;
  Verdict verdict = Verdict::kUnknown;
  // The first 20, with the errors first.
  std::vector<RunFinding> findings;
  // Why the verdict is unknown.
  std::vector<std::string> doubts;
  // What the verdict leaves out.
  std::vector<std::string> unchecked;
  Count launches = 0;
  // The most that one process took, besides its context.
  Bytes peak_memory = 0;
  // Milliseconds since 1970.
  Count ended_at = 0;
};
GPUPROBE_FIELDS(ProgramRun, program, gpu, dry, build, verdict, findings, doubts, unchecked,
                launches, peak_memory, ended_at)

enum class RecordKind { kDevice, kKernel, kBinary, kSpec, kChoice, kLaunch, kRun };
constexpr auto words_of(RecordKind) {
  return std::array{"device", "kernel", "binary", "spec", "choice", "launch", "run"};
}

// One stored thing. Set one of the bodies; the service fills in the rest.
struct Record {
  // "kind/…", derived from the body.
  std::string key;
  // Empty for what is published to every user.
  std::string owner;
  // The node where it was written.
  std::string origin;
  Count revision = 0;
  bool deleted = false;
  // Milliseconds since 1970.
  Count updated_at = 0;
  std::optional<Profile> device;
  std::optional<Kernel> kernel;
  std::optional<Binary> binary;
  std::optional<Spec> spec;
  std::optional<Choice> choice;
  std::optional<SeenLaunch> launch;
  // Who wrote this version, and when. Unlike `updated_at`, these survive an export and an undo.
  std::string author;
  Count written_at = 0;
  // The body's fields that this gpuprobe does not know, as JSON, by their JSON pointers.
  std::map<std::string, std::string> unknown_fields;
  std::optional<ProgramRun> run;
};
GPUPROBE_FIELDS(Record, key, owner, origin, revision, deleted, updated_at, device, kernel, binary,
                spec, choice, launch, author, written_at, unknown_fields, run)

// A record that a change replaced or removed.
struct ChangedRecord {
  std::string key;
  // As in "the pin L=2048 for hvm.evaluator on Tesla T4".
  std::string before;
  // Absent if it was removed.
  std::optional<std::string> after;
};
GPUPROBE_FIELDS(ChangedRecord, key, before, after)

enum class Action { kStore, kPin, kBan, kRemove, kImport, kUndo, kSync };
constexpr auto words_of(Action) {
  return std::array{"store", "pin", "ban", "remove", "import", "undo", "sync"};
}

// One write to the store, which Undo can take back.
struct Change {
  Count id = 0;
  Action action = Action::kStore;
  // The first record that it touched, in words.
  std::string summary;
  std::string author;
  // Milliseconds since 1970.
  Count time = 0;
  Count added = 0;
  Count replaced = 0;
  Count removed = 0;
  // The first 100 of those that were replaced or removed.
  std::vector<ChangedRecord> records;
  bool undone = false;
};
GPUPROBE_FIELDS(Change, id, action, summary, author, time, added, replaced, removed, records,
                undone)

struct PutResponse {
  // In the order of the request.
  std::vector<std::string> keys;
  // How many records were new or different.
  Count changed = 0;
  Count revision = 0;
  std::string store;
  // Absent if there is nothing to undo.
  std::optional<Change> change;
  // What the writer should know, such as a stored value that no longer applies.
  std::vector<std::string> notes;
};
GPUPROBE_FIELDS(PutResponse, keys, changed, revision, store, change, notes)

// Stores all of the records or none. Storing one again changes nothing.
struct PutRequest {
  using Response = PutResponse;
  static constexpr std::string_view kMethod = "Put";

  std::vector<Record> records;
  // The keys of records to delete in the same change, unless `records` has them.
  std::vector<std::string> remove;
  // Who writes. A daemon that knows its caller's user takes that name instead.
  std::string author;
  // The kernels and builds are stored only because a run saw them, so the store may drop them once
  // it has many newer ones.
  bool from_run = false;
};
GPUPROBE_FIELDS(PutRequest, records, remove, author, from_run)

struct ListResponse {
  std::vector<Record> records;
  // Pass it as `cursor` for the next page; absent on the last.
  std::optional<Count> next_cursor;
  // Over all pages.
  Count total = 0;
  std::string store;
};
GPUPROBE_FIELDS(ListResponse, records, next_cursor, total, store)

// Pages through records in the order that they were written.
struct ListRequest {
  using Response = ListResponse;
  static constexpr std::string_view kMethod = "List";

  std::optional<RecordKind> kind;
  // A device's UUID, a kernel's or spec's name, a run's program, or the kernel id or spec that a
  // choice is for. With the kind "device", "*" gives only the newest profile of each GPU.
  std::optional<std::string> subject;
  // Words that a record's names must all contain, in any case. A device is also found by its node,
  // driver and architecture, such as "sm_86".
  std::string search;
  // Exactly these records.
  std::vector<std::string> keys;
  bool newest_first = false;
  // 0 means 1,000; at most 10,000.
  Count page_size = 0;
  std::optional<Count> cursor;
  // Only the launches that failed, were repaired or have a finding.
  bool only_flagged = false;
};
GPUPROBE_FIELDS(ListRequest, kind, subject, search, keys, newest_first, page_size, cursor,
                only_flagged)

struct DeleteResponse {
  Count deleted = 0;
  Count revision = 0;
  std::string store;
  std::optional<Change> change;
};
GPUPROBE_FIELDS(DeleteResponse, deleted, revision, store, change)

// Deleting this and a node's name or id, as if it were a published record's key, forgets the node.
constexpr std::string_view kNodeKeyPrefix = "node/";

// Deletes the caller's own records.
struct DeleteRequest {
  using Response = DeleteResponse;
  static constexpr std::string_view kMethod = "Delete";

  std::vector<std::string> keys;
  std::string author;
};
GPUPROBE_FIELDS(DeleteRequest, keys, author)

struct WatchResponse {
  // Deletions too.
  std::vector<Record> records;
  // Pass it as `after_revision` to go on.
  Count revision = 0;
  std::string store;
};
GPUPROBE_FIELDS(WatchResponse, records, revision, store)

// Answers as soon as anything has changed since a revision, or when the wait is over.
struct WatchRequest {
  using Response = WatchResponse;
  static constexpr std::string_view kMethod = "Watch";

  Count after_revision = 0;
  // Empty means every kind.
  std::vector<RecordKind> kinds;
  // At most 60,000.
  Count wait_ms = 0;
};
GPUPROBE_FIELDS(WatchRequest, after_revision, kinds, wait_ms)

// A node daemon that has reported to this hub.
struct Node {
  std::string name;
  // Milliseconds since 1970.
  Count last_seen = 0;
  // It has not reported for two minutes.
  bool stale = false;
  std::string version;
  // Tells machines with one name apart. The hub gives it, and it lasts through restarts.
  std::string id;
  // The UUIDs of its GPUs. If its probe fails, those that it last had. Version 0.1.0 sends none.
  std::vector<std::string> gpus;
  // Why its last probe found no GPU, as when its driver is broken.
  std::optional<std::string> probe_error;
};
GPUPROBE_FIELDS(Node, name, last_seen, stale, version, id, gpus, probe_error)

// How a node daemon stands with its hub.
struct SyncStatus {
  // The profiles, specs, choices and deletions that the hub has not acknowledged.
  Count unsent = 0;
  // When the hub last answered, in milliseconds since 1970. Absent if it has not since the start.
  std::optional<Count> last_answer;
  // Why the last attempt to send or receive failed.
  std::optional<std::string> error;
};
GPUPROBE_FIELDS(SyncStatus, unsent, last_answer, error)

struct StatusResponse {
  std::string version;
  std::string node;
  std::string store;
  Count revision = 0;
  // How many records of each kind the caller can see.
  std::map<std::string, std::int64_t> records;
  // "anonymous", "reader", "writer" or "administrator".
  std::string role;
  std::vector<Node> nodes;
  // Set by a daemon that has a hub.
  std::optional<SyncStatus> sync;
};
GPUPROBE_FIELDS(StatusResponse, version, node, store, revision, records, role, nodes, sync)

// Who answers, and what does it hold?
struct StatusRequest {
  using Response = StatusResponse;
  static constexpr std::string_view kMethod = "Status";
};
GPUPROBE_FIELDS(StatusRequest)

}  // namespace gpuprobe
