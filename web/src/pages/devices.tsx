import type { VNode } from "preact";

import { useLoad } from "../api/answer";
import { loadLocal, searchCatalog, searchStored, type Gpu, type GpuQuery } from "../api/fleet";
import { useSession } from "../api/session";
import { counted, memoryOf, multiprocessorsOf, size, UNKNOWN } from "../format";
import { Search, Tabs } from "../parts/controls";
import { whereIs } from "../parts/gpu-picker";
import { Await, Badge, Card, Empty, Notice, Page } from "../parts/layout";
import {
  known,
  PAGE_SIZE,
  pageCursor,
  PagedTable,
  Pager,
  Table,
  type Column,
} from "../parts/table";
import { Glossary, Term } from "../parts/term";
import { link, linkHere, param, params, setParams } from "../route";

const SHELVES = { own: "Your GPUs", local: "This machine", catalog: "Catalog" };

/** The drivers of the probed GPUs and how many have each, the most common first. */
function driversIn(gpus: Gpu[]): Array<[version: string, gpus: number]> {
  const drivers = new Map<string, number>();
  for (const { source, driver_version } of gpus.map((gpu) => gpu.profile)) {
    if (source !== "probed" || driver_version === null) continue;
    drivers.set(driver_version, (drivers.get(driver_version) ?? 0) + 1);
  }
  return [...drivers].sort((a, b) => b[1] - a[1]);
}

function Name({ gpu }: { gpu: Gpu }): VNode {
  const others = params("gpu").filter((id) => id !== gpu.id);
  const checked = others.length < params("gpu").length;
  return (
    <span class="selectable">
      <input
        type="checkbox"
        aria-label={`Compare ${gpu.label}`}
        checked={checked}
        onChange={() => setParams({ gpu: checked ? others : [...others, gpu.id] })}
      />
      <a href={link("device", { id: gpu.id })}>{gpu.label}</a>
    </span>
  );
}

export const LIMIT_COLUMNS: Array<Column<Pick<Gpu, "profile">>> = [
  { title: "CC", kind: "number", cell: (gpu) => gpu.profile.compute_capability ?? UNKNOWN },
  { title: "SMs", kind: "number", cell: (gpu) => multiprocessorsOf(gpu.profile) },
  { title: "Memory", kind: "number", cell: (gpu) => memoryOf(gpu.profile) },
  { title: "Shared", kind: "number", cell: (gpu) => size(gpu.profile.shared_per_block) },
  { title: "Opted in", kind: "number", cell: (gpu) => size(gpu.profile.shared_per_block_optin) },
];

const columnsWith = (more: Array<Column<Gpu>>): Array<Column<Gpu>> => [
  { title: "GPU", kind: "name", cell: (gpu) => <Name gpu={gpu} /> },
  ...LIMIT_COLUMNS,
  ...more,
  { title: "Source", cell: (gpu) => <Term word={gpu.profile.source} /> },
];

const Sources = ({ gpus }: { gpus: Gpu[] }): VNode => (
  <Glossary words={gpus.map(({ profile }) => profile.source)} />
);

const useStaleNodes = (): string[] =>
  (useSession().status?.nodes ?? []).filter((it) => it.stale).map((it) => it.name);

function OwnTable({ gpus }: { gpus: Gpu[] }): VNode {
  const drivers = driversIn(gpus);
  const staleNodes = useStaleNodes();
  const place: Array<Column<Gpu>> = [
    {
      title: "Where",
      cell: (gpu) => (
        <>
          {whereIs({ ...gpu, profile: { ...gpu.profile, driver_version: null } })}{" "}
          {staleNodes.includes(gpu.profile.node ?? "") && <Badge tone="bad">stale</Badge>}
        </>
      ),
    },
    {
      title: "Driver",
      cell: ({ profile: { source, driver_version: version } }) => (
        <>
          {known(version)}{" "}
          {source === "probed" && version !== null && version !== drivers[0]?.[0] && (
            <Badge tone="warn">differs</Badge>
          )}
        </>
      ),
    },
  ];
  return (
    <>
      {drivers.length > 1 && (
        <Notice tone="warn">
          <span>
            <b>Mixed drivers on this page:</b>{" "}
            {drivers.map(([version, some]) => `${version} on ${counted(some, "GPU")}`).join(", ")}.
          </span>
        </Notice>
      )}
      <Table rows={gpus} columns={columnsWith(place)} />
      <Sources gpus={gpus} />
    </>
  );
}

