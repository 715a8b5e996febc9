//! `zluda-rt self-test`, which the library also runs before it uses a GPU.

use anyhow::Result;
use optix_client::Code;
use zluda_rt_examples::self_test::run_self_test;
use zluda_rt_gpu::self_test::{SETTING, SUCCESS_LINE};

use crate::options::LibraryOptions;

const EXAMPLES: &str = "\
Examples:
  zluda-rt self-test --device hip";

/// Trace a small scene on a device, and compare the hits with known results
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct SelfTest {
    #[command(flatten)]
    library: LibraryOptions,
}

/// The device could not be opened or had no free memory, so the test says nothing about it.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct TemporaryFailure(optix_client::Error);

impl SelfTest {
    pub fn execute(self) -> Result<()> {
        // SAFETY: no thread has been started.
        let library = unsafe {
            std::env::set_var(SETTING, "off");
            self.library.load()?
        };
        run_self_test(library).map_err(|error| match error.downcast::<optix_client::Error>() {
            Ok(error)
                if [Code::NO_DEVICE, Code::MEMORY_ALLOCATION_FAILED].contains(&error.code) =>
            {
                TemporaryFailure(error).into()
            }
            Ok(error) => error.into(),
            Err(error) => error,
        })?;
        println!("{}\n{SUCCESS_LINE}", library.device_name(0)?);
        Ok(())
    }
}
