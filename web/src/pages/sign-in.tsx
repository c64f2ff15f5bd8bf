import { useState } from "preact/hooks";

import { useSession } from "../api/session";
import { keepTypedToken } from "../api/token";
import { Card, Empty, Page } from "../parts/layout";

export function SignInPage() {
  const [token, setToken] = useState("");
  const onSubmit = (event: Event) => {
    event.preventDefault();
    keepTypedToken(token.trim());
    location.reload();
  };
  const lead = useSession().status && "Anyone on this machine may see its devices, and no more.";
  return (
    <Page title="Sign in" lead={lead}>
      <Card>
        <Empty title="Kernels and activity are private" command="gpuprobe dashboard">
          Open the link that this command prints, or enter one of the daemon’s tokens.
        </Empty>
        <form class="sign-in" onSubmit={onSubmit}>
          <input
            type="password"
            aria-label="Token"
            placeholder="Token"
            required
            pattern=" *[!-~]+ *"
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
          <button class="primary">Sign in</button>
        </form>
      </Card>
    </Page>
  );
}
