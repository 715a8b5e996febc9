#!/usr/bin/env bash
# Runs a command once for each instruction set below this processor's best, which is the
# library's default.
set -euo pipefail

has() { grep -qw "$1" /proc/cpuinfo; }

narrower=()
if has avx512vl; then narrower+=(avx2); fi
if has avx2; then narrower+=(baseline); fi

for isa in "${narrower[@]}"; do
    echo "ZLUDA_RT_CPU_ISA=$isa $*"
    ZLUDA_RT_CPU_ISA=$isa "$@"
done
