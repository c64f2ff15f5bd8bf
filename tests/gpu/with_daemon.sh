#!/usr/bin/env bash
# Runs a command beside a daemon with an empty store. usage: with_daemon.sh BIN COMMAND...
set -euo pipefail
export PATH=$1:$PATH
shift
GPUPROBE_HOME=$(mktemp -d)
export GPUPROBE_HOME
gpuprobed --http off 2>/dev/null &
trap 'kill $!; wait; rm -rf "$GPUPROBE_HOME"' EXIT
until [[ -S $GPUPROBE_HOME/gpuprobe.sock ]]; do kill -0 $! && sleep 0.05 || exit 2; done
gpuprobe show 0 >/dev/null || exit 77
"$@"
