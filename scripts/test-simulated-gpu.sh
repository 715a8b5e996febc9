#!/usr/bin/env bash
# Runs the suites on the `cuda` device, with the driver of tests/simulated_gpu.
# Usage: test-simulated-gpu.sh RELEASE_DIRECTORY slice | all
set -euo pipefail
cd "$(dirname "$0")/.."

# Each distinct kernel takes seconds to compile, so the slice has one or two for each feature.
SLICE=(
    buffers::every_kind_of_buffer
    callables::callables_trace_without
    commands::a_list_runs_its_commands
    demand_loading::only_the_pages_that_a_launch
    divergence::divergent_threads_match_the_host_in_launches
    exceptions::an_exception_leaves_an_intersection
    exceptions::the_requested_stack_size
    intersection::each_report_runs_any_hit
    language::every_kind_of_atomic
    large_groups::
    launches::every_index_runs
    motion::transforms::a_turning_object
    motion::triangles::vertices_move_linearly
    opengl::a_launch_reads_what_opengl_wrote
    printing::arguments_of_every_size
    progressive::the_stream_shows_the_mean
    selectors::each_ray_may_choose
    shadows::a_blocker_runs_once
    spin_locks::a_lock_can_be_held
    textures::filtering::planes_of_four_bytes
    watertightness::a_shared_edge_or_vertex
    execution::barriers_order_static
    execution::shuffles_stay
    optix::kernels_and_programs_take_turns
)
case ${2:-} in
slice) filters=("${SLICE[@]}") ;;
all) filters=() ;;
*) echo "usage: $0 RELEASE_DIRECTORY slice | all" >&2; exit 2 ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/ptx"
ln -s "$(realpath "$1")/libsimulated_gpu.so" "$work/libcuda.so.1"

for name in conformance kernels; do
    suite=$(scripts/find-test-binary.sh "$name")
    "$suite" --list --format terse "${filters[@]}" | sed 's/: test$//' >"$work/$name.txt"
    # The simulated driver compiles one kernel at a time, so the tests run in several processes.
    LD_LIBRARY_PATH=$work ZLUDA_RT_DEVICE=cuda ZLUDA_RT_GPU_SELF_TEST=off \
        ZLUDA_RT_TEST_PTX=${ZLUDA_RT_TEST_PTX:-$work/ptx} \
        xargs -r -P "$(nproc)" -n 4 "$suite" --exact --test-threads 1 --quiet <"$work/$name.txt"
done
for filter in "${filters[@]}"; do
    grep -qF "$filter" "$work"/*.txt || { echo "no test matches $filter" >&2; exit 1; }
done
echo "test-simulated-gpu: $(cat "$work"/*.txt | wc -l) tests passed" >&2
