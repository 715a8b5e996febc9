//! Facts about a function. Each holds until the function is changed.

mod cfg;
mod dominators;
mod joins;
mod liveness;
mod loops;
mod regions;
mod tiny_doubles;
mod uniformity;
mod users;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use liveness::Liveness;
pub use loops::Loops;
pub use regions::Regions;
pub use tiny_doubles::tiny_doubles;
pub use uniformity::Uniformity;
