import type { ComponentChildren } from "preact";

import { useCall, useLoad } from "../api/answer";
import { bodies, type RequestOf, type Stored } from "../api/client";
import { loadKernels, readableName } from "../api/kernels";
import { useSession } from "../api/session";
import type { Binary, Kernel, Spec } from "../api/types";
import { count, size } from "../format";
import { CHOICE_COLUMNS, choicesIn, NoChoices, type StoredChoice } from "../parts/choices";
import { Search, Tabs } from "../parts/controls";
import { Await, Card, Empty, Page, type Parent } from "../parts/layout";
import { PAGE_SIZE, pageCursor, Pager, Table, type Column } from "../parts/table";
import { currentPath, link, linkHere, param } from "../route";

const TABS = [
  ["kernels", "Kernels", "kernel"],
  ["binaries", "Binaries", "binary"],
  ["specs", "Parameters", "spec"],
  ["choices", "Stored values", "choice"],
] as const;

function Shelf({ filter, children }: Parent & { filter?: ComponentChildren }) {
  const counts = useSession().status?.records ?? {};
  const tabs = TABS.map(([path, label, kind]) => ({
    label,
    href: link(path),
    current: path === currentPath(),
    count: count(counts[kind] ?? 0),
  }));
  return (
    <Page title="Kernels and parameters" lead="What is stored, and the safe values for each GPU.">
      <Card>
        <div class="toolbar">
          <Tabs label="What is stored" tabs={tabs} />
          {filter ?? <Search label="Search by name" />}
        </div>
        {children}
      </Card>
    </Page>
  );
}

const NoMatch = () => <Empty title="Nothing matches">Try a shorter part of the name.</Empty>;

export function NoKernels() {
  if (param("q") !== "") return <NoMatch />;
  return (
    <Empty title="No kernel is stored yet" command="gpuprobe inspect ./your-program --store">
      Store the kernels of a program, library or wheel. Nothing is run, and no GPU is needed.
    </Empty>
  );
}

export function BinaryFilter({ name }: { name?: string }) {
  return (
    <span class="chip">
      <span>In {name ?? "one binary"}</span>
      <a href={linkHere({ binary: null, after: null })} aria-label="Show every binary">
        ×
      </a>
    </span>
  );
}

export function NameLink({ name, href }: { name: string; href: string }) {
  return (
    <a class="code clipped" href={href} title={name}>
      {name}
    </a>
  );
}

export const RESOURCE_COLUMNS: Array<Column<Kernel>> = [
  { title: "Target", cell: (it) => it.arch && <code>{it.arch}</code> },
  { title: "Registers", kind: "number", cell: (it) => count(it.registers) },
  { title: "Static shared", kind: "number", cell: (it) => size(it.static_shared) },
  { title: "Stack", kind: "number", cell: (it) => size(it.stack) },
  { title: "Most threads", kind: "number", cell: (it) => count(it.max_threads) },
];

export function kernelQuery(pageSize: number) {
  return { search: param("q"), binary: param("binary"), cursor: pageCursor(), pageSize };
}

export function KernelsPage() {
  const answer = useLoad(loadKernels, kernelQuery(PAGE_SIZE));
  const name: Column<Kernel> = {
    title: "Kernel",
    kind: "name",
    cell: (it) => <NameLink name={readableName(it)} href={link("kernel", { name: it.name })} />,
  };
  return (
    <Shelf
      filter={param("binary") ? <BinaryFilter name={answer.value?.binary?.name} /> : undefined}
    >
      <Await answer={answer}>
        {({ kernels, total, next }) =>
          total === 0 ? (
            <NoKernels />
          ) : (
            <>
              <Table rows={kernels} columns={[name, ...RESOURCE_COLUMNS]} />
              <Pager pageSize={PAGE_SIZE} total={total} next={next} noun="Kernel images" />
            </>
          )
        }
      </Await>
    </Shelf>
  );
}

interface ListingProps<Row> {
  kind: RequestOf<"List">["kind"];
  noun: string;
  rows: (records: Stored[]) => Row[];
  columns: Array<Column<Row>>;
  empty: ComponentChildren;
}

function Listing<Row>({ kind, noun, rows, columns, empty }: ListingProps<Row>) {
  const search = param("q");
  const page = { cursor: pageCursor(), page_size: PAGE_SIZE, newest_first: true };
  return (
    <Shelf>
      <Await answer={useCall("List", { kind, search, ...page })}>
        {({ records, total, next_cursor }) => {
          if (total === 0) return search === "" ? empty : <NoMatch />;
          return (
            <>
              <Table rows={rows(records)} columns={columns} />
              <Pager pageSize={PAGE_SIZE} total={total} next={next_cursor} noun={noun} />
            </>
          );
        }}
      </Await>
    </Shelf>
  );
}

export function BinariesPage() {
  const into = (path: string, it: Binary) => link(path, { binary: `binary/${it.id}` });
  return (
    <Listing<Binary>
      kind="binary"
      noun="Binaries"
      rows={(records) => bodies(records, "binary")}
      columns={[
        {
          title: "Binary",
          kind: "name",
          cell: (it) => <NameLink name={it.name} href={into("kernels", it)} />,
        },
        { title: "Targets", cell: (it) => <code>{it.images.join(" ")}</code> },
        { title: "Kernel images", kind: "number", cell: (it) => count(new Set(it.kernels).size) },
        { title: "Portability", cell: (it) => <a href={into("portability", it)}>Where it runs</a> },
      ]}
      empty={<NoKernels />}
    />
  );
}

export function SpecsPage() {
  return (
    <Listing<Spec>
      kind="spec"
      noun="Specs"
      rows={(records) => bodies(records, "spec")}
      columns={[
        {
          title: "Spec",
          kind: "name",
          cell: ({ name }) => <NameLink name={name} href={link("spec", { name })} />,
        },
        {
          title: "Parameters",
          cell: (it) => <code>{it.parameters.map(({ name }) => name).join(", ")}</code>,
        },
        {
          title: "Maximizes",
          cell: (it) => it.maximize[0] && <code>{it.maximize.join(", ")}</code>,
        },
      ]}
      empty={
        <Empty title="No parameters are stored yet" command="gpuprobe params add SPEC.toml">
          Describe a kernel’s free parameters once, and get the safe values for every GPU.
        </Empty>
      }
    />
  );
}

export function ChoicesPage() {
  const subject = ({ spec, kernel, kernel_name }: StoredChoice) => (
    <NameLink
      name={spec || kernel_name || kernel}
      href={spec ? link("spec", { name: spec }) : link("kernel", { id: kernel })}
    />
  );
  return (
    <Listing
      kind="choice"
      noun="Values"
      rows={choicesIn}
      columns={[{ title: "For", kind: "name", cell: subject }, ...CHOICE_COLUMNS.slice(0, -1)]}
      empty={<NoChoices />}
    />
  );
}
