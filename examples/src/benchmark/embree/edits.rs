//! What the benchmark of builds and edits asks of Embree.

use anyhow::Result;
use glam::Affine3A;

use super::{Embree, Scene, ffi};

impl Scene<'_> {
    /// Commits the scene again.
    pub fn move_instance(
        &mut self,
        embree: &Embree,
        geometry: u32,
        world_from_object: Affine3A,
    ) -> Result<()> {
        let (rtc, columns) = (&embree.functions, world_from_object.to_cols_array());
        // SAFETY: nothing queries the scene meanwhile. Embree copies the twelve numbers, and
        // reports a geometry that is no instance as an error.
        unsafe {
            let instance = (rtc.geometry)(self.handle, geometry);
            (rtc.set_transform)(instance, 0, ffi::FORMAT_FLOAT3X4_COLUMN_MAJOR, columns.as_ptr());
            (rtc.commit_geometry)(instance);
            (rtc.commit_scene)(self.handle);
        }
        embree.check()
    }
}
