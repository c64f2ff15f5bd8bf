import type { VNode } from "preact";

import { useLoad } from "../api/answer";
import { call, ifRefused } from "../api/client";
import type { Choice, ParametersRequest, StoredValue } from "../api/types";
import { removeValues } from "../api/writes";
import { assignments, milliseconds, modelName, moment, sentence, sizeClass } from "../format";
import { link, linkHere, param } from "../route";
import { PinAndBan, type Chooser } from "./choose";
import { Select, Tabs } from "./controls";
import { Await, Card, Empty } from "./layout";
import { NameLink } from "./names";
import { nextOffset, PAGE_SIZE, pageCursor, Pager, Table, type Column } from "./table";
import { Term } from "./term";
import { Confirm } from "./write";

export function Values({ values }: { values: Choice["values"] }): VNode {
  return <code>{assignments(values).join(" ")}</code>;
}

const KINDS = { "": "All", pinned: "Pins", measured: "Measured", bad: "Bans and failed trials" };
const ORDERS = {
  kind: "Pins first",
  time: "Fastest first",
  written: "Newest first",
  gpu: "By GPU",
};

function kindOf({ kind, how }: Choice): VNode {
  return <Term word={kind !== "bad" ? kind : how === "manual" ? "banned" : "failed"} />;
}

function Actions({ value, chooser }: { value: StoredValue; chooser?: Chooser }): VNode {
  const { gpu, values, size_class, kind } = value.choice;
  const elements = size_class === null ? "" : `${Math.floor(2 ** (size_class - 1))}`;
  return (
    <>
      {chooser && kind === "measured" && (
        <PinAndBan chooser={chooser} proposal={{ gpu, values, elements }} />
      )}
      <Confirm label="Remove" title="Remove these values" write={removeValues(value.key)}>
        This removes <Values values={values} /> for {value.name} on {modelName(gpu)}.
      </Confirm>
    </>
  );
}

const SUBJECT_COLUMN: Column<StoredValue> = {
  title: "For",
  kind: "text",
  cell: ({ name, choice: { spec, kernel } }) => (
    <NameLink
      name={name}
      href={spec ? link("spec", { name: spec }) : link("kernel", { id: kernel })}
    />
  ),
};

const COLUMNS: Array<Column<StoredValue>> = [
  {
    title: "Values",
    kind: "text",
    cell: ({ choice }) => (
      <>
        <Values values={choice.values} />
        {choice.note && <div class="muted small">{choice.note}</div>}
      </>
    ),
  },
  { title: "Kind", cell: (it) => kindOf(it.choice) },
  {
    title: "GPU",
    kind: "text",
    cell: ({ choice }) => (
      <>
        {modelName(choice.gpu)}
        <div class="muted small">{sizeClass(choice.size_class)}</div>
      </>
    ),
  },
  {
    title: "Time",
    kind: "number",
    cell: ({ choice }) => (choice.time_ms === null ? null : milliseconds(choice.time_ms)),
  },
  {
    title: "State",
    kind: "text",
    cell: ({ state, reason }) => (
      <>
        <Term word={state} />
        {reason && <div class="muted small">{sentence(reason)}</div>}
      </>
    ),
  },
  {
    title: "Written",
    cell: ({ written_at, author, origin }) => (
      <>
        {moment(written_at)}
        <div class="muted small">{[author, origin].filter(Boolean).join(" on ")}</div>
      </>
    ),
  },
];

interface ValuePage {
  values: StoredValue[];
  total: number;
}

export function loadValues(
  request: Partial<ParametersRequest>,
  signal: AbortSignal,
): Promise<ValuePage> {
  return call("Parameters", request, signal).catch(ifRefused({ values: [], total: 0 }));
}

function requestInUrl(name: string | undefined): Partial<ParametersRequest> {
  const kind = (param("kind") || null) as ParametersRequest["kind"];
  const order = param("order", "kind") as ParametersRequest["order"];
  const page = { offset: Number(pageCursor()), page_size: PAGE_SIZE };
  return { name, search: param("q").trim(), kind, order, descending: order === "written", ...page };
}

/** What is pinned, measured and banned under one name, or under all. */
export function ValueList({ name, chooser }: { name?: string; chooser?: Chooser }): VNode {
  const answer = useLoad(loadValues, requestInUrl(name));
  const tabs = Object.entries(KINDS).map(([kind, label]) => ({
    label,
    href: linkHere({ kind: kind || null, after: null }),
    current: kind === param("kind"),
  }));
  const columns: Array<Column<StoredValue>> = [
    ...(name === undefined ? [SUBJECT_COLUMN] : []),
    ...COLUMNS,
    { title: "", kind: "actions", cell: (it) => <Actions value={it} chooser={chooser} /> },
  ];
  return (
    <Card title="Stored values" aside={<Select label="Order" name="order" options={ORDERS} />}>
      <Tabs label="Which values" tabs={tabs} />
      <Await answer={answer}>
        {({ values, total }) =>
          total === 0 ? (
            <Empty title="No such values are stored" command="gpuprobe tune SPEC.toml">
              Pin values, or measure once, and every program that asks gets them.
            </Empty>
          ) : (
            <>
              <Table rows={values} columns={columns} />
              <Pager pageSize={PAGE_SIZE} total={total} next={nextOffset(total)} noun="Values" />
            </>
          )
        }
      </Await>
    </Card>
  );
}

/** The models that a name has pins or measurements for. */
export async function modelsWithValues(name: string, signal: AbortSignal): Promise<string[]> {
  const { values } = await loadValues({ name, order: "kind", page_size: PAGE_SIZE }, signal);
  return [...new Set(values.flatMap(({ choice }) => (choice.kind === "bad" ? [] : choice.gpu)))];
}
