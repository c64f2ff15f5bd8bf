import { useMemo } from "preact/hooks";

import { useLoad } from "../api/answer";
import { call, type Input } from "../api/client";
import { referenceTo, type Gpu } from "../api/fleet";
import type { CheckResult, Kernel, Launch, OccupancyResult } from "../api/types";
import { count, counted, dimensions, launchText, percent, size } from "../format";
import { Findings, Verdict } from "../parts/findings";
import { Await, Card } from "../parts/layout";
import { Plot, type PlotData } from "../parts/plot";
import { setParams } from "../route";

export interface Question {
  kernels: Array<Input<Kernel>>;
  launch: Input<Launch>;
}

interface Outcome {
  label: string;
  check: CheckResult;
  occupancy?: OccupancyResult;
}

async function loadOutcomes(
  { kernels, launch, gpus }: Question & { gpus: Gpu[] },
  signal: AbortSignal,
): Promise<Outcome[]> {
  const shared = { kernels, gpus: gpus.map(referenceTo) };
  const [checked, occupancy] = await Promise.all([
    call("Check", { ...shared, launches: [launch] }, signal),
    // A launch with no threads has a verdict, but no occupancy.
    call("Occupancy", { ...shared, launch }, signal).catch(() => undefined),
  ]);
  return checked.results.map((check, index) => ({
    label: gpus[index]?.label ?? check.gpu,
    check,
    occupancy: occupancy?.results[index],
  }));
}

function adopt({ grid, block, cluster, dynamic_shared, opt_in, non_portable_cluster }: Launch) {
  setParams({
    grid: grid ? dimensions(grid, ",") : "",
    block: block ? dimensions(block, ",") : "",
    cluster: cluster && dimensions(cluster, ","),
    shared: `${dynamic_shared}`,
    opt_in: opt_in === null ? null : `${opt_in}`,
    non_portable: non_portable_cluster ? "1" : null,
  });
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

function OutcomeRow({ outcome, color }: { outcome: Outcome; color: number }) {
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
            <button title={launchText(fixed)} onClick={() => adopt(fixed)}>
              Apply the fix
            </button>
          )}
        </div>
        <Findings findings={check.findings} unchecked={check.unchecked} />
      </div>
    </section>
  );
}

const CURVES = [
  { title: "block size", field: "by_block", xText: count, xSteps: [128, 256, 512] },
  { title: "registers", field: "by_registers", xText: count, xSteps: [32, 64, 128] },
  { title: "dynamic shared", field: "by_shared", xText: size, xSteps: [8192, 16384, 32768, 65536] },
] as const;

function plotOf(outcomes: Outcome[], { field, xText, xSteps }: (typeof CURVES)[number]): PlotData {
  const curves = outcomes.map(({ occupancy }) => occupancy?.[field] ?? []);
  const x = [...new Set(curves.flat().map(({ value }) => value))].sort((a, b) => a - b);
  const series = outcomes.map(({ label, occupancy }, color) => {
    const most = occupancy?.max_warps_per_sm ?? 1;
    const curve = new Map(curves[color]?.map((it) => [it.value, (100 * it.warps_per_sm) / most]));
    return { label, color, style: "steps" as const, values: x.map((at) => curve.get(at) ?? null) };
  });
  return { x, series, xText, xSteps: [...xSteps], yText: percent, yTicks: [0, 25, 50, 75, 100] };
}

function Curves({ outcomes }: { outcomes: Outcome[] }) {
  const plots = useMemo(
    () => CURVES.map((curve) => ({ title: curve.title, data: plotOf(outcomes, curve) })),
    [outcomes],
  );
  if (plots.every(({ data }) => data.x.length === 0)) return null;
  return (
    <Card>
      <div class="plots">
        {plots.map(({ title, data }) => (
          <Plot title={`Occupancy against ${title}`} data={data} />
        ))}
      </div>
    </Card>
  );
}

export function Results({ question, gpus }: { question: Question; gpus: Gpu[] }) {
  return (
    <Await answer={useLoad(loadOutcomes, { ...question, gpus })}>
      {(outcomes) => (
        <>
          <div class="card outcomes" aria-live="polite">
            {outcomes.map((outcome, color) => (
              <OutcomeRow outcome={outcome} color={color} />
            ))}
          </div>
          <Curves outcomes={outcomes} />
        </>
      )}
    </Await>
  );
}
