//! The nodes that a ray can start at, and their accelerations.

use std::ffi::{CStr, CString};
use std::sync::Arc;

use glam::Mat4;
use shaders::abi::instance_flag;

use super::*;
use crate::{Error, Result, require};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Group(GroupKey),
    GeometryGroup(GeometryGroupKey),
    Transform(TransformKey),
    Selector(SelectorKey),
}

impl From<Node> for Object {
    fn from(node: Node) -> Self {
        match node {
            Node::Group(key) => key.object(),
            Node::GeometryGroup(key) => key.object(),
            Node::Transform(key) => key.object(),
            Node::Selector(key) => key.object(),
        }
    }
}

impl TryFrom<Object> for Node {
    type Error = Error;

    fn try_from(object: Object) -> Result<Self> {
        let expected = "group, geometry group, transform or selector";
        match object.kind() {
            Kind::Group => object.downcast().map(Node::Group),
            Kind::GeometryGroup => object.downcast().map(Node::GeometryGroup),
            Kind::Transform => object.downcast().map(Node::Transform),
            Kind::Selector => object.downcast().map(Node::Selector),
            found => Err(Error::WrongKind { expected, found }),
        }
    }
}

pub struct Group {
    pub children: Slots<Node>,
    pub acceleration: Option<AccelerationKey>,
    pub mask: u8,
}

impl Default for Group {
    fn default() -> Self {
        Group { children: Slots::new("child"), acceleration: None, mask: u8::MAX }
    }
}

pub struct GeometryGroup {
    pub children: Slots<InstanceKey>,
    pub acceleration: Option<AccelerationKey>,
    pub mask: u8,
    pub flags: u32,
}

impl Default for GeometryGroup {
    fn default() -> Self {
        GeometryGroup { children: Slots::new("child"), acceleration: None, mask: u8::MAX, flags: 0 }
    }
}

impl GeometryGroup {
    pub fn set_flags(&mut self, flags: u32) -> Result<()> {
        let exclusive = instance_flag::DISABLE_ANY_HIT | instance_flag::FORCE_ANY_HIT;
        let is_valid = flags < 16 && flags & exclusive != exclusive;
        let expected = "RTinstanceflags that do not both disable and force any-hit programs";
        self.flags = require(is_valid, "the set of flags", flags, expected)?;
        Ok(())
    }
}

pub struct Selector {
    pub children: Slots<Node>,
    pub visit: Option<ProgramKey>,
}

impl Default for Selector {
    fn default() -> Self {
        Selector { children: Slots::new("child"), visit: None }
    }
}

/// Only the affine part of each matrix has an effect.
#[derive(Clone, Copy, Default)]
pub struct Matrices {
    pub parent_from_child: Mat4,
    pub child_from_parent: Mat4,
}

impl Matrices {
    /// Computes the matrix that is not given.
    pub fn new(matrix: Option<Mat4>, inverse: Option<Mat4>) -> Result<Self> {
        let invert = |matrix: Mat4| matrix.as_dmat4().inverse().as_mat4();
        let (parent_from_child, child_from_parent) = match (matrix, inverse) {
            (Some(matrix), Some(inverse)) => (matrix, inverse),
            (Some(matrix), None) => (matrix, invert(matrix)),
            (None, Some(inverse)) => (invert(inverse), inverse),
            (None, None) => return Err(Error::Null),
        };
        Ok(Matrices { parent_from_child, child_from_parent })
    }

    /// For comparisons: the inverse of a singular matrix contains NaNs.
    pub fn to_bits(self) -> [[u32; 16]; 2] {
        [self.parent_from_child, self.child_from_parent]
            .map(|matrix| matrix.to_cols_array().map(f32::to_bits))
    }
}

#[derive(Default)]
pub struct Transform {
    pub child: Option<Node>,
    /// With motion, those of the first key.
    pub matrices: Matrices,
    /// Two keys or more.
    pub keys: Option<Arc<MotionKeys>>,
    pub timing: Timing,
}

impl Transform {
    /// A single key is a static matrix.
    pub fn set_keys(&mut self, keys: MotionKeys) -> Result<()> {
        self.matrices = Matrices::new(Some(keys.first_matrix()), None)?;
        self.keys = (keys.count() > 1).then(|| Arc::new(keys));
        Ok(())
    }
}

pub struct Acceleration {
    /// Any name selects the device's one builder.
    pub builder: CString,
    pub traverser: CString,
    pub is_dirty: bool,
    properties: Vec<(CString, CString)>,
}

impl Default for Acceleration {
    fn default() -> Self {
        Acceleration {
            builder: CString::default(),
            traverser: CString::default(),
            is_dirty: true,
            properties: Vec::new(),
        }
    }
}

impl Acceleration {
    pub fn property(&self, name: &CStr) -> &CStr {
        self.properties.iter().find(|(own, _)| **own == *name).map_or(c"", |(_, value)| value)
    }

    pub fn set_property(&mut self, name: &CStr, value: &CStr) {
        self.properties.retain(|(own, _)| **own != *name);
        self.properties.push((name.into(), value.into()));
    }

    pub(crate) fn may_refit(&self) -> bool {
        !matches!(self.property(c"refit").to_bytes(), b"" | b"0")
    }
}
