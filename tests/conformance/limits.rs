//! Input past a limit, or past the memory that there is, is refused and spoils nothing.

use crate::support::*;

#[test]
fn oversized_input_is_refused_within_little_memory_and_the_context_lives_on() -> Result {
    with_children(
        |children| assert_passes(children.start(on_the_cpu)),
        || {
            limit_processor_seconds(120);
            // The compiler of the test programs must not inherit the limit.
            _ = ["probe", "model", "selectors"].map(ptx);
            for case in OVERSIZED {
                let rig = Rig::base_scene()?;
                rig.set_attribute(ContextAttribute::CPU_NUM_THREADS, 2)?;
                rig.trace(RAY)?;
                limit_further_memory(LITTLE_MEMORY);
                case.assert_refused(&rig);
                limit_further_memory(u64::MAX);
                rig.set_entry_point_count(1)?;
                rig.set_ray_type_count(1)?;
                rig.start_with("trace_queries")?;
                rig.set("top", base_group(&rig)?)?;
                rig.trace(RAY)?.assert_base_hit();
            }
            Ok(())
        },
    )
}
