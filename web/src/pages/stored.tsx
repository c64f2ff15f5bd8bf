import type { ComponentChildren, VNode } from "preact";

import { useCall } from "../api/answer";
import { bodies, type Stored } from "../api/client";
import { readableName } from "../api/kernels";
import { useSession } from "../api/session";
import type { Kernel, Spec } from "../api/types";
import { count, size } from "../format";
import { ValueList } from "../parts/choices";
import { Search, Tabs } from "../parts/controls";
import { Await, Card, Empty, Page, type Parent } from "../parts/layout";
import { NameLink } from "../parts/names";
import { PAGE_SIZE, pageCursor, Pager, Table, type Column } from "../parts/table";
import { currentPath, link, param } from "../route";

const TABS = [
  ["kernels", "Kernel images", "kernel"],
  ["specs", "Specs", "spec"],
  ["choices", "Values", "choice"],
  ["history", "History", null],
] as const;

export function Shelf({ searchable = true, children }: Parent & { searchable?: boolean }): VNode {
  const counts = useSession().status?.records ?? {};
  const tabs = TABS.map(([path, label, kind]) => ({
    label,
    href: link(path),
    current: path === currentPath(),
    count: kind === null ? undefined : count(counts[kind] ?? 0),
  }));
  return (
    <Page title="Kernels and parameters" lead="What is stored, and the safe values for each GPU.">
      <div class="toolbar">
        <Tabs label="What is stored" tabs={tabs} />
        {searchable && <Search label="Search by name" />}
      </div>
      {children}
    </Page>
  );
}

const NoMatch = (): VNode => <Empty title="Nothing matches">Try a shorter part of the name.</Empty>;

export function NoKernels(): VNode {
  if (param("q") !== "") return <NoMatch />;
  return (
    <Empty title="Nothing is stored yet" command="gpuprobe inspect ./your-program --store">
      Store the kernels of a program, library or wheel. Nothing is run, and no GPU is needed.
    </Empty>
  );
}

export const RESOURCE_COLUMNS: Array<Column<Kernel>> = [
  { title: "Target", cell: (it) => it.arch && <code>{it.arch}</code> },
  { title: "Registers", kind: "number", cell: (it) => count(it.registers) },
  { title: "Static shared", kind: "number", cell: (it) => size(it.static_shared) },
  { title: "Stack", kind: "number", cell: (it) => size(it.stack) },
  { title: "Most threads", kind: "number", cell: (it) => count(it.max_threads) },
];

interface ListingProps<Kind extends "kernel" | "spec"> {
  kind: Kind;
  noun: string;
  columns: Array<Column<NonNullable<Stored[Kind]>>>;
  empty: ComponentChildren;
}

function Listing<Kind extends "kernel" | "spec">(props: ListingProps<Kind>): VNode {
  const { kind, noun, columns, empty } = props;
  const search = param("q");
  const page = { cursor: pageCursor(), page_size: PAGE_SIZE, newest_first: true };
  return (
    <Shelf>
      <Card>
        <Await answer={useCall("List", { kind, search, ...page })}>
          {({ records, total, next_cursor }) => {
            if (total === 0) return search === "" ? empty : <NoMatch />;
            return (
              <>
                <Table rows={bodies(records, kind)} columns={columns} />
                <Pager pageSize={PAGE_SIZE} total={total} next={next_cursor} noun={noun} />
              </>
            );
          }}
        </Await>
      </Card>
    </Shelf>
  );
}

export function KernelsPage(): VNode {
  const name: Column<Kernel> = {
    title: "Kernel",
    kind: "name",
    cell: (it) => <NameLink name={readableName(it)} href={link("kernel", { name: it.name })} />,
  };
  const columns = [name, ...RESOURCE_COLUMNS];
  return <Listing kind="kernel" noun="Kernel images" columns={columns} empty={<NoKernels />} />;
}

const SPEC_COLUMNS: Array<Column<Spec>> = [
  {
    title: "Spec",
    kind: "name",
    cell: ({ name }) => <NameLink name={name} href={link("spec", { name })} />,
  },
  {
    title: "Parameters",
    kind: "text",
    cell: (it) => <code>{it.parameters.map(({ name }) => name).join(", ")}</code>,
  },
  {
    title: "Maximizes",
    kind: "text",
    cell: (it) => it.maximize[0] && <code>{it.maximize.join(", ")}</code>,
  },
];

export function SpecsPage(): VNode {
  const empty = (
    <Empty title="No spec is stored yet" command="gpuprobe params add SPEC.toml">
      Describe a kernel’s free parameters once, and get the safe values for every GPU.
    </Empty>
  );
  return <Listing kind="spec" noun="Specs" columns={SPEC_COLUMNS} empty={empty} />;
}

export function ChoicesPage(): VNode {
  return (
    <Shelf>
      <ValueList />
    </Shelf>
  );
}
