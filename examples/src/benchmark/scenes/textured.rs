//! The scenes that read textures; `textured.cu` has the programs.

use std::f32::consts::TAU;

use glam::{Affine3A, Quat, UVec2, Vec2, Vec2Swizzles, Vec3, Vec4, vec2, vec3};
use image::RgbaImage;
use optix_client::{Format, Material, Result, Scope};

use super::outdoors::{Look, Outdoors, Shape, Spots, ornament};
use super::{RADIANCE_RAY, SHADOW_RAY, Scene, Shot, opaque_material};
use crate::benchmark::lanes::{Float, Lanes, Mask, Vector, gather};
use crate::common::{Bits, Mesh, Random, Session, paint};

const PTX: &str = ptx!("benchmark/textured");

/// A square whose side is a power of two.
struct Texture(RgbaImage);

impl Texture {
    fn new(log2_side: u32, colour: impl Fn(Vec2) -> Vec4) -> Self {
        Self(paint(UVec2::splat(1 << log2_side), colour))
    }

    /// Smooth shapes that repeat with the texture, from -1 to 1.
    fn swirls(at: Vec2, frequency: Vec2) -> f32 {
        let zigzag = |turns: Vec2| 4.0 * (turns.fract_gl() - 0.5).abs() - 1.0;
        zigzag(frequency * at + 0.4 * zigzag(3.0 * at.yx())).element_product()
    }

    fn bind(&self, session: &Session, material: Material, name: &str) -> Result {
        let sampler = session.texture(Format::UNSIGNED_BYTE4, self.0.dimensions(), &self.0)?;
        material.set(name, sampler.id()?)
    }

    /// What each lane's texture, which repeats, has around a point.
    #[inline(always)]
    fn fetch<'a, L: Lanes>(
        mask: Mask<L>,
        texture: impl Fn(usize) -> &'a Self,
        [u, v]: [Float<L>; 2],
    ) -> Texels<L> {
        let [[side, ..]] = gather!(mask, |lane| [Vec4::splat(texture(lane).0.width() as f32)]);
        let (x, y) = (u.mul_add(side, -0.5), v.mul_add(side, -0.5));
        let (left, top, last) = (x.floor().to_int(), y.floor().to_int(), (side - 1.0).to_int());
        let columns = [left & last, (left + 1) & last];
        let rows = [(top & last) * side.to_int(), ((top + 1) & last) * side.to_int()];
        let [corners] = gather!(mask, |lane| {
            let texels = texture(lane).0.as_chunks::<4>().0;
            let texel = |x: usize, y: usize| {
                f32::from_le_bytes(texels[rows[y].index(lane) + columns[x].index(lane)])
            };
            [Vec4::new(texel(0, 0), texel(1, 0), texel(0, 1), texel(1, 1))]
        });
        Texels { corners, weights: [x.fract(), y.fract()] }
    }
}

/// Blending is a step of its own, so that the cache misses of several textures overlap.
struct Texels<L: Lanes> {
    /// The four bytes of each.
    corners: [Float<L>; 4],
    weights: [Float<L>; 2],
}

impl<L: Lanes> Texels<L> {
    #[inline(always)]
    fn colour(&self) -> Vector<L> {
        Vector::new(self.blend(0), self.blend(1), self.blend(2))
    }

    #[inline(always)]
    fn alpha(&self) -> Float<L> {
        self.blend(3)
    }

    #[inline(always)]
    fn blend(&self, channel: u32) -> Float<L> {
        let (mut values, [x, y]) = (self.corners, self.weights);
        for value in &mut values {
            *value = ((value.to_bits() >> (8 * channel)) & 0xff).to_float();
        }
        values[0].lerp(values[1], x).lerp(values[2].lerp(values[3], x), y) * (1.0 / 255.0)
    }
}

struct Layers {
    colour: Texture,
    detail: Texture,
    stain: Texture,
}

/// Eight materials with 48 MB of textures.
pub fn gallery() -> (Shot, Box<dyn Scene>) {
    let mut random = Random::new(1, 0);
    let mut texture = |log2_side| {
        let (dark, light) =
            (random.point(0.1..0.6).extend(0.0), random.point(0.7..1.0).extend(0.8));
        let frequency = random.point(3.0..14.0).truncate().floor();
        Texture::new(log2_side, |at| dark.lerp(light, 0.5 + 0.5 * Texture::swirls(at, frequency)))
    };
    let mut look = || Layers { colour: texture(10), detail: texture(9), stain: texture(9) };
    let mut scene = Outdoors::new(1, 0.7);
    let ground = scene.shape(Mesh::square(28.0), look());
    let shapes: Vec<_> = (0..7).map(|variant| scene.shape(ornament(variant, 14), look())).collect();
    scene.plant(ground, &shapes, 12);
    (Shot::new(vec3(0.0, 8.0, 16.0), 5.0 * Vec3::Z, 1, 3), Box::new(scene))
}

