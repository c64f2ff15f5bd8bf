import { useLoad } from "../api/answer";
import { bodies, listAll, type Stored } from "../api/client";
import type { Choice } from "../api/types";
import { milliseconds, modelName, moment, sizeClass } from "../format";
import { Await, Badge, Card, Empty, type Tone } from "./layout";
import { PagedTable, type Column } from "./table";
import { TuningResults } from "./tuning";

export type StoredChoice = Choice & Pick<Stored, "origin" | "updated_at">;

export function choicesIn(records: Stored[]): StoredChoice[] {
  return records.flatMap(({ choice, origin, updated_at }) =>
    choice === null ? [] : Object.assign(choice, { origin, updated_at }),
  );
}

const TONES: Record<string, Tone> = {
  pinned: "info",
  measured: "good",
  transferred: "warn",
  bad: "bad",
};

/** Where values came from. */
export function Basis({ basis }: { basis: string | null }) {
  return basis === null ? null : <Badge tone={TONES[basis]}>{basis}</Badge>;
}

export function Values({ values }: { values: Choice["values"] }) {
  return (
    <span class="values">
      {Object.entries(values).map(([name, value]) => (
        <code>
          <span class="muted">{name}=</span>
          {value}{" "}
        </code>
      ))}
    </span>
  );
}

export const CHOICE_COLUMNS: Array<Column<StoredChoice>> = [
  { title: "Kind", cell: (it) => <Basis basis={it.kind} /> },
  { title: "GPU", cell: (it) => modelName(it.gpu) },
  { title: "Size", cell: (it) => sizeClass(it.size_class) },
  {
    title: "Values",
    kind: "name",
    cell: (it) => (
      <>
        <Values values={it.values} />
        {it.note && <div class="muted small">{it.note}</div>}
      </>
    ),
  },
  {
    title: "Time",
    kind: "number",
    cell: (it) => (it.time_ms === null ? null : milliseconds(it.time_ms)),
  },
  { title: "Stored", cell: (it) => `${moment(it.updated_at)} on ${it.origin}` },
];

async function loadChoices(subjects: string[], signal: AbortSignal) {
  const lists = subjects.map((subject) => listAll({ kind: "choice", subject }, signal));
  const records = (await Promise.all(lists)).flat();
  const rank = (it: Choice) => ["pinned", "bad", "measured"].indexOf(it.kind);
  const rows = choicesIn(records).sort(
    (a, b) => rank(a) - rank(b) || (a.time_ms ?? 0) - (b.time_ms ?? 0),
  );
  return { rows, measured: bodies(records, "choice").filter((it) => it.kind === "measured") };
}

/** What is pinned, measured and banned for a spec's name or for kernels' ids. */
export function Choices({ subjects }: { subjects: string[] }) {
  return (
    <Await answer={useLoad(loadChoices, subjects)}>
      {({ rows, measured }) => (
        <>
          <TuningResults measured={measured} />
          <Card title="Stored values">{rows.length === 0 ? <NoChoices /> : table(rows)}</Card>
        </>
      )}
    </Await>
  );
}

const table = (rows: StoredChoice[]) => (
  <PagedTable rows={rows} columns={CHOICE_COLUMNS} noun="Values" />
);

export function NoChoices() {
  return (
    <Empty title="Nothing is pinned or measured yet" command="gpuprobe tune SPEC.toml">
      Measure once, and every program that asks gets the fastest values.
    </Empty>
  );
}
