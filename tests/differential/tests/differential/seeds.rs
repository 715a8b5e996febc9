//! The seeds that a run covers.

use std::ops::Range;

/// Reads a range such as `0..200` from the environment variable `name`.
pub fn read_range(name: &str, default: Range<u64>) -> Range<u64> {
    let Ok(setting) = std::env::var(name) else { return default };
    let (start, end) = setting.split_once("..").expect("a range of seeds, such as 0..200");
    start.parse().unwrap()..end.parse().unwrap()
}

/// Returns the index and the seeds of each module. A seed's module does not depend on the range.
pub fn split_into_modules(
    Range { start, end }: Range<u64>,
    module_size: u64,
) -> impl Iterator<Item = (u64, Range<u64>)> {
    (start / module_size..end.div_ceil(module_size)).map(move |module| {
        (module, start.max(module * module_size)..end.min((module + 1) * module_size))
    })
}
