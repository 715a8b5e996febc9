//! What transforms and geometry need to move.

use glam::{Mat4, Quat, Vec3};
use shaders::abi::{Schedule, vanishes};

use crate::{Error, Result, require};

#[derive(Clone, Copy, PartialEq)]
pub struct Timing {
    /// The times of the first and the last key.
    pub range: [f32; 2],
    /// `RTmotionbordermode`, before and after the range.
    pub borders: [u32; 2],
}

impl Default for Timing {
    fn default() -> Self {
        Timing { range: [0.0, 1.0], borders: [0; 2] }
    }
}

impl Timing {
    pub fn set_range(&mut self, range: [f32; 2]) -> Result<()> {
        self.range = require(range[0] <= range[1], "the motion range", range, "in order")?;
        Ok(())
    }

    pub fn set_borders(&mut self, borders: [u32; 2]) -> Result<()> {
        let is_valid = borders.iter().all(|&mode| mode <= 1);
        self.borders = require(is_valid, "the pair of borders", borders, "CLAMP or VANISH")?;
        Ok(())
    }

    /// With one key nothing moves, and the range and borders mean nothing.
    pub(crate) fn schedule(self, keys: u32) -> Schedule {
        let Timing { range: [begin, end], borders: [before, after] } = self;
        let vanishes = (before * vanishes::BEFORE) | (after * vanishes::AFTER);
        match keys - 1 {
            0 => Schedule::default(),
            segments => Schedule { begin, end, segments, vanishes },
        }
    }
}

/// `RTmotionkeytype`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyType {
    Matrix = 1,
    ScaleRotateTranslate = 2,
}

impl KeyType {
    pub fn from_raw(raw: u32) -> Result<Self> {
        match raw {
            1 => Ok(KeyType::Matrix),
            2 => Ok(KeyType::ScaleRotateTranslate),
            _ => Err(Error::bad("the key type", raw, "MATRIX_FLOAT12 or SRT_FLOAT16")),
        }
    }

    /// The floats in one key.
    pub fn width(self) -> usize {
        match self {
            KeyType::Matrix => 12,
            KeyType::ScaleRotateTranslate => 16,
        }
    }
}

/// At least one key.
#[derive(PartialEq)]
pub struct MotionKeys {
    pub ty: KeyType,
    pub floats: Vec<f32>,
}

impl MotionKeys {
    pub fn new(ty: KeyType, floats: Vec<f32>) -> Result<Self> {
        let count = floats.len() / ty.width();
        require(count > 0, "the key count", count, "at least 1")?;
        Ok(MotionKeys { ty, floats })
    }

    pub fn count(&self) -> u32 {
        (self.floats.len() / self.ty.width()) as u32
    }

    /// Each key in the form of an SRT key. That of a matrix only has a `scale`.
    pub fn factors(&self) -> impl Iterator<Item = Factors> {
        self.floats.chunks_exact(self.ty.width()).map(|key| match self.ty {
            KeyType::Matrix => {
                Factors { scale: from_rows(key), rotation: Quat::IDENTITY, translation: Vec3::ZERO }
            }
            KeyType::ScaleRotateTranslate => Factors {
                scale: from_rows(&[&key[..4], &[0.0], &key[4..7], &[0.0; 2], &key[7..9]].concat()),
                rotation: Quat::from_slice(&key[9..]),
                translation: Vec3::from_slice(&key[13..]),
            },
        })
    }

    pub(super) fn first_matrix(&self) -> Mat4 {
        let first = self.factors().next().expect("there is at least one key");
        Mat4::from_rotation_translation(first.rotation.normalize(), first.translation) * first.scale
    }
}

/// A transform that applies these in order. Between keys each is blended linearly.
#[derive(Clone, Copy)]
pub struct Factors {
    /// Any affine matrix.
    pub scale: Mat4,
    /// Normalised only after blending.
    pub rotation: Quat,
    pub translation: Vec3,
}

/// The affine matrix that has these three rows.
pub(super) fn from_rows(rows: &[f32]) -> Mat4 {
    let mut all = Mat4::IDENTITY.to_cols_array();
    all[..12].copy_from_slice(rows);
    Mat4::from_cols_array(&all).transpose()
}
