import type { VNode } from "preact";

import { bodies, listAll } from "../api/client";
import type { ProgramRun } from "../api/types";
import { count, counted, modelName, moment, roundedSize, sentence } from "../format";
import { Command } from "../parts/command";
import { Findings, Terms } from "../parts/findings";
import { FAILS, gradeOf, GRADES, UNKNOWN, type Grade } from "../parts/grades";
import { Badge, Card, Dialog, Notice } from "../parts/layout";
import { Table, type Column } from "../parts/table";
import { link, linkHere, param, setParams } from "../route";

export const gradeOfRun = ({ verdict, findings }: ProgramRun): Grade =>
  gradeOf(
    verdict,
    findings.map(({ finding }) => finding),
  );

/** The worst first, so that the first run on a GPU is the one that counts for it. */
export async function loadRuns(program: string, signal: AbortSignal): Promise<ProgramRun[]> {
  const runs = bodies(await listAll({ kind: "run", subject: program }, signal), "run");
  const rank = (run: ProgramRun): number => GRADES.indexOf(gradeOfRun(run));
  return runs.sort((a, b) => rank(a) - rank(b));
}

const idOf = ({ gpu, dry, build }: ProgramRun): string => [gpu, dry, build].join();

function reasonOf(run: ProgramRun): string {
  const [first] = run.findings;
  const found = first && `${first.subject}: ${first.finding.message}`;
  return gradeOfRun(run) === UNKNOWN ? sentence(run.doubts[0] ?? "") : (found ?? "");
}

/** A run that stopped early never reached its peak. */
const peakMemoryOf = ({ verdict, peak_memory }: ProgramRun): string =>
  `${verdict === "ok" || peak_memory === 0 ? "" : "at least "}${roundedSize(peak_memory)}`;

const GradeBadge = ({ run }: { run: ProgramRun }): VNode => (
  <Badge tone={gradeOfRun(run).tone}>{gradeOfRun(run).text}</Badge>
);

const COLUMNS: Array<Column<ProgramRun>> = [
  {
    title: "GPU",
    cell: (run) => <a href={linkHere({ run: idOf(run) })}>{modelName(run.gpu)}</a>,
  },
  { title: "Verdict", cell: (run) => <GradeBadge run={run} /> },
  { title: "Why", kind: "sentence", cell: reasonOf },
  { title: "Launches", kind: "number", cell: (run) => count(run.launches) },
  { title: "Peak memory", kind: "number", cell: peakMemoryOf },
  { title: "From", cell: (run) => (run.dry ? "a dry run" : "a run on a GPU") },
];

function RunDialog({ run }: { run: ProgramRun }): VNode {
  return (
    <Dialog
      title={modelName(run.gpu)}
      aside={<GradeBadge run={run} />}
      onClose={() => setParams({ run: null })}
    >
      <Terms terms={{ Build: run.build, Ended: moment(run.ended_at) }} />
      {run.findings.map(({ finding, subject, place }) => (
        <>
          <p class="code">{place === "" ? subject : `${subject}, from ${place}`}</p>
          <Findings findings={[finding]} />
        </>
      ))}
      {run.doubts.map((doubt) => (
        <p class={run.verdict === "fails" ? "muted small" : undefined}>{sentence(doubt)}.</p>
      ))}
      {run.findings.length + run.doubts.length === 0 && <p>Nothing was found.</p>}
      <Findings findings={[]} unchecked={run.unchecked} />
    </Dialog>
  );
}

function Totals({ runs, build }: { runs: ProgramRun[]; build: string }): VNode {
  const worst = runs.filter((run) => runs.find(({ gpu }) => gpu === run.gpu) === run);
  const totals = GRADES.map((grade) => ({
    ...grade,
    gpus: worst.filter((run) => gradeOfRun(run) === grade).length,
  })).filter(({ gpus }) => gpus > 0);
  const [{ tone, text, gpus } = { ...FAILS, gpus: 0 }, ...others] = totals;
  const ofBuild = runs.every((run) => run.build === build) && ` in ${build}`;
  return (
    <Notice tone={tone} role="status">
      <span>
        <b>
          {text}: {count(gpus)} of {counted(worst.length, "GPU")}
        </b>
        {ofBuild}. {others.map((other) => `${other.text}: ${count(other.gpus)}. `)}
        {build !== "" && !ofBuild && "Some of these runs are of a build that was not stored."}
      </span>
    </Notice>
  );
}

interface RunsProps {
  program: string;
  /** Empty for a script. */
  build: string;
  runs: ProgramRun[];
}

/** The latest verdict of `gpuprobe run` on each card. */
export function Runs({ program, build, runs }: RunsProps): VNode {
  const launches = <a href={link("activity", { q: program, all: "1" })}>See its launches</a>;
  const open = runs.find((run) => idOf(run) === param("run"));
  return (
    <Card title="The whole program" aside={launches}>
      {runs.length === 0 ? (
        <>
          <p class="muted">
            No run of {build === "" ? "it" : "this build"} is stored. A dry run needs no GPU, and
            judges a program’s own launches and memory on each card:
          </p>
          <Command text="gpuprobe run --dry --as common -- COMMAND" />
        </>
      ) : (
        <>
          <Totals runs={runs} build={build} />
          <Table rows={runs} columns={COLUMNS} />
          <p class="muted small">Choose a GPU to see its findings, and what was not checked.</p>
        </>
      )}
      {open && <RunDialog run={open} />}
    </Card>
  );
}
