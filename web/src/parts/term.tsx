import type { VNode } from "preact";

import { Badge, type Tone } from "./layout";

/** The words that badges show, and what each means. */
const TERMS = {
  probed: ["good", "Read from the card’s driver."],
  imported: ["info", "Read from a listing that somebody pasted or imported."],
  catalog: ["warn", "From gpuprobe’s list of cards, and not from this very card."],
  architecture: ["plain", "The same for every card of this compute capability."],
  pinned: ["info", "Somebody fixed these values for this GPU."],
  measured: ["good", "These values were timed on this GPU."],
  transferred: ["warn", "From an earlier build, or measured on another GPU or problem size."],
  model: ["plain", "Worked out from the GPU’s limits, and not measured."],
  banned: ["bad", "Somebody ruled these values out."],
  failed: ["bad", "These values failed when they were tuned."],
  served: ["good", "Programs get these values."],
  outranked: ["plain", "They would launch, but a pin or a faster measurement comes first."],
  enforced: ["info", "Programs never get these values."],
  inapplicable: ["warn", "They no longer apply, and are kept in case the cause goes away."],
} satisfies Record<string, [Tone, string]>;

export type Word = keyof typeof TERMS;

export function Term({ word }: { word: Word | null }): VNode | null {
  if (word === null) return null;
  const [tone, meaning] = TERMS[word];
  return (
    <Badge tone={tone} title={meaning}>
      {word}
    </Badge>
  );
}

/** Says in the open what badges mean, since a phone shows no tooltips. */
export function Glossary({ words }: { words: Array<Word | null> }): VNode {
  return (
    <div class="legend">
      {[...new Set(words)].map(
        (word) =>
          word && (
            <span>
              <Term word={word} /> {TERMS[word][1]}
            </span>
          ),
      )}
    </div>
  );
}
