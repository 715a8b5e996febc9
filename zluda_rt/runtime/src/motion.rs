//! Boxes around what moves. There is one for each key, and their blends hold it at all times.

use glam::{Mat4, Quat, Vec3A};
use zluda_rt_bvh::Aabb;
use zluda_rt_core::graph::{Factors, KeyType, MotionKeys};
use zluda_rt_core::scene::Corners;

/// An outline with more pieces than this keeps only their union.
const MOST_PIECES: usize = 64;
/// A turn from one key to the next is bounded in arcs, one for each such distance of quaternions.
const ARC: f32 = 0.1;
/// Covers the rounding of a blend, relative to the size of the coordinates.
const ROUNDING: f32 = 4.0 * f32::EPSILON;

/// The space that a root takes up.
pub struct Outline {
    pub bounds: Aabb,
    /// Rotated, these fit more closely than `bounds`.
    pieces: Vec<Aabb>,
}

impl Outline {
    pub fn new(mut pieces: Vec<Aabb>) -> Self {
        pieces.retain(|piece| !piece.is_empty());
        let bounds = pieces.iter().copied().fold(Aabb::EMPTY, Aabb::union).limited();
        Outline { bounds, pieces: if pieces.len() > MOST_PIECES { vec![bounds] } else { pieces } }
    }

    fn transformed(&self, matrix: Mat4) -> Aabb {
        let [x, y, z, _] = matrix.transpose().to_cols_array_2d();
        self.bounds.transformed_in_pieces(&self.pieces, &[x, y, z]).limited()
    }
}

pub fn around_triangle(corners: &Corners) -> [f32; 6] {
    let [a, b, c] = corners.map(Vec3A::from);
    padded(Aabb { min: a.min(b).min(c), max: a.max(b).max(c) }, 0.0).into()
}

/// `child` is not empty.
pub fn around_keys(keys: &MotionKeys, child: &Outline) -> Vec<[f32; 6]> {
    let factors: Vec<Factors> = keys.factors().collect();
    if keys.ty == KeyType::Matrix {
        return factors
            .iter()
            .map(|key| padded(child.transformed(key.scale), 0.0).into())
            .collect();
    }
    // Only the translation is linear in time, so a key's box has room for the turns on either side.
    let turns: Vec<Aabb> = factors.windows(2).map(|pair| turn(&pair[0], &pair[1], child)).collect();
    let boxes = factors.iter().enumerate().map(|(index, key)| {
        let Aabb { min, max } =
            turns[index.saturating_sub(1)].union(turns[index.min(turns.len() - 1)]);
        let translation = Vec3A::from(key.translation);
        padded(Aabb { min: min + translation, max: max + translation }, 0.0).into()
    });
    boxes.collect()
}

/// Holds the child as it is scaled and rotated from one key to the next.
fn turn(from: &Factors, to: &Factors, child: &Outline) -> Aabb {
    let distance = (from.rotation.normalize() - to.rotation.normalize()).length();
    let arcs = ((distance / ARC) as u32).min(32) + 1;
    let at = |arc: u32| {
        let fraction = arc as f32 / arcs as f32;
        let rotation = from.rotation + (to.rotation - from.rotation) * fraction;
        let unit = glam::Vec4::from(rotation).try_normalize().map(Quat::from_vec4);
        (from.scale + (to.scale - from.scale) * fraction, unit)
    };
    // Scaling moves a point along a line. The rotation moves it along an arc, which strays from
    // its chord by no more than its sagitta.
    let boxes = (0..arcs).map(|arc| {
        let ((first_scale, first), (last_scale, last)) = (at(arc), at(arc + 1));
        let (rotations, sagitta) = match first.zip(last) {
            Some((first, last)) => ([first, last], (first - last).length_squared() / 2.0),
            // Any rotation may lie next to none.
            None => ([Quat::IDENTITY; 2], 2.0),
        };
        let (mut turned, mut radius) = (Aabb::EMPTY, 0f32);
        for scale in [first_scale, last_scale] {
            let Aabb { min, max } = child.transformed(scale);
            radius = radius.max(min.abs().max(max.abs()).as_dvec3().length() as f32);
            for rotation in rotations {
                turned = turned.union(child.transformed(Mat4::from_quat(rotation) * scale));
            }
        }
        padded(turned, radius * (sagitta + ROUNDING))
    });
    boxes.fold(Aabb::EMPTY, Aabb::union)
}

fn padded(bounds: Aabb, margin: f32) -> Aabb {
    let margin = margin + bounds.min.abs().max(bounds.max.abs()) * ROUNDING;
    Aabb { min: bounds.min - margin, max: bounds.max + margin }
}
