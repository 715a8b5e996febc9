//! `RTformat`: the type of a buffer's elements.

use shaders::abi::channel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    Bc1,
    Bc2,
    Bc3,
    Bc4 { is_signed: bool },
    Bc5 { is_signed: bool },
    Bc6h { is_signed: bool },
    Bc7,
}

/// Formats come in runs of one to four lanes: the first of each, the bytes of a lane, and the
/// channel type if a texture can have it.
const RUNS: [(u32, u32, Option<u32>); 10] = [
    (0x101, 4, Some(channel::F32)),
    (0x105, 1, Some(channel::I8)),
    (0x109, 1, Some(channel::U8)),
    (0x10D, 2, Some(channel::I16)),
    (0x111, 2, Some(channel::U16)),
    (0x115, 4, Some(channel::I32)),
    (0x119, 4, Some(channel::U32)),
    (0x120, 2, Some(channel::F16)),
    (0x124, 8, None),
    (0x128, 8, None),
];

impl Format {
    pub const UNKNOWN: Self = Format(0x100);
    pub const FLOAT2: Self = Format(0x102);
    pub const FLOAT3: Self = Format(0x103);
    pub const FLOAT4: Self = Format(0x104);
    pub const UNSIGNED_BYTE: Self = Format(0x109);
    pub const UNSIGNED_BYTE4: Self = Format(0x10C);
    pub const UNSIGNED_SHORT: Self = Format(0x111);
    pub const UNSIGNED_SHORT3: Self = Format(0x113);
    pub const UNSIGNED_INT: Self = Format(0x119);
    pub const UNSIGNED_INT3: Self = Format(0x11B);
    pub const USER: Self = Format(0x11D);
    pub const BUFFER_ID: Self = Format(0x11E);
    pub const PROGRAM_ID: Self = Format(0x11F);
    pub const HALF2: Self = Format(0x121);
    pub const HALF3: Self = Format(0x122);

    pub fn from_raw(raw: u32) -> Option<Self> {
        (0x100..=0x135).contains(&raw).then_some(Format(raw))
    }

    /// The plain format with one to four channels of that type.
    pub(crate) fn with_channels(channel: u32, count: u32) -> Self {
        let run = RUNS.into_iter().find(|run| run.2 == Some(channel));
        run.map_or(Self::UNKNOWN, |(first, ..)| Format(first + count - 1))
    }

    pub fn raw(self) -> u32 {
        self.0
    }

    /// The bytes of an element, or of a compressed block. `UNKNOWN` and `USER` have no size.
    pub fn size(self) -> Option<u32> {
        match (self, self.compression()) {
            (Self::BUFFER_ID | Self::PROGRAM_ID, _) => Some(4),
            (_, Some(Compression::Bc1 | Compression::Bc4 { .. })) => Some(8),
            (_, Some(_)) => Some(16),
            (_, None) => self.run().map(|(lanes, lane_size, _)| lanes * lane_size),
        }
    }

    /// The type and count of a texel's channels, after any decompression.
    pub fn channels(self) -> Option<(u32, u32)> {
        let byte = |is_signed| if is_signed { channel::I8 } else { channel::U8 };
        match self.compression() {
            Some(Compression::Bc4 { is_signed }) => Some((byte(is_signed), 1)),
            Some(Compression::Bc5 { is_signed }) => Some((byte(is_signed), 2)),
            Some(Compression::Bc6h { .. }) => Some((channel::F16, 3)),
            Some(_) => Some((channel::U8, 4)),
            None => self.run().and_then(|(lanes, _, channel)| Some((channel?, lanes))),
        }
    }

    pub fn compression(self) -> Option<Compression> {
        Some(match self.0 {
            0x12C => Compression::Bc1,
            0x12D => Compression::Bc2,
            0x12E => Compression::Bc3,
            0x12F | 0x130 => Compression::Bc4 { is_signed: self.0 == 0x130 },
            0x131 | 0x132 => Compression::Bc5 { is_signed: self.0 == 0x132 },
            0x133 | 0x134 => Compression::Bc6h { is_signed: self.0 == 0x134 },
            0x135 => Compression::Bc7,
            _ => return None,
        })
    }

    fn run(self) -> Option<(u32, u32, Option<u32>)> {
        let (first, lane_size, channel) =
            RUNS.into_iter().find(|(first, ..)| (*first..first + 4).contains(&self.0))?;
        Some((self.0 - first + 1, lane_size, channel))
    }
}
