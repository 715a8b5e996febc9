//! Launches of kernels, and what they leave behind.

use ptx::limit::PARAMETER_SIZE;
use shaders::abi::compute::{MAX_THREADS, PARAMETERS};
use shaders::abi::{Grid, Launch, PrintHeader, Report, SamplerView, fault, limit};
use zluda_rt_core::compute::{Arguments, Compiled, ComputeDevice, Residence};

use crate::device::{MAX_BLOCK, MAX_GRID};
use crate::error::{Code, Error, Result};
use crate::memory::Memory;
use crate::modules::Module;
use crate::state::{Context, Handle, State, current_context};
use crate::textures::Tables;

/// The size of CUDA's own buffer for `printf`.
const PRINT_CAPACITY: u32 = 1 << 20;
/// The longest text of a failed assertion that is shown.
const TEXT_LIMIT: u64 = 1024;

#[derive(Clone, Copy)]
pub struct Configuration {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_size: usize,
    pub stream: Handle,
}

pub enum Parameters<'a> {
    /// An array with the address of each.
    Listed(*const *const u8),
    Packed(&'a [u8]),
}

/// The memory on the device through which launches go.
pub struct Staging {
    /// The `Launch`, the `Report`, the `Grid` and the parameters, so that one copy sends all.
    inputs: Memory,
    print_buffer: Memory,
    /// Zeros and bytes to discard, for what lies outside a texture or surface.
    stand_ins: Memory,
}

impl Staging {
    const REPORT: usize = size_of::<Launch>();
    const GRID: usize = (Self::REPORT + size_of::<Report>()).next_multiple_of(64);

    pub fn new(device: &dyn ComputeDevice) -> Result<Self> {
        let memory = |size| Memory::new(device, size, Residence::Device);
        Ok(Staging {
            inputs: memory(Self::GRID + (PARAMETERS + PARAMETER_SIZE) as usize)?,
            print_buffer: memory(size_of::<PrintHeader>() + PRINT_CAPACITY as usize)?,
            stand_ins: memory(2 * limit::ZEROS as usize)?,
        })
    }

    /// Completes the grid, and gives all that was sent.
    fn send(
        &self,
        device: &dyn ComputeDevice,
        tables: &Tables,
        grid: &mut Grid,
        parameters: &[u8],
    ) -> Result<Vec<u8>> {
        let launch = Launch {
            samplers: tables.samplers.address(),
            sampler_count: (tables.samplers.size / size_of::<SamplerView>()) as u32,
            levels: tables.levels.address(),
            print_buffer: self.print_buffer.address(),
            print_capacity: PRINT_CAPACITY,
            zeros: self.stand_ins.address(),
            discard: self.stand_ins.address() + u64::from(limit::ZEROS),
            ..Launch::default()
        };
        grid.launch = self.inputs.address();
        grid.report = grid.launch + Self::REPORT as u64;
        let mut bytes = bytemuck::bytes_of(&launch).to_vec();
        bytes.resize(Self::GRID, 0);
        bytes.extend(bytemuck::bytes_of(grid));
        bytes.resize(Self::GRID + PARAMETERS as usize, 0);
        bytes.extend(parameters);
        self.inputs.write(device, 0, &bytes).map(|()| bytes)
    }

    /// Prints what the kernel has printed, and gives its fault.
    fn receive(&self, device: &dyn ComputeDevice) -> Result<Option<Error>> {
        let (mut header, mut report) = ([PrintHeader::default()], [Report::default()]);
        self.print_buffer.read(device, 0, &mut header)?;
        if header[0].used > 0 || header[0].lost > 0 {
            let used = header[0].used.min(PRINT_CAPACITY) as usize;
            let mut buffer = vec![0; size_of::<PrintHeader>() + used];
            self.print_buffer.read(device, 0, &mut buffer)?;
            zluda_rt_core::print::emit(&buffer, "a CUDA kernel can print 1 MiB in each launch");
            self.print_buffer.write(device, 0, &[PrintHeader::default()])?;
        }
        self.inputs.read(device, Self::REPORT, &mut report)?;
        Ok(fault_in(report[0], device))
    }
}

