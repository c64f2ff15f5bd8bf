import type { Dim3, Launch, Profile, Range } from "./api/types";

export const UNKNOWN = "unknown";

const digits = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const significant = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });
const short = new Intl.NumberFormat("en-US", { notation: "compact" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** An integer above 2^53 comes from the service as text. */
export function count(value: number | string | null): string {
  if (value === null) return UNKNOWN;
  return digits.format(typeof value === "string" ? BigInt(value) : value);
}

export const counted = (value: number, noun: string) =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const milliseconds = (value: number) => `${significant.format(value)} ms`;
export const percent = (value: number) => `${Math.round(value)}%`;

export function moment(time: number): string {
  return Number.isNaN(new Date(time).getTime()) ? UNKNOWN : calendar.format(time);
}

const UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

const largestUnit = (bytes: number): number =>
  Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);

const inUnit = (bytes: number, power: number): string =>
  `${count(power === 0 ? bytes : bytes / 1024 ** power)}\u00a0${UNITS[power]}`;

/** In the largest unit that shows it exactly. */
export function size(bytes: number | null): string {
  if (bytes === null) return UNKNOWN;
  let power = Number.isSafeInteger(bytes) ? largestUnit(bytes) : 0;
  while (power > 0 && (bytes * 4) % 1024 ** power !== 0) --power;
  return inUnit(bytes, power);
}

export const roundedSize = (bytes: number | null): string =>
  bytes === null ? UNKNOWN : inUnit(bytes, largestUnit(bytes));

function estimate(value: number | null, range: Range | null, show: typeof size): string {
  if (range === null || range.low === range.high) return show(value);
  return `${show(range.low)} to ${show(range.high)}`;
}

export const memoryOf = (gpu: Profile): string =>
  estimate(gpu.global_memory, gpu.memory_range, roundedSize);
export const multiprocessorsOf = (gpu: Profile): string =>
  estimate(gpu.multiprocessors, gpu.multiprocessor_range, count);

/** The service gives units in the plural. */
export const quantity = (value: number, unit: string): string =>
  `${count(value)} ${value === 1 ? unit.replace(/^(\w+)s\b/, "$1") : unit}`;

export const assignments = (values: Record<string, number | string>): string[] =>
  Object.entries(values).map(([name, value]) => `${name}=${value}`);

/** Without the trailing ones. */
export function dimensions([x, y, z]: Dim3, separator = " × "): string {
  return (z !== 1 ? [x, y, z] : y !== 1 ? [x, y] : [x]).join(separator);
}

export const cudaVersion = (version: number) =>
  `${Math.floor(version / 1000)}.${Math.floor((version % 1000) / 10)}`;

export const modelName = (name: string) =>
  name.replace(/^(NVIDIA )?(GeForce )?/, "") || "Unnamed GPU";

/** With a capital, unless it starts with a name from code. */
export const sentence = (text: string) =>
  text.replace(/^(?!gpuprobe|nvcc|nvidia)[a-z](?=[a-z]* )/, (first) => first.toUpperCase());

export function launchText(launch: Launch): string {
  return [
    launch.grid && `grid ${dimensions(launch.grid)}`,
    launch.block && `block ${dimensions(launch.block)}`,
    launch.cluster && `cluster ${dimensions(launch.cluster)}`,
    launch.dynamic_shared > 0 && `${size(launch.dynamic_shared)} shared`,
    launch.opt_in !== null && `opt-in ${size(launch.opt_in)}`,
    launch.cooperative && "cooperative",
  ]
    .filter(Boolean)
    .join(", ");
}

export function sizeClass(bits: number | null): string {
  if (bits === null) return "any size";
  return `${short.format(Math.floor(2 ** (bits - 1)))}–${short.format(2 ** bits - 1)} elements`;
}
