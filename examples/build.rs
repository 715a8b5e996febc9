//! Compiles `programs/FOLDER/NAME.cu` to `$OUT_DIR/FOLDER/NAME.ptx`.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

const OPTIONS: cuda_compile::Options =
    cuda_compile::Options { optimisation_level: 3, fast_math: true };

fn main() {
    println!("cargo::rerun-if-changed=programs");
    println!("cargo::rerun-if-changed={}", cuda_compile::INCLUDE_FOLDER);
    if let Err(error) = compile_programs() {
        panic!("{error}");
    }
}

fn compile_programs() -> Result<(), Box<dyn Error>> {
    let output = PathBuf::from(env::var_os("OUT_DIR").ok_or("cargo did not set OUT_DIR")?);
    for folder in fs::read_dir("programs")? {
        let folder = folder?;
        fs::create_dir_all(output.join(folder.file_name()))?;
        for file in fs::read_dir(folder.path())? {
            let source = file?.path();
            if source.extension().is_some_and(|extension| extension == "cu") {
                let ptx = output.join(source.strip_prefix("programs")?).with_extension("ptx");
                fs::write(ptx, cuda_compile::compile(&source, OPTIONS)?)?;
            }
        }
    }
    Ok(())
}
