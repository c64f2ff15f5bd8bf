-- Who wrote each version, and when. A kernel's choices are also found by the kernel's name, which
-- service/store/sql/upgrade.cpp fills in from their bodies.
ALTER TABLE records ADD COLUMN author TEXT NOT NULL DEFAULT '';
ALTER TABLE records ADD COLUMN written_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE records ADD COLUMN kernel_name TEXT NOT NULL DEFAULT '';
UPDATE records SET written_at = updated_at;
CREATE INDEX records_by_kernel_name ON records (kernel_name) WHERE kernel_name <> '';

-- 1 for a kernel or build that only `gpuprobe run` has stored, and that may therefore be dropped.
ALTER TABLE records ADD COLUMN from_run BIGINT NOT NULL DEFAULT 0;
CREATE INDEX records_from_runs ON records (owner, kind, revision) WHERE from_run = 1;
-- For a spec's measurements: those of one series compete, and the lowest time_order is the fastest.
ALTER TABLE records ADD COLUMN series TEXT NOT NULL DEFAULT '';
ALTER TABLE records ADD COLUMN time_order BIGINT NOT NULL DEFAULT 0;

-- One row for each write that can be undone. The body is a Change, as JSON.
CREATE TABLE IF NOT EXISTS changes (
  id     BIGINT NOT NULL PRIMARY KEY,
  owner  TEXT   NOT NULL,
  author TEXT   NOT NULL,
  action TEXT   NOT NULL,
  undone BIGINT NOT NULL,
  bytes  BIGINT NOT NULL,
  body   TEXT   NOT NULL
);
CREATE INDEX IF NOT EXISTS changes_by_owner ON changes (owner, id);

-- Each record of a change as it was before. The body is empty if the change added the record.
-- `replaced_by` is the written_at of the version that the change left, or 0 if it left none.
CREATE TABLE IF NOT EXISTS history (
  change_id   BIGINT NOT NULL,
  key         TEXT   NOT NULL,
  author      TEXT   NOT NULL,
  written_at  BIGINT NOT NULL,
  body        TEXT   NOT NULL,
  replaced_by BIGINT NOT NULL,
  PRIMARY KEY (change_id, key)
);

-- The answers to the latest calls of Undo, as JSON, for a client that repeats its call.
CREATE TABLE IF NOT EXISTS undo_answers (
  owner      TEXT   NOT NULL,
  request_id TEXT   NOT NULL,
  place      BIGINT NOT NULL,
  body       TEXT   NOT NULL,
  PRIMARY KEY (owner, request_id)
);

-- Several machines may have one name. `run` is the random word of the daemon that last reported,
-- and `gpus` has a UUID on each line. Both are empty for a node of version 0.1.0.
CREATE TABLE named_nodes AS SELECT name, version, last_seen FROM nodes;
DROP TABLE nodes;
CREATE TABLE nodes (
  name        TEXT   NOT NULL,
  version     TEXT   NOT NULL,
  last_seen   BIGINT NOT NULL,
  run         TEXT   NOT NULL DEFAULT '',
  id          TEXT   NOT NULL DEFAULT '',
  gpus        TEXT   NOT NULL DEFAULT '',
  probe_error TEXT   NOT NULL DEFAULT '',
  PRIMARY KEY (name, run)
);
INSERT INTO nodes (name, version, last_seen) SELECT name, version, last_seen FROM named_nodes;
DROP TABLE named_nodes;
