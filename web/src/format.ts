import type { Dim3, Launch } from "./api/types";

export const UNKNOWN = "unknown";

const digits = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const significant = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });
const short = new Intl.NumberFormat("en-US", { notation: "compact" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const count = (value: number | null) => (value === null ? UNKNOWN : digits.format(value));
export const counted = (value: number, noun: string) =>
  `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
export const milliseconds = (value: number) => `${significant.format(value)} ms`;
export const percent = (value: number) => `${Math.round(value)}%`;

export function moment(time: number): string {
  return Number.isNaN(new Date(time).getTime()) ? UNKNOWN : calendar.format(time);
}

export function size(bytes: number | null): string {
  if (bytes === null) return UNKNOWN;
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${digits.format(bytes / 1024 ** power)}\u00a0${units[power]}`;
}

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