impl Look for Layers {
    fn material(&self, session: &Session) -> Result<Material> {
        let material = opaque_material(session, PTX, "hit_layers")?;
        self.colour.bind(session, material, "colour_map")?;
        self.detail.bind(session, material, "detail_map")?;
        self.stain.bind(session, material, "stain_map")?;
        Ok(material)
    }

    #[inline(always)]
    fn albedo<'a, L: Lanes>(
        spots: Spots<L, impl Fn(usize) -> &'a Shape<Self> + Copy>,
        position: Vector<L>,
    ) -> Vector<L> {
        let (mask, [u, v]) = (spots.mask, spots.texcoord());
        let colour = Texture::fetch(mask, |lane| &spots.look(lane).colour, [u, v]);
        let detail = Texture::fetch(mask, |lane| &spots.look(lane).detail, [u * 5.0, v * 5.0]);
        let from_above = [position.x * 0.1, position.z * 0.1];
        let stain = Texture::fetch(mask, |lane| &spots.look(lane).stain, from_above);
        colour.colour().lerp(detail.colour(), detail.alpha()) * stain.alpha().mul_add(-0.5, 1.0)
    }
}

/// Colour, and in alpha what is there at all.
struct Foliage {
    texture: Texture,
    has_holes: bool,
}

/// 400 bushes of 300 leaves, each leaf a square that is more than half hole.
pub fn wood() -> (Shot, Box<dyn Scene>) {
    let leaf = || {
        Texture::new(8, |at| {
            let at = 2.0 * at - 1.0;
            let half_width = (1.0 - at.y * at.y) * (0.6 + 0.2 * (4.0 * TAU * at.y).sin());
            let colour = vec3(0.7, 0.9, 0.3).lerp(vec3(0.2, 0.6, 0.1), at.x.abs().sqrt());
            colour.extend(0.5 + 8.0 * (half_width - at.x.abs()))
        })
    };
    let soil = Texture::new(8, |at| {
        (vec3(0.5, 0.38, 0.25) + 0.1 * Texture::swirls(at, vec2(17.0, 23.0))).extend(1.0)
    });
    let mut random = Random::new(1, 0);
    let mut bush = || {
        let (mut mesh, card) = (Mesh::default(), Mesh::square(0.4));
        for _ in 0..300 {
            let place = random.point(-1.0..1.0).normalize() * random.between(0.4..1.1);
            let turn = Quat::from_scaled_axis(random.point(-2.0..2.0));
            mesh.append(&card, Affine3A::from_rotation_translation(turn, place));
        }
        mesh
    };
    let mut scene = Outdoors::new(1, 0.8);
    let ground = scene.shape(Mesh::square(44.0), Foliage { texture: soil, has_holes: false });
    let shapes =
        [(); 3].map(|()| scene.shape(bush(), Foliage { texture: leaf(), has_holes: true }));
    scene.plant(ground, &shapes, 20);
    (Shot::new(vec3(4.0, 7.0, 22.0), 10.0 * Vec3::Z, 1, 2), Box::new(scene))
}

impl Look for Foliage {
    fn material(&self, session: &Session) -> Result<Material> {
        let material = opaque_material(session, PTX, "hit_foliage")?;
        self.texture.bind(session, material, "colour_map")?;
        if self.has_holes {
            for (ray, name) in [(RADIANCE_RAY, "cut_foliage"), (SHADOW_RAY, "cast_foliage_shadow")]
            {
                material.set_any_hit_program(ray, session.shared_program(PTX, name)?)?;
            }
        }
        Ok(material)
    }

    #[inline(always)]
    fn albedo<'a, L: Lanes>(
        spots: Spots<L, impl Fn(usize) -> &'a Shape<Self> + Copy>,
        _: Vector<L>,
    ) -> Vector<L> {
        Texture::fetch(spots.mask, |lane| &spots.look(lane).texture, spots.texcoord()).colour()
    }

    fn has_holes(&self) -> bool {
        self.has_holes
    }

    #[inline(always)]
    fn is_hole<'a, L: Lanes>(spots: Spots<L, impl Fn(usize) -> &'a Shape<Self> + Copy>) -> Mask<L> {
        Texture::fetch(spots.mask, |lane| &spots.look(lane).texture, spots.texcoord())
            .alpha()
            .lt(0.5)
    }
}
