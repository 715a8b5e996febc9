//! What refusals, endless recursion and a very large image take.

use crate::support::*;
use crate::{Check, Finding, MIB, check, timed};

const MOST_SECONDS_TO_REFUSE: f64 = 2.0;
const THREADS: i32 = 2;

pub fn checks() -> impl Iterator<Item = Check> {
    let refusals =
        OVERSIZED.iter().map(|case| check(format!("refuse {}", case.name), || refuse(case)));
    refusals.chain([
        check("survive any shortage of memory in a build".into(), shortage),
        check("survive endless recursion".into(), recursion),
        check("denoise 16450 x 7000 pixels".into(), denoise),
    ])
}

fn peak() -> f64 {
    memory_status("VmHWM") as f64 / MIB
}

fn warm_rig() -> Result<Rig> {
    let rig = Rig::base_scene()?;
    _ = ["model", "selectors"].map(ptx);
    rig.set_attribute(ContextAttribute::CPU_NUM_THREADS, THREADS)?;
    rig.trace(RAY).map(|_| rig)
}

fn refuse(case: &Oversized) -> Result<Finding> {
    let rig = warm_rig()?;
    limit_further_memory(LITTLE_MEMORY);
    limit_processor_seconds(60);
    let seconds = timed(|| {
        case.assert_refused(&rig);
        Ok(())
    })?;
    let figures = format!("{seconds:.3} s, at most {:.0} MiB", peak());
    Ok(Finding { holds: seconds < MOST_SECONDS_TO_REFUSE, figures })
}

/// Offers more and more memory, so that each large allocation of a launch is the one that fails.
fn shortage() -> Result<Finding> {
    let scenes: [fn(&Rig) -> Result; 4] = [
        |rig| equal_triangles(rig, 1 << 20, 1),
        |rig| equal_triangles(rig, 1 << 18, 3),
        |rig| custom_primitives(rig, 1 << 19, 2),
        |rig| {
            let moved = rig.transform(&translation(0.0, 0.0, 1.0), base_group(rig)?)?;
            rig.set("top", tower(rig, moved.into(), 19, 2)?)?;
            rig.trace(STRAY_RAY).map(drop)
        },
    ];
    let mut refusals = 0;
    for scene in scenes {
        for room in (16 << 20..).step_by(8 << 20) {
            let rig = warm_rig()?;
            limit_further_memory(room);
            let outcome = scene(&rig);
            limit_further_memory(u64::MAX);
            if outcome.is_ok() {
                break;
            }
            assert_fails(outcome, Code::MEMORY_ALLOCATION_FAILED);
            refusals += 1;
        }
    }
    Ok(Finding {
        holds: refusals > 0,
        figures: format!("{refusals} launches refused, then all 4 scenes ran"),
    })
}

fn recursion() -> Result<Finding> {
    const LAUNCH: usize = 4096;
    /// 1,024 stacks of 640 KiB, and a tenth more.
    const MIB_PER_THREAD: f64 = 704.0;
    let rig = Rig::new("mistakes")?;
    rig.set_attribute(ContextAttribute::CPU_NUM_THREADS, THREADS)?;
    rig.show(&[rig.mesh_instance(&[TRIANGLE], rig.shader("trace_twice")?)?])?;
    rig.set_exception_program(0, rig.load("note_exception")?)?;
    rig.start_with("trace_twice")?;
    rig.output::<Exception>(1, &[1])?;
    let before = peak();
    assert_each_eq(&rig.output(LAUNCH, &[LAUNCH])?, [Exception::STACK_OVERFLOW; LAUNCH]);
    let each = (peak() - before) / f64::from(THREADS);
    let kept = memory_status("VmRSS") as f64 / MIB - before;
    Ok(Finding {
        holds: each < MIB_PER_THREAD && kept < 16.0,
        figures: format!("{each:.0} MiB for each worker thread, and {kept:.0} MiB kept"),
    })
}

/// Each of the two buffers has 1.8 GB.
fn denoise() -> Result<Finding> {
    const SIZE: [usize; 2] = [16450, 7000];
    const PIXEL: [f32; 4] = [0.5, 0.5, 0.5, 0.25];
    let rig = Rig::bare()?;
    let (stage, list) = (rig.stage("DLDenoiser")?, rig.command_list()?);
    let image = || rig.buffer(BufferType::INPUT_OUTPUT, Format::FLOAT4, &SIZE);
    let (input, output) = (image()?, image()?);
    input.write(&vec![PIXEL; SIZE[0] * SIZE[1]])?;
    stage.declare("input_buffer", input)?;
    stage.declare("output_buffer", output)?;
    let blend = stage.declare("blend", 1f32)?;
    list.append_stage(stage, SIZE)?;
    list.finalize()?;
    list.execute()?;
    let is_copy = output.read::<[f32; 4]>()?.iter().all(|&pixel| pixel == PIXEL);
    blend.set(0f32)?;
    let seconds = timed(|| list.execute())?;
    let is_sound = |pixel: &[f32; 4]| pixel.iter().all(|it| it.is_finite()) && pixel[3] == PIXEL[3];
    let holds = is_copy && output.read()?.iter().all(is_sound);
    Ok(Finding { holds, figures: format!("{seconds:.0} s, at most {:.0} MiB", peak()) })
}
