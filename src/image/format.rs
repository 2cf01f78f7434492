//! The table of image formats: where each channel lies in a texel, and how it is encoded.

use half::f16;
use opencl_sys as cl;
use smallvec::SmallVec;

use crate::{Result, ensure, error};

/// In the order of `enum Encoding` in the built-in library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    Unorm,
    Snorm,
    Srgb,
    Float,
    Unsigned,
    Signed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Packing {
    /// Each channel has this many bits.
    Even(u32),
    /// The bits of red, green and blue, which lie from high to low in one integer.
    Packed([u32; 3]),
}

use Encoding::*;
use Packing::{Even, Packed};

const TYPES: [(u32, Encoding, Packing); 15] = [
    (cl::CL_SNORM_INT8, Snorm, Even(8)),
    (cl::CL_SNORM_INT16, Snorm, Even(16)),
    (cl::CL_UNORM_INT8, Unorm, Even(8)),
    (cl::CL_UNORM_INT16, Unorm, Even(16)),
    (cl::CL_UNORM_SHORT_565, Unorm, Packed([5, 6, 5])),
    (cl::CL_UNORM_SHORT_555, Unorm, Packed([5, 5, 5])),
    (cl::CL_UNORM_INT_101010, Unorm, Packed([10, 10, 10])),
    (cl::CL_SIGNED_INT8, Signed, Even(8)),
    (cl::CL_SIGNED_INT16, Signed, Even(16)),
    (cl::CL_SIGNED_INT32, Signed, Even(32)),
    (cl::CL_UNSIGNED_INT8, Unsigned, Even(8)),
    (cl::CL_UNSIGNED_INT16, Unsigned, Even(16)),
    (cl::CL_UNSIGNED_INT32, Unsigned, Even(32)),
    (cl::CL_HALF_FLOAT, Float, Even(16)),
    (cl::CL_FLOAT, Float, Even(32)),
];

/// The channel types that go with an order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Takes {
    Any,
    Bytes,
    NoIntegers,
    PackedOnly,
    SrgbBytes,
}

/// For each order: the channels in memory, whether the border is opaque, and the types.
/// `l` is red, green and blue at once, and `i` is all four.
const ORDERS: [(u32, &str, bool, Takes); 16] = [
    (cl::CL_R, "r", true, Takes::Any),
    (cl::CL_A, "a", false, Takes::Any),
    (cl::CL_RG, "rg", true, Takes::Any),
    (cl::CL_RA, "ra", false, Takes::Any),
    (cl::CL_RGB, "rgb", true, Takes::PackedOnly),
    (cl::CL_RGBA, "rgba", false, Takes::Any),
    (cl::CL_BGRA, "bgra", false, Takes::Bytes),
    (cl::CL_ARGB, "argb", false, Takes::Bytes),
    (cl::CL_INTENSITY, "i", false, Takes::NoIntegers),
    (cl::CL_LUMINANCE, "l", true, Takes::NoIntegers),
    (cl::CL_Rx, "r", false, Takes::Any),
    (cl::CL_RGx, "rg", false, Takes::Any),
    (cl::CL_RGBx, "rgb", false, Takes::PackedOnly),
    (cl::CL_sRGBA, "rgba", false, Takes::SrgbBytes),
    (cl::CL_sBGRA, "bgra", false, Takes::SrgbBytes),
    (cl::CL_ABGR, "abgr", false, Takes::Bytes),
];

/// Orders and types that OpenCL names and Scoria lacks: depth, sRGB without alpha, and so on.
const ABSENT_ORDERS: std::ops::RangeInclusive<u32> = cl::CL_DEPTH..=cl::CL_sRGBx;
const ABSENT_TYPES: std::ops::RangeInclusive<u32> = 0x10DF..=0x10E0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub order: u32,
    pub channel_type: u32,
    encoding: Encoding,
    /// Red, green, blue and alpha.
    fields: [Field; 4],
    bytes: u32,
    opaque_border: bool,
}

/// An absent channel has no width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Field {
    first_bit: u32,
    width: u32,
}

