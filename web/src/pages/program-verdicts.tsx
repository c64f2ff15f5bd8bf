import type { VNode } from "preact";

import { useLoad } from "../api/answer";
import { call, type Input } from "../api/client";
import { referenceTo, type Gpu } from "../api/fleet";
import { batches, kernelsInBuild, matches, readableName, shortNames } from "../api/kernels";
import type { CheckResult, Kernel, Launch } from "../api/types";
import { count, counted } from "../format";
import { Field, Search, typed } from "../parts/controls";
import { Findings, Terms, Verdict } from "../parts/findings";
import { Await, Card, Dialog, Empty, Notice } from "../parts/layout";
import { JudgedBuild, NameLink } from "../parts/names";
import { nextOffset, PAGE_SIZE, pageOf, Pager } from "../parts/table";
import { link, param, params, setParams } from "../route";

const LAUNCHES_AT_ONCE = 1000;

/** The worst first. */
const STATES = [
  { tone: "bad", sign: "✕", text: "Fails" },
  { tone: "plain", sign: "?", text: "Unknown" },
  { tone: "warn", sign: "!", text: "Runs, with a warning" },
  { tone: "good", sign: "✓", text: "Runs" },
] as const;
type State = (typeof STATES)[number];
const [FAILS, UNKNOWN, WARNS, RUNS] = STATES;

function stateOf({ verdict, findings }: CheckResult): State {
  if (verdict !== "ok") return verdict === "fails" ? FAILS : UNKNOWN;
  return findings.some(({ severity }) => severity === "warning") ? WARNS : RUNS;
}

interface Cell {
  kernel: Kernel;
  gpu: Gpu;
  result: CheckResult;
  state: State;
}

interface Row {
  kernel: Kernel;
  label: string;
  cells: Cell[];
  /** How many of the cells are in each of STATES. */
  tally: number[];
}

interface Question {
  build: string;
  launch: Input<Launch>;
  gpus: Gpu[];
}

type Judged = Question & { rows: Row[] };

const tallyOf = (cells: Cell[]): number[] =>
  STATES.map((state) => cells.filter((cell) => cell.state === state).length);

const worstFirst = (a: Row, b: Row): number =>
  b.tally.map((cells, index) => cells - (a.tally[index] ?? 0)).find(Boolean) ?? 0;

/** Every kernel is judged, since a total or an order of only some would mislead. */
async function judge(question: Question, signal: AbortSignal): Promise<Judged> {
  const { build, launch, gpus } = question;
  const kernels = await kernelsInBuild(build, signal);
  const checks = batches(kernels, LAUNCHES_AT_ONCE).map((some) => {
    const launches = some.map(({ name }) => ({ ...launch, kernel: name }));
    return call("Check", { build, gpus: gpus.map(referenceTo), launches }, signal);
  });
  const results = (await Promise.all(checks)).flatMap((answer) => answer.results);
  const labels = shortNames(kernels);
  const rows = kernels.map((kernel, row): Row => {
    const cells = gpus.flatMap((gpu, column): Cell[] => {
      const result = results[row * gpus.length + column];
      return result ? [{ kernel, gpu, result, state: stateOf(result) }] : [];
    });
    return { kernel, label: labels[row] ?? kernel.name, cells, tally: tallyOf(cells) };
  });
  return { ...question, rows: rows.sort(worstFirst) };
}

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
  const { kernel, gpu, result, state } = cell;
  return (
    <button
      class={`cell ${state.tone}`}
      tabIndex={first ? 0 : -1}
      aria-label={`${state.text}: ${readableName(kernel)} on ${gpu.label}`}
      title={result.findings[0]?.message ?? state.text}
      onClick={() => setParams({ cell: kernel.name, on: gpu.id })}
    >
      {(state === RUNS && result.blocks_per_sm) || state.sign}
    </button>
  );
}

const kernelLink = ({ name }: Kernel, build: string): string =>
  link("kernel", { name, build, gpu: params("gpu") });

/** Why the kernel fails on the first GPU where it does. */
function reasonOf({ cells }: Row): string | undefined {
  const cell = cells.find(({ state }) => state === FAILS);
  const error = cell?.result.findings.find(({ severity }) => severity === "error");
  return error && `${cell?.gpu.label}: ${error.message}`;
}

