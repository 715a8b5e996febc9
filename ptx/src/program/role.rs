//! The places in which a program can be attached.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    RayGeneration,
    Exception,
    Bounds,
    Intersection,
    /// An attribute program that runs for a candidate triangle, and then reports it.
    TriangleCandidate,
    /// An attribute program that runs for the closest hit.
    Attribute,
    AnyHit,
    ClosestHit,
    Miss,
    Visit,
    /// A callable that is called by its id.
    Bindless,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Role {
    pub kind: Kind,
    /// A bound callable, which counts as the kind of program that calls it.
    pub is_bound: bool,
}

impl From<Kind> for Role {
    fn from(kind: Kind) -> Self {
        Role { kind, is_bound: false }
    }
}

impl Role {
    /// Whether the program decides which attributes a hit has, and where they lie.
    pub fn defines_attributes(self) -> bool {
        !self.is_bound
            && matches!(self.kind, Kind::Intersection | Kind::TriangleCandidate | Kind::Attribute)
    }
}
