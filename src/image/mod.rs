//! Images and samplers.
//!
//! An image is a [`Buffer`] with a [`Layout`], on every device. So its transfers are rectangles of
//! that buffer, and kernels reach its texels through the built-in library.

mod format;
mod sampler;

use std::sync::Arc;

use scoria_interface::IMAGE_WORDS;
pub use scoria_interface::ImageShape;

pub use format::Format;
pub use sampler::{Addressing, Sampler};

use crate::context::Context;
use crate::device::HostSpan;
use crate::memory::{Buffer, MemoryFlags, Rectangle};
use crate::{Code, Error, Result, ensure};

/// The most texels along each axis: what the samplers of all current GPUs can address too.
pub const LARGEST_PLANE: u64 = 16384;
pub const LARGEST_VOLUME: u64 = 2048;
pub const LARGEST_LINE_BUFFER: u64 = 1 << 27;
pub const MOST_LAYERS: u64 = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub shape: ImageShape,
    pub format: Format,
    /// Texels, rows and slices. The layers of an array are slices.
    pub size: [u64; 3],
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl Layout {
    /// A pitch of 0 stands for the tightest one.
    pub fn new(
        shape: ImageShape,
        format: Format,
        size: [u64; 3],
        [row_pitch, slice_pitch]: [u64; 2],
    ) -> Result<Self> {
        let largest = match shape {
            ImageShape::Line => [LARGEST_PLANE, 1, 1],
            ImageShape::LineBuffer => [LARGEST_LINE_BUFFER, 1, 1],
            ImageShape::LineArray => [LARGEST_PLANE, 1, MOST_LAYERS],
            ImageShape::Plane => [LARGEST_PLANE, LARGEST_PLANE, 1],
            ImageShape::PlaneArray => [LARGEST_PLANE, LARGEST_PLANE, MOST_LAYERS],
            ImageShape::Volume => [LARGEST_VOLUME; 3],
        };
        ensure!(!size.contains(&0), InvalidImageDescriptor, "an image of {size:?} texels is empty");
        ensure!(
            size.iter().zip(largest).all(|(&size, largest)| size <= largest),
            InvalidImageSize,
            "an image of {size:?} texels is past the limit of {largest:?}"
        );
        let row_pitch = pitch("row", row_pitch, size[0] * format.bytes(), format.bytes())?;
        let slice_pitch = pitch("slice", slice_pitch, row_pitch * size[1], row_pitch)?;
        Ok(Self { shape, format, size, row_pitch, slice_pitch })
    }

    /// The size of the memory that holds the image.
    pub fn bytes(&self) -> u64 {
        self.slice_pitch.saturating_mul(self.size[2])
    }

    pub fn has_slices(&self) -> bool {
        matches!(self.shape, ImageShape::LineArray | ImageShape::PlaneArray | ImageShape::Volume)
    }

    /// The texels of `region` from `origin`, which both count as OpenCL's calls do.
    pub fn rectangle(&self, origin: [u64; 3], region: [u64; 3]) -> Result<Rectangle> {
        let (first, count) = (self.axes(origin), self.axes(region));
        ensure!(
            (0..3).all(|d| count[d] > 0 && first[d].saturating_add(count[d]) <= self.size[d]),
            InvalidValue,
            "the region {region:?} from {origin:?} is empty or leaves the image"
        );
        let in_bytes = |[x, y, z]: [u64; 3]| [x * self.format.bytes(), y, z];
        Rectangle::new(in_bytes(first), in_bytes(count), self.row_pitch, self.slice_pitch)
    }

    /// OpenCL's calls give the layer of a 1D array second.
    fn axes(&self, [x, y, z]: [u64; 3]) -> [u64; 3] {
        if self.shape == ImageShape::LineArray { [x, z, y] } else { [x, y, z] }
    }

    /// What a kernel gets beside the texels' address; see `shaders/images/image.h`.
    pub(crate) fn description(&self) -> [u32; IMAGE_WORDS] {
        let [width, height, depth] = self.size.map(|size| size as u32);
        let [names, first_bits, widths] = self.format.description();
        let rows_in_slice = (self.slice_pitch / self.row_pitch) as u32;
        [width, height, depth, self.row_pitch as u32, rows_in_slice, names, first_bits, widths]
    }

    /// New memory for the image. `host` is [`bytes`](Self::bytes) long.
    pub fn allocate(
        &self,
        context: Arc<Context>,
        flags: MemoryFlags,
        host: Option<HostSpan>,
    ) -> Result<Arc<Buffer>> {
        self.check_writable(flags)?;
        Buffer::new(context, flags, self.bytes(), host).map_err(|error| match error.code() {
            Code::InvalidBufferSize => Error::new(Code::InvalidImageSize, error.to_string()),
            _ => error,
        })
    }

    /// The start of `parent` as the image's memory.
    pub fn lay_over(&self, parent: &Arc<Buffer>, flags: MemoryFlags) -> Result<Arc<Buffer>> {
        let (bytes, room) = (self.bytes(), parent.size());
        ensure!(
            bytes <= room,
            InvalidImageDescriptor,
            "the image has {bytes} bytes, and its memory {room}"
        );
        let view = parent.view(flags, 0..bytes)?;
        self.check_writable(view.flags())?;
        Ok(view)
    }

    /// `READ_WRITE` images may still be only read, so they are checked as arguments.
    fn check_writable(&self, flags: MemoryFlags) -> Result<()> {
        ensure!(
            self.format.kernels_can_write() || !flags.contains(MemoryFlags::WRITE_ONLY),
            ImageFormatNotSupported,
            "kernels cannot write sRGB images"
        );
        Ok(())
    }
}

fn pitch(name: &str, given: u64, tightest: u64, step: u64) -> Result<u64> {
    let pitch = if given == 0 { tightest } else { given };
    ensure!(
        pitch >= tightest && pitch.is_multiple_of(step) && pitch / step <= (u32::MAX / 16).into(),
        InvalidImageDescriptor,
        "the {name} pitch {pitch} must be a multiple of {step}, and at least {tightest}"
    );
    Ok(pitch)
}
