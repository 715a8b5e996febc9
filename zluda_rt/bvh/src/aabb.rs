//! Closed, axis-aligned boxes.

use glam::{Mat3A, Vec3A};

/// Coordinates are kept within this, so that sums of a thousand of them are finite.
pub(crate) const LIMIT: f32 = 1e35;

pub(crate) const IDENTITY: [[f32; 4]; 3] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    pub min: Vec3A,
    pub max: Vec3A,
}

impl Aabb {
    pub const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    /// Also true of a box with a NaN.
    pub fn is_empty(self) -> bool {
        !self.min.cmple(self.max).all()
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn extent(self) -> Vec3A {
        self.max - self.min
    }

    pub fn limited(self) -> Self {
        let limit = Vec3A::splat(LIMIT);
        Self { min: self.min.clamp(-limit, limit), max: self.max.clamp(-limit, limit) }
    }

    /// A box around the image under a row-major matrix, with room for the rounding of a ray on its
    /// way back.
    pub fn transformed(self, rows: &[[f32; 4]; 3]) -> Self {
        self.transformed_in_pieces(&[self], rows)
    }

    /// The same for boxes within this one, which fit more closely when they are rotated.
    pub fn transformed_in_pieces(self, pieces: &[Self], rows: &[[f32; 4]; 3]) -> Self {
        if self.is_empty() || *rows == IDENTITY {
            return self;
        }
        let [x, y, z, shift] = [0, 1, 2, 3].map(|column| Vec3A::from(rows.map(|row| row[column])));
        let linear = Mat3A::from_cols(x, y, z);
        if !(linear.is_finite() && shift.is_finite()) {
            return Self::EMPTY;
        }
        let doubled = pieces.iter().map(|piece| {
            let piece = piece.limited();
            let (centre, half) = (linear * (piece.min + piece.max), linear.abs() * piece.extent());
            Self { min: centre - half, max: centre + half }
        });
        let doubled = doubled.fold(Self::EMPTY, Self::union);
        let whole = self.limited();
        let magnitude = linear.abs() * whole.min.abs().max(whole.max.abs()) + shift.abs();
        let room = magnitude * 16.0 * f32::EPSILON;
        let in_range = magnitude.cmplt(Vec3A::splat(LIMIT));
        Self {
            min: Vec3A::select(in_range, doubled.min * 0.5 + shift - room, Vec3A::NEG_INFINITY),
            max: Vec3A::select(in_range, doubled.max * 0.5 + shift + room, Vec3A::INFINITY),
        }
    }

    pub fn half_area(self) -> f64 {
        let [x, y, z] = self.extent().as_dvec3().to_array();
        x * y + y * z + z * x
    }
}

/// The least corner, then the greatest.
impl From<[f32; 6]> for Aabb {
    fn from(corners: [f32; 6]) -> Self {
        Self { min: Vec3A::from_slice(&corners), max: Vec3A::from_slice(&corners[3..]) }
    }
}

impl From<Aabb> for [f32; 6] {
    fn from(Aabb { min, max }: Aabb) -> Self {
        [min.x, min.y, min.z, max.x, max.y, max.z]
    }
}

impl Default for Aabb {
    fn default() -> Self {
        Self::EMPTY
    }
}
