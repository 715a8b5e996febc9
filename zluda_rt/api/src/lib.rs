//! liboptix: the C interface of OptiX 3 to 6.5.
//!
//! Each function in [`calls`] converts its arguments and calls safe code in `zluda_rt_core`. All of
//! them run inside [`guard`], which finds and locks the context and turns errors and panics into
//! an `RTresult`.

mod calls;
mod demand;
mod devices;
mod diagnostics;
mod glibc;
mod guard;
mod platform;
mod pointer;
mod result;
mod session;