function Totals({ rows, column }: { rows: Row[]; column: number }): VNode {
  const tally = tallyOf(rows.flatMap(({ cells }) => cells[column] ?? []));
  const worst = tally.findIndex(Boolean);
  const { tone, sign, text } = STATES[worst] ?? UNKNOWN;
  const title = `${text}: ${count(tally[worst] ?? 0)} of ${counted(rows.length, "kernel")}`;
  return (
    <td class={`total ${tone}`} title={title} aria-label={title}>
      {sign} <span>{count(tally[worst] ?? 0)}</span>
    </td>
  );
}

function HeatMap({ judged, shown }: { judged: Judged; shown: Row[] }): VNode {
  const { build, gpus, rows } = judged;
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
          <tr>
            <th scope="row" class="name-cell">
              <b>The worst of {counted(rows.length, "kernel")}</b>
            </th>
            {gpus.map((_, column) => (
              <Totals rows={rows} column={column} />
            ))}
          </tr>
          {shown.map((row, index) => (
            <tr>
              <th scope="row" class="name-cell">
                <NameLink name={row.label} href={kernelLink(row.kernel, build)} />
                <div class="muted small">{reasonOf(row)}</div>
              </th>
              {row.cells.map((cell, column) => (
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
  cell: { kernel, gpu, result },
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
      aside={<Verdict verdict={result.verdict} />}
      onClose={() => setParams({ cell: null, on: null })}
    >
      <NameLink name={readableName(kernel)} href={kernelLink(kernel, build)} />
      <JudgedBuild build={result.build} />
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

function Summary({ judged: { build, gpus, rows } }: { judged: Judged }): VNode {
  const worst = STATES.find((_, index) => rows.some(({ tally }) => tally[index])) ?? UNKNOWN;
  const isWorst = (cell?: Cell): boolean => cell?.state === worst;
  const kernels = rows.filter(({ cells }) => cells.some(isWorst));
  const cards = gpus.filter((_, column) => kernels.some(({ cells }) => isWorst(cells[column])));
  return (
    <Notice tone={worst.tone} role="status">
      <span>
        <b>
          {worst.text}: {count(kernels.length)} of {counted(rows.length, "kernel")}
        </b>{" "}
        in {build}, on {count(cards.length)} of {counted(gpus.length, "GPU")}
        {cards.length < gpus.length && ` (${cards.map(({ label }) => label).join(", ")})`}.
      </span>
    </Notice>
  );
}

function Legend(): VNode {
  return (
    <div class="legend">
      {STATES.map(({ tone, sign, text }) => (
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

function Matrix({ judged }: { judged: Judged }): VNode {
  const found = judged.rows.filter(({ kernel }) => matches(kernel, param("q")));
  const total = found.length;
  const open = judged.rows
    .find(({ kernel }) => kernel.name === param("cell"))
    ?.cells.find(({ gpu }) => gpu.id === param("on"));
  return (
    <>
      <Summary judged={judged} />
      <Legend />
      <HeatMap judged={judged} shown={pageOf(found)} />
      {total === 0 && <Empty title="No kernel of this build matches" />}
      <Pager pageSize={PAGE_SIZE} total={total} next={nextOffset(total)} noun="Kernels" />
      {open && <CellDialog cell={open} build={judged.build} />}
    </>
  );
}

/** Each kernel of one build on each GPU, with the failures first. */
export function Verdicts({ build, gpus }: { build: string; gpus: Gpu[] }): VNode {
  const launch = {
    block: typed("block"),
    dynamic_shared: typed("shared"),
    opt_in: typed("opt_in"),
  };
  return (
    <Card title="Where it runs">
      <div class="toolbar">
        <Search label="Search this build’s kernels" />
        <div class="actions">
          <Field label="Block" name="block" placeholder="any" />
          <Field label="Dynamic shared" name="dynamic_shared" inUrl="shared" placeholder="0" />
          <Field label="Opt-in size" name="opt_in" placeholder="none" />
        </div>
      </div>
      <Await answer={useLoad(judge, { build, launch, gpus }, "lasting")}>
        {(judged) => <Matrix judged={judged} />}
      </Await>
    </Card>
  );
}
