import { useState } from "preact/hooks";

import { useCall } from "../api/answer";
import { call } from "../api/client";
import { forgetFleet, idOf } from "../api/fleet";
import { mayWrite, useSession } from "../api/session";
import type { Profile } from "../api/types";
import { counted } from "../format";
import { PasteBox } from "../parts/controls";
import { Await, Card, Failure, Notice, Page } from "../parts/layout";
import { Table } from "../parts/table";
import { link } from "../route";
import { LIMIT_COLUMNS } from "./devices";

function Preview({ devices, current }: { devices: Profile[]; current: boolean }) {
  const [error, setError] = useState<Error>();
  const allowed = mayWrite(useSession());
  const store = async () => {
    await call("Put", { records: devices.map((device) => ({ device })) });
    forgetFleet();
    const ids = devices.map(idOf);
    location.hash =
      ids.length === 1 ? link("device", { id: ids }) : link("devices", { in: "imported" });
  };
  const button = (
    <button class="primary" disabled={!allowed || !current} onClick={() => store().catch(setError)}>
      Store {counted(devices.length, "GPU")}
    </button>
  );
  return (
    <Card title="Found in the listing" aside={button}>
      {error && <Failure error={error} />}
      {!allowed && <Notice>Storing needs your own link, or a token that may write.</Notice>}
      <Table
        rows={devices.map((profile) => ({ profile }))}
        columns={[{ title: "GPU", kind: "name", cell: (it) => it.profile.name }, ...LIMIT_COLUMNS]}
      />
      {[...new Set(devices.flatMap((device) => device.notes))].map((note) => (
        <Notice>{note}</Notice>
      ))}
    </Card>
  );
}

export function PastePage() {
  const [listing, setListing] = useState("");
  const isBlank = listing.trim() === "";
  const answer = useCall("Devices", isBlank ? null : { gpus: [{ listing }] });
  return (
    <Page
      title="Paste a listing"
      lead="Learn a GPU that you do not have from its owner’s bug report."
      back={["Devices", link("devices")]}
    >
      <PasteBox
        label="Listing"
        placeholder="The output of deviceQuery, nvidia-smi or gpuprobe devices --json"
        text={listing}
        onText={setListing}
      />
      {!isBlank && (
        <Await answer={answer}>
          {({ devices }) => <Preview devices={devices} current={!answer.loading} />}
        </Await>
      )}
    </Page>
  );
}
