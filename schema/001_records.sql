-- Runs on SQLite and PostgreSQL alike. docs/daemon.md explains the columns.
CREATE TABLE records (
  owner      TEXT   NOT NULL,
  key        TEXT   NOT NULL,
  kind       TEXT   NOT NULL,
  subject    TEXT   NOT NULL,
  title      TEXT   NOT NULL,
  origin     TEXT   NOT NULL,
  revision   BIGINT NOT NULL,
  deleted    BIGINT NOT NULL,
  updated_at BIGINT NOT NULL,
  body       TEXT   NOT NULL,
  PRIMARY KEY (key, owner)
);
CREATE UNIQUE INDEX records_by_revision ON records (revision);
CREATE INDEX records_by_kind ON records (kind, deleted, revision, owner);
CREATE INDEX records_by_subject ON records (subject, kind);

CREATE TABLE nodes (
  name      TEXT   NOT NULL PRIMARY KEY,
  version   TEXT   NOT NULL,
  last_seen BIGINT NOT NULL
);

INSERT INTO counters (name, value)
VALUES ('revision', 0), ('parameters', 0), ('pairing', 0), ('sent', 0), ('received', 0);
