#!/usr/bin/env bash
# Packs the library, the suite, the benchmark, HIP RT and NVRTC for a GPU machine with no network.
# Usage: gpu-check-pack.sh RELEASE_DIRECTORY
set -euo pipefail
cd "$(dirname "$0")/.."

release=$(realpath "$1")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/zluda-rt
archive=$release/gpu-check.tar.xz
limit=$((64 << 20))
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
pack=$work/gpu-check
mkdir -p "$pack/ptx" "$pack/cache/zluda-rt"

for name in conformance kernels gpu; do
    suite=$(scripts/find-test-binary.sh "$name")
    # That machine needs no clang: a run on the CPU leaves the PTX of every program.
    [[ $name == gpu ]] ||
        ZLUDA_RT_DEVICE=cpu ZLUDA_RT_TEST_PTX=$pack/ptx "$suite" --quiet --skip denois
    cp "$suite" "$pack/$name"
done

cp "$release"/{liboptix.so,libzluda_rt_cuda{,rt}.so,zluda-rt} "$pack"
strip "$pack"/{conformance,kernels,gpu,*.so,zluda-rt}
cp scripts/gpu-check-run.sh "$pack/run"
cp -RL "${ZLUDA_RT_HIPRT:-$cache/hiprt}" "$pack/cache/zluda-rt/hiprt"
mkdir "$pack/cache/zluda-rt/nvrtc"
cp -L "$(dirname "${ZLUDA_RT_NVRTC:-$cache/nvrtc/.}")"/libnvrtc*.so.* "$pack/cache/zluda-rt/nvrtc"
[[ -z ${ZLUDA_RT_TEST_PTX_CASES:-} ]] || cp -RL --no-preserve=mode "$ZLUDA_RT_TEST_PTX_CASES" "$pack/cases"

XZ_OPT='-T0 -2' tar -C "$work" -cJf "$archive" gpu-check
size=$(stat -c %s "$archive")
echo "gpu-check: $archive has $((size >> 20)) MiB" >&2
((size < limit)) || { echo "gpu-check: that is more than $((limit >> 20)) MiB" >&2; exit 1; }
echo "gpu-check: on the GPU machine, run: tar -xf gpu-check.tar.xz && gpu-check/run" >&2
