#!/usr/bin/env bash
# Tests the GPU device without a GPU. `make test-hiprt` fetches and builds what it needs.
# Usage: test-hiprt.sh RELEASE_DIRECTORY
set -euo pipefail
cd "$(dirname "$0")/.."

release=$(realpath "$1")
# What is tested of libhiprt is written for the fetched 2.5; all else follows ZLUDA_RT_HIPRT.
hiprt=${XDG_CACHE_HOME:-$HOME/.cache}/zluda-rt/hiprt
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/ptx" "$work/stand-in"
export ZLUDA_RT_TEST_PTX=$work/ptx

step() { echo "test-hiprt: $*" >&2; }
tests() { cargo test --release --workspace "$@"; }
suite() { ZLUDA_RT_DEVICE=hiprt-host tests --test conformance -- --quiet "$@"; }

step "the suite, on our builder's trees"
suite

step "CUDA kernels, each compiled for three GPUs as well"
ZLUDA_RT_DEVICE=hiprt-host ZLUDA_RT_GPU_TARGETS=gfx1100,gfx942,sm_90 ZLUDA_RT_TEST_PTX=$work \
    tests --test kernels -- --quiet

step "random programs"
ZLUDA_RT_DEVICE=hiprt-host tests --test differential

# HIP RT's test in software is not watertight, so the topic about that is left out.
step "triangle nodes, as on a GPU with ray tracing hardware"
ZLUDA_RT_GPU_TRIANGLES=hiprt suite triangles:: rays:: transforms:: acceleration::

step "builds through libhiprt's interface"
flags=(-std=c++17 -Ishaders/device -Ishaders/gpu -isystem "$hiprt" -DZRT_HIPRT_MAJOR=2 -x c++)
stand_in=zluda_rt/gpu/tests/stand_in/hiprt.h
ln -s "$(realpath "$hiprt/hiprt")" "$work/stand-in"
libraries=$work/stand-in/lib/x86_64-linux-gnu
mkdir -p "$libraries"
clang++-22 "${flags[@]}" -O1 -w -shared -fPIC "$stand_in" -o "$libraries/libhiprt0200564.so"
for triangles in own hiprt; do
    ZLUDA_RT_HIPRT=$work/stand-in ZLUDA_RT_GPU_BUILDER=hiprt ZLUDA_RT_GPU_TRIANGLES=$triangles \
        suite large_groups:: acceleration:: builders::
done
[[ ! -e tests/hiprt-stand-in.cache ]] || { step "libhiprt wrote to the working directory"; exit 1; }

step "selection, memory, time slices, device pointers and exit, on simulated drivers"
tests --test gpu -- --quiet

step "a slice of the suite, on the simulated cuda device"
# Its CUDA kernels stay out of $work/ptx, which is compiled as OptiX programs below.
ZLUDA_RT_TEST_PTX=$work scripts/test-simulated-gpu.sh "$release" slice

step "each operation, the real libhiprt, and the demo"
ZLUDA_RT_HIPRT=$hiprt tests --test toolchain
tests --test hiprt -- --show-output

step "the suite's programs, for five GPUs"
# Usage: compile FILE.ptx
compile() {
    local objects=${1%.ptx} target
    # One topic has a program that is meant to be refused; its others are still compiled.
    "$release/zluda-rt" check "$1" --output "$objects" \
        --target={gfx1030,gfx1100,gfx1201,gfx942,sm_90} >"$objects.txt" ||
        [[ $1 == */roles-* && -s $objects/sm_90.o ]] || return
    for target in gfx1030 gfx1100 gfx1201; do
        if [[ $(llvm-objdump-22 -d "$objects/$target.o") != *image_bvh64_intersect_ray* ]]; then
            echo "$1 has no BVH instruction on $target" >&2
            return 1
        fi
    done
    # LLVM miscompiles negations of packed floats.
    if [[ $(llvm-objdump-22 -d "$objects/gfx942.o") =~ v_pk_(add|mul|fma)_f32 ]]; then
        echo "$1 has packed float instructions on gfx942" >&2
        return 1
    fi
    echo "${1##*/}:$(tail -n 5 "$objects.txt" | tr -d '\n')"
}
export release
export -f compile
# shellcheck disable=SC2016 # The inner shell expands it.
printf '%s\0' "$work"/ptx/*.ptx | xargs -0 -P "$(nproc)" -n 1 bash -c 'compile "$0"'

step "clang-tidy, which needs HIP RT's headers for these files"
for file in shaders/gpu/{kernel,atomics,grid}.h "$stand_in"; do
    clang-tidy-22 --quiet "$file" -- "${flags[@]}" -Wno-pragma-once-outside-header
done
