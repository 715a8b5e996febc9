//! The device, and what it says of itself.

use std::sync::OnceLock;

use shaders::abi::compute::{MAX_THREADS, WARP_SIZE};
use zluda_rt_core::compute::ComputeDevice;
use zluda_rt_core::device::{DeviceError, DeviceInfo, Settings};
use zluda_rt_cpu::compute::CpuCompute;

use crate::error::{Error, Result};
use crate::launch::Staging;

/// CUDA 12.9.
pub const DRIVER_VERSION: i32 = 12090;
/// Up to this one, the threads of a warp move together.
pub const COMPUTE_CAPABILITY: [u32; 2] = [6, 1];
pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
pub const MAX_EXTENT: u32 = 65536;
pub const MAX_LINEAR_TEXELS: u32 = 1 << 27;

/// Opens the GPU that OptiX uses, or returns `None` for the CPU.
pub type GpuProvider =
    fn(&Settings) -> std::result::Result<Option<Box<dyn ComputeDevice>>, DeviceError>;

static GPU_PROVIDER: OnceLock<GpuProvider> = OnceLock::new();

/// Without a provider, kernels run on the CPU. liboptix sets one when our libcuda is loaded.
pub fn set_gpu_provider(provider: GpuProvider) {
    GPU_PROVIDER.get_or_init(|| provider);
}

pub fn has_gpu_provider() -> bool {
    GPU_PROVIDER.get().is_some()
}

pub struct Device {
    pub backend: Box<dyn ComputeDevice>,
    pub info: DeviceInfo,
    pub staging: Staging,
    is_cpu: bool,
}

const LAST_ATTRIBUTE: u32 = 143;

impl Device {
    /// The one that OptiX uses.
    pub fn open() -> Result<Self> {
        let settings = Settings::with_default_cache();
        let gpu = GPU_PROVIDER.get().map_or(Ok(None), |open_gpu| open_gpu(&settings))?;
        let is_cpu = gpu.is_none();
        let backend = match gpu {
            Some(gpu) => gpu,
            None => Box::new(CpuCompute::open(settings)?),
        };
        Ok(Device { info: backend.info()?, staging: Staging::new(&*backend)?, backend, is_cpu })
    }

    /// The number of each attribute that is not zero, its offset in the `cudaDeviceProp` of CUDA 11 and
    /// 12, and its value.
    fn attributes(&self) -> [(u32, usize, u32); 32] {
        [
            (1, 320, MAX_THREADS),
            (2, 324, MAX_BLOCK[0]),
            (3, 328, MAX_BLOCK[1]),
            (4, 332, MAX_BLOCK[2]),
            (5, 336, MAX_GRID[0]),
            (6, 340, MAX_GRID[1]),
            (7, 344, MAX_GRID[2]),
            (8, 296, self.backend.max_shared_size()),
            (9, 352, 64 << 10), // Constant memory.
            (10, 308, WARP_SIZE),
            (11, 312, i32::MAX as u32), // The largest pitch.
            (12, 304, 64 << 10),        // Registers of a block.
            (13, 348, self.info.clock_khz),
            (14, 368, 1), // The alignment of textures.
            (16, 388, self.info.processor_count),
            (18, 396, self.is_cpu.into()), // It is integrated.
            (19, 400, 1),                  // It can map the host's memory.
            (21, 408, MAX_EXTENT),
            (22, 420, MAX_EXTENT),
            (23, 424, MAX_EXTENT),
            (24, 456, MAX_EXTENT),
            (25, 460, MAX_EXTENT),
            (26, 464, MAX_EXTENT),
            (39, 624, MAX_THREADS),
            (41, 604, 1), // Unified addressing.
            (51, 376, 1), // The alignment of pitches.
            (69, 416, MAX_LINEAR_TEXELS),
            (75, 360, COMPUTE_CAPABILITY[0]),
            (76, 364, COMPUTE_CAPABILITY[1]),
            (81, 640, self.backend.max_shared_size()),
            (82, 648, 64 << 10), // Registers of a processor.
            (83, 652, 1),        // Managed memory.
        ]
    }

    pub fn attribute(&self, number: u32) -> Result<u32> {
        if !(1..=LAST_ATTRIBUTE).contains(&number) {
            return Err(Error::invalid(format_args!("there is no device attribute {number}")));
        }
        Ok(self.attributes().iter().find(|it| it.0 == number).map_or(0, |it| it.2))
    }

    /// As a C string of at most `room` bytes.
    pub fn name(&self, room: usize) -> Vec<u8> {
        self.info.name.bytes().take(room.saturating_sub(1)).chain([0]).take(room).collect()
    }

    /// A `cudaDeviceProp`, as this version of the runtime lays it out.
    pub fn properties(&self, version: i32) -> Vec<u8> {
        const NAME_SIZE: usize = 256;
        const TOTAL_MEMORY: usize = 288;
        let mut bytes = self.name(NAME_SIZE);
        bytes.resize(1032, 0);
        bytes[TOTAL_MEMORY..][..8].copy_from_slice(&self.info.total_memory.to_le_bytes());
        for (_, offset, value) in self.attributes() {
            bytes[offset..][..4].copy_from_slice(&value.to_le_bytes());
        }
        if version < 11000 {
            // The size of the persisting cache came in here, and padding with it.
            bytes.drain(620..624);
            bytes.splice(636..636, [0; 4]);
        }
        if version < 10000 {
            // Identifiers came in after the name.
            bytes.drain(NAME_SIZE..TOTAL_MEMORY);
        }
        bytes.truncate(match version / 1000 {
            9 => 672,
            10 => 712,
            11 => 728,
            _ => 1032,
        });
        bytes
    }
}
