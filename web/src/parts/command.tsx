import type { VNode } from "preact";
import { useState } from "preact/hooks";

const forShell = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

export const commandLine = (words: string[]): string =>
  ["gpuprobe", ...words].map(forShell).join(" ");

/** A command line, with a button that copies it. */
export function Command({ text }: { text: string }): VNode {
  const [copied, setCopied] = useState<string>();
  const copy = (): Promise<void> => navigator.clipboard.writeText(text).then(() => setCopied(text));
  return (
    <div class="command">
      <pre>{text}</pre>
      <button type="button" onClick={copy}>
        {copied === text ? "Copied" : "Copy"}
      </button>
    </div>
  );
}
