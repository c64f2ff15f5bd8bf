import type { CheckResult, Finding, VerdictCounts } from "../api/types";

/** The verdicts as pages show them, the worst first. */
export const GRADES = [
  { counter: "fails", tone: "bad", sign: "✕", text: "Fails" },
  { counter: "unknown", tone: "plain", sign: "?", text: "Unknown" },
  { counter: "warned", tone: "warn", sign: "!", text: "Runs, with a warning" },
  { counter: "ok", tone: "good", sign: "✓", text: "Runs" },
] as const;
export type Grade = (typeof GRADES)[number];
export const [FAILS, UNKNOWN, WARNS, RUNS] = GRADES;

export function gradeOf(verdict: CheckResult["verdict"], findings: Finding[]): Grade {
  if (verdict !== "ok") return verdict === "fails" ? FAILS : UNKNOWN;
  return findings.some(({ severity }) => severity === "warning") ? WARNS : RUNS;
}

export const worstIn = (counts: VerdictCounts): Grade =>
  GRADES.find(({ counter }) => counts[counter] > 0) ?? UNKNOWN;

export const totalOf = (counts: VerdictCounts): number =>
  GRADES.reduce((total, { counter }) => total + counts[counter], 0);
