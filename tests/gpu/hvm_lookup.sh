#!/usr/bin/env bash
# On a GPU: examples/hvm.cu launches with the values from lookup, and fails one step above them.
#
#   tests/gpu/hvm_lookup.sh [HVM_PROGRAM]    with gpuprobe and gpuprobed on PATH
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
export GPUPROBE_HOME=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$GPUPROBE_HOME"' EXIT

hvm=${1:-$GPUPROBE_HOME/hvm}
if (($# == 0)); then
  nvcc -arch=native "$root/examples/hvm.cu" -I"$root/client/include" -I"$root/core/include" \
    -L"$root/build/lib" -lgpuprobe -Xlinker -rpath="$root/build/lib" -o "$hvm"
fi

gpuprobed 2>/dev/null &
for _ in $(seq 100); do [[ -S $GPUPROBE_HOME/gpuprobe.sock ]] || sleep 0.1; done
export GPUPROBE_ADDRESS=unix:$GPUPROBE_HOME/gpuprobe.sock

# Stores the example's spec with ranges wider than any card, and sets L and G to what ran.
run_with() {
  cat >"$GPUPROBE_HOME/spec.toml" <<SPEC
name = "hvm.evaluator"
parameters = { L = { min = 1280, max = 24000, step = $1 }, G = { min = "2**20", max = "2**34", $2 } }
$(sed -n '/^\[kernel\]/,$p' "$root/examples/hvm.toml")
SPEC
  gpuprobe params add "$GPUPROBE_HOME/spec.toml" >/dev/null
  local output
  output=$("$hvm") || { echo "FAILED with the values from lookup: $output"; exit 1; }
  echo "$output"
  eval "${output% ran *}"
}

must_fail() {
  printf 'L=%s G=%s: ' "$1" "$2"
  if "$hvm" "$1" "$2"; then echo "FAILED: one step above still runs"; exit 1; fi
}

run_with 128 "power_of_two = true"
must_fail $((L + 128)) "$G"
must_fail "$L" $((G * 2))

run_with 1 "power_of_two = true"
must_fail $((L + 1)) "$G"

# In steps of 48 MiB, the margin for the stack's padding shows. It must stay under 384 MiB.
run_with 128 'step = "2**22"'
for step in 1 2 3 4 5 6 7; do "$hvm" "$L" $((G + step * 2 ** 22)) || break; done
must_fail "$L" $((G + 8 * 2 ** 22))
echo PASSED
