//! What the renderer and the benchmark share.

mod camera;
mod image;
mod mesh;
mod random;
mod session;
mod texture;

pub use camera::Camera;
pub use image::Image;
pub use mesh::Mesh;
pub use random::{Bits, Random};
pub use session::{RADIANCE_RAY, SHADOW_RAY, Session, Timings};
pub use texture::paint;
