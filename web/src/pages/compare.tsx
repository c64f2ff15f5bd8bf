import type { Gpu } from "../api/fleet";
import { differs, FACT_GROUPS, textsOf } from "../facts";
import { Toggle } from "../parts/controls";
import { ForGpus, whereIs } from "../parts/gpu-picker";
import { Card, Empty, Notice, Page } from "../parts/layout";
import { known } from "../parts/table";
import { link, param } from "../route";

function Comparison({ gpus }: { gpus: Gpu[] }) {
  const profiles = gpus.map((gpu) => gpu.profile);
  const groups = Object.entries(FACT_GROUPS)
    .map(([title, all]) => ({
      title,
      facts: all.filter(
        (fact) => param("differences") === "" || gpus.length < 2 || differs(fact, profiles),
      ),
    }))
    .filter(({ facts }) => facts.length > 0);
  if (groups.length === 0) return <Empty title="No known fact of these GPUs differs" />;
  return (
    <div class="scroll" tabIndex={0}>
      <table class="comparison">
        <thead>
          <tr>
            <td />
            {gpus.map((gpu) => (
              <th scope="col" class="number">
                <a href={link("device", { id: gpu.id })}>{gpu.label}</a>
                <div>{whereIs(gpu)}</div>
              </th>
            ))}
          </tr>
        </thead>
        {groups.map(({ title, facts }) => (
          <tbody>
            <tr class="group">
              <th scope="rowgroup" colSpan={gpus.length + 1}>
                {title}
              </th>
            </tr>
            {facts.map((fact) => (
              <tr class={differs(fact, profiles) ? "differs" : undefined}>
                <th scope="row">{fact.label}</th>
                {textsOf(fact, profiles).map((text) => (
                  <td class="number">{known(text)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        ))}
      </table>
    </div>
  );
}

export function ComparePage() {
  return (
    <Page
      title="Compare GPUs"
      lead="Rows that are known to differ are highlighted."
      back={["Devices", "devices"]}
      actions={<Toggle label="Differences only" name="differences" />}
    >
      <ForGpus typical={3} most={12}>
        {(gpus) => (
          <Card>
            {gpus.length < 2 && <Notice>Add another GPU to compare this one with.</Notice>}
            <Comparison gpus={gpus} />
          </Card>
        )}
      </ForGpus>
    </Page>
  );
}