fn fault_in(report: Report, device: &dyn ComputeDevice) -> Option<Error> {
    let text = |start: u64| {
        let bytes =
            (start..start.saturating_add(TEXT_LIMIT)).filter(|_| start != 0).map_while(|address| {
                let mut byte = 0u8;
                // SAFETY: a kernel must give its assertion C strings, and we stop at their end.
                unsafe { device.copy(&raw mut byte as u64, address, 1) }.ok()?;
                (byte != 0).then_some(byte)
            });
        String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
    };
    let Report { block, line, .. } = report;
    let (code, cause) = match report.fault {
        fault::NONE => return None,
        fault::ASSERTION => {
            let (file, condition) = (text(report.file), text(report.condition));
            (
                Code::Assertion,
                format!("{file}:{line}: in block {block:?}, the assertion `{condition}` failed"),
            )
        }
        fault::SURFACE => (Code::IllegalAddress, format!("block {block:?} went outside a surface")),
        fault::DEADLOCK => (
            Code::LaunchFailed,
            format!("the warps of block {block:?} wait at barriers that no other warp will reach"),
        ),
        _ => (Code::LaunchFailed, format!("block {block:?} ran into a trap")),
    };
    Some(Error::new(code, cause))
}

impl State {
    /// # Safety
    /// The parameters are the kernel's, and it uses only memory that it may.
    pub unsafe fn launch(
        &mut self,
        handle: Handle,
        configuration: Configuration,
        parameters: Parameters,
    ) -> Result {
        self.check_stream(configuration.stream)?;
        let (tables, device) = (self.tables.take(), self.device()?);
        let (backend, kernel) = (&*device.backend, self.objects.get::<Compiled>(handle)?);
        let module: &Module = self.objects.get(self.objects.owner(handle))?;
        let mut grid = configuration.check(kernel, backend.max_shared_size())?;
        grid.data = module.data.address();
        // SAFETY: the caller's promise.
        let parameters = unsafe { parameters.pack(kernel)? };
        let tables = tables.map_or_else(|| Tables::new(backend, &self.objects), Ok)?;
        let sent = device.staging.send(backend, &tables, &mut grid, &parameters)?;
        self.tables = Some(tables);

        let address = grid.launch + Staging::GRID as u64;
        let arguments = Arguments { grid, bytes: &sent[Staging::GRID..], address };
        // SAFETY: the caller's promise, and the configuration was checked.
        unsafe { self.objects.get_mut::<Compiled>(handle)?.code.launch(&arguments) }?;
        let device = self.device()?;
        let Some(fault) = device.staging.receive(&*device.backend)? else { return Ok(()) };
        Err(self.objects.get_mut::<Context>(current_context())?.unreported.insert(fault).clone())
    }
}

impl Configuration {
    fn check(self, kernel: &Compiled, max_shared_size: u32) -> Result<Grid> {
        let Configuration { grid, block, shared_size, .. } = self;
        let fits =
            |size: [u32; 3], most: [u32; 3]| (0..3).all(|i| (1..=most[i]).contains(&size[i]));
        let total = shared_size.saturating_add(kernel.shared_size as usize);
        let cause = if !fits(grid, MAX_GRID) {
            format!("the grid is {grid:?}, and must be from [1, 1, 1] to {MAX_GRID:?}")
        } else if !fits(block, MAX_BLOCK) || block.iter().product::<u32>() > MAX_THREADS {
            format!(
                "the block is {block:?}, and must have 1 to {MAX_THREADS} threads within \
                 {MAX_BLOCK:?}"
            )
        } else if total > max_shared_size as usize {
            format!("{total} bytes of shared memory are past the limit of {max_shared_size}")
        } else if block.iter().product::<u32>() > kernel.code.max_threads() {
            let most = kernel.code.max_threads();
            let cause = format_args!(
                "this kernel's warps wait for each other, so on this GPU a block can have {most} threads"
            );
            return Err(Error::new(Code::OutOfResources, cause));
        } else {
            return Ok(Grid {
                size: grid,
                block_size: block,
                dynamic_shared_size: shared_size as u32,
                total_shared_size: total as u32,
                ..Grid::default()
            });
        };
        Err(Error::new(Code::Configuration, cause))
    }
}

impl Parameters<'_> {
    /// # Safety
    /// A list is null, or has an entry for each parameter, which is null or points to it.
    unsafe fn pack(self, kernel: &Compiled) -> Result<Vec<u8>> {
        let size = kernel.parameters.last().map_or(0, |last| last.end);
        let list = match self {
            Parameters::Listed(list) => list,
            Parameters::Packed(bytes) => {
                let cause = || format!("the kernel takes {size} bytes, not {}", bytes.len());
                return bytes.get(..size).map(Vec::from).ok_or_else(|| Error::invalid(cause()));
            }
        };
        let mut bytes = vec![0; size];
        for (index, place) in kernel.parameters.iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe {
                let value = list.as_ref().map(|_| *list.add(index)).filter(|it| !it.is_null());
                let value = value.ok_or_else(|| Error::invalid(format!("no parameter {index}")))?;
                bytes[place.clone()]
                    .copy_from_slice(std::slice::from_raw_parts(value, place.len()));
            }
        }
        Ok(bytes)
    }
}
