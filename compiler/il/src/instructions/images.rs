//! Reading, writing and measuring images. No device has mipmaps, and the format of an image tells
//! whether its integers are signed, so the optional operands change nothing.

use rspirv::spirv::Op;

use super::Outcome;
use crate::Result;
use crate::library::Sign::Signed;
use crate::translator::Translator;
use crate::types::{Image, Kind, Type};
use crate::values::Value;

/// The values of `CL_R` and `CL_SNORM_INT8`. SPIR-V counts both from 0.
const FIRST_ORDER: u64 = 0x10B0;
const FIRST_CHANNEL_TYPE: u64 = 0x10D0;

fn describe(image: &Value) -> Result<Image> {
    let Kind::Image(description) = image.ty.kind else { refuse!("{} is no image", image.ty) };
    Ok(description)
}

/// The letter that ends the name of a function that reads or writes such a colour.
fn colour_letter(ty: &Type) -> Result<char> {
    Ok(match (&ty.scalar().kind, ty.lanes()) {
        (Kind::Float(32), 4) => 'f',
        (Kind::Float(16), 4) => 'h',
        (Kind::Int(32), 4) => 'i',
        _ => refuse!("a colour cannot have the type {ty}"),
    })
}

impl Translator<'_> {
    pub(super) fn image(&mut self, op: Op, ty: &Type) -> Outcome {
        let value = match op {
            Op::SampledImage => {
                let parts = vec![self.next_value()?, self.next_value()?];
                self.compose(ty, parts)
            }
            Op::Image => self.next_value().and_then(|sampled| self.extract(&sampled, 0)),
            Op::ImageRead | Op::ImageSampleExplicitLod => {
                let source = self.next_value()?;
                let mut arguments = self.members(&source)?;
                let Some(image) = arguments.first() else { refuse!("{} is no image", source.ty) };
                arguments.push(self.next_coordinates(describe(image)?)?);
                self.library(
                    &format!("read_image{}", colour_letter(ty)?),
                    ty,
                    &arguments,
                    &[Signed],
                )
            }
            Op::ImageWrite => {
                let image = self.next_value()?;
                let (at, colour) = (self.next_coordinates(describe(&image)?)?, self.next_value()?);
                let function = format!("write_image{}", colour_letter(&colour.ty)?);
                self.library(&function, &Type::void(), &[image, at, colour], &[Signed])
            }
            Op::ImageQueryOrder => self.image_enumerant("channel_order", FIRST_ORDER, ty),
            Op::ImageQueryFormat => {
                self.image_enumerant("channel_data_type", FIRST_CHANNEL_TYPE, ty)
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod => {
                let image = self.next_value()?;
                let Image { axes, is_array, .. } = describe(&image)?;
                let names = ["width", "height", "depth"].into_iter().take(axes as usize);
                let names = names.chain(is_array.then_some("array_size"));
                let sizes = names.map(|name| self.image_fact(&image, name, ty.scalar()));
                let sizes = sizes.collect::<Result<_>>()?;
                self.compose(ty, sizes)
            }
            _ => return Ok(None),
        };
        value.map(Some)
    }

    /// With as many lanes as OpenCL C takes: one, two or four.
    fn next_coordinates(&mut self, image: Image) -> Result<Value> {
        let given = self.next_such(|ty| ty.is_number() && ty.bits() == 32)?;
        let (scalar, needed) = (given.ty.scalar(), image.axes + u32::from(image.is_array));
        ensure!(given.ty.lanes() >= needed, "an {} takes {needed} coordinates", image.name);
        let (mut lanes, width) = (self.members(&given)?, needed.next_power_of_two());
        lanes.resize(width as usize, Value::zero(scalar));
        self.compose(&scalar.with_lanes(width), lanes)
    }

    fn image_fact(&mut self, image: &Value, name: &str, ty: &Type) -> Result<Value> {
        describe(image)?;
        let (function, bits) =
            (format!("get_image_{name}"), if name == "array_size" { 64 } else { 32 });
        let fact =
            self.library(&function, &Type::int(bits), std::slice::from_ref(image), &[Signed])?;
        self.resize(fact, ty, false)
    }

    fn image_enumerant(&mut self, name: &str, first: u64, ty: &Type) -> Result<Value> {
        let image = self.next_value()?;
        let enumerant = self.image_fact(&image, name, ty)?;
        self.binary_constant("sub", &enumerant, first)
    }
}
