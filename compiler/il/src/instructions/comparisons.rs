//! Comparisons, and the tests of floating-point numbers.

use rspirv::spirv::Op;

use super::Outcome;
use crate::Result;
use crate::library::Sign::Signed;
use crate::translator::Translator;
use crate::types::Type;
use crate::values::Value;

impl Translator<'_> {
    pub(super) fn comparison(&mut self, op: Op, _: &Type) -> Outcome {
        let is_pointer = |ty: &Type| ty.as_pointer().is_ok();
        let (name, test): (_, fn(&Type) -> bool) = match op {
            Op::IEqual => ("icmp eq", Type::is_int),
            Op::INotEqual => ("icmp ne", Type::is_int),
            Op::ULessThan => ("icmp ult", Type::is_int),
            Op::ULessThanEqual => ("icmp ule", Type::is_int),
            Op::UGreaterThan => ("icmp ugt", Type::is_int),
            Op::UGreaterThanEqual => ("icmp uge", Type::is_int),
            Op::SLessThan => ("icmp slt", Type::is_int),
            Op::SLessThanEqual => ("icmp sle", Type::is_int),
            Op::SGreaterThan => ("icmp sgt", Type::is_int),
            Op::SGreaterThanEqual => ("icmp sge", Type::is_int),
            Op::LogicalEqual => ("icmp eq", Type::is_bool),
            Op::LogicalNotEqual => ("icmp ne", Type::is_bool),
            Op::PtrEqual => ("icmp eq", is_pointer),
            Op::PtrNotEqual => ("icmp ne", is_pointer),
            Op::FOrdEqual => ("fcmp oeq", Type::is_float),
            Op::FOrdNotEqual | Op::LessOrGreater => ("fcmp one", Type::is_float),
            Op::FOrdLessThan => ("fcmp olt", Type::is_float),
            Op::FOrdLessThanEqual => ("fcmp ole", Type::is_float),
            Op::FOrdGreaterThan => ("fcmp ogt", Type::is_float),
            Op::FOrdGreaterThanEqual => ("fcmp oge", Type::is_float),
            Op::FUnordEqual => ("fcmp ueq", Type::is_float),
            Op::FUnordNotEqual => ("fcmp une", Type::is_float),
            Op::FUnordLessThan => ("fcmp ult", Type::is_float),
            Op::FUnordLessThanEqual => ("fcmp ule", Type::is_float),
            Op::FUnordGreaterThan => ("fcmp ugt", Type::is_float),
            Op::FUnordGreaterThanEqual => ("fcmp uge", Type::is_float),
            Op::Ordered => ("fcmp ord", Type::is_float),
            Op::Unordered => ("fcmp uno", Type::is_float),
            Op::IsNan => return self.classify("isnan").map(Some),
            Op::IsInf => return self.classify("isinf").map(Some),
            Op::IsFinite => return self.classify("isfinite").map(Some),
            Op::IsNormal => return self.classify("isnormal").map(Some),
            Op::SignBitSet => return self.classify("signbit").map(Some),
            _ => return Ok(None),
        };
        let [x, y] = self.next_pair(test)?;
        self.binary(name, &x, &y).map(Some)
    }

    fn classify(&mut self, function: &str) -> Result<Value> {
        let x = self.next_such(Type::is_float)?;
        let bits = if x.ty.lanes() == 1 { 32 } else { x.ty.bits() };
        let answer = Type::int(bits).with_lanes(x.ty.lanes());
        let answer = self.library(function, &answer, &[x], &[Signed])?;
        self.binary_constant("icmp ne", &answer, 0)
    }
}
