import { useMemo } from "preact/hooks";

import type { Choice } from "../api/types";
import { count, counted, milliseconds, modelName, sizeClass } from "../format";
import { param, setParams } from "../route";
import { Card } from "./layout";
import { Plot, type PlotData } from "./plot";

const DOT_SPACING = 1.02;

interface Trial {
  values: Choice["values"];
  time: number;
}

/** Times compare only on one GPU at one size. Each run has its fastest trial first. */
function runsIn(measured: Choice[]): Map<string, Trial[]> {
  const runs = new Map<string, Trial[]>();
  for (const { gpu, size_class, values, time_ms } of measured) {
    if (time_ms === null) continue;
    const name = `${modelName(gpu)}, ${sizeClass(size_class)}`;
    if (!runs.has(name)) runs.set(name, []);
    runs.get(name)?.push({ values, time: time_ms });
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

export function TuningResults({ measured }: { measured: Choice[] }) {
  const runs = useMemo(() => runsIn(measured), [measured]);
  const [first = ""] = runs.keys();
  const name = runs.has(param("run")) ? param("run") : first;
  const trials = runs.get(name);
  const best = trials?.[0];
  if (trials === undefined || best === undefined) return null;
  const chooser = (
    <select
      aria-label="GPU and size"
      value={name}
      onChange={(event) => setParams({ run: event.currentTarget.value })}
    >
      {[...runs.keys()].map((run) => (
        <option value={run}>{run}</option>
      ))}
    </select>
  );
  const values = Object.entries(best.values).map(([key, value]) => `${key}=${value}`);
  return (
    <Card title="Tuning results" aside={chooser}>
      <p>
        The fastest of {counted(trials.length, "trial")} took <b>{milliseconds(best.time)}</b> with{" "}
        <code>{values.join(" ")}</code>.{" "}
        <span class="muted">
          Each dot is a trial, and the line joins the fastest at each value.
        </span>
      </p>
      <Plots trials={trials} />
    </Card>
  );
}
