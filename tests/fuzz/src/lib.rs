//! The seeds of the fuzz targets, all from our own files.

use std::path::Path;

pub const MODULES: [&str; 3] = [
    include_str!("../../../ptx/tests/front/sample.ptx"),
    include_str!("../../../ptx/src/program/built_in.ptx"),
    include_str!("../../kernels/images.ptx"),
];

/// Writes them into the corpus, which is libFuzzer's first argument, unless that is one input.
pub fn sow(seeds: impl IntoIterator<Item = impl AsRef<[u8]>>) {
    let Some(corpus) = std::env::args_os().nth(1).filter(|it| Path::new(it).is_dir()) else {
        return;
    };
    for (index, seed) in seeds.into_iter().enumerate() {
        let path = Path::new(&corpus).join(format!("seed-{index}"));
        std::fs::write(path, seed).expect("the corpus is writable");
    }
}
