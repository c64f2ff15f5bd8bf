// Generated from the C++ shapes by `cmake --build build --target web-types`.

export type Dim3 = [number, number, number];

export interface Methods {
  Check: { request: CheckRequest; response: CheckResponse };
  Suggest: { request: SuggestRequest; response: SuggestResponse };
  Bind: { request: BindRequest; response: BindResponse };
  Fit: { request: FitRequest; response: FitResponse };
  Occupancy: { request: OccupancyRequest; response: OccupancyResponse };
  Explain: { request: ExplainRequest; response: ExplainResponse };
  Devices: { request: DevicesRequest; response: DevicesResponse };
  Status: { request: StatusRequest; response: StatusResponse };
  Put: { request: PutRequest; response: PutResponse };
  List: { request: ListRequest; response: ListResponse };
  Delete: { request: DeleteRequest; response: DeleteResponse };
  Watch: { request: WatchRequest; response: WatchResponse };
  Sync: { request: SyncRequest; response: SyncResponse };
}

export interface Binary {
  id: string;
  name: string;
  images: Array<string>;
  kernels: Array<string>;
}

export interface BindRequest {
  kernel: string;
}

export interface BindResponse {
  choices: Array<Choice>;
  store: string;
}

export interface Cause {
  kind: string;
  message: string;
  fix: string;
  evidence: string;
  findings: Array<Finding>;
}

export interface CheckRequest {
  gpus: Array<GpuRef>;
  kernels: Array<Kernel>;
  launches: Array<Launch>;
  runtime_version: number | null;
  cuda_version: number | null;
}

export interface CheckResponse {
  results: Array<CheckResult>;
  store: string;
}

export interface CheckResult {
  gpu: string;
  kernel: string;
  verdict: "unknown" | "ok" | "fails";
  cuda_error: string | null;
  blocks_per_sm: number | null;
  findings: Array<Finding>;
  unchecked: Array<string>;
  arch: string | null;
  fixed: Launch | null;
  node: string | null;
}

export interface Choice {
  kernel: string;
  spec: string;
  gpu: string;
  size_class: number | null;
  values: { [key: string]: number };
  kind: "pinned" | "measured" | "bad";
  time_ms: number | null;
  compute_capability: string | null;
  multiprocessors: number | null;
  kernel_name: string;
  note: string;
}

export interface CodeTraits {
  instructions: number;
  per_thread: Work;
  per_block: Work;
  block_items: number;
  tree_barriers: number;
  uneven: boolean;
  first_warp: Work;
  peer_instructions: number;
}

export interface DeleteRequest {
  keys: Array<string>;
}

export interface DeleteResponse {
  deleted: number;
  revision: number;
  store: string;
}

export interface DevicesRequest {
  gpus: Array<GpuRef>;
}

export interface DevicesResponse {
  devices: Array<Profile>;
  probe_error: string | null;
  store: string;
}

export interface ExplainRequest {
  log: string;
  gpus: Array<GpuRef>;
  kernels: Array<Kernel>;
}

export interface ExplainResponse {
  certain: boolean;
  causes: Array<Cause>;
  store: string;
  cuda_error: string | null;
  gpu: string | null;
  next_steps: Array<string>;
  notes: Array<string>;
}

export interface Finding {
  code: string;
  severity: "error" | "warning" | "note";
  message: string;
  requested: number | null;
  limit: number | null;
  fix: string;
  unit: string;
  why: string;
}

export interface FitRequest {
  gpus: Array<GpuRef>;
  spec: Spec | null;
  name: string;
  elements: number | null;
}

export interface FitResponse {
  results: Array<FitResult>;
  common: { [key: string]: number };
  store: string;
}

export interface FitResult {
  gpu: string;
  values: { [key: string]: number };
  opt_in: number | null;
  limited_by: { [key: string]: string };
  basis: "model" | "pinned" | "measured" | "transferred" | null;
  verdict: "unknown" | "ok" | "fails";
  unchecked: Array<string>;
  findings: Array<Finding>;
  launch: Launch | null;
  reason: string | null;
  nearest: { [key: string]: number };
  compute_capability: string | null;
  global_memory: number | null;
  notes: Array<string>;
  other_launches: Array<Launch>;
}

