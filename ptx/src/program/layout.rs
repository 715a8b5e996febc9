//! Where a kernel finds its variables.

use std::mem::offset_of;

use shaders::abi::Trace;

use super::{Role, Variable, VariableKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// At this offset in the block that all attachments of the kernel share. Such a value is the
    /// same in every lane, which makes for much less code.
    Shared(u32),
    /// At this offset in the attachment's record. For an attribute, the record holds an `i32`: the
    /// [`Place::Attribute`] that the geometry's program gave it, or 0 if it has none.
    Record(u32),
    /// An attribute at this offset from the `Trace`.
    Attribute(i32),
    /// The device supplies the value.
    Semantic,
}

/// How a variable compares between the attachments of a kernel.
#[derive(Clone, Copy)]
pub enum Sharing {
    Varies,
    /// For an attribute that the program reads, `position` is its [`Place::Attribute`], or 0.
    Alike {
        position: i32,
    },
}

impl Sharing {
    pub const NEVER_SET: Self = Self::Alike { position: 0 };
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// One for each variable of the program.
    pub places: Vec<Place>,
    pub shared_size: u32,
    pub record_size: u32,
    pub attribute_size: u32,
    /// The indices of attributes that the program defines and no other reads. They keep their
    /// place, but need not be computed.
    pub unread: Vec<usize>,
    /// Whether the payload may be in a buffer, and so be reached through that buffer too.
    pub payload_may_be_global: bool,
}

impl Layout {
    /// Blocks and records start at multiples of this, and their sizes are multiples too.
    pub const ALIGN: u32 = 16;
    /// The word of the shared block that holds the id of the buffer with the module's data.
    pub const DATA_BUFFER: u32 = 0;
    /// Where a closest-hit program finds `rtTriangleBarycentrics` if no attribute program ran.
    pub const BARYCENTRICS: i32 = offset_of!(Trace, closest.hit.barycentrics) as i32;

    /// `sharing` takes the index of a variable.
    pub fn new(variables: &[Variable], role: Role, sharing: impl Fn(usize) -> Sharing) -> Self {
        let (mut shared, mut record, mut attributes) = (Self::DATA_BUFFER + 4, 0, 0);
        let mut places: Vec<Place> = (variables.iter().enumerate())
            .map(|(index, Variable { kind, size, align, .. })| match (kind, sharing(index)) {
                (VariableKind::Semantic(_), _) => Place::Semantic,
                (VariableKind::Attribute(_), _) if role.defines_attributes() => {
                    Place::Attribute(append(&mut attributes, *size, *align) as i32)
                }
                (VariableKind::Attribute(_), Sharing::Alike { position }) if position != 0 => {
                    Place::Attribute(position)
                }
                (VariableKind::Attribute(_), _) => Place::Record(append(&mut record, 4, 4)),
                (_, Sharing::Varies) => Place::Record(append(&mut record, *size, *align)),
                (_, Sharing::Alike { .. }) => Place::Shared(append(&mut shared, *size, *align)),
            })
            .collect();
        let [shared_size, record_size, attribute_size] =
            [shared, record, attributes].map(|size| size.next_multiple_of(Self::ALIGN));
        for place in &mut places {
            if let Place::Attribute(offset) = place {
                *offset -= attribute_size as i32;
            }
        }
        Layout {
            places,
            shared_size,
            record_size,
            attribute_size,
            unread: Vec::new(),
            payload_may_be_global: false,
        }
    }
}

fn append(end: &mut u32, size: u32, align: u32) -> u32 {
    let offset = end.next_multiple_of(align.clamp(4, Layout::ALIGN));
    *end = offset + size;
    offset
}
