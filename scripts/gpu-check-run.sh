#!/usr/bin/env bash
# Runs the suite and the benchmark from the pack that `make gpu-check` makes.
# Usage: run [hip | cuda | hiprt-host] [BENCH_OPTION...]
set -uo pipefail
cd "$(dirname "$0")" || exit

export XDG_CACHE_HOME=$PWD/cache ZLUDA_RT_TEST_LIBRARY=$PWD/liboptix.so ZLUDA_RT_TEST_PTX=$PWD/ptx
[[ ! -d cases ]] || export ZLUDA_RT_TEST_PTX_CASES=$PWD/cases
mkdir -p results
./zluda-rt info | tee results/info.txt

# Never `auto`, under which a broken GPU would pass on the CPU.
device=${1:-$(grep -E '^(hip|cuda) ' results/info.txt | grep -v missing: | cut -d ' ' -f 1 | head -n 1)}
[[ -n $device ]] || { echo "gpu-check: there is no working GPU" >&2; exit 1; }
export ZLUDA_RT_DEVICE=$device

status=0
# The pack has neither Mesa nor the denoiser.
./conformance --quiet --skip={opengl::,denois,random_blocks} 2>&1 | tee results/suite.txt || status=1
./kernels --quiet 2>&1 | tee results/kernels.txt || status=1
if [[ $device == cuda ]]; then
    ZLUDA_RT_TEST_DRIVER=system ./gpu --quiet device_pointers:: --skip hip_device 2>&1 |
        tee results/device-pointers.txt || status=1
fi
./zluda-rt bench --no-embree --images results "${@:2}" | tee results/bench.txt || status=1
echo "gpu-check: $device $( ((status == 0)) && echo passed || echo FAILED); see $PWD/results"
exit $status
