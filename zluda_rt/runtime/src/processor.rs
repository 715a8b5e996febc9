//! The processor that we run on.

use std::sync::LazyLock;

use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};
use zluda_rt_core::device::{DeviceError, DeviceInfo, MOST_THREADS};

pub fn processor_info() -> DeviceInfo {
    let system = System::new_with_specifics(
        RefreshKind::nothing()
            .with_cpu(CpuRefreshKind::nothing().with_frequency())
            .with_memory(MemoryRefreshKind::nothing().with_ram()),
    );
    let cpu = system.cpus().first();
    DeviceInfo {
        name: cpu.map_or("x86-64 CPU", |cpu| cpu.brand().trim()).to_owned(),
        processor_count: default_thread_count().unwrap_or(1) as u32,
        clock_khz: cpu.map_or(0, |cpu| cpu.frequency() as u32 * 1000),
        total_memory: system.total_memory(),
        available_memory: system.available_memory(),
    }
}

/// The machine's memory, or the container's if that has less.
pub fn usable_memory() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(|| {
        let memory = MemoryRefreshKind::nothing().with_ram();
        let system = System::new_with_specifics(RefreshKind::nothing().with_memory(memory));
        // Without /proc nothing is known.
        match system.total_memory() {
            0 => u64::MAX,
            total => system.cgroup_limits().map_or(total, |limits| limits.total_memory),
        }
    });
    *BYTES
}

/// Unless the user has chosen, this follows the process's affinity and its container's quota.
pub fn default_thread_count() -> Result<usize, DeviceError> {
    const SETTING: &str = "ZLUDA_RT_THREADS";
    let Some(value) = std::env::var_os(SETTING).filter(|value| !value.is_empty()) else {
        return Ok(std::thread::available_parallelism().map_or(1, usize::from));
    };
    let count = value.to_str().and_then(|text| text.parse().ok());
    count.filter(|count| (1..=MOST_THREADS).contains(count)).ok_or_else(|| {
        let value = value.display();
        DeviceError::Unavailable(format!(
            "{SETTING} is `{value}`, but it must be a number from 1 to {MOST_THREADS}"
        ))
    })
}
