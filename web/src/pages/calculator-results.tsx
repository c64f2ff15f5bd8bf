import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";

import { useLoad } from "../api/answer";
import { call, ifRefused, type Input } from "../api/client";
import { referenceTo, type Gpu } from "../api/fleet";
import type { CheckResult, Kernel, Launch, OccupancyResult } from "../api/types";
import { count, counted, dimensions, launchText, percent, size } from "../format";
import { Findings, Verdict } from "../parts/findings";
import { Await, Card, Notice } from "../parts/layout";
import { JudgedBuild } from "../parts/names";
import { Plot, type PlotData } from "../parts/plot";
import { linkHere, type Params } from "../route";

export interface Question {
  kernels: Array<Input<Kernel>>;
  build?: string;
  launch: Input<Launch>;
}

interface Outcome {
  label: string;
  check: CheckResult;
  occupancy?: OccupancyResult;
}

async function loadOutcomes(
  { kernels, build, launch, gpus }: Question & { gpus: Gpu[] },
  signal: AbortSignal,
): Promise<Outcome[]> {
  const shared = { kernels, build, gpus: gpus.map(referenceTo) };
  const [checked, occupancy] = await Promise.all([
    call("Check", { ...shared, launches: [launch] }, signal),
    // A launch with no threads has a verdict, but no occupancy.
    call("Occupancy", { ...shared, launch }, signal).catch(ifRefused(undefined)),
  ]);
  return checked.results.map((check, index) => ({
    label: gpus[index]?.label ?? check.gpu,
    check,
    occupancy: occupancy?.results[index],
  }));
}

/** A launch, as the calculator's URL holds it. */
export function launchParams(launch: Launch): Params {
  const { grid, block, cluster, opt_in } = launch;
  return {
    grid: grid ? dimensions(grid, "x") : "",
    block: block ? dimensions(block, "x") : "",
    cluster: cluster && dimensions(cluster, "x"),
    shared: `${launch.dynamic_shared}`,
    opt_in: opt_in === null ? null : `${opt_in}`,
    non_portable: launch.non_portable_cluster ? "1" : null,
    cooperative: launch.cooperative ? "1" : null,
  };
}

function Occupancy({ occupancy }: { occupancy: OccupancyResult }) {
  const { blocks_per_sm: blocks, warps_per_sm: warps, max_warps_per_sm: most } = occupancy;
  if (blocks === null || warps === null || most === null) {
    return <p class="muted">Occupancy is unknown.</p>;
  }
  return (
    <>
      <div class="occupancy">
        <b>{percent((100 * warps) / most)}</b>
        <progress aria-label="Occupancy" value={warps} max={most} />
      </div>
      <span>
        {counted(blocks, "block")}, {warps} of {most} warps <span class="muted">per SM</span>
      </span>
      <span>
        <span class="muted">Limited by</span> {occupancy.limited_by.join(" and ").replace("-", " ")}
      </span>
    </>
  );
}

interface RowProps {
  outcome: Outcome;
  color: number;
  onFix: (fixed: Launch) => void;
}

function OutcomeRow({ outcome, color, onFix }: RowProps): VNode {
  const { label, check, occupancy } = outcome;
  const { fixed, verdict, cuda_error } = check;
  return (
    <section class={`outcome series-${color}`} aria-label={label}>
      <h2>
        <i class="swatch" /> {label}
      </h2>
      <Verdict verdict={verdict} />
      <div class="details">
        <div class="summary">
          {verdict !== "fails" && occupancy && <Occupancy occupancy={occupancy} />}
          {verdict === "fails" && cuda_error !== "cudaSuccess" && <code>{cuda_error}</code>}
          {fixed && (
            <button title={launchText(fixed)} onClick={() => onFix(fixed)}>
              Apply the fix
            </button>
          )}
        </div>
        <Findings findings={check.findings} unchecked={check.unchecked} />
      </div>
    </section>
  );
}

