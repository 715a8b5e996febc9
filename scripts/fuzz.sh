#!/usr/bin/env bash
# Usage: fuzz.sh ptx|fat_binary [LIBFUZZER_OPTION...]
# Runs a target of tests/fuzz for 20 minutes on one core, or until an input fails. The corpus and
# any such input stay in target/fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."

name=$1
shift
work=${CARGO_TARGET_DIR:-target}/fuzz
host=$(rustc --print host-tuple)

flags='-Cdebug-assertions -Cpasses=sancov-module'
for option in level=4 inline-8bit-counters pc-table trace-compares; do
    flags+=" -Cllvm-args=-sanitizer-coverage-$option"
done
# Naming the target keeps the instrumentation out of build scripts.
RUSTFLAGS=$flags cargo build --release --target "$host" --target-dir "$work" \
    -p fuzz --bin "$name" --features targets,libfuzzer-sys/link_libfuzzer

mkdir -p "$work/corpus/$name"
time "$work/$host/release/$name" "$work/corpus/$name" -artifact_prefix="$work/$name-" \
    -max_total_time=1200 -max_len=8192 -timeout=10 -print_final_stats=1 "$@"