export interface GpuRef {
  name: string;
  listing: string;
  profile: Profile | null;
  multiprocessors: number | null;
  free_memory: number | null;
}

export interface Kernel {
  name: string;
  demangled: string;
  arch: string;
  registers: number | null;
  static_shared: number | null;
  stack: number | null;
  max_threads: number | null;
  id: string;
  image: "described" | "cubin" | "ptx";
  launch_bounds: number | null;
  required_block: Dim3 | null;
  cluster: Dim3 | null;
  explicit_cluster: boolean;
  max_cluster_size: number | null;
  parameter_bytes: number | null;
  barriers: number | null;
  ptx_version: number | null;
  toolkit: number | null;
  unbounded_stack: boolean;
  null_call: string | null;
  pointers: Array<PointerNeed>;
  traits: CodeTraits | null;
  unlinked: boolean;
  dropped_code: boolean;
  module: number;
  absent_from: Array<string>;
  grid_counts_clusters: boolean;
  device_runtime: boolean;
  launches_graphs: boolean;
  max_blocks_per_sm: number | null;
  compression_cuda: number | null;
  module_globals: number;
  calls_printf: boolean;
  calls_malloc: boolean;
}

export interface Launch {
  kernel: string;
  grid: Dim3 | null;
  block: Dim3 | null;
  dynamic_shared: number;
  opt_in: number | null;
  cluster: Dim3 | null;
  non_portable_cluster: boolean;
  cooperative: boolean;
  global_memory: number | null;
  pointers: Array<Pointer>;
  carveout: number | null;
  memory: ProgramMemory | null;
}

export interface ListRequest {
  kind: "device" | "kernel" | "binary" | "spec" | "choice" | "launch" | null;
  subject: string | null;
  search: string;
  keys: Array<string>;
  newest_first: boolean;
  page_size: number;
  cursor: number | null;
}

export interface ListResponse {
  records: Array<Record>;
  next_cursor: number | null;
  total: number;
  store: string;
}

export interface Node {
  name: string;
  last_seen: number;
  stale: boolean;
  version: string;
}

export interface OccupancyPoint {
  value: number;
  blocks_per_sm: number;
  warps_per_sm: number;
}

export interface OccupancyRequest {
  gpus: Array<GpuRef>;
  kernels: Array<Kernel>;
  launch: Launch;
}

export interface OccupancyResponse {
  results: Array<OccupancyResult>;
  store: string;
}

export interface OccupancyResult {
  gpu: string;
  blocks_per_sm: number | null;
  warps_per_sm: number | null;
  max_warps_per_sm: number | null;
  limited_by: Array<string>;
  by_block: Array<OccupancyPoint>;
  by_registers: Array<OccupancyPoint>;
  by_shared: Array<OccupancyPoint>;
}

export interface OtherKernel {
  name: string;
  kernel: SpecKernel;
  launch: SpecLaunch;
}

export interface Parameter {
  name: string;
  values: Array<number>;
  min: number | null;
  max: number | null;
  step: number | null;
  power_of_two: boolean;
}

export interface Pointer {
  name: string;
  address: number;
  type: string;
  pitch: number | null;
  texture: boolean;
  parameter: number | null;
}

export interface PointerNeed {
  parameter: number;
  alignment: number;
  offset: number;
}

export interface Problem {
  elements: Dim3;
  multiple_of: number;
  max_block: number;
  shared_per_thread: number;
  shared_per_block: number;
  grid_stride: boolean;
  cooperative: boolean;
  any_block_size: boolean;
}

