import type { VNode } from "preact";
import { useState } from "preact/hooks";

import { useSession } from "../api/session";
import { signIn } from "../api/token";
import { Card, Empty, Page } from "../parts/layout";
import { link } from "../route";

export function SignInForm(): VNode {
  const [token, setToken] = useState("");
  const onSubmit = (event: Event): void => {
    event.preventDefault();
    signIn(token.trim());
    setToken("");
  };
  return (
    <>
      <Empty title="Programs and activity are private" command="gpuprobe dashboard">
        Open the link that this command prints, or paste it here. One of the daemon’s tokens works
        too.
      </Empty>
      <form class="sign-in" onSubmit={onSubmit}>
        <input
          type="password"
          aria-label="Link or token"
          placeholder="Link or token"
          required
          pattern=" *[!-~]+ *"
          value={token}
          onInput={(event) => setToken(event.currentTarget.value)}
        />
        <button class="primary">Sign in</button>
      </form>
    </>
  );
}

export function SignInPage(): VNode {
  const lead = useSession().status && (
    <>
      Anyone on this machine may see its <a href={link("devices")}>devices</a>, and no more.
    </>
  );
  return (
    <Page title="Sign in" lead={lead}>
      <Card>
        <SignInForm />
      </Card>
    </Page>
  );
}
