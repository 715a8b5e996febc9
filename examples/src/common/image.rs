use std::fs::OpenOptions;
use std::io::Cursor;
use std::path::Path;

use anyhow::{Context, Result, bail};
use glam::{UVec2, Vec3, Vec4};
use image::{ImageFormat, Rgb32FImage, RgbImage};

/// Linear radiance, row by row from the top.
#[derive(Clone)]
pub struct Image {
    pub size: UVec2,
    pub pixels: Vec<Vec3>,
}

impl Image {
    /// A film has radiance and a number of rays in each pixel.
    pub(crate) fn from_film(size: UVec2, film: &[Vec4]) -> Self {
        Self { size, pixels: film.iter().map(|pixel| pixel.truncate()).collect() }
    }

    /// Finds out, before the work of rendering, whether `save` could write `path`. A file that is
    /// there stays as it is.
    pub fn check_destination(path: &Path) -> Result<()> {
        Self::format_of(path)?;
        let trial = if path.exists() {
            OpenOptions::new().append(true).open(path).map(drop)
        } else {
            tempfile::tempfile_in(std::path::absolute(path)?.with_file_name("")).map(drop)
        };
        trial.with_context(|| format!("cannot write {}", path.display()))
    }

    fn format_of(path: &Path) -> Result<ImageFormat> {
        match ImageFormat::from_path(path) {
            Ok(format @ (ImageFormat::Png | ImageFormat::OpenExr)) => Ok(format),
            _ => bail!("cannot write {}: the name must end in .png or .exr", path.display()),
        }
    }

    /// An EXR file keeps the radiance; a PNG file is tone-mapped sRGB.
    pub fn save(&self, path: &Path) -> Result<()> {
        let (format, UVec2 { x: width, y: height }) = (Self::format_of(path)?, self.size);
        let pixel = |x, y| self.pixels[y as usize * width as usize + x as usize];
        let mut file = Cursor::new(Vec::new());
        if format == ImageFormat::OpenExr {
            Rgb32FImage::from_fn(width, height, |x, y| pixel(x, y).to_array().into())
                .write_to(&mut file, format)?;
        } else {
            RgbImage::from_fn(width, height, |x, y| pixel(x, y).to_array().map(display).into())
                .write_to(&mut file, format)?;
        }
        std::fs::write(path, file.into_inner())
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

/// Leaves radiance as it is up to a knee, and above that lets it approach white.
fn display(radiance: f32) -> u8 {
    const KNEE: f32 = 0.6;
    let excess = (radiance - KNEE).max(0.0) / (1.0 - KNEE);
    let linear = radiance.min(KNEE) + (1.0 - KNEE) * (1.0 - 1.0 / (1.0 + excess));
    fast_srgb8::f32_to_srgb8(linear)
}