export interface Profile {
  name: string;
  compute_capability: string | null;
  source: "imported" | "probed" | "catalog" | "architecture";
  uuid: string | null;
  index: number | null;
  node: string | null;
  driver_version: string | null;
  cuda_version: number | null;
  multiprocessors: number | null;
  global_memory: number | null;
  free_memory: number | null;
  shared_per_block: number | null;
  shared_per_block_optin: number | null;
  shared_per_multiprocessor: number | null;
  reserved_shared_per_block: number | null;
  registers_per_block: number | null;
  registers_per_multiprocessor: number | null;
  max_registers_per_thread: number | null;
  warp_size: number | null;
  max_threads_per_block: number | null;
  max_threads_per_multiprocessor: number | null;
  max_blocks_per_multiprocessor: number | null;
  max_block: Dim3 | null;
  max_grid: Dim3 | null;
  texture_alignment: number | null;
  texture_pitch_alignment: number | null;
  max_pitch: number | null;
  constant_memory: number | null;
  l2_cache: number | null;
  cooperative_launch: boolean | null;
  cluster_launch: boolean | null;
  watchdog: boolean | null;
  integrated: boolean | null;
  sources: { [key: string]: "imported" | "probed" | "catalog" | "architecture" };
  attributes: { [key: string]: number };
  reference: string | null;
  notes: Array<string>;
}

export interface ProgramMemory {
  allocated: number;
  small_allocations: number;
  module_globals: number;
  stack: number | null;
  heap: number | null;
  calls_printf: boolean;
  calls_malloc: boolean;
  reclaimable: number;
}

export interface PutRequest {
  records: Array<Record>;
}

export interface PutResponse {
  keys: Array<string>;
  changed: number;
  revision: number;
  store: string;
}

export interface Record {
  key: string;
  owner: string;
  origin: string;
  revision: number;
  deleted: boolean;
  updated_at: number;
  device: Profile | null;
  kernel: Kernel | null;
  binary: Binary | null;
  spec: Spec | null;
  choice: Choice | null;
  launch: SeenLaunch | null;
}

export interface SeenLaunch {
  program: string;
  gpu: string;
  launch: Launch;
  count: number;
  verdict: "unknown" | "ok" | "fails";
  repaired: boolean;
  findings: Array<Finding>;
}

export interface Spec {
  name: string;
  parameters: Array<Parameter>;
  maximize: Array<string>;
  constraints: Array<string>;
  kernel: SpecKernel;
  launch: SpecLaunch;
  lines: { [key: string]: number };
  other_kernels: Array<OtherKernel>;
  file_kernels: Array<Kernel>;
  memory: ProgramMemory | null;
}

export interface SpecKernel {
  registers: string | null;
  static_shared: string | null;
  stack: string | null;
  launch_bounds: string | null;
  images: Array<Kernel>;
}

export interface SpecLaunch {
  grid: Array<string>;
  block: Array<string>;
  cluster: Array<string>;
  dynamic_shared: string | null;
  global_memory: string | null;
  cooperative: boolean;
  non_portable_cluster: boolean;
}

export type StatusRequest = { [key: string]: never };

export interface StatusResponse {
  version: string;
  node: string;
  store: string;
  revision: number;
  records: { [key: string]: number };
  role: string;
  nodes: Array<Node>;
}

export interface SuggestRequest {
  gpus: Array<GpuRef>;
  kernels: Array<Kernel>;
  kernel: string;
  problem: Problem;
}

export interface SuggestResponse {
  results: Array<SuggestResult>;
  store: string;
}

export interface SuggestResult {
  gpu: string;
  grid: Dim3 | null;
  block: Dim3 | null;
  dynamic_shared: number | null;
  basis: "model" | "pinned" | "measured" | "transferred" | null;
  opt_in: number | null;
  blocks_per_sm: number | null;
  reason: string | null;
}

export interface SyncRequest {
  node: string;
  version: string;
  records: Array<Record>;
  after_revision: number | null;
  gpus: Array<string>;
  wait_ms: number;
}

export interface SyncResponse {
  records: Array<Record>;
  revision: number;
  identity: number;
  newest: number;
  store: string;
}

export interface WatchRequest {
  after_revision: number;
  kinds: Array<"device" | "kernel" | "binary" | "spec" | "choice" | "launch">;
  wait_ms: number;
}

export interface WatchResponse {
  records: Array<Record>;
  revision: number;
  store: string;
}

export interface Work {
  instructions: number;
  memory_accesses: number;
  shared_accesses: number;
  slow_math: number;
  load_waits: number;
  barriers: number;
  block_atomics: number;
}
