//! The processor that we run on.

use zluda_rt_bvh::Isa;
use zluda_rt_core::device::DeviceError;
pub use zluda_rt_runtime::flush_denormals;

const ISA_SETTING: &str = "ZLUDA_RT_CPU_ISA";

pub fn chosen_isa() -> Result<Isa, DeviceError> {
    let setting = std::env::var_os(ISA_SETTING).unwrap_or_default();
    let refuse =
        |why| Err(DeviceError::Unavailable(format!("{ISA_SETTING} is {setting:?}, {why}")));
    let isa = match setting.to_ascii_lowercase().to_str() {
        Some("" | "auto") => Isa::detect(),
        Some("avx512") => Isa::Avx512,
        Some("avx2") => Isa::Avx2,
        Some("baseline") => Isa::Baseline,
        _ => return refuse("and must be auto, avx512, avx2 or baseline"),
    };
    if isa.is_supported() { Ok(isa) } else { refuse("which this processor lacks") }
}
