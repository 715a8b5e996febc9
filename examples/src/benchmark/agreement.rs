//! Whether two renderings did the same work and made the same picture.
//!
//! Both sides draw the same random numbers, so most pixels match closely. Rounding sends a few
//! paths another way, which changes those pixels but not the means.

use glam::{DVec4, Vec4};

/// A pixel differs if a channel is off by more than this share of the reference, and this floor.
const PIXEL_TOLERANCE: f32 = 0.02;
const PIXEL_FLOOR: f32 = 0.002;

/// Mirror spheres magnify rounding: one unit in the last place of the camera changes about 2% of
/// their pixels, with Embree on both sides.
const MOST_DIFFERING_PIXELS: f64 = 0.05;
const MOST_MEAN_ERROR: f64 = 0.002;

/// Each is a share, from 0 up.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Agreement {
    pub differing_pixels: f64,
    /// The worst of the three channels.
    pub mean_radiance_error: f64,
    pub ray_count_error: f64,
    pub agrees: bool,
}

impl Agreement {
    /// A pixel holds radiance and a number of rays.
    pub fn between(film: &[Vec4], reference: &[Vec4]) -> Self {
        let matches = |(pixel, expected): &(&Vec4, &Vec4)| {
            let (pixel, expected) = (pixel.truncate(), expected.truncate());
            (pixel - expected).abs().cmple(PIXEL_TOLERANCE * expected + PIXEL_FLOOR).all()
        };
        let matching = film.iter().zip(reference).filter(matches).count();
        let differing_pixels = 1.0 - matching as f64 / reference.len() as f64;
        let errors = (total(film) / total(reference) - 1.0).abs();
        Self {
            differing_pixels,
            mean_radiance_error: errors.truncate().max_element(),
            ray_count_error: errors.w,
            // Not through the maximum, which would drop a NaN.
            agrees: differing_pixels <= MOST_DIFFERING_PIXELS
                && errors.cmple(DVec4::splat(MOST_MEAN_ERROR)).all(),
        }
    }
}

pub fn total(film: &[Vec4]) -> DVec4 {
    film.iter().map(|pixel| pixel.as_dvec4()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::common::Random;

    fn agrees_after(change: impl FnOnce(&mut [Vec4])) -> bool {
        let mut random = Random::new(0, 0);
        let reference: Vec<_> = (0..10_000).map(|_| random.point(0.0..1.0).extend(5.0)).collect();
        let mut film = reference.clone();
        change(&mut film);
        Agreement::between(&film, &reference).agrees
    }

    #[test]
    fn rounding_and_a_few_stray_paths_pass() {
        assert!(agrees_after(|film| film.iter_mut().for_each(|pixel| *pixel *= 1.0001)));
        assert!(agrees_after(|film| film[..100].reverse()));
    }

    #[test]
    fn a_wrong_picture_fails() {
        assert!(!agrees_after(|film| film.fill(Vec4::ZERO)));
        assert!(!agrees_after(|film| film[..600].reverse()));
        assert!(!agrees_after(|film| film.iter_mut().for_each(|pixel| pixel.y *= 1.01)));
        assert!(!agrees_after(|film| film[7].x = f32::NAN));
    }

    #[test]
    fn the_same_picture_from_fewer_rays_fails() {
        assert!(!agrees_after(|film| film[..500].iter_mut().for_each(|pixel| pixel.w = 4.0)));
    }
}
