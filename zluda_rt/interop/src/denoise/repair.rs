//! Replaces the values that the network would spread over much of an image.

use std::borrow::Cow;

use super::{Error, Pixel};

/// No rendered quantity is this large; such values are overflows, or markers such as `FLT_MAX`.
const MAX_MAGNITUDE: f32 = 1e20;

fn get_valid_value(pixel: &Pixel, channel: usize) -> Option<f32> {
    Some(f32::from_ne_bytes(pixel.as_chunks().0[channel]))
        .filter(|value| value.abs() < MAX_MAGNITUDE)
}

/// Returns `image` with each NaN, infinite or huge value replaced by the mean of its valid
/// neighbours, which include those already replaced. Copies `image` only if it has such a value.
pub fn replace_invalid_values(image: &[Pixel], width: usize) -> Result<Cow<'_, [Pixel]>, Error> {
    let is_valid = |pixel| (0..4).all(|channel| get_valid_value(pixel, channel).is_some());
    if image.iter().all(is_valid) {
        return Ok(Cow::Borrowed(image));
    }
    let mut repaired = Vec::new();
    zluda_rt_os::try_reserve(&mut repaired, image.len()).ok_or(Error::OutOfMemory)?;
    repaired.extend_from_slice(image);
    let get_window = |center: usize, count: usize| center.saturating_sub(1)..count.min(center + 2);
    for (index, pixel) in image.iter().enumerate() {
        for channel in (0..4).filter(|&channel| get_valid_value(pixel, channel).is_none()) {
            let (sum, count) = get_window(index / width, image.len() / width)
                .flat_map(|y| get_window(index % width, width).map(move |x| y * width + x))
                .filter_map(|neighbour| get_valid_value(&repaired[neighbour], channel))
                .fold((0.0, 0.0f32), |(sum, count), value| (sum + value, count + 1.0));
            repaired[index].as_chunks_mut().0[channel] = (sum / count.max(1.0)).to_ne_bytes();
        }
    }
    Ok(Cow::Owned(repaired))
}