interface Curve {
  title: string;
  field: "by_block" | "by_registers" | "by_shared";
  xText: (x: number) => string;
  xSteps: number[];
  current: "threads" | "registers" | "dynamic_shared";
}

const CURVES: Curve[] = [
  {
    title: "block size",
    field: "by_block",
    xText: count,
    xSteps: [128, 256, 512],
    current: "threads",
  },
  {
    title: "registers",
    field: "by_registers",
    xText: count,
    xSteps: [32, 64, 128],
    current: "registers",
  },
  {
    title: "opted-in shared",
    field: "by_shared",
    xText: size,
    xSteps: [8192, 16384, 32768, 65536],
    current: "dynamic_shared",
  },
];

/** Curves know nothing of a missing opt-in or a grid that is too large, and would show it running. */
const contradictsCurves = ({ check, occupancy }: Outcome): boolean =>
  check.verdict === "fails" && (occupancy?.blocks_per_sm ?? 0) > 0;

function plotOf(outcomes: Outcome[], { field, current, xText, xSteps }: Curve): PlotData {
  const curves = outcomes.map((it) => (contradictsCurves(it) ? [] : (it.occupancy?.[field] ?? [])));
  const x = [...new Set(curves.flat().map(({ value }) => value))].sort((a, b) => a - b);
  const series = outcomes.map(({ label, occupancy }, color) => {
    const most = occupancy?.max_warps_per_sm ?? 1;
    const curve = new Map(curves[color]?.map((it) => [it.value, (100 * it.warps_per_sm) / most]));
    return { label, color, style: "steps" as const, values: x.map((at) => curve.get(at) ?? null) };
  });
  // Each card may load another image of a stored kernel, with other registers.
  const marks = [...new Set(outcomes.flatMap(({ occupancy }) => occupancy?.[current] ?? []))];
  return {
    x,
    series,
    marks: marks.sort((a, b) => a - b),
    xText,
    xSteps,
    yText: percent,
    yTicks: [0, 25, 50, 75, 100],
  };
}

function Curves({ outcomes }: { outcomes: Outcome[] }): VNode | null {
  const plots = useMemo(
    () =>
      CURVES.map((curve) => ({
        title: curve.title,
        data: plotOf(outcomes, curve),
      })),
    [outcomes],
  );
  if (plots.every(({ data }) => data.x.length === 0)) return null;
  const absent = outcomes.filter(contradictsCurves).map(({ label }) => label);
  return (
    <Card>
      <div class="plots">
        {plots.map(({ title, data }) => (
          <Plot title={`Occupancy against ${title}`} data={data} />
        ))}
      </div>
      {absent.length > 0 && (
        <p class="muted small">
          There is no curve for {absent.join(" or ")}, where the launch fails.
        </p>
      )}
    </Card>
  );
}

export function Results({ question, gpus }: { question: Question; gpus: Gpu[] }): VNode {
  const [fix, setFix] = useState<{ before: string; after: string }>();
  const onFix = (fixed: Launch): void => {
    const after = linkHere(launchParams(fixed));
    setFix({ before: linkHere({}), after });
    location.assign(after);
  };
  return (
    <Await answer={useLoad(loadOutcomes, { ...question, gpus })}>
      {(outcomes) => (
        <>
          {fix?.after === linkHere({}) && (
            <Notice>
              <span>The fix is applied above.</span>
              <a class="button" href={fix.before}>
                Undo the fix
              </a>
            </Notice>
          )}
          {question.kernels.length === 0 && (
            <JudgedBuild build={outcomes[0]?.check.build ?? null} />
          )}
          <div class="card outcomes" aria-live="polite">
            {outcomes.map((outcome, color) => (
              <OutcomeRow outcome={outcome} color={color} onFix={onFix} />
            ))}
          </div>
          <Curves outcomes={outcomes} />
        </>
      )}
    </Await>
  );
}
