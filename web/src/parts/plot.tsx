import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";

export interface Series {
  label: string;
  /** Of the palette in the style sheet. */
  color: number;
  style: "steps" | "line" | "dots";
  values: Array<number | null>;
}

export interface PlotData {
  /** In rising order. */
  x: number[];
  series: Series[];
  xText: (x: number) => string;
  yText: (y: number) => string;
  /** The allowed distances between the labels of the x axis. */
  xSteps: number[];
  xRange?: [number, number];
  yTicks?: number[];
  logarithmic?: boolean;
  /** Where the user's own launch is on the x axis. */
  marks?: number[];
}

const HEIGHT = 220;

function optionsFor(data: PlotData, host: HTMLElement, onCursor: (index?: number) => void) {
  const theme = getComputedStyle(host);
  const color = (name: string) => theme.getPropertyValue(`--${name}`);
  const axis: uPlot.Axis = {
    stroke: color("muted"),
    font: `11px ${theme.fontFamily}`,
    grid: { stroke: color("line"), width: 1 },
    ticks: { show: false },
  };
  const { xRange, yTicks } = data;
  return {
    width: host.clientWidth,
    height: HEIGHT,
    padding: [8, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    scales: {
      x: { time: false, ...(xRange && { range: xRange }) },
      y: data.logarithmic
        ? { distr: 3, log: 2 }
        : { range: (_plot, _least, most) => [0, (yTicks?.at(-1) ?? most) * 1.04 || 1] },
    },
    axes: [
      { ...axis, size: 28, space: 56, incrs: data.xSteps, values: (_, at) => at.map(data.xText) },
      {
        ...axis,
        size: yTicks ? 42 : 60,
        splits: yTicks,
        values: (_, at) => at.map((y: number | null) => (y === null ? "" : data.yText(y))),
      },
    ],
    series: [{}, ...data.series.map((it) => styleOf(it, data, color(`series-${it.color}`)))],
    hooks: {
      setCursor: [(plot) => onCursor(plot.cursor.idx ?? undefined)],
      draw: [(plot) => data.marks?.forEach((mark) => drawMark(plot, mark, color("text")))],
    },
  } satisfies uPlot.Options;
}

function drawMark(plot: uPlot, mark: number, color: string): void {
  const { ctx, bbox } = plot;
  const x = plot.valToPos(mark, "x", true);
  if (x < bbox.left - 1 || x > bbox.left + bbox.width + 1) return;
  ctx.fillStyle = color;
  ctx.fillRect(Math.round(x), bbox.top, devicePixelRatio, bbox.height);
}

function styleOf(series: Series, data: PlotData, stroke: string): uPlot.Series {
  if (series.style === "dots") {
    return { paths: () => null, points: { show: true, size: 6, width: 0, fill: `${stroke}80` } };
  }
  if (series.style === "line") {
    return { stroke, width: 2, spanGaps: true, points: { show: true, size: 7, fill: stroke } };
  }
  // Cards often have the same curve, and the gaps let those beneath show through.
  const twins = data.series
    .slice(0, data.series.indexOf(series))
    .filter(({ values }) => values.join() === series.values.join()).length;
  const dash = twins === 0 ? undefined : [10 / twins, 20 - 10 / twins];
  const paths = uPlot.paths.stepped?.({ align: -1 });
  return { stroke, width: 2, dash, paths, points: { show: false } };
}

function Readout({ data, index }: { data: PlotData; index: number }) {
  const x = data.x[index];
  if (x === undefined) return null;
  const lines = data.series.filter((it) => it.style !== "dots");
  return (
    <div class={index < data.x.length / 2 ? "readout right" : "readout"} role="status">
      <strong>{data.xText(x)}</strong>
      {lines.map(({ label, color, values }) => {
        const value = values[data.x.indexOf(x)];
        return (
          <div>
            <i class={`swatch series-${color}`} /> <span>{label}</span>
            <b>{value == null ? "–" : data.yText(value)}</b>
          </div>
        );
      })}
    </div>
  );
}

/** The pointer and the arrow keys both read values off it. */
export function Plot({ title, data }: { title: string; data: PlotData }) {
  const host = useRef<HTMLDivElement>(null);
  const [index, setIndex] = useState<number>();

  useEffect(() => {
    const element = host.current;
    if (element === null) return undefined;
    let plot: uPlot | undefined;
    const draw = () => {
      plot?.destroy();
      const columns = data.series.map((series) => series.values);
      plot = new uPlot(optionsFor(data, element, setIndex), [data.x, ...columns], element);
    };
    draw();
    const width = new ResizeObserver(() => {
      plot?.setSize({ width: element.clientWidth, height: HEIGHT });
    });
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    width.observe(element);
    scheme.addEventListener("change", draw);
    return () => {
      width.disconnect();
      scheme.removeEventListener("change", draw);
      plot?.destroy();
    };
  }, [data]);

  const onKeyDown = ({ key }: KeyboardEvent) => {
    const here = data.x[index ?? -1] ?? -Infinity;
    const next = data.x.findIndex((x) => x > here);
    if (key === "ArrowRight" && next >= 0) setIndex(next);
    if (key === "ArrowLeft") setIndex(Math.max(data.x.indexOf(here) - 1, 0));
  };
  return (
    <figure
      class="plot"
      tabIndex={0}
      aria-label={title}
      onKeyDown={onKeyDown}
      onBlur={() => setIndex(undefined)}
    >
      <figcaption>
        {title}{" "}
        {data.marks?.[0] !== undefined && (
          <span class="muted">│ now {data.marks.map(data.xText).join(", ")}</span>
        )}
      </figcaption>
      <div ref={host} class="canvas" />
      {index !== undefined && <Readout data={data} index={index} />}
    </figure>
  );
}
