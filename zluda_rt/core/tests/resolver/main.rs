//! What the resolver asks of a device, which no application can see: the layout of variables, and
//! above all the work that it leaves out.

mod geometry;
mod kernels;
mod patches;
mod revisions;
mod rig;
