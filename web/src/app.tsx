import type { ComponentType } from "preact";
import { useEffect, useErrorBoundary, useReducer, useRef } from "preact/hooks";

import { useLoad } from "./api/answer";
import { loadSession, roleOf, SessionContext, type Session } from "./api/session";
import { forgetToken, takeTokenFromLink } from "./api/token";
import { ActivityPage } from "./pages/activity";
import { CalculatorPage } from "./pages/calculator";
import { ComparePage } from "./pages/compare";
import { DevicePage } from "./pages/device";
import { DevicesPage } from "./pages/devices";
import { KernelPage } from "./pages/kernel";
import { PastePage } from "./pages/paste";
import { PortabilityPage } from "./pages/portability";
import { SignInPage } from "./pages/sign-in";
import { SpecPage } from "./pages/spec";
import { BinariesPage, ChoicesPage, KernelsPage, SpecsPage } from "./pages/stored";
import { Await, Empty, Failure, Notice, Page } from "./parts/layout";
import { currentPath, link } from "./route";

/** The pages by path, under their place in the menu, which leads to the first. */
const SECTIONS: Record<string, Record<string, ComponentType>> = {
  Devices: { devices: DevicesPage, device: DevicePage, compare: ComparePage, paste: PastePage },
  Kernels: {
    kernels: KernelsPage,
    kernel: KernelPage,
    binaries: BinariesPage,
    specs: SpecsPage,
    spec: SpecPage,
    choices: ChoicesPage,
  },
  Calculator: { calculator: CalculatorPage },
  Portability: { portability: PortabilityPage },
  Activity: { activity: ActivityPage },
};

const sectionOf = (path: string) =>
  Object.entries(SECTIONS).find(([, pages]) => Object.hasOwn(pages, path));

function NotFoundPage() {
  return (
    <Page title="Not found">
      <Empty title="There is no such page">
        Start from the <a href={link("devices")}>devices</a>.
      </Empty>
    </Page>
  );
}

function View({ path, session }: { path: string; session: Session }) {
  const [crash, recover] = useErrorBoundary() as [Error | undefined, () => void];
  if (crash) return <Failure error={crash} retry={recover} />;
  const [section, pages] = sectionOf(path) ?? [];
  const isOpen = session.status && (section === "Devices" || roleOf(session) !== "anonymous");
  const Content = isOpen ? (pages?.[path] ?? NotFoundPage) : SignInPage;
  return (
    <SessionContext.Provider value={session}>
      {session.tokenRefused && (
        <Notice tone="warn">
          That token is wrong, or from before the daemon restarted. Run gpuprobe dashboard again.
        </Notice>
      )}
      <Content />
    </SessionContext.Provider>
  );
}

function Identity({ session }: { session: Session }) {
  const signOut = () => {
    forgetToken();
    location.reload();
  };
  const { status } = session;
  return (
    <div class="identity">
      {status && (
        <span class="muted" title={`gpuprobed ${status.version}`}>
          {status.node} · {status.role}
        </span>
      )}
      {roleOf(session) !== "anonymous" && <button onClick={signOut}>Sign out</button>}
    </div>
  );
}

export function App() {
  const [, render] = useReducer<number, unknown>((renders) => renders + 1, 0);
  const main = useRef<HTMLElement>(null);
  const path = currentPath();
  const shown = useRef(path);
  // Asked again for each page, which keeps the counts and the nodes fresh.
  const session = useLoad(loadSession, path);

  useEffect(() => {
    const onChange = () => (takeTokenFromLink() ? location.reload() : render(null));
    addEventListener("hashchange", onChange);
    render(null);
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
        <a class="brand" href={link("devices")}>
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
        {session.value && <Identity session={session.value} />}
      </header>
      <main ref={main} tabIndex={-1}>
        <Await answer={session}>{(value) => <View key={path} path={path} session={value} />}</Await>
      </main>
    </>
  );
}
