import type { VNode } from "preact";

import { useCall, useLoad } from "../api/answer";
import { loadLocal, searchCatalog, searchStored, type Gpu, type GpuQuery } from "../api/fleet";
import { useSession } from "../api/session";
import type { Node, Profile } from "../api/types";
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

const useNodes = (): Node[] => useSession().status?.nodes ?? [];

/** Two nodes may share a name. One of version 0.1.0 does not list its GPUs. */
const isIn = ({ uuid, node }: Profile, { gpus, name }: Node): boolean =>
  gpus.length > 0 ? gpus.includes(uuid ?? "") : name === node;

function NodeBadges({ profile, nodes }: { profile: Profile; nodes: Node[] }): VNode {
  const node = nodes.find((it) => isIn(profile, it));
  return (
    <>
      {node?.stale && <Badge tone="bad">stale</Badge>}{" "}
      {node?.probe_error && (
        <Badge tone="bad" title={node.probe_error}>
          probe fails
        </Badge>
      )}
    </>
  );
}

function NodeNotice({ what, names }: { what: string; names: string[] }): VNode | null {
  const MOST_NAMED = 20;
  if (names.length === 0) return null;
  return (
    <Notice tone="warn">
      <span>
        <b>
          {counted(names.length, "node")} {what}:
        </b>{" "}
        {names.slice(0, MOST_NAMED).join(", ")}
        {names.length > MOST_NAMED ? " and more" : ""}.
      </span>
    </Notice>
  );
}

function FleetNotices(): VNode {
  const nodes = useNodes();
  const sync = useSession().status?.sync;
  const broken = nodes.flatMap(({ name, probe_error: why }) => (why ? `${name} (${why})` : []));
  const stale = nodes.filter((it) => it.stale).map(({ name }) => name);
  return (
    <>
      {sync?.error && (
        <Notice tone="warn">
          <span>
            <b>This node cannot sync with its hub:</b> {sync.error}. It has{" "}
            {counted(sync.unsent, "record")} to send.
          </span>
        </Notice>
      )}
      <NodeNotice what="could not probe a GPU" names={broken} />
      <NodeNotice what="stopped reporting" names={stale} />
    </>
  );
}

/** Each driver and how many GPUs have it, the most common first. */
type Drivers = Array<[version: string, gpus: number]>;

function MixedDrivers({ drivers }: { drivers: Drivers }): VNode | null {
  if (drivers.length < 2) return null;
  return (
    <Notice tone="warn">
      <span>
        <b>Mixed drivers:</b>
        {drivers.map(([version, gpus], index) => (
          <>
            {index > 0 ? ", " : " "}
            <a href={linkHere({ q: version, in: null, after: null })}>{version}</a> on{" "}
            {counted(gpus, "GPU")}
          </>
        ))}
        .
      </span>
    </Notice>
  );
}

function OwnTable({ gpus, drivers }: { gpus: Gpu[]; drivers: Drivers }): VNode {
  const nodes = useNodes();
  const place: Array<Column<Gpu>> = [
    {
      title: "Where",
      cell: (gpu) => (
        <>
          {whereIs({ ...gpu, profile: { ...gpu.profile, driver_version: null } })}{" "}
          <NodeBadges profile={gpu.profile} nodes={nodes} />
        </>
      ),
    },
    {
      title: "Driver",
      cell: ({ profile: { source, driver_version: version } }) => (
        <>
          {known(version)}{" "}
          {source === "probed" &&
            version !== null &&
            drivers.length > 1 &&
            version !== drivers[0]?.[0] && <Badge tone="warn">differs</Badge>}
        </>
      ),
    },
  ];
  return (
    <>
      <MixedDrivers drivers={drivers} />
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

function Own({ search, drivers }: { search: string; drivers: Drivers }): VNode {
  const query: GpuQuery = { search, cursor: pageCursor(), pageSize: PAGE_SIZE };
  return (
    <Await answer={useLoad(searchStored, query)}>
      {({ gpus, total, next }) => {
        if (total === 0 && search === "") return <Local drivers={drivers} />;
        return total === 0 ? (
          <>
            <p class="muted">None of your GPUs matches, so this searches the catalog.</p>
            <Catalog search={search} />
          </>
        ) : (
          <>
            <OwnTable gpus={gpus} drivers={drivers} />
            <Pager pageSize={PAGE_SIZE} total={total} next={next} noun="GPUs" />
          </>
        );
      }}
    </Await>
  );
}

const probe = (_: true, signal: AbortSignal): ReturnType<typeof loadLocal> => loadLocal(signal);

function Local({ drivers }: { drivers: Drivers }): VNode {
  return (
    <Await answer={useLoad(probe, true)}>
      {({ gpus, probeError }) =>
        gpus.length === 0 ? (
          <NoDevices title="This machine has no GPU" probeError={probeError} />
        ) : (
          <OwnTable gpus={gpus} drivers={drivers} />
        )
      }
    </Await>
  );
}

export function DevicesPage(): VNode {
  const chosen = params("gpu");
  const shelf = param("in", "own");
  const drivers = Object.entries(useCall("Drivers", {}).value?.gpus ?? {});
  drivers.sort((a, b) => b[1] - a[1]);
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
      <FleetNotices />
      <Card>
        <div class="toolbar">
          <Tabs label="Which GPUs" tabs={tabs} />
          {List !== Local && <Search label="Name, node, UUID, driver or sm_86" />}
        </div>
        <List search={param("q")} drivers={drivers} />
      </Card>
    </Page>
  );
}
