//! Stack memory, batched builds and time slices.

use crate::drivers::*;
use crate::support::*;

const MEBIBYTE: u64 = 1 << 20;
/// Gives 32,768 resident threads, as on a large GPU.
const MANY_PROCESSORS: (&str, &str) = ("SIMULATED_GPU_PROCESSORS", "256");

fn trace_rays(rig: &Rig, ray_count: usize) -> Result {
    rig.trace_all(&vec![RAY; ray_count])?.iter().for_each(Record::assert_base_hit);
    Ok(())
}

#[test]
fn programs_that_cannot_recurse_get_small_stacks() -> Result {
    run_on_simulated_gpu(&[MANY_PROCESSORS], || {
        let rig = Rig::base_scene()?;
        trace_rays(&rig, 64)?;
        assert!(get_statistics().allocated_bytes < 8 * MEBIBYTE, "{:?}", get_statistics());
        trace_rays(&rig, 8192)?;
        assert!(get_statistics().allocated_bytes < 160 * MEBIBYTE, "{:?}", get_statistics());
        drop(rig);
        assert_eq!(get_statistics().allocated_bytes, 0);
        Ok(())
    })
}

#[test]
fn stacks_fit_the_free_memory() -> Result {
    let free_bytes = (32 * MEBIBYTE).to_string();
    run_on_simulated_gpu(&[MANY_PROCESSORS, ("SIMULATED_GPU_FREE_MEMORY", &free_bytes)], || {
        let rig = Rig::base_scene()?;
        trace_rays(&rig, 8192)?;
        assert!(get_statistics().allocated_bytes < 24 * MEBIBYTE, "{:?}", get_statistics());
        Ok(())
    })
}

#[test]
fn a_failed_stack_allocation_is_retried_with_fewer_threads() -> Result {
    let max_bytes = (8 * MEBIBYTE).to_string();
    run_on_simulated_gpu(&[MANY_PROCESSORS, ("SIMULATED_GPU_MAX_ALLOCATION", &max_bytes)], || {
        trace_rays(&Rig::base_scene()?, 8192)
    })
}

#[test]
fn many_small_groups_share_allocations_and_uploads() -> Result {
    run_on_simulated_gpu(&[], || {
        let rig = Rig::probe()?;
        let instance = rig.mesh_instance(&[TRIANGLE], rig.recorder(None)?)?;
        let offsets = (0..1000).map(|index| 8.0 * index as f32);
        let create_child = |x| {
            let group = rig.geometry_group(&[instance])?;
            rig.transform(&translation(x, 0.0, 0.0), group).map(Node::from)
        };
        rig.set(
            "top",
            rig.group(&offsets.clone().map(create_child).collect::<Result<Vec<_>>>()?)?,
        )?;
        let queries: Vec<Query> = offsets.map(|x| RAY.moved(x, 0.0, 0.0)).collect();
        rig.trace_all(&queries)?.iter().for_each(Record::assert_base_hit);
        let statistics = get_statistics();
        assert!(statistics.allocation_count < 50 && statistics.upload_count < 50, "{statistics:?}");
        Ok(())
    })
}

#[test]
fn a_single_thread_is_preempted_between_its_traces() -> Result {
    // With this clock rate, a time slice ends after every step.
    run_on_simulated_gpu(&[("SIMULATED_GPU_CLOCK_KHZ", "1")], || {
        let rig = Rig::new("language")?;
        rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.shader("extend_chain")?)?])?;
        rig.start_with("start_chain")?;
        let get_expected = |thread: u32| {
            thread + (0..=thread % 6).flat_map(|level| level..=thread % 6).sum::<u32>()
        };
        assert_each_eq(&rig.output::<u32>(1, &[1])?, [get_expected(0)]);
        assert!(get_statistics().launch_count > 3, "{:?}", get_statistics());
        assert_each_eq(&rig.output::<u32>(1000, &[1000])?, (0..1000).map(get_expected));
        Ok(())
    })
}
