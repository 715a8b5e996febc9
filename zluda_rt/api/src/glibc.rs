//! Keeps the library loadable on systems older than the one that built it.
//!
//! LLVM and libstdc++ call `arc4random`, which came with glibc 2.36. All else is in 2.34, which
//! RHEL 9 and Ubuntu 22.04 have.

use std::hash::{BuildHasher, RandomState};

/// Their uses are names of temporary files and seeds, for which the hash maps' keys will do.
extern "C" fn random() -> u32 {
    RandomState::new().hash_one(()) as u32
}

// Hidden, which `no_mangle` cannot be, so that it never replaces the application's.
std::arch::global_asm!(".globl arc4random", ".hidden arc4random", "arc4random: jmp {}", sym random);
