//! The text form, for people and for snapshots.

use std::fmt::{Display, Formatter, Result};

use crate::{BlockId, Edge, Function, Inst, MemoryAccess, Module, Op, Terminator, Type, Value};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Ptr(space) => write!(f, "{}*", format!("{space:?}").to_lowercase()),
            _ => f.write_str(&format!("{self:?}").to_lowercase()),
        }
    }
}

impl Display for MemoryAccess {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let volatile = if self.volatile { " volatile" } else { "" };
        let invariant = if self.invariant { " invariant" } else { "" };
        write!(f, "align {}{volatile}{invariant}", self.alignment)
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Unary(op) => write!(f, "{op:?}"),
            Self::Binary(op) => write!(f, "{op:?}"),
            Self::Ternary(op) => write!(f, "{op:?}"),
            Self::Compare(predicate) => write!(f, "{predicate:?}"),
            Self::Cast(op) => write!(f, "{op:?}"),
            Self::Query(query) => write!(f, "{query:?}"),
            Self::Argument { offset } => write!(f, "Argument({offset})"),
            Self::Load(access) => write!(f, "Load({access})"),
            Self::Store(access) => write!(f, "Store({access})"),
            _ => write!(f, "{self:?}"),
        }
    }
}

impl Function {
    fn list(&self, values: &[Value], show: fn(&Self, Value) -> String) -> String {
        values.iter().map(|&value| show(self, value)).collect::<Vec<_>>().join(", ")
    }

    fn definition_text(&self, value: Value) -> String {
        format!("{value}: {}", self.ty(value))
    }

    fn use_text(&self, value: Value) -> String {
        match (self.as_constant(value), self.ty(value)) {
            (None, _) => value.to_string(),
            (Some(bits), Type::Bool) => (bits != 0).to_string(),
            (Some(bits), Type::F32) => format!("{:?}f32", f32::from_bits(bits as u32)),
            (Some(bits), Type::F64) => format!("{:?}f64", f64::from_bits(bits)),
            (Some(bits), ty) if ty.is_integer() => format!("{}{ty}", ty.sign_extend(bits)),
            (Some(bits), ty) => format!("{bits:#x}_{ty}"),
        }
    }

    fn label(&self, block: BlockId, values: &[Value], show: fn(&Self, Value) -> String) -> String {
        match values {
            [] => block.to_string(),
            _ => format!("{block}({})", self.list(values, show)),
        }
    }

    pub(crate) fn inst_text(&self, inst: &Inst) -> String {
        let results = self.list(&inst.results, Self::definition_text);
        let equals = if results.is_empty() { "" } else { " = " };
        let flags = [
            (inst.flags.no_signed_wrap, " nsw"),
            (inst.flags.no_unsigned_wrap, " nuw"),
            (inst.flags.contract, " contract"),
            (inst.flags.relaxed, " relaxed"),
        ];
        let flags: String = flags.iter().filter(|(set, _)| *set).map(|(_, name)| *name).collect();
        let args = self.list(&inst.args, Self::use_text);
        format!("{results}{equals}{}{flags} {args}", inst.op).trim_end().to_owned()
    }

    pub(crate) fn terminator_text(&self, terminator: &Terminator) -> String {
        let edge = |edge: &Edge| self.label(edge.target, &edge.args, Self::use_text);
        match terminator {
            Terminator::Jump(only) => format!("Jump {}", edge(only)),
            Terminator::Branch(condition, [yes, no]) => {
                format!("Branch {}, {}, {}", self.use_text(*condition), edge(yes), edge(no))
            }
            Terminator::Return(values) if values.is_empty() => "Return".to_owned(),
            Terminator::Return(values) => format!("Return {}", self.list(values, Self::use_text)),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let results: Vec<_> = self.results.iter().map(Type::to_string).collect();
        writeln!(f, "{} -> ({})", self.name, results.join(", "))?;
        for (id, block) in &self.blocks {
            writeln!(f, "{}:", self.label(id, &block.params, Self::definition_text))?;
            for inst in &block.insts {
                writeln!(f, "  {}", self.inst_text(inst))?;
            }
            writeln!(f, "  {}", self.terminator_text(&block.terminator))?;
        }
        Ok(())
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "arguments: {} bytes", self.block_bytes)?;
        for (id, object) in &self.objects {
            writeln!(f, "{id}: {} bytes at {:?} {}", object.bytes, object.space, object.address)?;
        }
        self.functions.iter().try_for_each(|(id, function)| write!(f, "\n{id} {function}"))
    }
}
