use std::marker::PhantomData;
use std::ptr;

use crate::common::Mesh;
use anyhow::Result;
use bytemuck::Pod;
use glam::Affine3A;

use super::callbacks::{self, Cutout, Primitive};
use super::{Embree, ffi};
use crate::benchmark::processor::with_target;

/// A built scene, whose callbacks read data that lives for `'a`.
pub struct Scene<'a> {
    pub(super) functions: &'a ffi::Functions,
    pub(super) handle: ffi::Handle,
    /// Invariant, so that a builder cannot be shortened to take data that dies sooner.
    data: PhantomData<&'a mut &'a ()>,
}

// SAFETY: any thread may query a committed scene, and what its callbacks read is `Sync`.
unsafe impl Sync for Scene<'_> {}

impl Drop for Scene<'_> {
    fn drop(&mut self) {
        // SAFETY: this is our one reference; instances hold their own.
        unsafe { (self.functions.release_scene)(self.handle) }
    }
}

/// Geometries are numbered from 0 as they are added.
pub struct SceneBuilder<'a> {
    embree: &'a Embree,
    scene: Scene<'a>,
}

impl<'a> SceneBuilder<'a> {
    pub fn new(embree: &'a Embree) -> Self {
        let functions = &embree.functions;
        // SAFETY: the device is live.
        let handle = unsafe { (functions.new_scene)(embree.device) };
        Self { embree, scene: Scene { functions, handle, data: PhantomData } }
    }

    pub fn primitives<P: Primitive>(self, primitives: &'a [P]) -> Self {
        // SAFETY: the callbacks are those for the type of the user data, which lives for `'a`.
        self.with_geometry(ffi::GEOMETRY_USER, |rtc, geometry| unsafe {
            (rtc.set_primitive_count)(geometry, primitives.len() as u32);
            (rtc.set_user_data)(geometry, primitives.as_ptr().cast());
            (rtc.set_bounds)(geometry, callbacks::bounds::<P>, ptr::null());
            (rtc.set_intersect)(geometry, with_target!(T => callbacks::intersect::<T, P>));
            (rtc.set_occluded)(geometry, with_target!(T => callbacks::occluded::<T, P>));
        })
    }

    pub fn triangles<C: Cutout>(self, mesh: &Mesh, cutout: Option<&'a C>) -> Self {
        // SAFETY: the formats and the filter are those of the data, and `cutout` lives for `'a`.
        self.with_geometry(ffi::GEOMETRY_TRIANGLE, |rtc, geometry| unsafe {
            copy_buffer(
                rtc,
                geometry,
                [ffi::BUFFER_VERTEX, 0],
                ffi::FORMAT_FLOAT3,
                &mesh.positions,
            );
            copy_buffer(rtc, geometry, [ffi::BUFFER_INDEX, 0], ffi::FORMAT_UINT3, &mesh.triangles);
            if let Some(cutout) = cutout {
                (rtc.set_user_data)(geometry, ptr::from_ref(cutout).cast());
                let filter: ffi::Callback<_> = with_target!(T => callbacks::filter::<T, C>);
                (rtc.set_intersect_filter)(geometry, filter);
                (rtc.set_occluded_filter)(geometry, filter);
            }
        })
    }

    /// Each is a geometry that is whole and stands still.
    pub fn meshes<'m>(self, meshes: impl IntoIterator<Item = &'m Mesh>) -> Self {
        meshes.into_iter().map(std::slice::from_ref).fold(self, Self::moving_triangles)
    }

    /// The steps are spread over the times from 0 to 1, and have the triangles of the first.
    pub fn moving_triangles(self, steps: &[Mesh]) -> Self {
        // SAFETY: the formats are those of the data.
        self.with_geometry(ffi::GEOMETRY_TRIANGLE, |rtc, geometry| unsafe {
            (rtc.set_step_count)(geometry, steps.len() as u32);
            for (Mesh { positions, .. }, step) in steps.iter().zip(0..) {
                copy_buffer(
                    rtc,
                    geometry,
                    [ffi::BUFFER_VERTEX, step],
                    ffi::FORMAT_FLOAT3,
                    positions,
                );
            }
            copy_buffer(
                rtc,
                geometry,
                [ffi::BUFFER_INDEX, 0],
                ffi::FORMAT_UINT3,
                &steps[0].triangles,
            );
        })
    }

    /// With several matrices the instance moves, from time 0 to time 1.
    pub fn instance(self, object: &Scene<'a>, world_from_object: &[Affine3A]) -> Self {
        // SAFETY: Embree copies the twelve numbers, and keeps a reference to the scene.
        self.with_geometry(ffi::GEOMETRY_INSTANCE, |rtc, geometry| unsafe {
            (rtc.set_instanced_scene)(geometry, object.handle);
            (rtc.set_step_count)(geometry, world_from_object.len() as u32);
            for (matrix, step) in world_from_object.iter().zip(0..) {
                let columns = matrix.to_cols_array();
                (rtc.set_transform)(
                    geometry,
                    step,
                    ffi::FORMAT_FLOAT3X4_COLUMN_MAJOR,
                    columns.as_ptr(),
                );
            }
        })
    }

    pub fn build(self) -> Result<Scene<'a>> {
        // SAFETY: the handle is live, or null, which Embree reports as an error.
        unsafe { (self.scene.functions.commit_scene)(self.scene.handle) };
        self.embree.check().map(|()| self.scene)
    }

    fn with_geometry(self, kind: u32, describe: impl FnOnce(&ffi::Functions, ffi::Handle)) -> Self {
        let rtc = self.scene.functions;
        // SAFETY: the handles are live, or null, which Embree reports as an error.
        unsafe {
            let geometry = (rtc.new_geometry)(self.embree.device, kind);
            describe(rtc, geometry);
            (rtc.commit_geometry)(geometry);
            (rtc.attach_geometry)(self.scene.handle, geometry);
            (rtc.release_geometry)(geometry);
        }
        self
    }
}

/// # Safety
/// `geometry` is live, and `format` is that of `T`.
unsafe fn copy_buffer<T: Pod>(
    rtc: &ffi::Functions,
    geometry: ffi::Handle,
    [kind, slot]: [u32; 2],
    format: u32,
    items: &[T],
) {
    // SAFETY: the caller's promise; the new buffer has room for the items.
    unsafe {
        let buffer = (rtc.new_buffer)(geometry, kind, slot, format, size_of::<T>(), items.len());
        if !buffer.is_null() {
            buffer.copy_from_nonoverlapping(items.as_ptr().cast(), size_of_val(items));
        }
    }
}
