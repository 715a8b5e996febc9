//! Hundreds of materials; `callables.cu` has the programs.

use glam::{Vec3, vec3};
use optix_client::{Material, Result, Scope};

use super::outdoors::{Look, Outdoors, Shape, Spots, ornament};
use super::{Scene, Shot, opaque_material};
use crate::benchmark::lanes::{Float, Lanes, Vector, gather};
use crate::common::{Mesh, Random, Session};

const PTX: &str = ptx!("benchmark/callables");

/// Each is the callable program of its name.
#[derive(Clone, Copy, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
enum Pattern {
    Stripes,
    Rings,
    Blotches,
    Marble,
    Checks,
    Dots,
}

struct Patterned {
    pattern: Pattern,
    colours: [Vec3; 2],
    frequency: f32,
}

pub fn create() -> (Shot, Box<dyn Scene>) {
    let mut random = Random::new(1, 0);
    let mut look = || {
        let patterns = <Pattern as strum::VariantArray>::VARIANTS;
        Patterned {
            pattern: patterns[(random.uniform() * patterns.len() as f32) as usize],
            colours: [0.05..0.6, 0.7..1.0].map(|range| random.point(range)),
            frequency: random.between(1.0..3.0),
        }
    };
    let mut scene = Outdoors::new(1, 0.7);
    let ground = scene.shape(Mesh::square(44.0), Patterned { pattern: Pattern::Marble, ..look() });
    let shapes: Vec<_> =
        (0..400).map(|variant| scene.shape(ornament(variant, 7), look())).collect();
    scene.plant(ground, &shapes, 20);
    (Shot::new(vec3(0.0, 14.0, 27.0), 7.0 * Vec3::Z, 1, 3), Box::new(scene))
}

impl Look for Patterned {
    fn material(&self, session: &Session) -> Result<Material> {
        let pattern = session.program(PTX, self.pattern.into())?;
        pattern.set("first_colour", self.colours[0].to_array())?;
        pattern.set("second_colour", self.colours[1].to_array())?;
        pattern.set("frequency", self.frequency)?;
        let material = opaque_material(session, PTX, "hit_patterned")?;
        material.set("pattern", pattern.id()?)?;
        Ok(material)
    }

    #[inline(always)]
    fn albedo<'a, L: Lanes>(
        spots: Spots<L, impl Fn(usize) -> &'a Shape<Self> + Copy>,
        position: Vector<L>,
    ) -> Vector<L> {
        let [first, second] = gather!(spots.mask, |lane| {
            let Self { pattern, colours: [first, second], frequency } = *spots.look(lane);
            [first.extend(frequency), second.extend(f32::from_bits(pattern as u32))]
        });
        let (frequency, patterns) = (first[3], second[3].to_bits());
        let (mut balance, mut rest) = (Float::from(0.0), spots.mask);
        while let Some(lane) = rest.lanes().next() {
            let (pattern, mut same) = (spots.look(lane).pattern, spots);
            same.mask = rest & patterns.equals(pattern as u32);
            let texcoord = {
                #[inline(always)]
                || same.texcoord()
            };
            balance = same.mask.select(pattern.balance(frequency, position, texcoord), balance);
            rest = rest & !same.mask;
        }
        Vector::from(first).lerp(second.into(), balance.max(-1.0).min(1.0).mul_add(0.5, 0.5))
    }
}

impl Pattern {
    /// From -1, for the first colour, to 1.
    #[inline(always)]
    fn balance<L: Lanes>(
        self,
        frequency: Float<L>,
        position: Vector<L>,
        texcoord: impl Fn() -> [Float<L>; 2],
    ) -> Float<L> {
        let scaled = position * frequency;
        match self {
            Self::Stripes => scaled.y.sin_turns() * 3.0,
            Self::Rings => scaled.length().sin_turns(),
            Self::Blotches => waves(scaled) * 8.0,
            Self::Marble => {
                let mut turns = scaled.x;
                for scale in [1.0, 2.0, 4.0, 8.0] {
                    turns = waves(position * (0.4 * scale)).mul_add(1.0 / scale, turns);
                }
                turns.sin_turns()
            }
            Self::Checks | Self::Dots => {
                let ([u, v], cells) = (texcoord(), frequency * 6.0);
                let (x, y) = ((u * cells).fract() - 0.5, (v * cells).fract() - 0.5);
                if matches!(self, Self::Checks) {
                    x * y * 60.0
                } else {
                    (x * x + y * y - 0.1) * 40.0
                }
            }
        }
    }
}

#[inline(always)]
fn waves<L: Lanes>(turns: Vector<L>) -> Float<L> {
    turns.x.sin_turns() * turns.y.sin_turns() * turns.z.sin_turns()
}
