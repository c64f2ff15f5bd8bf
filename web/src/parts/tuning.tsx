import type { VNode } from "preact";
import { useMemo } from "preact/hooks";

import { useLoad } from "../api/answer";
import type { Choice, StoredValue } from "../api/types";
import { count, counted, milliseconds, modelName, sizeClass } from "../format";
import { param } from "../route";
import { loadValues, Values } from "./choices";
import { Select } from "./controls";
import { Await, Card, Notice } from "./layout";
import { Plot, type PlotData } from "./plot";

const DOT_SPACING = 1.02;
const MOST_TRIALS = 10_000;

interface Trial {
  values: Choice["values"];
  time: number;
  /** Why it no longer applies, if it does not. */
  obstacle: string | null;
}

/** Times compare only on one GPU at one size. Each run has its fastest trial first. */
function runsIn(measured: StoredValue[]): Map<string, Trial[]> {
  const runs = new Map<string, Trial[]>();
  for (const { choice, state, reason } of measured) {
    const { gpu, size_class, values, time_ms } = choice;
    if (time_ms === null) continue;
    const name = `${modelName(gpu)}, ${sizeClass(size_class)}`;
    if (!runs.has(name)) runs.set(name, []);
    runs
      .get(name)
      ?.push({ values, time: time_ms, obstacle: state === "inapplicable" ? reason : null });
  }
  for (const trials of runs.values()) trials.sort((a, b) => a.time - b.time);
  return runs;
}

/** The values are spaced evenly, since they are often powers of two. */
function plotOf(trials: Trial[], parameter: string): PlotData {
  // A large search has thousands of dots that would hide each other.
  const last = new Map<number, number>();
  const points = trials
    .flatMap(({ values, time }) => {
      const value = values[parameter];
      if (value === undefined || time < (last.get(value) ?? -Infinity) * DOT_SPACING) return [];
      last.set(value, time);
      return { value, time };
    })
    .sort((a, b) => a.value - b.value);
  const [least = 0, most = 0] = [trials[0]?.time, trials.at(-1)?.time];
  const levels = [...new Set(points.map(({ value }) => value))];
  const places = new Map(levels.map((value, place) => [value, place]));
  const fastest = points.map((it, i) => (it.value === points[i - 1]?.value ? null : it.time));
  return {
    x: points.map(({ value }) => places.get(value) ?? 0),
    series: [
      { label: "trial", color: 0, style: "dots", values: points.map(({ time }) => time) },
      { label: "fastest", color: 1, style: "line", values: fastest },
    ],
    xText: (place) => (place in levels ? count(levels[place] ?? null) : ""),
    yText: milliseconds,
    logarithmic: least > 0 && most > 8 * least,
    xSteps: [1, 2, 4, 8, 16, 64, 256, 1024, 8192],
    xRange: [-0.4, levels.length - 0.6],
  };
}

function Plots({ trials }: { trials: Trial[] }) {
  const plots = useMemo(() => {
    const names = [...new Set(trials.flatMap(({ values }) => Object.keys(values)))];
    const varies = (name: string) =>
      trials.some((it) => it.values[name] !== trials[0]?.values[name]);
    const shown = names.some(varies) ? names.filter(varies) : names;
    return shown.map((name) => ({ name, data: plotOf(trials, name) }));
  }, [trials]);
  return (
    <div class="plots">
      {plots.map(({ name, data }) => (
        <Plot key={name} title={`Time against ${name}`} data={data} />
      ))}
    </div>
  );
}

function Run({ all }: { all: Trial[] }): VNode {
  const trials = useMemo(() => all.filter(({ obstacle }) => obstacle === null), [all]);
  const [fastest] = all;
  const [best] = trials;
  return (
    <>
      {fastest?.obstacle && (
        <Notice tone="warn">
          <span>
            The fastest trial, <Values values={fastest.values} />, no longer applies:{" "}
            {fastest.obstacle}.
          </span>
        </Notice>
      )}
      {best && (
        <p>
          The fastest of {counted(trials.length, "usable trial")} took{" "}
          <b>{milliseconds(best.time)}</b> with <Values values={best.values} />.{" "}
          <span class="muted">
            Each dot is a trial, and the line joins the fastest at each value.
          </span>
        </p>
      )}
      <Plots trials={trials} />
    </>
  );
}

function Runs({ measured, total }: { measured: StoredValue[]; total: number }): VNode | null {
  const runs = useMemo(() => runsIn(measured), [measured]);
  const [first = ""] = runs.keys();
  const trials = runs.get(param("run")) ?? runs.get(first);
  if (trials === undefined) return null;
  const options = Object.fromEntries([...runs.keys()].map((run) => [run, run]));
  return (
    <Card
      title="Tuning results"
      aside={<Select label="GPU and size" name="run" options={options} />}
    >
      <Run all={trials} />
      {total > measured.length && (
        <p class="muted small">
          Only the fastest {count(measured.length)} of all {count(total)} trials are plotted.
        </p>
      )}
    </Card>
  );
}

export function TuningResults({ name }: { name: string }): VNode {
  const request = { name, kind: "measured", order: "time", page_size: MOST_TRIALS } as const;
  return (
    <Await answer={useLoad(loadValues, request)}>
      {({ values, total }) => <Runs measured={values} total={total} />}
    </Await>
  );
}
