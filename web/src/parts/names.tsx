import type { VNode } from "preact";

import { programOf } from "../api/kernels";
import { link } from "../route";

const ENDS_SHOWN = 110;

/** A name from code. Template instances differ near the end, so a long one loses its middle. */
export function NameLink({ name, href }: { name: string; href: string }): VNode {
  const isLong = name.length > 2 * ENDS_SHOWN;
  return (
    <a class="code name-link" href={href} title={name}>
      {isLong ? `${name.slice(0, ENDS_SHOWN)} … ${name.slice(-ENDS_SHOWN)}` : name}
    </a>
  );
}

export const buildLink = (build: string): string =>
  link("program", { name: programOf(build), build });

/** Names the build that a verdict is for. */
export function JudgedBuild({ build }: { build: string | null }): VNode {
  if (build === null) return <p class="muted small">This kernel is stored without a build.</p>;
  return (
    <p class="muted small">
      Judged as it is in the build <NameLink name={build} href={buildLink(build)} />.
    </p>
  );
}
