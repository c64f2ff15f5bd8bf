import { useId, useState } from "preact/hooks";

import { param, setParams } from "../route";

interface FieldProps {
  label: string;
  /** Its name in the URL. */
  name: string;
  initial?: string;
  placeholder?: string;
}

export function Field({ label, name, initial, placeholder }: FieldProps) {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        value={param(name, initial)}
        placeholder={placeholder}
        spellcheck={false}
        autocomplete="off"
        onInput={(event) => setParams({ [name]: event.currentTarget.value })}
      />
    </label>
  );
}

/** What a Field holds, for the service to read. Undefined when it is blank. */
export const typed = (name: string, initial?: string) => param(name, initial).trim() || undefined;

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
  text: string;
  options: Option[];
  /** The options are still those of earlier text. */
  busy?: boolean;
  onText: (text: string) => void;
  onPick: (value: string) => void;
}

function keepOnScreen(list: HTMLElement | null) {
  if (list === null) return;
  const overflow = list.getBoundingClientRect().right - document.body.clientWidth + 8;
  list.style.marginLeft = `${Math.min(-overflow, 0)}px`;
}

export function Combobox({ label, text, options, busy, onText, onPick }: ComboboxProps) {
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
        value={text}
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
          {options.length === 0 && <li class="muted">Nothing matches</li>}
        </ul>
      )}
    </div>
  );
}

interface PasteBoxProps {
  label: string;
  placeholder: string;
  text: string;
  onText: (text: string) => void;
}

export function PasteBox({ label, placeholder, text, onText }: PasteBoxProps) {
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
