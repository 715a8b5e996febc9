#!/usr/bin/env bash
# Builds one test target of the workspace, and prints the path of its executable.
# Usage: find-test-binary.sh NAME
set -euo pipefail
cargo test --release --workspace --test "$1" --no-run --message-format json-render-diagnostics |
    sed -n 's/.*"executable":"\([^"]*\/'"$1"'-[^"]*\)".*/\1/p'
