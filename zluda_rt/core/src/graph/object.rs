//! How objects are named and stored.

use std::fmt;

use slotmap::{KeyData, SlotMap};

use super::*;
use crate::{Error, Result};

/// The name of an object of one kind.
pub trait Key: slotmap::Key + 'static {
    type Target;
    const KIND: Kind;

    fn pool(pools: &Pools) -> &SlotMap<Self, Self::Target>;
    fn pool_mut(pools: &mut Pools) -> &mut SlotMap<Self, Self::Target>;

    fn object(self) -> Object {
        Object { kind: Self::KIND, key: self.data() }
    }
}

macro_rules! kinds {
    ($($kind:ident $key:ident $pool:ident $name:literal;)*) => {
        slotmap::new_key_type! { $(pub struct $key;)* }

        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Kind {
            Context,
            $($kind,)*
        }

        impl Kind {
            const ALL: [Kind; 1 << Object::KIND_BITS] = [Kind::Context, $(Kind::$kind,)*];

            pub fn name(self) -> &'static str {
                match self {
                    Kind::Context => "context",
                    $(Kind::$kind => $name,)*
                }
            }
        }

        #[derive(Default)]
        pub struct Pools {
            $(pub(crate) $pool: SlotMap<$key, $kind>,)*
        }

        impl Pools {
            pub(crate) fn contains(&self, object: Object) -> bool {
                match object.kind {
                    Kind::Context => object == Object::context(),
                    $(Kind::$kind => self.$pool.contains_key(object.key.into()),)*
                }
            }

            pub(crate) fn remove(&mut self, object: Object) {
                match object.kind {
                    Kind::Context => {}
                    $(Kind::$kind => remove(&mut self.$pool, object.key.into()),)*
                }
            }
        }

        $(impl Key for $key {
            type Target = $kind;
            const KIND: Kind = Kind::$kind;

            fn pool(pools: &Pools) -> &SlotMap<Self, $kind> {
                &pools.$pool
            }

            fn pool_mut(pools: &mut Pools) -> &mut SlotMap<Self, $kind> {
                &mut pools.$pool
            }
        })*
    };
}

kinds! {
    Variable VariableKey variables "variable";
    Program ProgramKey programs "program";
    Buffer BufferKey buffers "buffer";
    Sampler SamplerKey samplers "texture sampler";
    Geometry GeometryKey geometries "geometry";
    Mesh MeshKey meshes "triangle geometry";
    Material MaterialKey materials "material";
    Instance InstanceKey instances "geometry instance";
    GeometryGroup GeometryGroupKey geometry_groups "geometry group";
    Group GroupKey groups "group";
    Transform TransformKey transforms "transform";
    Selector SelectorKey selectors "selector";
    Acceleration AccelerationKey accelerations "acceleration";
    Stage StageKey stages "post-processing stage";
    CommandList CommandListKey command_lists "command list";
}

/// Retires a slot whose generations have run out, so that no name is ever given twice.
fn remove<K: Key>(pool: &mut SlotMap<K, K::Target>, key: K) {
    if key.object().generation() + 1 < 1 << Object::GENERATION_BITS {
        pool.remove(key);
    } else {
        pool.detach(key);
    }
}

impl Pools {
    pub(crate) fn insert<K: Key>(&mut self, target: K::Target) -> Result<K> {
        let key = K::pool_mut(self).insert(target);
        let limit = 1 << Object::INDEX_BITS;
        if key.object().index() >= limit {
            K::pool_mut(self).detach(key);
            return Err(Error::Limit { what: "the number of objects of one kind", limit });
        }
        Ok(key)
    }
}

/// The name of an object of any kind. The object may no longer exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object {
    kind: Kind,
    key: KeyData,
}

impl Object {
    const KIND_BITS: u32 = 4;
    const INDEX_BITS: u32 = 26;
    const GENERATION_BITS: u32 = 14;
    /// The width of [`Object::to_bits`].
    pub const BITS: u32 = Self::KIND_BITS + Self::INDEX_BITS + Self::GENERATION_BITS;

    pub fn context() -> Self {
        Self::from_bits(0)
    }

    pub fn kind(self) -> Kind {
        self.kind
    }

    pub fn downcast<K: Key>(self) -> Result<K> {
        if self.kind != K::KIND {
            return Err(Error::WrongKind { expected: K::KIND.name(), found: self.kind });
        }
        Ok(self.key.into())
    }

    pub fn to_bits(self) -> u64 {
        (self.generation() << Self::INDEX_BITS | self.index()) << Self::KIND_BITS | self.kind as u64
    }

    /// Reads the low [`Object::BITS`] bits.
    pub fn from_bits(bits: u64) -> Self {
        let field = |shift: u32, width: u32| bits >> shift & ((1 << width) - 1);
        let index = field(Self::KIND_BITS, Self::INDEX_BITS);
        let generation = field(Self::KIND_BITS + Self::INDEX_BITS, Self::GENERATION_BITS);
        let kind = Kind::ALL[field(0, Self::KIND_BITS) as usize];
        Object { kind, key: KeyData::from_ffi(generation << 33 | index) }
    }

    fn index(self) -> u64 {
        self.key.as_ffi() & u64::from(u32::MAX)
    }

    /// The high word is the slot's version, which is odd in every key.
    fn generation(self) -> u64 {
        self.key.as_ffi() >> 33
    }
}

impl<K: Key> From<K> for Object {
    fn from(key: K) -> Self {
        key.object()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            Kind::Context => f.write_str("the context"),
            kind => write!(f, "{kind} #{}", self.index()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_survives_its_bits_and_is_never_reused() {
        let mut pools = Pools::default();
        let mut seen = std::collections::HashSet::new();
        for _ in 0..(1 << Object::GENERATION_BITS) + 10 {
            let object = pools.insert::<MaterialKey>(Material::default()).unwrap().object();
            assert_eq!(Object::from_bits(object.to_bits()), object);
            assert!(seen.insert(object.to_bits()));
            pools.remove(object);
            assert!(!pools.contains(object));
        }
    }
}
