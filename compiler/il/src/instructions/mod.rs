//! The instructions of a function, one family in each file.

mod arithmetic;
mod atomics;
mod comparisons;
mod composites;
mod control;
mod conversions;
mod extended;
mod groups;
mod images;
mod memory;

use rspirv::spirv::Op;

use crate::Result;
use crate::translator::Translator;
use crate::types::Type;
use crate::values::Value;

/// `None` if the instruction is of another family. Its operands have then not been touched.
type Outcome = Result<Option<Value>>;

impl Translator<'_> {
    /// Translates the current instruction, whose result has the type `ty`.
    pub fn compute(&mut self, op: Op, ty: &Type) -> Result<Value> {
        let families = [
            Self::memory,
            Self::arithmetic,
            Self::control,
            Self::comparison,
            Self::composite,
            Self::conversion,
            Self::extended,
            Self::atomic,
            Self::group,
            Self::image,
        ];
        for family in families {
            if let Some(value) = family(self, op, ty)? {
                return Ok(value);
            }
        }
        refuse!("Op{op:?} is not supported here")
    }

    /// A value whose type, or that of its lanes, passes the test.
    fn next_such(&mut self, test: fn(&Type) -> bool) -> Result<Value> {
        let value = self.next_value()?;
        ensure!(test(&value.ty), "an operand cannot have the type {}", value.ty);
        Ok(value)
    }

    /// Two such values, of one type.
    fn next_pair(&mut self, test: fn(&Type) -> bool) -> Result<[Value; 2]> {
        let first = self.next_such(test)?;
        let second = self.next_of(&first.ty)?;
        Ok([first, second])
    }
}
