//! What can be wrong with a program.

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The message names the line and the cause.
    #[error("{0}")]
    InvalidSource(String),
    #[error("the program calls `{0}`, which OptiX programs may not use")]
    IllegalSymbol(String),
    #[error("the PTX has no function named `{0}`")]
    NoSuchProgram(String),
    #[error("cannot allocate {0} bytes for the globals of the PTX")]
    OutOfMemory(u32),
}
