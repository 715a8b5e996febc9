use glam::{UVec2, Vec2, Vec4};
use image::RgbaImage;

/// An image whose texel at each texture coordinate is `colour` of it, each channel from 0 to 1.
pub fn paint(size: UVec2, colour: impl Fn(Vec2) -> Vec4) -> RgbaImage {
    RgbaImage::from_fn(size.x, size.y, |x, y| {
        let centre = (UVec2::new(x, y).as_vec2() + 0.5) / size.as_vec2();
        (255.0 * colour(centre) + 0.5).to_array().map(|channel| channel as u8).into()
    })
}
