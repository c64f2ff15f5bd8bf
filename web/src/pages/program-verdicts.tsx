import type { VNode } from "preact";

import { useLoad } from "../api/answer";
import { call, type Input, type ResponseOf } from "../api/client";
import { referenceTo, type Gpu } from "../api/fleet";
import { readableName } from "../api/kernels";
import type { CheckResult, KernelVerdicts, Launch, ProgramRun, VerdictCounts } from "../api/types";
import { count, counted } from "../format";
import { Field, Search, typed } from "../parts/controls";
import { Findings, Terms, Verdict } from "../parts/findings";
import { ForGpus } from "../parts/gpu-picker";
import { gradeOf, GRADES, RUNS, totalOf, worstIn } from "../parts/grades";
import { Await, Badge, Card, Dialog, Empty, Notice } from "../parts/layout";
import { JudgedBuild, NameLink } from "../parts/names";
import { nextOffset, PAGE_SIZE, pageCursor, Pager } from "../parts/table";
import { link, param, params, setParams } from "../route";
import { gradeOfRun } from "./program-runs";

interface Cell {
  kernel: KernelVerdicts;
  gpu: Gpu;
  result: CheckResult;
  /** The library has other kernels for this GPU. */
  passedOver: boolean;
}

const PASSED_OVER = { tone: "plain", sign: "–", text: "Not used on this GPU" };

interface Question {
  build: string;
  launch: Input<Launch>;
  search: string;
  offset: number;
  gpus: Gpu[];
}

type Judged = ResponseOf<"CheckBuild"> & { gpus: Gpu[] };

async function judge({ gpus, ...question }: Question, signal: AbortSignal): Promise<Judged> {
  const request = { ...question, gpus: gpus.map(referenceTo), page_size: PAGE_SIZE };
  return { ...(await call("CheckBuild", request, signal)), gpus };
}

const cellsOf = (kernel: KernelVerdicts, gpus: Gpu[]): Cell[] =>
  gpus.flatMap((gpu, column) => {
    const result = kernel.results[column];
    return result ? [{ kernel, gpu, result, passedOver: kernel.passed_over.includes(column) }] : [];
  });

const runOn = ({ profile }: Gpu, runs: ProgramRun[]): ProgramRun | undefined =>
  runs.find(({ gpu }) => gpu === profile.name);

/** The map is one stop for Tab, and the arrow keys move within it. */
function moveFocus(event: KeyboardEvent, columns: number): void {
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[event.key];
  const cells = [...(event.currentTarget as HTMLElement).querySelectorAll("button")];
  const from = cells.findIndex((cell) => cell === event.target);
  const to = step === undefined || from < 0 ? undefined : cells[from + step];
  if (to === undefined) return;
  event.preventDefault();
  for (const cell of cells) cell.tabIndex = cell === to ? 0 : -1;
  to.focus();
}

function CellButton({ cell, first }: { cell: Cell; first: boolean }): VNode {
  const { kernel, gpu, result, passedOver } = cell;
  const grade = passedOver ? PASSED_OVER : gradeOf(result.verdict, result.findings);
  return (
    <button
      class={`cell ${grade.tone}`}
      tabIndex={first ? 0 : -1}
      aria-label={`${grade.text}: ${readableName(kernel)} on ${gpu.label}`}
      title={(!passedOver && result.findings[0]?.message) || grade.text}
      onClick={() => setParams({ cell: kernel.name, on: gpu.id })}
    >
      {(grade === RUNS && result.blocks_per_sm) || grade.sign}
    </button>
  );
}

const kernelLink = ({ name }: KernelVerdicts, build: string): string =>
  link("kernel", { name, build, gpu: params("gpu") });

/** Why the kernel fails on the first GPU where it does. */
function reasonOf(cells: Cell[]): string | undefined {
  const cell = cells.find(({ result, passedOver }) => result.verdict === "fails" && !passedOver);
  const error = cell?.result.findings.find(({ severity }) => severity === "error");
  return error && `${cell?.gpu.label}: ${error.message}`;
}

