//! Any bytes give an error, or text within the limit.

#![no_main]

use fat_binary::testing::{Compression, MACHINE_CODE, PTX, entry, image};

/// Far below the library's, so that no time goes into clearing memory.
const LIMIT: usize = 1 << 20;

fn sow() {
    let machine_code = entry(MACHINE_CODE, 61, "\x7FELF", Compression::None);
    fuzz::sow(fuzz::MODULES.iter().flat_map(|text| {
        [Compression::None, Compression::Lz4, Compression::Zstd].map(|compression| {
            let [ours, newer] =
                [(60, *text), (90, "")].map(|it| entry(PTX, it.0, it.1, compression));
            image(&[machine_code.clone(), ours, newer])
        })
    }));
}

libfuzzer_sys::fuzz_target!(init: sow(), |image: &[u8]| {
    if let Ok(text) = fat_binary::ptx(image, [6, 1], LIMIT) {
        assert!(text.len() <= LIMIT.max(image.len()) && !text.contains(&0));
    }
});
