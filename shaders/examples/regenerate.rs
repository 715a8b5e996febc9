//! Rewrites the generated header and PTX.

use std::process::ExitCode;

fn main() -> ExitCode {
    match shaders::generate::files(std::fs::write) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
