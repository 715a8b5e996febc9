//! Threads that share nothing but a launch: each takes its own path through materials, depths,
//! loops and calls. [`Walker`] repeats `programs/divergence.cu` on the host.

use crate::support::*;

const CELL_COUNT: u32 = 181;
const MAX_DEPTH: u32 = 6;
const SHADERS: [&str; 7] =
    ["leaf", "spin", "bounce", "split", "gather", "dispatch", "sometimes_throw"];

/// What stands in a cell. The periods are coprime, so that most combinations occur.
struct Cell {
    shader: Option<&'static str>,
    has_any_hit: bool,
    is_custom: bool,
    /// Its intersection program, or else its any-hit program, traces to decide on a hit.
    asks: bool,
    salt: u32,
    finish_adds: bool,
}

fn cell(index: u32) -> Cell {
    Cell {
        shader: (index % 13 != 12).then_some(SHADERS[index as usize % 7]),
        has_any_hit: index % 3 == 1 && index % 11 != 3,
        is_custom: index % 5 < 2,
        asks: index % 11 == 3,
        salt: mix(index),
        finish_adds: index % 2 == 1,
    }
}

#[derive(Default)]
struct Walker {
    candidates: u32,
}

type Walk = Result<u32, Exception>;

impl Walker {
    fn run(thread: u32) -> [u32; 2] {
        let mut walker = Self::default();
        let sample = |state, sample| Ok(walker.shoot(mix(state), 0)?.wrapping_add(sample));
        match (0..=thread % 3).try_fold(thread, sample) {
            Ok(state) => [state, walker.candidates],
            Err(Exception(code)) => [code, u32::MAX],
        }
    }

    fn shoot(&mut self, state: u32, parent_depth: u32) -> Walk {
        if parent_depth == MAX_DEPTH {
            return Ok(state.wrapping_add(1));
        }
        let cell = cell(state % CELL_COUNT);
        let Some(shader) = cell.shader else { return Ok(!state) };
        if cell.asks
            && self.step(1, state.wrapping_add(cell.salt), parent_depth + 1)?.is_multiple_of(3)
        {
            return Ok(!state);
        }
        self.candidates += u32::from(cell.has_any_hit);
        if cell.has_any_hit && mix(state.wrapping_add(cell.salt)).is_multiple_of(3) {
            return Ok(!state);
        }
        self.shade(shader, &cell, state, parent_depth + 1)
    }

    fn shade(&mut self, shader: &str, cell: &Cell, state: u32, depth: u32) -> Walk {
        let salt = cell.salt;
        Ok(match shader {
            "leaf" if cell.finish_adds => state.wrapping_add(salt),
            "leaf" => state.wrapping_mul(salt),
            "spin" => (0..state % 41).fold(state, |state, _| mix(state.wrapping_add(salt))),
            "bounce" => self.shoot(mix(state ^ salt), depth)?,
            "split" => {
                let kept = mix(state);
                let left = self.shoot(kept, depth)?;
                let right = if left.is_multiple_of(2) {
                    self.shoot(kept.wrapping_add(salt), depth)?
                } else {
                    5
                };
                left.wrapping_mul(3).wrapping_add(right).wrapping_add(kept)
            }
            "gather" => {
                let mut kept: [u32; 8] = std::array::from_fn(|i| mix(state.wrapping_add(i as u32)));
                for i in 0..kept[7] as usize % 4 {
                    let (slot, result) = (kept[i] as usize % 7, self.shoot(kept[i], depth)?);
                    kept[slot] = kept[slot].wrapping_add(result);
                }
                kept[salt as usize % 8] ^ kept[0]
            }
            "dispatch" => {
                self.step(mix(state) % 3, state.wrapping_add(salt), depth)?.wrapping_add(7)
            }
            _ if mix(state).is_multiple_of(8) => return Err(Exception(Exception::USER.0 + depth)),
            _ => state.wrapping_add(salt),
        })
    }

    fn step(&mut self, which: u32, state: u32, depth: u32) -> Walk {
        let next = mix(state);
        Ok(match which {
            0 => next,
            1 => self.shoot(next, depth)? ^ state,
            _ => self.step(next % 3, next, depth)?.wrapping_add(state),
        })
    }
}

fn scene(options: Options) -> Result<Rig> {
    let rig = Rig::with_options("divergence", options)?;
    rig.start_with("start")?;
    rig.set_miss_program(0, rig.load("miss")?)?;
    rig.set_exception_program(0, rig.load("give_up")?)?;
    rig.set_exception_enabled(Exception::USER, true)?;
    rig.set("cell_count", CELL_COUNT)?;
    rig.bind(
        "steps",
        &["step_plainly", "step_by_ray", "step_by_call"]
            .map(|name| rig.load(name).unwrap().id().unwrap()),
    )?;
    let finishes = [rig.load("scale_by_salt")?, rig.load("add_salt")?];
    let square = |name| rig.geometry(1, rig.load("bound_square")?, rig.load(name)?);
    let squares = [square("intersect_square")?, square("ask_then_report")?];
    let mesh = rig.mesh(&[TRIANGLE])?;
    let mut children = Vec::new();
    for (index, cell) in (0..CELL_COUNT).map(cell).enumerate() {
        let Some(shader) = cell.shader else { continue };
        let material = rig.shader(shader)?;
        if cell.has_any_hit {
            material.set_any_hit_program(0, rig.load("sometimes_ignore")?)?;
        }
        if cell.asks && !cell.is_custom {
            material.set_any_hit_program(0, rig.load("ask_then_ignore")?)?;
        }
        material.set("finish", finishes[usize::from(cell.finish_adds)])?;
        let instance = if cell.is_custom {
            rig.instance(squares[usize::from(cell.asks)], &[material])?
        } else {
            rig.triangle_instance(mesh, &[material])?
        };
        instance.set("salt", cell.salt)?;
        children.push(
            rig.transform(
                &translation(8.0 * index as f32, 0.0, 0.0),
                rig.geometry_group(&[instance])?,
            )?
            .into(),
        );
    }
    rig.set("top", rig.group(&children)?)?;
    Ok(rig)
}

#[track_caller]
fn assert_matches_host(rig: &Rig, launch: &[usize]) -> Result {
    let threads = launch.iter().product();
    assert_each_eq(&rig.output(threads, launch)?, (0..threads as u32).map(Walker::run));
    Ok(())
}

#[test]
fn divergent_threads_match_the_host_in_launches_of_any_size() -> Result {
    let rig = scene(Options::default())?;
    [&[1][..], &[15], &[263], &[201, 103]]
        .into_iter()
        .try_for_each(|launch| assert_matches_host(&rig, launch))
}

#[test]
fn divergent_threads_match_the_host_when_unoptimised() -> Result {
    assert_matches_host(&scene(UNOPTIMISED)?, &[67, 45])
}

#[test]
fn divergent_threads_match_the_host_with_every_check_on() -> Result {
    let rig = scene(FAST_MATH)?;
    rig.set_exception_enabled(Exception::ALL, true)?;
    rig.set_max_trace_depth(MAX_DEPTH)?;
    assert_matches_host(&rig, &[67, 45])
}

#[test]
fn divergent_threads_match_the_host_for_any_thread_count() -> Result {
    let rig = scene(Options::default())?;
    [1i32, 3, 8].into_iter().try_for_each(|threads| {
        rig.set_attribute(ContextAttribute::CPU_NUM_THREADS, threads)?;
        assert_matches_host(&rig, &[5003])
    })
}
