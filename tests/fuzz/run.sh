#!/usr/bin/env bash
# run.sh BUILD [SECONDS] [TARGET]: fuzzes from the seeds in seeds/TARGET, with a fixed random seed.
# An input that crashes is left in BUILD/crashes; once mended, it belongs among the seeds.
set -euo pipefail
here=$(dirname "${BASH_SOURCE[0]}")
build=$1 seconds=${2:-60} only=${3:-}

if [[ -z $only ]]; then
    find "$here" -name 'fuzz_*.c' | sed 's/.*fuzz_//; s/\.c$//' | sort |
        xargs -n 1 -P "$(nproc)" "$0" "$build" "$seconds"
    exit
fi

found=$build/found/$only log=$build/found/$only.log
mkdir -p "$found" "$build/crashes"
if ! "$build/tests/fuzz/fuzz_$only" -seed=1 -max_total_time="$seconds" -timeout=20 \
    -close_fd_mask=3 -artifact_prefix="$build/crashes/$only-" "$found" "$here/seeds/$only" \
    >"$log" 2>&1; then
    tail -n 60 "$log"
    echo "fuzz $only: FAILED"
    exit 1
fi
echo "fuzz $only: $(grep '^Done' "$log")"
