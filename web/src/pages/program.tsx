import type { VNode } from "preact";
import { useEffect } from "preact/hooks";

import { useLoad } from "../api/answer";
import { call, ifRefused } from "../api/client";
import type { Build, Program, ProgramRun } from "../api/types";
import { remove } from "../api/writes";
import { count, counted, moment } from "../format";
import { Await, Badge, Card, Empty, Notice, Page } from "../parts/layout";
import { NameLink } from "../parts/names";
import { Table, type Column } from "../parts/table";
import { Confirm } from "../parts/write";
import { link, linkHere, param, setParams } from "../route";
import { loadRuns, Runs } from "./program-runs";
import { Verdicts } from "./program-verdicts";

async function loadProgram(
  name: string,
  signal: AbortSignal,
): Promise<{ program?: Program; runs: ProgramRun[] }> {
  const [found, runs] = await Promise.all([
    call("Programs", { name }, signal).catch(ifRefused(null)),
    loadRuns(name, signal),
  ]);
  return { program: found?.programs[0], runs };
}

const buildHere = (build: string): string =>
  linkHere({ build, after: null, cell: null, on: null, run: null });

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
          This removes {name} with its runs and launches. The pins and bans of its kernels stay.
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

function ChosenBuild({ program, runs }: { program: Program; runs: ProgramRun[] }): VNode {
  const current = program.builds[0]?.name ?? "";
  const named = param("build");
  // A link to this page then shows the same verdicts after a rebuild.
  useEffect(() => {
    if (named === "" && current !== "") setParams({ build: current });
  }, [named, current]);
  const build = named || current;
  const runsOfBuild = runs.filter((run) => run.build === null || run.build === build);
  return (
    <>
      {build !== current && current !== "" && (
        <Notice tone="warn">
          <span>
            {build} is not the current build. <a href={buildHere(current)}>Show {current}</a>
          </span>
        </Notice>
      )}
      <Runs program={program.name} build={build} runs={runsOfBuild} />
      {current !== "" && <Verdicts build={build} runs={runsOfBuild} />}
      {current !== "" && <Builds program={program} />}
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
      This removes {name} with its builds, runs and launches. The pins and bans of its kernels stay.
    </Confirm>
  );
  return (
    <Page title={name} code back={["Programs", "programs"]} actions={actions}>
      <Await answer={answer}>
        {({ program, runs }) =>
          program === undefined ? (
            <Card>
              <Empty
                title="No build or run of it is stored"
                command="gpuprobe inspect FILE --store"
              >
                Store the file that holds its kernels, to see which GPUs they run on.
              </Empty>
            </Card>
          ) : (
            program.name === name && <ChosenBuild program={program} runs={runs} />
          )
        }
      </Await>
    </Page>
  );
}
