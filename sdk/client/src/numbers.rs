//! The enumerations of the C interface. They are open: a test can pass any number.

use std::fmt;
use std::ops::BitOr;

macro_rules! numbers {
    ($($(#[$doc:meta])* $name:ident { $($constant:ident = $value:literal),* $(,)? })*) => {$(
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
        pub struct $name(pub u32);

        impl $name {
            $(pub const $constant: Self = Self($value);)*
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                match *self {
                    $(Self::$constant => f.write_str(stringify!($constant)),)*
                    Self(other) => write!(f, "{other:#x}"),
                }
            }
        }
    )*};
}

macro_rules! flags {
    ($($name:ident),*) => {$(
        impl BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }
    )*};
}

flags!(BufferType, RayFlags, InstanceFlags, GeometryFlags, BuildFlags);

numbers! {
    /// `RTresult`.
    Code {
        SUCCESS = 0, TIMEOUT_CALLBACK = 0x100, INVALID_CONTEXT = 0x500, INVALID_VALUE = 0x501,
        MEMORY_ALLOCATION_FAILED = 0x502, TYPE_MISMATCH = 0x503, VARIABLE_NOT_FOUND = 0x504,
        VARIABLE_REDECLARED = 0x505, ILLEGAL_SYMBOL = 0x506, INVALID_SOURCE = 0x507,
        VERSION_MISMATCH = 0x508, OBJECT_CREATION_FAILED = 0x600, NO_DEVICE = 0x601,
        INVALID_DEVICE = 0x602, INVALID_IMAGE = 0x603, FILE_NOT_FOUND = 0x604,
        ALREADY_MAPPED = 0x605, RESOURCE_NOT_REGISTERED = 0x608,
        RESOURCE_ALREADY_REGISTERED = 0x609, DENOISER_NOT_LOADED = 0x60b,
        SSIM_PREDICTOR_NOT_LOADED = 0x60c, LAUNCH_FAILED = 0x900, NOT_SUPPORTED = 0xa00,
        INVALID_GLOBAL_ATTRIBUTE = 0xc00, UNKNOWN = 0xffffffff,
    }
    /// `RTformat`.
    Format {
        UNKNOWN = 0x100, FLOAT = 0x101, FLOAT2 = 0x102, FLOAT3 = 0x103, FLOAT4 = 0x104,
        BYTE = 0x105, BYTE2 = 0x106, BYTE3 = 0x107, BYTE4 = 0x108, UNSIGNED_BYTE = 0x109,
        UNSIGNED_BYTE2 = 0x10a, UNSIGNED_BYTE3 = 0x10b, UNSIGNED_BYTE4 = 0x10c, SHORT = 0x10d,
        SHORT2 = 0x10e, SHORT3 = 0x10f, SHORT4 = 0x110, UNSIGNED_SHORT = 0x111,
        UNSIGNED_SHORT2 = 0x112, UNSIGNED_SHORT3 = 0x113, UNSIGNED_SHORT4 = 0x114, INT = 0x115,
        INT2 = 0x116, INT3 = 0x117, INT4 = 0x118, UNSIGNED_INT = 0x119, UNSIGNED_INT2 = 0x11a,
        UNSIGNED_INT3 = 0x11b, UNSIGNED_INT4 = 0x11c, USER = 0x11d, BUFFER_ID = 0x11e,
        PROGRAM_ID = 0x11f, HALF = 0x120, HALF2 = 0x121, HALF3 = 0x122, HALF4 = 0x123,
        LONG_LONG = 0x124, LONG_LONG2 = 0x125, LONG_LONG3 = 0x126, LONG_LONG4 = 0x127,
        UNSIGNED_LONG_LONG = 0x128, UNSIGNED_LONG_LONG2 = 0x129, UNSIGNED_LONG_LONG3 = 0x12a,
        UNSIGNED_LONG_LONG4 = 0x12b, UNSIGNED_BC1 = 0x12c, UNSIGNED_BC2 = 0x12d,
        UNSIGNED_BC3 = 0x12e, UNSIGNED_BC4 = 0x12f, BC4 = 0x130, UNSIGNED_BC5 = 0x131, BC5 = 0x132,
        UNSIGNED_BC6H = 0x133, BC6H = 0x134, UNSIGNED_BC7 = 0x135,
    }
    /// `RTobjecttype`.
    ObjectType {
        UNKNOWN = 0x200, GROUP = 0x201, GEOMETRY_GROUP = 0x202, TRANSFORM = 0x203, SELECTOR = 0x204,
        GEOMETRY_INSTANCE = 0x205, BUFFER = 0x206, TEXTURE_SAMPLER = 0x207, OBJECT = 0x208,
        MATRIX_2X2 = 0x209, MATRIX_2X3 = 0x20a, MATRIX_2X4 = 0x20b, MATRIX_3X2 = 0x20c,
        MATRIX_3X3 = 0x20d, MATRIX_3X4 = 0x20e, MATRIX_4X2 = 0x20f, MATRIX_4X3 = 0x210,
        MATRIX_4X4 = 0x211, FLOAT = 0x212, FLOAT2 = 0x213, FLOAT3 = 0x214, FLOAT4 = 0x215,
        INT = 0x216, INT2 = 0x217, INT3 = 0x218, INT4 = 0x219, UNSIGNED_INT = 0x21a,
        UNSIGNED_INT2 = 0x21b, UNSIGNED_INT3 = 0x21c, UNSIGNED_INT4 = 0x21d, USER = 0x21e,
        PROGRAM = 0x21f, LONG_LONG = 0x222, LONG_LONG2 = 0x223, LONG_LONG3 = 0x224,
        LONG_LONG4 = 0x225, UNSIGNED_LONG_LONG = 0x226, UNSIGNED_LONG_LONG2 = 0x227,
        UNSIGNED_LONG_LONG3 = 0x228, UNSIGNED_LONG_LONG4 = 0x229,
    }
    /// `RTbuffertype` and `RTbufferflag`.
    BufferType {
        INPUT = 1, OUTPUT = 2, INPUT_OUTPUT = 3, GPU_LOCAL = 4, COPY_ON_DIRTY = 8,
        PROGRESSIVE_STREAM = 0x10, DISCARD_HOST_MEMORY = 0x20, LAYERED = 0x200000,
        CUBEMAP = 0x400000,
    }
    /// `RTbuffermapflag`.
    MapMode {
        READ = 1, READ_WRITE = 2, WRITE = 4, WRITE_DISCARD = 8,
    }
    /// `RTwrapmode`.
    Wrap {
        REPEAT = 0, CLAMP_TO_EDGE = 1, MIRROR = 2, CLAMP_TO_BORDER = 3,
    }
    /// `RTfiltermode`.
    Filter {
        NEAREST = 0, LINEAR = 1, NONE = 2,
    }
    /// `RTtexturereadmode`.
    ReadMode {
        ELEMENT_TYPE = 0, NORMALIZED_FLOAT = 1, ELEMENT_TYPE_SRGB = 2, NORMALIZED_FLOAT_SRGB = 3,
    }
    /// `RTtextureindexmode`.
    Indexing {
        NORMALIZED_COORDINATES = 0, ARRAY_INDEX = 1,
    }
    /// `RTgltarget`.
    GlTarget {
        TEXTURE_2D = 0, TEXTURE_RECTANGLE = 1, TEXTURE_3D = 2, RENDER_BUFFER = 3, TEXTURE_1D = 4,
        TEXTURE_1D_ARRAY = 5, TEXTURE_2D_ARRAY = 6, TEXTURE_CUBE_MAP = 7,
        TEXTURE_CUBE_MAP_ARRAY = 8,
    }
    /// `RTrayflags`.
    RayFlags {
        NONE = 0, DISABLE_ANY_HIT = 1, FORCE_ANY_HIT = 2, TERMINATE_ON_FIRST_HIT = 4,
        DISABLE_CLOSEST_HIT = 8, CULL_BACK_FACES = 0x10, CULL_FRONT_FACES = 0x20,
        CULL_DISABLED_ANY_HIT = 0x40, CULL_ENABLED_ANY_HIT = 0x80,
    }
    /// `RTinstanceflags`.
    InstanceFlags {
        NONE = 0, DISABLE_TRIANGLE_CULLING = 1, FLIP_TRIANGLE_FACING = 2, DISABLE_ANY_HIT = 4,
        FORCE_ANY_HIT = 8,
    }
    /// `RTgeometryflags`.
    GeometryFlags {
        NONE = 0, DISABLE_ANY_HIT = 1, NO_SPLITTING = 2,
    }
    /// `RTgeometrybuildflags`.
    BuildFlags {
        NONE = 0, RELEASE_BUFFERS = 0x10,
    }
    /// `RTexception`.
    Exception {
        PAYLOAD_ACCESS_OUT_OF_BOUNDS = 0x3eb, USER_CODE_OUT_OF_BOUNDS = 0x3ec,
        TRACE_DEPTH_EXCEEDED = 0x3ed, PROGRAM_ID_INVALID = 0x3ee, TEXTURE_ID_INVALID = 0x3ef,
        BUFFER_ID_INVALID = 0x3fa, INDEX_OUT_OF_BOUNDS = 0x3fb, STACK_OVERFLOW = 0x3fc,
        BUFFER_INDEX_OUT_OF_BOUNDS = 0x3fd, INVALID_RAY = 0x3fe, INTERNAL_ERROR = 0x3ff,
        USER = 0x400, USER_MAX = 0xffff, ALL = 0x7fffffff,
    }
    /// `RTglobalattribute`.
    GlobalAttribute {
        DRIVER_VERSION_MAJOR = 1, DRIVER_VERSION_MINOR = 2, ENABLE_RTX = 0x10000000,
    }
    /// `RTdeviceattribute`.
    DeviceAttribute {
        MAX_THREADS_PER_BLOCK = 0, CLOCK_RATE = 1, MULTIPROCESSOR_COUNT = 2,
        EXECUTION_TIMEOUT_ENABLED = 3, MAX_HARDWARE_TEXTURE_COUNT = 4, NAME = 5,
        COMPUTE_CAPABILITY = 6, TOTAL_MEMORY = 7, TCC_DRIVER = 8, CUDA_DEVICE_ORDINAL = 9,
        PCI_BUS_ID = 0xa, COMPATIBLE_DEVICES = 0xb, RTCORE_VERSION = 0xc,
    }
    /// `RTcontextattribute`.
    ContextAttribute {
        MAX_TEXTURE_COUNT = 0, CPU_NUM_THREADS = 1, USED_HOST_MEMORY = 2, GPU_PAGING_ACTIVE = 3,
        GPU_PAGING_FORCED_OFF = 4, DISK_CACHE_ENABLED = 5, PREFER_FAST_RECOMPILES = 6,
        FORCE_INLINE_USER_FUNCTIONS = 7, DISK_CACHE_LOCATION = 0xb, DISK_CACHE_MEMORY_LIMITS = 0xc,
        PREFER_WATERTIGHT_TRAVERSAL = 0xd, MAX_CONCURRENT_LAUNCHES = 0xe,
        AVAILABLE_DEVICE_MEMORY = 0x10000000,
    }
}
