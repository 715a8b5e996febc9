//! Seeded random calls of all exports, against a model of what they must do.
//!
//! Each episode starts from a scene that works, makes its calls, and then shows that the context
//! still renders. `ZLUDA_RT_TEST_CALLS` sets the number of calls.

mod call;
mod choose;
mod driver;
mod function;
mod state;

use std::collections::BTreeSet;
use std::io::Write;

use driver::Driver;
use function::FUNCTIONS;

use crate::support::*;

const STEPS_PER_EPISODE: usize = 250;

/// A huge count must fail to allocate, however much memory the machine has.
const MEMORY: u64 = 8 << 30;

/// The calls change the cache's place and limits, so the environment gives them one of their own.
fn in_isolation(test: impl FnOnce() -> Result) -> Result {
    let cache = shared_cache().join("model");
    with_children(
        |children| {
            let child = children.start(|it| {
                on_the_cpu(it).env("OPTIX_CACHE_PATH", cache).env("ZLUDA_RT_THREADS", "2")
            });
            print!("{}", output_if_passes(child));
        },
        test,
    )
}

fn take_steps(driver: &mut Driver) {
    (0..STEPS_PER_EPISODE).for_each(|_| _ = driver.step());
}

#[test]
fn the_model_has_every_export_that_gives_a_code() {
    let modelled: BTreeSet<_> = FUNCTIONS.iter().map(|function| function.name).collect();
    let exports = include_str!("../exports.txt").lines();
    let others: BTreeSet<_> = exports.filter(|name| !modelled.contains(name)).collect();
    assert_eq!(others, ["_rtGetVersionString", "rtContextGetErrorString"].into());
}

#[test]
fn random_calls_do_what_the_model_says() -> Result {
    in_isolation(|| {
        limit_further_memory(MEMORY);
        let wanted = std::env::var("ZLUDA_RT_TEST_CALLS").map_or(60_000, |it| it.parse().unwrap());
        let (mut calls, mut episodes, mut pictures, mut succeeded) = (0, 0, 0, BTreeSet::new());
        while calls < wanted {
            let mut driver = Driver::new(episodes)?;
            let calls_before = driver.calls;
            take_steps(&mut driver);
            calls += driver.calls - calls_before;
            pictures += driver.pictures_compared;
            driver.finish()?;
            succeeded.append(&mut driver.succeeded);
            episodes += 1;
        }
        let never: Vec<_> =
            FUNCTIONS.iter().map(|it| it.name).filter(|it| !succeeded.contains(it)).collect();
        // The parent shows this, and `println` would keep it from there.
        let report = format!("{calls} calls in {episodes} episodes, {pictures} pictures compared");
        writeln!(std::io::stdout(), "{report}").unwrap();
        // Remote devices are not supported, and there is no OpenGL context.
        let is_unreachable = |name: &&str| name.contains("RemoteDevice") || name.contains("GL");
        assert!(never.iter().all(is_unreachable), "{never:?}");
        Ok(())
    })
}

#[test]
fn threads_make_random_calls_on_the_same_objects() -> Result {
    in_isolation(|| {
        limit_further_memory(MEMORY);
        for seed in 0..10 {
            let mut driver = Driver::new(seed)?;
            std::thread::scope(|scope| {
                for mut shared in [(); 4].map(|()| driver.share()) {
                    scope.spawn(move || take_steps(&mut shared));
                }
            });
            driver.finish()?;
        }
        Ok(())
    })
}
