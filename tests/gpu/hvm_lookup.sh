#!/usr/bin/env bash
# On a GPU of 12 GiB or more, with memory held back at ten levels: examples/hvm.cu launches with the
# values from lookup and from an emitted header, and fails with a little more.
#
#   tests/gpu/hvm_lookup.sh [LIBRARY_FOLDER]    with gpuprobe and nvcc on PATH
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
libraries=${1:-$root/build/lib}
work=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$work"' EXIT
cd "$work"
export GPUPROBE_HOME=$work GPUPROBE_PARAMS=$work/params.json

# What docs/parameters.md says that lookup leaves unused.
margin_mib=48

cat >spec.toml <<SPEC
name = "hvm.evaluator"
parameters = { L = { min = 1280, max = 24000, step = 128 }, G = { min = "2**20", max = "2**30", step = "2**21" } }
kernel = { file = "hvm", name = "evaluator" }
launch = { grid = 128, block = 128, dynamic_shared = "L * 12", global_memory = "G * 12 + 201523248" }
SPEC
cat >emitted.cu <<'PROGRAM'
#include <cstdio>
#include "fit.h"
int main() {
  const auto fit = hvm_evaluator_fit::fit();
  std::printf("%lld %lld\n", fit.values.L, fit.values.G);
  return !fit.found;
}
PROGRAM
nvcc -arch=native "$root/tests/gpu/measure_memory.cu" -lcuda -o hold &
nvcc -arch=native "$root/examples/hvm.cu" -I"$root/client/include" -I"$root/core/include" \
  -L"$libraries" -lgpuprobe_offline -Xlinker -rpath="$libraries" -o hvm
gpuprobe params add spec.toml >/dev/null
gpuprobe export params.json >/dev/null
gpuprobe fit spec.toml --emit fit.h
nvcc -arch=native emitted.cu -o emitted
wait

fail() {
  echo "FAILED: $*"
  exit 1
}

coproc holder { ./hold; }
for free_mib in 5000 5601 6202 6803 7404 8005 8606 9207 9808 10409; do
  echo "level leave:$((free_mib << 20)) wait" >&"${holder[1]}"
  while read -r _ step _ <&"${holder[0]}" && [[ $step != leave ]]; do :; done

  output=$(./hvm) || fail "with the values from lookup: $output"
  [[ $output =~ L=([0-9]+)\ G=([0-9]+) ]] || fail "no values in: $output"
  l=${BASH_REMATCH[1]} g=${BASH_REMATCH[2]}
  [[ $(./emitted) == "$l $g" ]] || fail "the header's values are not L=$l G=$g"
  # One step of G, and then the margin.
  over=$(./hvm "$l" $((g + 2 ** 21 + (margin_mib << 20) / 12))) && fail "more than the margin is unused"
  echo "$free_mib MiB: $output; above the margin, $over"

  echo >&"${holder[1]}"
done
./hvm $((l + 128)) $((2 ** 20)) && fail "one more step of L still runs"
echo PASSED
