//! The part of Embree 4's C interface that the ports use, found at run time.

use std::ffi::{c_char, c_void};
use std::path::Path;

use crate::benchmark::lanes::{Float, Int, Lanes, Vector};

pub type Handle = *mut c_void;

pub const NO_ID: u32 = u32::MAX;

pub const GEOMETRY_TRIANGLE: u32 = 0;
pub const GEOMETRY_USER: u32 = 120;
pub const GEOMETRY_INSTANCE: u32 = 121;

pub const BUFFER_INDEX: u32 = 0;
pub const BUFFER_VERTEX: u32 = 1;

pub const FORMAT_UINT3: u32 = 0x5003;
pub const FORMAT_FLOAT3: u32 = 0x9003;
pub const FORMAT_FLOAT3X4_COLUMN_MAJOR: u32 = 0x9234;

pub const PROPERTY_VERSION: u32 = 0;

pub const QUERY_COHERENT: u32 = 1 << 16;

/// `RTCRay` with one lane, and `RTCRay4`, `8` or `16` with more.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Ray<L: Lanes> {
    pub origin: Vector<L>,
    pub near: Float<L>,
    pub direction: Vector<L>,
    pub time: Float<L>,
    pub far: Float<L>,
    pub mask: Int<L>,
    pub id: Int<L>,
    pub flags: Int<L>,
}

/// As Embree is built by default, with one level of instances.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Hit<L: Lanes> {
    /// In object space, and of any length.
    pub normal: Vector<L>,
    pub u: Float<L>,
    pub v: Float<L>,
    pub primitive: Int<L>,
    pub geometry: Int<L>,
    pub instance: Int<L>,
    pub instance_primitive: Int<L>,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct RayHit<L: Lanes> {
    pub ray: Ray<L>,
    pub hit: Hit<L>,
}

/// `RTCIntersectArguments`, and `RTCOccludedArguments`.
#[repr(C)]
pub struct QueryOptions {
    pub flags: u32,
    pub features: u32,
    pub context_and_callbacks: [usize; 3],
}

#[repr(C, align(16))]
pub struct Bounds {
    pub lower: [f32; 4],
    pub upper: [f32; 4],
}

#[repr(C)]
pub struct BoundsArguments {
    pub user_data: *const c_void,
    pub primitive: u32,
    pub time_step: u32,
    pub bounds: *mut Bounds,
}

/// What a user geometry's callback gets. `valid` is an `Int` of `lanes` lanes, and `query` a
/// `RayHit` to intersect or a `Ray` to occlude.
#[repr(C)]
pub struct QueryArguments {
    pub valid: *mut c_void,
    pub user_data: *const c_void,
    pub primitive: u32,
    pub context: Handle,
    pub query: *mut c_void,
    pub lanes: u32,
    pub geometry: u32,
}

#[repr(C)]
pub struct FilterArguments {
    pub valid: *mut c_void,
    pub user_data: *const c_void,
    pub context: Handle,
    pub ray: *mut c_void,
    pub hit: *mut c_void,
    pub lanes: u32,
}

pub type Callback<Arguments> = unsafe extern "C" fn(&Arguments);

macro_rules! functions {
    ($($field:ident = $symbol:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Functions {
            $(pub $field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Functions {
            /// The library is never unloaded, because its worker threads outlive its devices.
            ///
            /// # Safety
            /// `path` names Embree 4.
            pub unsafe fn load(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: the caller's promise; the signatures are those of Embree's headers.
                unsafe {
                    let library = Box::leak(Box::new(libloading::Library::new(path)?));
                    Ok(Self { $($field: *library.get(stringify!($symbol).as_bytes())?,)* })
                }
            }
        }
    };
}

functions! {
    new_device = rtcNewDevice(*const c_char) -> Handle;
    device_error = rtcGetDeviceError(Handle) -> u32;
    device_property = rtcGetDeviceProperty(Handle, u32) -> isize;
    release_device = rtcReleaseDevice(Handle);
    new_scene = rtcNewScene(Handle) -> Handle;
    attach_geometry = rtcAttachGeometry(Handle, Handle) -> u32;
    commit_scene = rtcCommitScene(Handle);
    geometry = rtcGetGeometry(Handle, u32) -> Handle;
    release_scene = rtcReleaseScene(Handle);
    new_geometry = rtcNewGeometry(Handle, u32) -> Handle;
    new_buffer = rtcSetNewGeometryBuffer(Handle, u32, u32, u32, usize, usize) -> *mut u8;
    set_user_data = rtcSetGeometryUserData(Handle, *const c_void);
    set_primitive_count = rtcSetGeometryUserPrimitiveCount(Handle, u32);
    set_bounds = rtcSetGeometryBoundsFunction(Handle, Callback<BoundsArguments>, *const c_void);
    set_intersect = rtcSetGeometryIntersectFunction(Handle, Callback<QueryArguments>);
    set_occluded = rtcSetGeometryOccludedFunction(Handle, Callback<QueryArguments>);
    set_intersect_filter = rtcSetGeometryIntersectFilterFunction(Handle, Callback<FilterArguments>);
    set_occluded_filter = rtcSetGeometryOccludedFilterFunction(Handle, Callback<FilterArguments>);
    set_instanced_scene = rtcSetGeometryInstancedScene(Handle, Handle);
    set_step_count = rtcSetGeometryTimeStepCount(Handle, u32);
    set_transform = rtcSetGeometryTransform(Handle, u32, u32, *const f32);
    commit_geometry = rtcCommitGeometry(Handle);
    release_geometry = rtcReleaseGeometry(Handle);
    intersect_1 = rtcIntersect1(Handle, *mut c_void, *const QueryOptions);
    intersect_4 = rtcIntersect4(*const c_void, Handle, *mut c_void, *const QueryOptions);
    intersect_8 = rtcIntersect8(*const c_void, Handle, *mut c_void, *const QueryOptions);
    intersect_16 = rtcIntersect16(*const c_void, Handle, *mut c_void, *const QueryOptions);
    occluded_1 = rtcOccluded1(Handle, *mut c_void, *const QueryOptions);
    occluded_4 = rtcOccluded4(*const c_void, Handle, *mut c_void, *const QueryOptions);
    occluded_8 = rtcOccluded8(*const c_void, Handle, *mut c_void, *const QueryOptions);
    occluded_16 = rtcOccluded16(*const c_void, Handle, *mut c_void, *const QueryOptions);
}
