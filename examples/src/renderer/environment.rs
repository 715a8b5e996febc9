//! The light that comes from far away.

use std::f32::consts::{PI, TAU};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::{UVec2, Vec2, Vec3, Vec4, uvec2, vec3};
use image::DynamicImage;

/// Radiance by longitude and latitude, with y up and -z in the middle.
pub struct Environment {
    pub size: UVec2,
    pub texels: Vec<Vec4>,
}

impl Environment {
    pub fn uniform(radiance: Vec3) -> Self {
        Self { size: UVec2::ONE, texels: vec![radiance.extend(1.0)] }
    }

    /// An afternoon, with a sun large enough to soften shadows.
    pub fn sky() -> Self {
        const SIZE: UVec2 = uvec2(512, 256);
        let sun = vec3(-0.72, 0.52, 0.46).normalize();
        let texel = |index: u32| {
            let at = (uvec2(index % SIZE.x, index / SIZE.x).as_vec2() + 0.5) / SIZE.as_vec2();
            let (around, down) = (Vec2::from_angle(TAU * at.x), Vec2::from_angle(PI * at.y));
            let direction = vec3(-around.y * down.y, down.x, around.x * down.y);
            let (horizon, zenith, ground) =
                (vec3(0.62, 0.6, 0.6), vec3(0.06, 0.17, 0.42), Vec3::splat(0.2));
            let pole = if direction.y > 0.0 { zenith } else { ground };
            let sky = pole.lerp(horizon, (-7.0 * direction.y.abs()).exp());
            let from_sun = direction.angle_between(sun);
            let glow = 1.2 * (-5.0 * from_sun).exp() + if from_sun < 0.075 { 190.0 } else { 0.0 };
            (sky + glow * vec3(1.0, 0.86, 0.68)).extend(1.0)
        };
        Self { size: SIZE, texels: (0..SIZE.element_product()).map(texel).collect() }
    }

    /// Reads HDR and EXR files as they are, and others as sRGB.
    pub fn load(path: &Path) -> Result<Self> {
        let read = || {
            let image = super::files::read_image(path)?;
            let size = uvec2(image.width(), image.height());
            let texels: Vec<_> = match image {
                DynamicImage::ImageRgb32F(_) | DynamicImage::ImageRgba32F(_) => {
                    image.into_rgb32f().pixels().map(|texel| Vec3::from(texel.0)).collect()
                }
                _ => {
                    let decode =
                        |texel: &image::Rgb<u8>| texel.0.map(fast_srgb8::srgb8_to_f32).into();
                    image.into_rgb8().pixels().map(decode).collect()
                }
            };
            ensure!(
                texels.iter().all(|texel| texel.is_finite()),
                "it has an infinite or NaN pixel"
            );
            Ok(Self {
                size,
                texels: texels.iter().map(|t| t.max(Vec3::ZERO).extend(1.0)).collect(),
            })
        };
        read().with_context(|| format!("cannot read the environment {}", path.display()))
    }
}
