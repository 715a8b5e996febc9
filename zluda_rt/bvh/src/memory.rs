//! Large allocations, and what the operating system and the cache can do for them.

use bytemuck::Zeroable;
use rayon::prelude::*;
use zluda_rt_os::{HUGE_PAGE, prefer_huge_pages};

/// The memory for a hierarchy could not be allocated, or it would be too large to address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not enough memory for an acceleration structure of {primitives} primitives")]
pub struct OutOfMemory {
    pub primitives: usize,
}

pub(crate) fn zeroed<T: Zeroable + Clone + Send>(len: usize) -> Option<Vec<T>> {
    let mut items = Vec::<T>::new();
    zluda_rt_os::try_reserve(&mut items, len)?;
    prefer_huge_pages(items.spare_capacity_mut());
    // Touching new pages is a tenth of a build, so it is shared out too.
    let zeros = rayon::iter::repeat_n(T::zeroed(), len);
    items.par_extend(zeros.with_min_len(HUGE_PAGE / size_of::<T>()));
    Some(items)
}

#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: A prefetch never faults, and every x86-64 processor has it.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address)) }
}
