//! The GPU that we use of one vendor: its properties, and driver calls in its primary context.

use std::ffi::CStr;
use std::sync::OnceLock;

use zluda_rt_core::device::DeviceError;

use super::driver::{self, Driver, Handle, Vendor};
use crate::{Result, Target, system};

/// An integrated GPU with fewer multiprocessors or less memory is not expected to beat its CPU.
const MIN_INTEGRATED_PROCESSORS: u32 = 8;
const MIN_INTEGRATED_MEMORY: u64 = 4 << 30;

pub struct Adapter {
    pub driver: Driver,
    pub driver_version: i32,
    pub device: i32,
    pub name: String,
    pub target: Target,
    pub processor_count: u32,
    pub clock_khz: u32,
    pub total_memory: u64,
    is_integrated: bool,
    process_id: u32,
    /// The primary context, in which the pointers of the application's own kernels are valid. It is
    /// retained on first use, so a GPU that is not selected costs no memory.
    context: OnceLock<Handle>,
}

/// `hipDeviceProp_tR0600`, whose layout is fixed from ROCm 6 on.
#[repr(C, align(8))]
struct HipProperties {
    before: [u8; 1160],
    architecture: [u8; 256],
    after: [u8; 56],
}

impl Adapter {
    /// Initialises the driver once per process.
    pub fn get(vendor: Vendor) -> Result<&'static Self> {
        static ADAPTERS: [OnceLock<Result<Adapter, String>>; 2] = [const { OnceLock::new() }; 2];
        let adapter = ADAPTERS[vendor as usize]
            .get_or_init(|| Self::open(vendor).map_err(|error| error.to_string()))
            .as_ref()
            .map_err(|reason| DeviceError::Unavailable(reason.clone()))?;
        if adapter.process_id != std::process::id() {
            return Err(DeviceError::Unavailable("a GPU cannot be used after a fork".into()));
        }
        Ok(adapter)
    }

    fn open(vendor: Vendor) -> Result<Self> {
        // HIP must be loaded on the application's thread, which may go on to use it too.
        let driver = Driver::load(vendor)?;
        system::run_on_new_thread(|| Self::initialize(driver))?
    }

    fn initialize(driver: Driver) -> Result<Self> {
        let check = |status| driver.check("find a GPU", status);
        let (mut driver_version, mut device_count, mut device) = (0, 0, 0);
        let (mut name, mut total_memory) = ([0; 256], 0);
        // SAFETY: these calls take numbers, and write only their output parameters.
        unsafe {
            check((driver.init)(0))?;
            system::register_exit_handler();
            check((driver.get_version)(&mut driver_version))?;
            check((driver.get_device_count)(&mut device_count))?;
            let is_discrete = |&ordinal: &i32| {
                matches!(driver.get_attribute(ordinal, driver::IS_INTEGRATED), Ok(0))
            };
            check((driver.device)(&mut device, (0..device_count).find(is_discrete).unwrap_or(0)))?;
            check((driver.name)(name.as_mut_ptr(), 255, device))?;
            check((driver.get_total_memory)(&mut total_memory, device))?;
        }
        Ok(Adapter {
            driver_version,
            device,
            name: decode_c_string(&name),
            target: query_target(&driver, device)?,
            processor_count: driver.get_attribute(device, driver::PROCESSOR_COUNT)? as u32,
            clock_khz: driver.get_attribute(device, driver::CLOCK_KHZ)? as u32,
            total_memory: total_memory as u64,
            is_integrated: driver.get_attribute(device, driver::IS_INTEGRATED)? != 0,
            process_id: std::process::id(),
            context: OnceLock::new(),
            driver,
        })
    }

    /// Fails for a weak integrated GPU.
    pub fn check_performance(&self) -> Result<()> {
        let Adapter { name, processor_count, total_memory, .. } = self;
        let is_small =
            *processor_count < MIN_INTEGRATED_PROCESSORS || *total_memory < MIN_INTEGRATED_MEMORY;
        if self.is_integrated && is_small {
            return Err(DeviceError::Unavailable(format!(
                "{name} is an integrated GPU with {processor_count} multiprocessors and {} MiB, so \
                 the CPU is preferred",
                total_memory >> 20
            )));
        }
        Ok(())
    }

    pub fn get_context(&self) -> Result<Handle> {
        if let Some(&context) = self.context.get() {
            return Ok(context);
        }
        let mut context = 0;
        // SAFETY: the call only writes `context`.
        let retain = || Ok(unsafe { (self.driver.primary_context)(&mut context, self.device) });
        let status = self.driver.run(retain)?;
        self.driver.check("open its GPU", status)?;
        Ok(*self.context.get_or_init(|| context))
    }

    /// Makes `call` with our GPU selected, restores the thread's selection, and returns the status.
    ///
    /// The context stack is not used: HIP destroys it before exit handlers run, and its pop does
    /// not restore the thread's device.
    pub fn call_unchecked(&self, call: impl FnOnce(&Driver) -> i32 + Send) -> Result<i32> {
        let driver = &self.driver;
        let ours = match driver.vendor {
            Vendor::Amd => self.device as Handle,
            Vendor::Nvidia => self.get_context()?,
        };
        let mut previous = 0;
        // SAFETY: the context is never released, and `previous` is what the thread had selected.
        driver.run(|| unsafe {
            driver.check("select its GPU", (driver.get_selection)(&mut previous))?;
            if previous == ours {
                return Ok(call(driver));
            }
            driver.check("select its GPU", (driver.select)(ours))?;
            let status = call(driver);
            (driver.select)(previous);
            Ok(status)
        })
    }

    pub fn call(&self, action: &str, call: impl FnOnce(&Driver) -> i32 + Send) -> Result<()> {
        self.driver.check(action, self.call_unchecked(call)?)
    }

    /// For destructors, which can only log a failure. A forked child leaves the resource to its
    /// parent, and an exiting process to the driver.
    pub fn release(&self, action: &str, call: impl FnOnce(&Driver) -> i32 + Send) {
        if self.process_id == std::process::id()
            && !system::is_exiting()
            && let Err(error) = self.call(action, call)
        {
            tracing::warn!(%error);
        }
    }
}

fn query_target(driver: &Driver, device: i32) -> Result<Target> {
    if driver.vendor == Vendor::Nvidia {
        let [major, minor] = driver::CAPABILITY.map(|part| driver.get_attribute(device, part));
        return Ok(Target::Nvidia(major? * 10 + minor?));
    }
    let mut properties = HipProperties { before: [0; _], architecture: [0; _], after: [0; _] };
    // SAFETY: this is the function's type.
    let status = unsafe {
        let get_properties: unsafe extern "C" fn(&mut HipProperties, i32) -> i32 =
            driver.library.get("hipGetDevicePropertiesR0600")?;
        get_properties(&mut properties, device)
    };
    driver.check("describe its GPU", status)?;
    decode_c_string(&properties.architecture).parse().map_err(DeviceError::Unavailable)
}

fn decode_c_string(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned()
}
