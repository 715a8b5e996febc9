use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// A pinhole camera, laid out as in `camera.h`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Camera {
    pub eye: Vec3,
    /// From the eye to the centre of the film.
    pub forward: Vec3,
    /// From the centre of the film to its right edge.
    pub right: Vec3,
    /// From the centre of the film to its bottom edge.
    pub down: Vec3,
}

impl Camera {
    /// `field_of_view` is vertical, in radians; `aspect` is width over height.
    pub fn looking(eye: Vec3, forward: Vec3, up: Vec3, field_of_view: f32, aspect: f32) -> Self {
        let forward = forward.normalize();
        let right = forward.cross(up).normalize();
        let half_height = (0.5 * field_of_view).tan();
        Self {
            eye,
            forward,
            right: right * half_height * aspect,
            down: forward.cross(right) * half_height,
        }
    }
}
