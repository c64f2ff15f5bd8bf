import type { VNode } from "preact";
import { useEffect } from "preact/hooks";

import { useLoad } from "../api/answer";
import { bodies, call, ifRefused, listAll } from "../api/client";
import type { Build, Program, SeenLaunch } from "../api/types";
import { remove } from "../api/writes";
import { count, counted, modelName, moment } from "../format";
import { ForGpus } from "../parts/gpu-picker";
import { Await, Badge, Card, Empty, Notice, Page } from "../parts/layout";
import { NameLink } from "../parts/names";
import { Table, type Column } from "../parts/table";
import { Confirm } from "../parts/write";
import { link, linkHere, param, setParams } from "../route";
import { fateOf, type Fate } from "./activity";
import { Verdicts } from "./program-verdicts";

async function loadProgram(name: string, signal: AbortSignal): Promise<Program | null> {
  const found = await call("Programs", { name }, signal).catch(ifRefused(null));
  return found?.programs[0] ?? null;
}

const buildHere = (build: string): string => linkHere({ build, after: null, cell: null, on: null });

function Builds({ program }: { program: Program }): VNode {
  const { builds, total_builds } = program;
  const columns: Array<Column<Build>> = [
    {
      title: "Build",
      kind: "name",
      cell: (it) => (
        <>
          <NameLink name={it.name} href={buildHere(it.name)} />{" "}
          {it === builds[0] && <Badge tone="info">current</Badge>}{" "}
          {it.name === param("build") && <Badge>shown above</Badge>}
        </>
      ),
    },
    { title: "Targets", kind: "text", cell: (it) => <code>{it.images.join(" ")}</code> },
    { title: "Kernel images", kind: "number", cell: (it) => count(it.kernel_images) },
    {
      title: "Stored",
      cell: (it) => [moment(it.written_at), it.author].filter(Boolean).join(" by "),
    },
    {
      title: "",
      kind: "actions",
      cell: ({ name }) => (
        <Confirm
          label="Remove"
          title="Remove this build"
          write={remove(name)}
          onDone={() => name === param("build") && setParams({ build: null })}
        >
          This removes {name} and its launches. The pins and bans of its kernels stay.
        </Confirm>
      ),
    },
  ];
  return (
    <Card title="Builds">
      <Table rows={builds} columns={columns} />
      {total_builds > builds.length && (
        <p class="muted small">These are the newest of {counted(total_builds, "build")}.</p>
      )}
    </Card>
  );
}

interface RunsOnGpu {
  gpu: string;
  build: string | null;
  launches: Partial<Record<Fate, number>>;
}

function runsOf(launches: SeenLaunch[]): RunsOnGpu[] {
  const runs = new Map<string, RunsOnGpu>();
  for (const seen of launches) {
    const key = JSON.stringify([seen.gpu, seen.build]);
    const run = runs.get(key) ?? { gpu: seen.gpu, build: seen.build, launches: {} };
    run.launches[fateOf(seen)] = (run.launches[fateOf(seen)] ?? 0) + seen.count;
    runs.set(key, run);
  }
  return [...runs.values()].sort((a, b) => (b.launches.Refused ?? 0) - (a.launches.Refused ?? 0));
}

async function loadRuns(program: string, signal: AbortSignal): Promise<RunsOnGpu[]> {
  const records = await listAll({ kind: "launch", search: program, newest_first: true }, signal);
  return runsOf(bodies(records, "launch").filter((seen) => seen.program === program));
}

const RUN_COLUMNS: Array<Column<RunsOnGpu>> = [
  { title: "GPU", kind: "text", cell: (it) => modelName(it.gpu) },
  {
    title: "Build",
    kind: "text",
    cell: ({ build }) => build && <NameLink name={build} href={buildHere(build)} />,
  },
  ...(["Refused", "Repaired", "Warning", "Unknown", "Runs"] as const).map(
    (fate): Column<RunsOnGpu> => ({
      title: fate,
      kind: "number",
      cell: ({ launches: { [fate]: times } }) => times && count(times),
    }),
  ),
];

function Runs({ name }: { name: string }): VNode {
  const activity = <a href={link("activity", { q: name })}>See each launch</a>;
  return (
    <Card title="Launches seen by gpuprobe run" aside={activity}>
      <Await answer={useLoad(loadRuns, name)}>
        {(runs) =>
          runs.length === 0 ? (
            <p class="muted">This program has not been run under gpuprobe.</p>
          ) : (
            <Table rows={runs} columns={RUN_COLUMNS} />
          )
        }
      </Await>
    </Card>
  );
}

function ChosenBuild({ program }: { program: Program }): VNode | null {
  const current = program.builds[0]?.name ?? "";
  const build = param("build");
  // A link to this page then shows the same verdicts after a rebuild.
  useEffect(() => {
    if (build === "") setParams({ build: current });
  }, [build, current]);
  return (
    <>
      {build !== "" && build !== current && (
        <Notice tone="warn">
          <span>
            {build} is not the current build. <a href={buildHere(current)}>Show {current}</a>
          </span>
        </Notice>
      )}
      <ForGpus typical={8} most={24}>
        {(gpus) => <Verdicts build={build || current} gpus={gpus} />}
      </ForGpus>
    </>
  );
}

export function ProgramPage(): VNode {
  const name = param("name");
  const answer = useLoad(loadProgram, name);
  const actions = (
    <Confirm
      label="Remove the program"
      title="Remove this program"
      write={remove(name)}
      onDone={() => location.assign(link("programs"))}
    >
      This removes {name} with its builds and launches. The pins and bans of its kernels stay.
    </Confirm>
  );
  return (
    <Page title={name} code back={["Programs", "programs"]} actions={actions}>
      <Await answer={answer}>
        {(program) =>
          program === null ? (
            <Card>
              <Empty title="No build of it is stored" command="gpuprobe inspect FILE --store">
                Store the file that holds its kernels, to see which GPUs they run on.
              </Empty>
            </Card>
          ) : (
            program.name === name && <ChosenBuild program={program} />
          )
        }
      </Await>
      <Runs name={name} />
      {answer.value && <Builds program={answer.value} />}
    </Page>
  );
}
