use std::ops::Neg;

use glam::Vec3;

use super::{Float, Lanes, Mask};

/// A point, direction or colour in each lane.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Vector<L: Lanes> {
    pub x: Float<L>,
    pub y: Float<L>,
    pub z: Float<L>,
}

/// Evaluates an expression for each axis, with the named vectors standing for their components.
macro_rules! each {
    (|$($name:ident),*| $result:expr) => {
        Vector {
            x: { $(let $name = $name.x;)* $result },
            y: { $(let $name = $name.y;)* $result },
            z: { $(let $name = $name.z;)* $result },
        }
    };
}

operators! {
    Vector, |a, b|
    Add add each!(|a, b| a + b);
    Sub sub each!(|a, b| a - b);
    Mul mul each!(|a, b| a * b);
}

impl<L: Lanes> Neg for Vector<L> {
    type Output = Self;

    inlined! { fn neg(self) -> Self { Self::new(-self.x, -self.y, -self.z) } }
}

impl<L: Lanes> From<Float<L>> for Vector<L> {
    inlined! { fn from(value: Float<L>) -> Self { Self::new(value, value, value) } }
}

impl<L: Lanes> From<f32> for Vector<L> {
    inlined! { fn from(value: f32) -> Self { Float::from(value).into() } }
}

impl<L: Lanes> From<Vec3> for Vector<L> {
    inlined! { fn from(vector: Vec3) -> Self { each!(|vector| vector.into()) } }
}

/// The first three columns of a gathered row.
impl<L: Lanes> From<[Float<L>; 4]> for Vector<L> {
    inlined! { fn from(row: [Float<L>; 4]) -> Self { Self::new(row[0], row[1], row[2]) } }
}

impl<L: Lanes> Vector<L> {
    inlined! {
        pub fn new(x: Float<L>, y: Float<L>, z: Float<L>) -> Self { Self { x, y, z } }
        pub fn extend(self, w: Float<L>) -> [Float<L>; 4] { [self.x, self.y, self.z, w] }
        pub fn lane(&self, lane: usize) -> Vec3 {
            Vec3::new(self.x.lane(lane), self.y.lane(lane), self.z.lane(lane))
        }
        pub fn select(mask: Mask<L>, set: Self, clear: Self) -> Self {
            each!(|set, clear| mask.select(set, clear))
        }
        /// Zero outside the mask.
        pub fn only(self, mask: Mask<L>) -> Self { Self::select(mask, self, 0.0.into()) }

        pub fn mul_add(self, factor: impl Into<Self>, addend: impl Into<Self>) -> Self {
            let (a, b, c): (Self, Self, Self) = (self, factor.into(), addend.into());
            each!(|a, b, c| a.mul_add(b, c))
        }
        pub fn lerp(self, to: Self, share: Float<L>) -> Self { (to - self).mul_add(share, self) }
        pub fn max_element(self) -> Float<L> { self.x.max(self.y).max(self.z) }

        pub fn dot(self, other: impl Into<Self>) -> Float<L> {
            let other: Self = other.into();
            self.x.mul_add(other.x, self.y.mul_add(other.y, self.z * other.z))
        }
        pub fn cross(self, other: Self) -> Self {
            let (Self { x, y, z }, b) = (self, other);
            Self::new(y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x)
        }
        pub fn length(self) -> Float<L> { self.dot(self).sqrt() }
        pub fn normalize(self) -> Self { self * self.length().recip() }
        pub fn reflect(self, normal: Self) -> Self { normal.mul_add(self.dot(normal) * -2.0, self) }
        /// This normal or its opposite: the one on the side that `incoming` comes from.
        pub fn facing(self, incoming: Self) -> Self {
            self * self.sign_facing(incoming)
        }
        pub fn unit_facing(self, incoming: Self) -> Self {
            self * (self.sign_facing(incoming) / self.length())
        }
        fn sign_facing(self, incoming: Self) -> Float<L> { self.dot(incoming).gt(0.0).select(-1.0, 1.0) }
        /// The product of a matrix, given by its columns, and this.
        pub fn transformed(self, columns: [Self; 3]) -> Self {
            columns[0].mul_add(self.x, columns[1].mul_add(self.y, columns[2] * self.z))
        }
    }
}