impl Format {
    pub fn new(order: u32, channel_type: u32) -> Result<Self> {
        ensure!(
            !ABSENT_ORDERS.contains(&order) && !ABSENT_TYPES.contains(&channel_type),
            ImageFormatNotSupported,
            "no device has the channel order {order:#x} with the type {channel_type:#x}"
        );
        Self::find(order, channel_type).ok_or_else(|| {
            error!(
                InvalidImageFormatDescriptor,
                "the channel order {order:#x} with the type {channel_type:#x} is no format"
            )
        })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        ORDERS.iter().flat_map(|order| TYPES.iter().filter_map(|ty| Self::find(order.0, ty.0)))
    }

    fn find(order: u32, channel_type: u32) -> Option<Self> {
        let &(_, channels, opaque_border, takes) = ORDERS.iter().find(|row| row.0 == order)?;
        let &(_, encoding, packing) = TYPES.iter().find(|row| row.0 == channel_type)?;
        let encoding = match (takes, encoding, packing) {
            (Takes::SrgbBytes, Unorm, Even(8)) => Srgb,
            (Takes::Any, _, Even(_))
            | (Takes::Bytes, _, Even(8))
            | (Takes::NoIntegers, Unorm | Snorm | Float, Even(_))
            | (Takes::PackedOnly, _, Packed(_)) => encoding,
            _ => return None,
        };
        let (fields, bits) = match packing {
            Even(width) => {
                let field = |names: &str| {
                    let place = channels.find(|channel| names.contains(channel));
                    place.map_or_else(Field::default, |place| Field {
                        first_bit: place as u32 * width,
                        width,
                    })
                };
                (["rli", "gli", "bli", "ai"].map(field), channels.len() as u32 * width)
            }
            Packed([red, green, blue]) => {
                let fields = [(green + blue, red), (blue, green), (0, blue), (0, 0)];
                (fields.map(|(first_bit, width)| Field { first_bit, width }), red + green + blue)
            }
        };
        Some(Self { order, channel_type, encoding, fields, bytes: bits.div_ceil(8), opaque_border })
    }

    /// The size of a texel: a power of two.
    pub fn bytes(&self) -> u64 {
        self.bytes.into()
    }

    pub fn kernels_can_write(&self) -> bool {
        self.encoding != Srgb
    }

    /// The two have the same bits in the same places, so that one image can be seen as the other.
    pub fn is_laid_out_like(&self, other: &Self) -> bool {
        (self.fields, self.channel_type) == (other.fields, other.channel_type)
    }

    /// The last three words of an image's description in the built-in library.
    pub(super) fn description(&self) -> [u32; 3] {
        let pack = |step: u32, part: fn(&Field) -> u32| {
            (0..).zip(&self.fields).map(|(index, field)| part(field) << (step * index)).sum::<u32>()
        };
        let traits =
            self.encoding as u32 | self.bytes.ilog2() << 3 | u32::from(self.opaque_border) << 6;
        [
            self.order | self.channel_type << 16,
            pack(8, |field| field.first_bit),
            pack(6, |field| field.width) | traits << 24,
        ]
    }

    /// The texel for a colour: the bits of four floats, or four integers if the channels are.
    pub fn texel(&self, colour: [u32; 4]) -> SmallVec<u8, 16> {
        let mut bits = 0u128;
        // Backwards, so that red has the last word where channels share a field.
        for (channel, Field { first_bit, width }) in self.fields.into_iter().enumerate().rev() {
            if width > 0 {
                let mask = (1u128 << width) - 1;
                let value = self.encode(colour[channel], width, channel == 3) as u128 & mask;
                bits = bits & !(mask << first_bit) | value << first_bit;
            }
        }
        SmallVec::from(&bits.to_le_bytes()[..self.bytes as usize])
    }

    fn encode(&self, given: u32, width: u32, is_alpha: bool) -> i64 {
        let (real, most) = (f32::from_bits(given), (1i64 << width) - 1);
        let scaled = |real: f32, limit: i64| (real * limit as f32).round_ties_even() as i64;
        let signed = |value: i64| value.clamp(-most / 2 - 1, most / 2);
        match self.encoding {
            Srgb if !is_alpha => scaled(srgb_of_linear(real), most).clamp(0, most),
            Unorm | Srgb => scaled(real, most).clamp(0, most),
            Snorm => signed(scaled(real, most / 2)),
            Float if width == 16 => f16::from_f32(real).to_bits().into(),
            Float => given.into(),
            Unsigned => most.min(given.into()),
            Signed => signed(given.cast_signed().into()),
        }
    }
}

fn srgb_of_linear(linear: f32) -> f32 {
    if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}
