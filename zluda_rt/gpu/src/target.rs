//! GPU architectures.

use std::fmt::{self, Display};
use std::str::FromStr;

/// An architecture: `gfx1100`, or `sm_90`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// What follows `gfx`, with any features: `90a:xnack-`.
    Amd(String),
    Nvidia(i32),
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_name = |name: &&str| {
            name.starts_with(|first: char| first.is_ascii_digit())
                && name.chars().all(|it| it.is_ascii_alphanumeric() || ":+-".contains(it))
        };
        let amd = text.strip_prefix("gfx").filter(is_name).map(|name| Target::Amd(name.into()));
        let nvidia = text.strip_prefix("sm_").and_then(|number| number.parse::<u16>().ok());
        amd.or(nvidia.map(|number| Target::Nvidia(number.into()))).ok_or_else(|| {
            format!("{text:?} is no architecture; give one such as gfx1100 or sm_90")
        })
    }
}

impl Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Target::Amd(name) => write!(f, "gfx{name}"),
            Target::Nvidia(number) => write!(f, "sm_{number}"),
        }
    }
}

impl Target {
    /// Returns `90a` for `gfx90a:xnack-`.
    pub(crate) fn get_amd_processor(&self) -> Option<&str> {
        let Target::Amd(name) = self else { return None };
        name.split(':').next()
    }

    /// Returns 10 for `gfx1030`. From there on, the names have four digits.
    pub(crate) fn get_amd_generation(&self) -> Option<u32> {
        let processor = self.get_amd_processor()?;
        processor.get(..processor.len().checked_sub(2)?)?.parse().ok()
    }

    /// Equal to `warp::size` in `shaders/gpu/platform.h`.
    pub(crate) fn get_wave_size(&self) -> u32 {
        if self.get_amd_generation().is_some_and(|generation| generation < 10) { 64 } else { 32 }
    }

    /// Returns true if HIP RT uses ray tracing instructions. It lists processors one by one, and
    /// gives newer ones its software tests.
    pub(crate) fn has_ray_hardware(&self) -> bool {
        let number = self.get_amd_processor().and_then(|processor| processor.parse().ok());
        matches!(number, Some(1030..=1036 | 1100..=1103 | 1150..=1153 | 1200..=1201))
    }
}
