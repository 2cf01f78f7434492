//! Image types.

use rspirv::spirv::{AccessQualifier, Dim};

use super::{Kind, Type};
use crate::Result;
use crate::binary::Operands;

#[derive(Clone, Copy)]
pub struct Image {
    /// As in OpenCL C, without `_t`.
    pub name: &'static str,
    /// Layers aside.
    pub axes: u32,
    pub is_array: bool,
    access: AccessQualifier,
}

impl Image {
    pub(super) fn read(operands: &mut Operands) -> Result<Type> {
        let (_sampled_type, dim) = (operands.word()?, operands.choice(Dim::from_u32)?);
        let (depth, is_array, samples) =
            (operands.word()?, operands.word()? != 0, operands.word()?);
        ensure!(depth != 1 && samples == 0, "depth and multi-sampled images are not supported");
        let (_sampled, _format) = (operands.word()?, operands.word()?);
        let access = operands.choice(AccessQualifier::from_u32)?;
        let (name, axes) = match (dim, is_array) {
            (Dim::Dim1D, false) => ("image1d", 1),
            (Dim::Dim1D, true) => ("image1d_array", 1),
            (Dim::DimBuffer, false) => ("image1d_buffer", 1),
            (Dim::Dim2D, false) => ("image2d", 2),
            (Dim::Dim2D, true) => ("image2d_array", 2),
            (Dim::Dim3D, false) => ("image3d", 3),
            _ => refuse!("OpenCL has no such image"),
        };
        let [dim, array, mode] = [dim as u32, is_array.into(), access as u32];
        let text = format!("target(\"spirv.Image\", void, {dim}, 0, {array}, 0, 0, 0, {mode})");
        Ok(Type::leaf(Kind::Image(Self { name, axes, is_array, access }), text, 8))
    }

    /// The qualifier in OpenCL C, and its short form in mangled names.
    pub fn access(self) -> (&'static str, &'static str) {
        match self.access {
            AccessQualifier::ReadOnly => ("read_only", "ro"),
            AccessQualifier::WriteOnly => ("write_only", "wo"),
            AccessQualifier::ReadWrite => ("read_write", "rw"),
        }
    }
}