function Totals({ counts }: { counts: VerdictCounts }): VNode {
  const { counter, tone, sign, text } = worstIn(counts);
  const title = `${text}: ${count(counts[counter])} of ${counted(totalOf(counts), "kernel")}`;
  return (
    <td class={`total ${tone}`} title={title} aria-label={title}>
      {sign} <span>{count(counts[counter])}</span>
    </td>
  );
}

function WholeRun({ gpu, run }: { gpu: Gpu; run?: ProgramRun }): VNode {
  const grade = run && gradeOfRun(run);
  const title = `${grade?.text ?? "Not run"}: the whole program on ${gpu.label}`;
  return (
    <td class={`total ${grade?.tone ?? "plain"}`} title={title} aria-label={title}>
      {grade?.sign ?? "–"}
    </td>
  );
}

interface MatrixProps {
  judged: Judged;
  runs: ProgramRun[];
}

function HeatMap({ judged, runs }: MatrixProps): VNode {
  const { build, gpus, kernels, totals, totals_by_gpu } = judged;
  return (
    <div class="scroll">
      <table class="heat-map" onKeyDown={(event) => moveFocus(event, gpus.length)}>
        <thead>
          <tr>
            <th scope="col">Kernel</th>
            {gpus.map((gpu) => (
              <th scope="col">
                <b>{gpu.label}</b>
                {gpu.profile.compute_capability}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {runs.length > 0 && (
            <tr>
              <th scope="row" class="name-cell">
                <b>The whole program</b>
              </th>
              {gpus.map((gpu) => (
                <WholeRun gpu={gpu} run={runOn(gpu, runs)} />
              ))}
            </tr>
          )}
          <tr>
            <th scope="row" class="name-cell">
              <b>The worst of {counted(totalOf(totals), "kernel")}</b>
            </th>
            {totals_by_gpu.map((counts) => (
              <Totals counts={counts} />
            ))}
          </tr>
          {kernels.map((kernel, index) => (
            <tr>
              <th scope="row" class="name-cell">
                <NameLink name={kernel.label} href={kernelLink(kernel, build)} />
                <div class="muted small">{reasonOf(cellsOf(kernel, gpus))}</div>
              </th>
              {cellsOf(kernel, gpus).map((cell, column) => (
                <td>
                  <CellButton cell={cell} first={index + column === 0} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function CellDialog({
  cell: { kernel, gpu, result, passedOver },
  build,
}: {
  cell: Cell;
  build: string;
}): VNode {
  // A blank grid and block keep the calculator from judging a launch of its own.
  const launch = Object.fromEntries(
    ["grid", "block", "shared", "opt_in"].map((name) => [name, param(name)]),
  );
  return (
    <Dialog
      title={gpu.label}
      aside={passedOver ? <Badge>{PASSED_OVER.text}</Badge> : <Verdict verdict={result.verdict} />}
      onClose={() => setParams({ cell: null, on: null })}
    >
      <NameLink name={readableName(kernel)} href={kernelLink(kernel, build)} />
      <JudgedBuild build={result.build} />
      {passedOver && (
        <p>The library has other kernels for this GPU, so what follows does no harm.</p>
      )}
      <Terms
        terms={{
          Image: result.arch,
          "Launch returns": result.cuda_error,
          "Blocks per SM": result.blocks_per_sm !== null && `${result.blocks_per_sm}`,
        }}
      />
      {result.findings.length === 0 && <p>Nothing was found.</p>}
      <Findings findings={result.findings} unchecked={result.unchecked} />
      <a href={link("calculator", { kernel: kernel.name, build, gpu: gpu.id, ...launch })}>
        Open in the calculator
      </a>
    </Dialog>
  );
}

const labelsOf = (gpus: Gpu[]): string => gpus.map(({ label }) => label).join(", ");

function Summary({ judged, runs }: MatrixProps): VNode {
  const { build, gpus, totals, totals_by_gpu } = judged;
  const worst = worstIn(totals);
  const cards = gpus.filter((_, column) => totals_by_gpu[column]?.[worst.counter]);
  // Every kernel may load on a card whose memory is too small for the program.
  const doubted = gpus.filter((gpu) => (runOn(gpu, runs)?.verdict ?? "ok") !== "ok");
  const isTooKind = doubted.length > 0 && totals.fails + totals.unknown === 0;
  const kernels = `${count(totals[worst.counter])} of ${counted(totalOf(totals), "kernel")}`;
  return (
    <Notice tone={isTooKind ? "warn" : worst.tone} role="status">
      {isTooKind ? (
        <span>
          <b>No kernel of {build} fails by itself,</b> but the whole program failed or is unknown on{" "}
          {labelsOf(doubted)}.
        </span>
      ) : (
        <span>
          <b>
            {worst.text}: {kernels}
          </b>{" "}
          in {build}, on {count(cards.length)} of {counted(gpus.length, "GPU")}
          {cards.length < gpus.length && ` (${labelsOf(cards)})`}.
        </span>
      )}
    </Notice>
  );
}

function Legend({ kernels }: { kernels: KernelVerdicts[] }): VNode {
  const unused = kernels.some(({ passed_over }) => passed_over.length > 0) ? [PASSED_OVER] : [];
  return (
    <div class="legend">
      {[...GRADES, ...unused].map(({ tone, sign, text }) => (
        <span>
          <i class={`cell ${tone}`}>{sign}</i> {text}
        </span>
      ))}
      <span>
        {typed("block")
          ? "Numbers are blocks per SM."
          : "With no block, only what the kernel alone decides is judged."}
      </span>
    </div>
  );
}

function Matrix({ judged, runs }: MatrixProps): VNode {
  const { build, gpus, kernels, total } = judged;
  const open = kernels
    .filter(({ name }) => name === param("cell"))
    .flatMap((kernel) => cellsOf(kernel, gpus))
    .find(({ gpu }) => gpu.id === param("on"));
  return (
    <>
      <Summary judged={judged} runs={runs} />
      <Legend kernels={kernels} />
      <HeatMap judged={judged} runs={runs} />
      {total === 0 && <Empty title="No kernel of this build matches" />}
      <Pager pageSize={PAGE_SIZE} total={total} next={nextOffset(total)} noun="Kernels" />
      {open && <CellDialog cell={open} build={build} />}
    </>
  );
}

interface VerdictsProps {
  build: string;
  runs: ProgramRun[];
}

function VerdictsOn({ build, runs, gpus }: VerdictsProps & { gpus: Gpu[] }): VNode {
  const launch = {
    block: typed("block"),
    dynamic_shared: typed("shared"),
    opt_in: typed("opt_in"),
  };
  const question = { build, launch, search: param("q"), offset: Number(pageCursor()), gpus };
  return (
    <>
      <div class="toolbar">
        <Search label="Search this build’s kernels" />
        <div class="actions">
          <Field label="Block" name="block" placeholder="any" />
          <Field label="Dynamic shared" name="dynamic_shared" inUrl="shared" placeholder="0" />
          <Field label="Opt-in size" name="opt_in" placeholder="none" />
        </div>
      </div>
      <Await answer={useLoad(judge, question, "lasting")}>
        {(judged) => <Matrix judged={judged} runs={runs} />}
      </Await>
    </>
  );
}

/** Each kernel of one build on each GPU, with the failures first. */
export function Verdicts(props: VerdictsProps): VNode {
  const failed = props.runs.filter(({ verdict }) => verdict === "fails").map(({ gpu }) => gpu);
  return (
    <Card title="Each kernel">
      <ForGpus typical={8} most={24} preferred={failed.slice(0, 3)}>
        {(gpus) => <VerdictsOn {...props} gpus={gpus} />}
      </ForGpus>
    </Card>
  );
}
