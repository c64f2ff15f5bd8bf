import { createHash } from "node:crypto";
import { join } from "node:path";

import type { Input, Stored } from "../../web/src/api/client";
import type { Launch } from "../../web/src/api/types";
import { BUILD, SOURCE, type Daemon } from "./harness";

type Sample = Input<Stored>;

export const H100 = "NVIDIA H100 80GB HBM3";

export function image(name: string, arch: string, registers: number, static_shared = 0): Sample {
  const kind = arch.startsWith("compute_") ? "ptx" : "cubin";
  const resources = { registers, static_shared, stack: 0, parameter_bytes: 32 };
  return { kernel: { id: `${name}@${arch}`, name, arch, image: kind, ...resources } };
}

/** Stores the images as the current build of a program, and returns the build's name. */
export async function storeBuild(daemon: Daemon, name: string, images: Sample[]): Promise<string> {
  const kernels = images.map(({ kernel }) => kernel?.id ?? "");
  const id = createHash("sha256")
    .update([name, ...kernels].join())
    .digest("hex")
    .slice(0, 32);
  await daemon.call("Put", { records: [...images, { binary: { id, name, kernels } }] });
  return (await daemon.call("Programs", { name })).programs[0]?.builds[0]?.name ?? "";
}

/** A catalog card, as if a node had probed it. */
export async function probed(daemon: Daemon, model: string, node: string, driver_version: string) {
  const [profile] = (await daemon.call("Devices", { gpus: [{ name: model }] })).devices;
  const place = { node, index: 0, uuid: `GPU-${node}`, driver_version };
  const device = { ...profile, ...place, source: "probed", reference: null, notes: [] } as const;
  return { device } as Sample;
}

/** A launch as `gpuprobe run` reports it, with the service's own findings. */
export async function seen(daemon: Daemon, launch: Input<Launch>, repaired = false) {
  const { results } = await daemon.call("Check", { gpus: [{ name: H100 }], launches: [launch] });
  const { verdict, findings } = results[0] ?? {};
  const outcome = { verdict, findings, repaired, count: 3 };
  return { launch: { program: "train", gpu: H100, launch, ...outcome } } as Sample;
}

/** The recorded H100's kernels, a few for older cards, a spec, and made-up tuning results. */
export async function storeSamples(daemon: Daemon) {
  daemon.gpuprobe("inspect", join(BUILD, "test-kernels/h100.cubin"), "--store");
  daemon.gpuprobe("params", "add", join(SOURCE, "examples/hvm.toml"));
  const trials = Object.entries({ 64: 0.9, 128: 0.5, 256: 0.25, 512: 0.4 }).map(
    ([block, time_ms]): Sample => ({
      choice: {
        kernel: "saxpy@sm_90",
        kernel_name: "saxpy",
        gpu: H100,
        kind: "measured",
        size_class: 20,
        values: { block },
        time_ms,
      },
    }),
  );
  await daemon.call("Put", {
    records: [
      ...["sm_61", "sm_75", "sm_80", "sm_90"].map((arch) => image("saxpy", arch, 16)),
      ...trials,
      await probed(daemon, "rtx 4090", "render-1", "535.183.01"),
    ],
  });
  await daemon.call("Put", {
    records: [await probed(daemon, "rtx 4090", "render-1", "550.54.15")],
  });
}
