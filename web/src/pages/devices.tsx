import { isOwn, searchGpus, useFleet, type Fleet, type Gpu } from "../api/fleet";
import { useSession } from "../api/session";
import { count, counted, size, UNKNOWN } from "../format";
import { Search, Tabs } from "../parts/controls";
import { Await, Badge, Card, Empty, Notice, Page } from "../parts/layout";
import { known, PagedTable, type Column } from "../parts/table";
import { link, linkHere, param, params, setParams } from "../route";

const SHELVES: Record<string, [label: string, holds: (gpu: Gpu) => boolean]> = {
  own: ["Your GPUs", isOwn],
  local: ["This machine", (gpu) => gpu.shelf === "local"],
  imported: ["Imported", (gpu) => gpu.shelf === "stored" && gpu.profile.source !== "probed"],
  catalog: ["Catalog", (gpu) => !isOwn(gpu)],
};

/** The drivers of the probed GPUs and how many have each, the most common first. */
function driversIn(gpus: Gpu[]): Array<[version: string, gpus: number]> {
  const drivers = new Map<string, number>();
  for (const { source, driver_version } of gpus.map((gpu) => gpu.profile)) {
    if (source !== "probed" || driver_version === null) continue;
    drivers.set(driver_version, (drivers.get(driver_version) ?? 0) + 1);
  }
  return [...drivers].sort((a, b) => b[1] - a[1]);
}

function Name({ gpu }: { gpu: Gpu }) {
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
  { title: "SMs", kind: "number", cell: (gpu) => count(gpu.profile.multiprocessors) },
  { title: "Memory", kind: "number", cell: (gpu) => size(gpu.profile.global_memory) },
  { title: "Shared", kind: "number", cell: (gpu) => size(gpu.profile.shared_per_block) },
  { title: "Opted in", kind: "number", cell: (gpu) => size(gpu.profile.shared_per_block_optin) },
];

function placeColumns(usualDriver: string | undefined, staleNodes: string[]): Array<Column<Gpu>> {
  return [
    {
      title: "Node",
      cell: ({ profile: { node, index } }) => (
        <>
          {known(node)} {node !== null && index !== null && <span class="muted">#{index} </span>}
          {node !== null && staleNodes.includes(node) && <Badge tone="bad">stale</Badge>}
        </>
      ),
    },
    {
      title: "Driver",
      cell: ({ profile: { source, driver_version: version } }) => (
        <>
          {known(version)}{" "}
          {source === "probed" && version !== null && version !== usualDriver && (
            <Badge tone="warn">differs</Badge>
          )}
        </>
      ),
    },
  ];
}

function NoDevices({ fleet, shelf }: { fleet: Fleet; shelf: string }) {
  if (param("q") !== "") {
    return (
      <Empty title="No GPU here matches">
        Try fewer words, or <a href={linkHere({ in: "catalog" })}>search the catalog</a>.
      </Empty>
    );
  }
  const title = shelf === "imported" ? "No GPU is imported yet" : "This machine has no GPU";
  return (
    <Empty title={title}>
      {shelf !== "imported" && fleet.probeError && <>The probe says: {fleet.probeError}. </>}
      <a href={link("paste")}>Paste a listing</a> from another machine, or{" "}
      <a href={linkHere({ in: "catalog" })}>browse the catalog</a>: every page works with those too.
    </Empty>
  );
}

function DeviceList({ fleet }: { fleet: Fleet }) {
  const shelf = param("in", "own");
  const matching = searchGpus(fleet.gpus, param("q"));
  const rows = matching.filter(SHELVES[shelf]?.[1] ?? isOwn);
  const drivers = driversIn(fleet.gpus);
  const staleNodes = (useSession().status?.nodes ?? [])
    .filter((it) => it.stale)
    .map((it) => it.name);
  const tabs = Object.entries(SHELVES).map(([name, [label, holds]]) => ({
    label,
    href: linkHere({ in: name, after: null }),
    current: name === shelf,
    count: count(matching.filter(holds).length),
  }));
  const columns: Array<Column<Gpu>> = [
    { title: "GPU", kind: "name", cell: (gpu) => <Name gpu={gpu} /> },
    ...LIMIT_COLUMNS,
    ...(shelf === "catalog" ? [] : placeColumns(drivers[0]?.[0], staleNodes)),
    { title: "Source", cell: (gpu) => <Badge>{gpu.profile.source}</Badge> },
  ];
  return (
    <>
      {drivers.length > 1 && (
        <Notice tone="warn">
          <span>
            <b>Mixed drivers:</b>{" "}
            {drivers.map(([version, gpus]) => `${version} on ${counted(gpus, "GPU")}`).join(", ")}.
          </span>
        </Notice>
      )}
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
          <Search label="Search by name, node, driver or sm_86" />
        </div>
        {rows.length === 0 ? (
          <NoDevices fleet={fleet} shelf={shelf} />
        ) : (
          <PagedTable rows={rows} columns={columns} noun="GPUs" />
        )}
      </Card>
    </>
  );
}

export function DevicesPage() {
  const chosen = params("gpu");
  const actions = (
    <>
      <a class="button" href={link("compare", { gpu: chosen })}>
        Compare{chosen.length > 0 && ` ${counted(chosen.length, "GPU")}`}
      </a>
      <a class="button primary" href={link("paste")}>
        Paste a listing
      </a>
    </>
  );
  return (
    <Page title="Devices" lead="Every GPU that gpuprobe knows, and its limits." actions={actions}>
      <Await answer={useFleet()}>{(fleet) => <DeviceList fleet={fleet} />}</Await>
    </Page>
  );
}
