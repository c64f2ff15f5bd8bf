import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";

import type { Answer } from "../api/answer";
import { sentence } from "../format";
import { param, setParams } from "../route";

interface InputProps {
  label: string;
  /** The service's name for the field, by which an error finds it. */
  name: string;
  placeholder?: string;
}

interface Editable {
  text: string;
  onText: (text: string) => void;
}

export function TextInput({
  label,
  name,
  placeholder,
  text,
  onText,
}: InputProps & Editable): VNode {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        name={name}
        value={text}
        placeholder={placeholder}
        spellcheck={false}
        autocomplete="off"
        onInput={(event) => onText(event.currentTarget.value)}
      />
    </label>
  );
}

interface FieldProps extends InputProps {
  /** Its name in the URL, where that is not the service's. */
  inUrl?: string;
  initial?: string;
}

export function Field({ initial, name, inUrl = name, ...input }: FieldProps): VNode {
  const onText = (text: string): void => setParams({ [inUrl]: text, after: null });
  return <TextInput {...input} name={name} text={param(inUrl, initial)} onText={onText} />;
}

/** Pages print dimensions as 32 × 8, and the service reads 32x8. */
export const plainDimensions = (text: string): string => text.trim().replace(/\s*[×x]\s*/g, "x");

/** What a Field holds, for the service to read. Undefined when it is blank. */
export const typed = (name: string, initial?: string): string | undefined =>
  plainDimensions(param(name, initial)) || undefined;

/** Commas separate dimensions, but 65,536 may well mean one number, so this asks. */
export function CommaQuestion({ name }: { name: string }): VNode | null {
  const text = param(name).trim();
  if (!/^\d{1,3}(,\d{3})+$/.test(text)) return null;
  const number = text.replaceAll(",", "");
  return (
    <div class="notice warn" role="note">
      <span>
        The {name} {text} is read as {text.replaceAll(",", " × ")}. Did you mean one number?
      </span>
      <button onClick={() => setParams({ [name]: number })}>Use {number}</button>
    </div>
  );
}

interface SelectProps {
  label: string;
  name: string;
  /** The labels by value. The first is the default. */
  options: Record<string, string>;
}

export function Select({ label, name, options }: SelectProps): VNode {
  return (
    <select
      aria-label={label}
      value={param(name, Object.keys(options)[0])}
      onChange={(event) => setParams({ [name]: event.currentTarget.value, after: null })}
    >
      {Object.entries(options).map(([value, text]) => (
        <option value={value}>{text}</option>
      ))}
    </select>
  );
}

export function Search({ label }: { label: string }) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={param("q")}
      onInput={(event) => setParams({ q: event.currentTarget.value || null, after: null })}
    />
  );
}

export function Toggle({ label, name }: { label: string; name: string }) {
  return (
    <label class="toggle">
      <input
        type="checkbox"
        checked={param(name) !== ""}
        onChange={(event) => setParams({ [name]: event.currentTarget.checked ? "1" : null })}
      />
      {label}
    </label>
  );
}

export interface Tab {
  label: string;
  href: string;
  current: boolean;
  count?: string;
}

export function Tabs({ label, tabs }: { label: string; tabs: Tab[] }) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a href={tab.href} aria-current={tab.current ? "true" : undefined}>
          {tab.label} {tab.count && <span class="muted">{tab.count}</span>}
        </a>
      ))}
    </nav>
  );
}

export interface Option {
  value: string;
  label: string;
  detail: string;
}

interface ComboboxProps {
  label: string;
  /** Null until it is first opened, so that nothing is searched before. */
  text: string | null;
  options: Option[];
  /** Of the search that gives the options. */
  answer: Answer<unknown>;
  /** What to say when there are no options. */
  empty?: string;
  onText: (text: string) => void;
  onPick: (value: string) => void;
}

function keepOnScreen(list: HTMLElement | null) {
  if (list === null) return;
  const overflow = list.getBoundingClientRect().right - document.body.clientWidth + 8;
  list.style.marginLeft = `${Math.min(-overflow, 0)}px`;
}

export function Combobox(props: ComboboxProps): VNode {
  const { label, text, options, answer, empty = "Nothing matches", onText, onPick } = props;
  const busy = answer.loading;
  const excuse = answer.error ? sentence(answer.error.message) : busy ? "Searching…" : empty;
  const id = useId();
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(0);
  const pick = (option: Option | undefined) => {
    if (option === undefined) return;
    setOpen(false);
    onText("");
    onPick(option.value);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") setOpen(false);
    if (event.key === "Enter" && open && !busy) pick(options[active]);
    if (step === undefined) return;
    event.preventDefault();
    setActive(open ? (active + step + options.length) % Math.max(options.length, 1) : 0);
    setOpen(true);
  };
  return (
    <div class="combobox">
      <input
        role="combobox"
        aria-label={label}
        aria-expanded={open}
        aria-controls={id}
        aria-activedescendant={open ? `${id}-${active}` : undefined}
        placeholder={`${label}…`}
        autocomplete="off"
        value={text ?? ""}
        onFocus={() => onText(text ?? "")}
        onInput={(event) => {
          onText(event.currentTarget.value);
          setActive(0);
          setOpen(true);
        }}
        onClick={() => setOpen(true)}
        onBlur={() => setOpen(false)}
        onKeyDown={onKeyDown}
      />
      {open && (
        <ul
          ref={keepOnScreen}
          id={id}
          role="listbox"
          aria-busy={busy}
          onMouseDown={(event) => event.preventDefault()}
        >
          {options.map((option, index) => (
            <li
              id={`${id}-${index}`}
              role="option"
              aria-selected={index === active}
              onClick={() => pick(option)}
            >
              <span>{option.label}</span> <span class="muted">{option.detail}</span>
            </li>
          ))}
          {options.length === 0 && <li class="muted excuse">{excuse}</li>}
        </ul>
      )}
    </div>
  );
}

export function PasteBox({
  label,
  placeholder,
  text,
  onText,
}: Omit<InputProps, "name"> & Editable): VNode {
  return (
    <textarea
      aria-label={label}
      placeholder={placeholder}
      rows={8}
      spellcheck={false}
      value={text}
      onInput={(event) => onText(event.currentTarget.value)}
    />
  );
}
