//! The `OpenCL.std` instruction set, which mirrors the built-in functions of OpenCL C.

use rspirv::spirv::{FPRoundingMode, Op, OpenclStd100Op as Std};

use super::Outcome;
use super::conversions::rounding_suffix;
use crate::Result;
use crate::annotations::InstructionSet;
use crate::builder::list;
use crate::library::Sign::{Signed, Unsigned};
use crate::translator::Translator;
use crate::types::{Space, Type};
use crate::values::Value;

/// No function but `printf` takes more.
const MOST_OPERANDS: usize = 3;

impl Translator<'_> {
    pub(super) fn extended(&mut self, op: Op, ty: &Type) -> Outcome {
        if op != Op::ExtInst {
            return Ok(None);
        }
        let set = self.operands.word()?;
        let is_known = self.annotations.sets.get(&set) == Some(&InstructionSet::OpenCl);
        ensure!(is_known, "%{set} is no instruction set");
        let value = match self.operands.choice(Std::from_u32)? {
            Std::prefetch => Ok(Value::nothing()),
            Std::printf => self.printf(),
            Std::vloadn => self.vector_load("vload", ty),
            Std::vload_half | Std::vload_halfn => self.vector_load("vload_half", ty),
            Std::vloada_halfn => self.vector_load("vloada_half", ty),
            Std::vstoren => self.vector_store("vstore"),
            Std::vstore_half | Std::vstore_half_r | Std::vstore_halfn | Std::vstore_halfn_r => {
                self.vector_store("vstore_half")
            }
            Std::vstorea_halfn | Std::vstorea_halfn_r => self.vector_store("vstorea_half"),
            function => self.standard_function(function, ty),
        };
        value.map(Some)
    }

    fn standard_function(&mut self, function: Std, ty: &Type) -> Result<Value> {
        let arguments = self.remaining(Self::next_value)?;
        let spelling = format!("{function:?}");
        let fits = (1..=MOST_OPERANDS).contains(&arguments.len())
            && ty.is_number()
            && has_valid_shape(function, ty, &arguments);
        let types = || list(&Vec::from_iter(arguments.iter().map(|it| &it.ty))).to_string();
        ensure!(fits, "{spelling} cannot make {ty} of ({})", types());

        let (name, signs): (_, &[_]) = match (function, spelling.split_once('_')) {
            (Std::fclamp, _) => ("clamp", &[Signed]),
            (Std::fmax_common, _) => ("max", &[Signed]),
            (Std::fmin_common, _) => ("min", &[Signed]),
            (Std::nan, _) => ("nan", &[Unsigned]),
            (Std::s_upsample, _) => ("upsample", &[Signed, Unsigned]),
            (_, Some(("s", name))) => (name, &[Signed]),
            (_, Some(("u", name))) => (name, &[Unsigned]),
            _ => (&spelling, &[Signed]),
        };
        self.library(name, ty, &arguments, signs)
    }

    /// Any literal that follows says again what the type does.
    fn vector_load(&mut self, stem: &str, ty: &Type) -> Result<Value> {
        ensure!(ty.is_number(), "its result cannot be {ty}");
        let arguments = [self.next_unsigned(64)?, self.next_pointer()?];
        self.library(&format!("{stem}{}", ty.lane_suffix()), ty, &arguments, &[Unsigned])
    }

    fn vector_store(&mut self, stem: &str) -> Result<Value> {
        let data = self.next_such(Type::is_number)?;
        let mut name = format!("{stem}{}", data.ty.lane_suffix());
        let arguments = [data, self.next_unsigned(64)?, self.next_destination()?];
        if !self.operands.is_empty() {
            name += rounding_suffix(self.operands.choice(FPRoundingMode::from_u32)?);
        }
        self.library(&name, &Type::void(), &arguments, &[Unsigned])
    }

    fn printf(&mut self) -> Result<Value> {
        let (word, text) = (Type::int(32), Type::pointer(Space::Constant, 0));
        let format = self.next_pointer()?;
        let mut arguments = vec![self.cast("addrspacecast", &format, &text)?];
        arguments.extend(self.remaining(Self::next_value)?);
        self.declare_function("@\"printf\"", &word, &format!("{text}, ..."))?;
        let arguments = list(&arguments);
        self.instruction(
            &word,
            format_args!("call spir_func i32 ({text}, ...) @printf({arguments})"),
        )
    }
}

/// Checks what a mangled name does not carry: how the result relates to the operands. Operands that
/// no overload takes leave the function undefined.
fn has_valid_shape(function: Std, ty: &Type, arguments: &[Value]) -> bool {
    let (first, last) = (&arguments[0].ty, &arguments[arguments.len() - 1].ty);
    let same_lanes = ty.lanes() == first.lanes();
    match function {
        Std::ilogb => same_lanes && *ty.scalar() == Type::int(32),
        Std::nan => same_lanes && ty.is_float() && ty.bits() == first.bits(),
        Std::s_upsample | Std::u_upsample => {
            same_lanes && ty.is_int() && ty.bits() == 2 * first.bits()
        }
        Std::length | Std::distance | Std::fast_length | Std::fast_distance => ty == first.scalar(),
        Std::shuffle | Std::shuffle2 => {
            let sources = &arguments[..arguments.len() - 1];
            sources.len() == if function == Std::shuffle { 1 } else { 2 }
                && sources.iter().all(|source| source.ty == *first)
                && ty.scalar() == first.scalar()
                && last.is_int()
                && last.lanes() == ty.lanes()
        }
        // Their edges may be scalars.
        Std::step | Std::smoothstep => ty == last,
        _ => ty == first,
    }
}
