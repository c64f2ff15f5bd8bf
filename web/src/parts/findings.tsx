import type { CheckResult, Finding } from "../api/types";
import { quantity, sentence } from "../format";
import { Badge, type Tone } from "./layout";

const VERDICTS = {
  ok: ["good", "Runs"],
  fails: ["bad", "Fails"],
  unknown: ["plain", "Unknown"],
} as const;

export function Verdict({ verdict }: { verdict: CheckResult["verdict"] }) {
  const [tone, text] = VERDICTS[verdict];
  return <Badge tone={tone}>{text}</Badge>;
}

const SEVERITIES: Record<Finding["severity"], Tone> = {
  error: "bad",
  warning: "warn",
  note: "info",
};

export function Findings({ findings, unchecked }: { findings: Finding[]; unchecked?: string[] }) {
  return (
    <>
      {findings.map((finding) => (
        <div class={`finding ${SEVERITIES[finding.severity]}`}>
          <code>
            {finding.severity}[{finding.code}]
          </code>
          <strong>{sentence(finding.message)}</strong>
          <Terms
            terms={{
              Requested: finding.requested !== null && quantity(finding.requested, finding.unit),
              Limit: finding.limit !== null && quantity(finding.limit, finding.unit),
              Why: finding.why,
              Fix: finding.fix,
            }}
          />
        </div>
      ))}
      {unchecked && unchecked.length > 0 && (
        <p class="muted small">Not checked: {unchecked.join(", ")}</p>
      )}
    </>
  );
}

/** Leaves out the terms that have no text. */
export function Terms({ terms }: { terms: Record<string, string | false | null> }) {
  return (
    <dl class="terms">
      {Object.entries(terms).map(
        ([term, text]) =>
          text && (
            <>
              <dt>{term}</dt>
              <dd>{text}</dd>
            </>
          ),
      )}
    </dl>
  );
}
