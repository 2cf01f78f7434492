//! Conversions of numbers, and casts of bits and pointers.

use rspirv::spirv::{FPRoundingMode, Op};

use super::Outcome;
use crate::Result;
use crate::annotations::Mark;
use crate::library::Sign::{self, Signed, Unsigned};
use crate::translator::Translator;
use crate::types::{Space, Type};
use crate::values::Value;

/// `None` stands for a floating-point number.
type Class = Option<Sign>;

pub fn rounding_suffix(mode: FPRoundingMode) -> &'static str {
    match mode {
        FPRoundingMode::RTE => "_rte",
        FPRoundingMode::RTZ => "_rtz",
        FPRoundingMode::RTP => "_rtp",
        FPRoundingMode::RTN => "_rtn",
    }
}

impl Translator<'_> {
    pub(super) fn conversion(&mut self, op: Op, ty: &Type) -> Outcome {
        let (signed, unsigned, float) = (Some(Signed), Some(Unsigned), None);
        let value = match op {
            Op::UConvert => self.convert(unsigned, unsigned, ty),
            Op::SConvert => self.convert(signed, signed, ty),
            Op::SatConvertSToU => self.convert(signed, unsigned, ty),
            Op::SatConvertUToS => self.convert(unsigned, signed, ty),
            Op::FConvert => self.convert(float, float, ty),
            Op::ConvertFToU => self.convert(float, unsigned, ty),
            Op::ConvertFToS => self.convert(float, signed, ty),
            Op::ConvertUToF => self.convert(unsigned, float, ty),
            Op::ConvertSToF => self.convert(signed, float, ty),
            Op::ConvertPtrToU => {
                ensure!(ty.is_int(), "an address cannot become {ty}");
                self.next_pointer().and_then(|pointer| self.cast("ptrtoint", &pointer, ty))
            }
            Op::ConvertUToPtr => {
                ty.as_pointer()?;
                self.next_such(Type::is_int).and_then(|address| self.cast("inttoptr", &address, ty))
            }
            Op::PtrCastToGeneric
            | Op::GenericCastToPtr
            | Op::PtrCastToCrossWorkgroupALTERA
            | Op::CrossWorkgroupCastToPtrALTERA => {
                ty.as_pointer()?;
                self.next_pointer().and_then(|pointer| self.cast("addrspacecast", &pointer, ty))
            }
            Op::GenericCastToPtrExplicit => {
                let function = match ty.as_pointer()?.0 {
                    Space::Global => "__to_global",
                    Space::Local => "__to_local",
                    Space::Private => "__to_private",
                    space => refuse!("a generic pointer cannot point into {space:?} memory"),
                };
                let pointer = self.next_of(&Type::pointer(Space::Generic, 0))?;
                self.external(function, ty, &[pointer])
            }
            Op::Bitcast => self.next_value().and_then(|x| self.bitcast(x, ty)),
            _ => return Ok(None),
        };
        value.map(Some)
    }

    fn convert(&mut self, from: Class, to: Class, ty: &Type) -> Result<Value> {
        let test = |class: Class| if class.is_some() { Type::is_int } else { Type::is_float };
        let x = self.next_such(test(from))?;
        ensure!(test(to)(ty) && ty.lanes() == x.ty.lanes(), "{} cannot become {ty}", x.ty);
        let decorations = self.annotations.of(self.result);
        let changes_sign = from.zip(to).is_some_and(|(from, to)| from != to);
        let saturates = to.is_some() && (changes_sign || decorations.has(Mark::Saturated));
        if saturates || decorations.rounding.is_some() {
            let (target, saturation) =
                (ty.source_name(to == Some(Signed)), if saturates { "_sat" } else { "" });
            let rounding = decorations.rounding.map_or("", rounding_suffix);
            let function = format!("convert_{target}{saturation}{rounding}");
            return self.library(&function, ty, &[x], &[from.unwrap_or(Signed)]);
        }
        let name = match (from, to) {
            (Some(sign), Some(_)) => return self.resize(x, ty, sign == Signed),
            (Some(Signed), None) => "sitofp",
            (Some(Unsigned), None) => "uitofp",
            (None, Some(Signed)) => "fptosi",
            (None, Some(Unsigned)) => "fptoui",
            (None, None) if ty.bits() < x.ty.bits() => "fptrunc",
            (None, None) => "fpext",
        };
        self.cast(name, &x, ty)
    }

    fn bitcast(&mut self, x: Value, ty: &Type) -> Result<Value> {
        let address = Type::int(64);
        match (x.ty.as_pointer().is_ok(), ty.as_pointer().is_ok()) {
            (true, true) => Ok(x),
            (true, false) => self.cast("ptrtoint", &x, &address).and_then(|x| self.bitcast(x, ty)),
            (false, true) => self.bitcast(x, &address).and_then(|x| self.cast("inttoptr", &x, ty)),
            (false, false) => {
                let width = |ty: &Type| ty.is_number().then(|| ty.bits() * ty.lanes());
                let fits = x.ty == *ty || width(ty).is_some() && width(ty) == width(&x.ty);
                ensure!(fits, "{} cannot become {ty}", x.ty);
                self.cast("bitcast", &x, ty)
            }
        }
    }
}
