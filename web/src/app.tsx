import type { ComponentType } from "preact";
import {
  useEffect,
  useErrorBoundary,
  useLayoutEffect,
  useReducer,
  useRef,
  useState,
} from "preact/hooks";

import { mayRead, SessionContext, useFollowedSession, type Session } from "./api/session";
import { signOut, takeTokenFromLink } from "./api/token";
import { ActivityPage } from "./pages/activity";
import { CalculatorPage } from "./pages/calculator";
import { ComparePage } from "./pages/compare";
import { DevicePage } from "./pages/device";
import { DevicesPage } from "./pages/devices";
import { ExplainPage } from "./pages/explain";
import { HistoryPage } from "./pages/history";
import { KernelPage } from "./pages/kernel";
import { ProgramPage } from "./pages/program";
import { ProgramsPage } from "./pages/programs";
import { SignInForm, SignInPage } from "./pages/sign-in";
import { SpecPage } from "./pages/spec";
import { ChoicesPage, KernelsPage, SpecsPage } from "./pages/stored";
import { Dialog, Empty, Failure, Notice, Page } from "./parts/layout";
import { WithReceipt } from "./parts/write";
import { currentPath, HOME, link, rememberView } from "./route";

/** The pages by path, under their place in the menu, which leads to the first. */
const SECTIONS: Record<string, Record<string, ComponentType>> = {
  Programs: { programs: ProgramsPage, program: ProgramPage },
  Kernels: {
    kernels: KernelsPage,
    kernel: KernelPage,
    specs: SpecsPage,
    spec: SpecPage,
    choices: ChoicesPage,
    history: HistoryPage,
  },
  Devices: { devices: DevicesPage, device: DevicePage, compare: ComparePage },
  Calculator: { calculator: CalculatorPage },
  Activity: { activity: ActivityPage },
  Explain: { explain: ExplainPage },
};

const OPEN_TO_ANYONE = ["Devices", "Explain"];

const sectionOf = (path: string) =>
  Object.entries(SECTIONS).find(([, pages]) => Object.hasOwn(pages, path));

function NotFoundPage() {
  return (
    <Page title="Not found">
      <Empty title="There is no such page">
        Start from the <a href={link(HOME)}>programs</a>.
      </Empty>
    </Page>
  );
}

function View({ path, session }: { path: string; session: Session }) {
  const [crash, recover] = useErrorBoundary() as [Error | undefined, () => void];
  if (crash) return <Failure error={crash} retry={recover} />;
  const [section, pages] = sectionOf(path) ?? [];
  const isOpen = mayRead(session) || (session.status && OPEN_TO_ANYONE.includes(section ?? ""));
  const Content = isOpen ? (pages?.[path] ?? NotFoundPage) : SignInPage;
  return (
    <div class="view">
      {session.error && <Failure error={session.error} />}
      {session.tokenRefused && <RefusedToken />}
      {(session.status || !session.error) && <Content />}
    </div>
  );
}

const RefusedToken = () => (
  <Notice tone="warn">
    That token is wrong, or from before the daemon restarted. Sign in again, and this view returns.
  </Notice>
);

/** Signs in over the page, which keeps its view and its pasted text. */
function SignInButton({ session }: { session: Session }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button onClick={() => setOpen(true)}>Sign in</button>
      {open && (
        <Dialog title="Sign in" onClose={() => setOpen(false)}>
          {session.tokenRefused && <RefusedToken />}
          <SignInForm />
        </Dialog>
      )}
    </>
  );
}

function Identity({ session }: { session: Session }) {
  const { status } = session;
  return (
    <div class="identity">
      {status && (
        <span class="muted" title={`gpuprobed ${status.version}`}>
          {status.node} · {status.role}
        </span>
      )}
      {mayRead(session) ? (
        <button onClick={signOut}>Sign out</button>
      ) : (
        <SignInButton session={session} />
      )}
    </div>
  );
}

export function App() {
  const [, render] = useReducer<number, unknown>((renders) => renders + 1, 0);
  const main = useRef<HTMLElement>(null);
  const path = currentPath();
  const shown = useRef(path);
  const session = useFollowedSession();
  useEffect(rememberView);

  useLayoutEffect(() => {
    const onChange = ({ oldURL }: HashChangeEvent) => {
      takeTokenFromLink(oldURL.slice(oldURL.indexOf("#")));
      render(null);
    };
    addEventListener("hashchange", onChange);
    return () => removeEventListener("hashchange", onChange);
  }, []);

  useEffect(() => {
    if (shown.current === path) return;
    shown.current = path;
    scrollTo(0, 0);
    main.current?.focus({ preventScroll: true });
  }, [path]);

  return (
    <>
      <header class="top">
        <button class="skip" onClick={() => main.current?.focus()}>
          Skip to the content
        </button>
        <a class="brand" href={link(HOME)}>
          <img src="icon.svg" alt="" width={24} height={24} /> gpuprobe
        </a>
        <nav aria-label="Sections">
          {Object.entries(SECTIONS).map(([name, pages]) => (
            <a
              href={link(Object.keys(pages)[0] ?? "")}
              aria-current={name === sectionOf(path)?.[0] ? "page" : undefined}
            >
              {name}
            </a>
          ))}
        </nav>
        {session && <Identity session={session} />}
      </header>
      <main ref={main} tabIndex={-1}>
        {session && (
          <SessionContext.Provider value={session}>
            <WithReceipt>
              <View key={path} path={path} session={session} />
            </WithReceipt>
          </SessionContext.Provider>
        )}
      </main>
    </>
  );
}
