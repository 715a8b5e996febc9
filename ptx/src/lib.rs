//! The PTX compiler: from an application's text to resumable stages that any device can run.

pub mod analysis;
pub mod hip;
pub mod interpret;
pub mod ir;
pub mod kernel;
pub mod limit;
pub mod lower;
pub mod pass;
pub mod program;
pub mod watch;

mod error;
mod parse;

pub use error::{Error, Result};