function NoDevices({ title, probeError }: { title: string; probeError?: string | null }): VNode {
  return (
    <Empty title={title}>
      {probeError && <>The probe says: {probeError}. </>}
      <a href={link("explain")}>Paste a listing</a> from another machine, or{" "}
      <a href={linkHere({ in: "catalog" })}>browse the catalog</a>: every page works with those too.
    </Empty>
  );
}

function Catalog({ search }: { search: string }): VNode {
  return (
    <Await answer={useLoad(searchCatalog, search, "lasting")}>
      {(gpus) =>
        gpus.length === 0 ? (
          <Empty title="No card in the catalog matches">Try fewer words.</Empty>
        ) : (
          <>
            {search === "" && <p class="muted">These are widely owned. Search for any other.</p>}
            <PagedTable rows={gpus} columns={columnsWith([])} noun="Cards" />
            <Sources gpus={gpus} />
          </>
        )
      }
    </Await>
  );
}

function Own({ search }: { search: string }): VNode {
  const query: GpuQuery = { search, cursor: pageCursor(), pageSize: PAGE_SIZE };
  return (
    <Await answer={useLoad(searchStored, query)}>
      {({ gpus, total, next }) => {
        if (total === 0 && search === "") return <Local />;
        return total === 0 ? (
          <>
            <p class="muted">None of your GPUs matches, so this searches the catalog.</p>
            <Catalog search={search} />
          </>
        ) : (
          <>
            <OwnTable gpus={gpus} />
            <Pager pageSize={PAGE_SIZE} total={total} next={next} noun="GPUs" />
          </>
        );
      }}
    </Await>
  );
}

const probe = (_: true, signal: AbortSignal): ReturnType<typeof loadLocal> => loadLocal(signal);

function Local(): VNode {
  return (
    <Await answer={useLoad(probe, true)}>
      {({ gpus, probeError }) =>
        gpus.length === 0 ? (
          <NoDevices title="This machine has no GPU" probeError={probeError} />
        ) : (
          <OwnTable gpus={gpus} />
        )
      }
    </Await>
  );
}

export function DevicesPage(): VNode {
  const chosen = params("gpu");
  const shelf = param("in", "own");
  const staleNodes = useStaleNodes();
  const tabs = Object.entries(SHELVES).map(([name, label]) => ({
    label,
    href: linkHere({ in: name, after: null }),
    current: name === shelf,
  }));
  const List = shelf === "catalog" ? Catalog : shelf === "local" ? Local : Own;
  const actions = (
    <>
      <a class="button" href={link("compare", { gpu: chosen })}>
        Compare{chosen.length > 0 && ` ${counted(chosen.length, "GPU")}`}
      </a>
      <a class="button primary" href={link("explain")}>
        Paste a listing
      </a>
    </>
  );
  return (
    <Page title="Devices" lead="Every GPU that gpuprobe knows, and its limits." actions={actions}>
      {staleNodes.length > 0 && (
        <Notice tone="warn">
          <span>
            <b>{counted(staleNodes.length, "node")} stopped reporting:</b>{" "}
            {staleNodes.slice(0, 20).join(", ")}
            {staleNodes.length > 20 ? " and more" : ""}.
          </span>
        </Notice>
      )}
      <Card>
        <div class="toolbar">
          <Tabs label="Which GPUs" tabs={tabs} />
          {List !== Local && <Search label="Search by name, node or UUID" />}
        </div>
        <List search={param("q")} />
      </Card>
    </Page>
  );
}
