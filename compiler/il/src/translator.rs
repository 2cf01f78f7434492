//! The walk over a module, and the reading of operands.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::{self, Write};

use rspirv::spirv::{Capability, Op};
use scoria_interface::{Failure, FailureKind, Il, Options, Target};

use crate::Result;
use crate::annotations::Annotations;
use crate::binary::{Id, Instruction, Operands};
use crate::functions::Body;
use crate::types::Type;
use crate::values::Value;
use crate::variables::PerFunction;

const PREAMBLE: &str = "\
    target datalayout = \"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-\
    v1024:1024-G1\"\n\
    target triple = \"spir64-unknown-unknown\"\n";

/// The budget is in bytes of text. Ordinary modules take about 20 for each of their own.
const BUDGET_PER_BYTE: u64 = 128;
const LEAST_BUDGET: u64 = 16 << 20;
/// Later stages take a value apart into its scalars, at each use.
const MOST_SCALARS: u64 = 1 << 14;
const COST_OF_SCALAR: u64 = 16;

pub struct Translator<'m> {
    pub il: &'m Il,
    pub options: &'m Options,
    pub target: &'m Target,
    pub annotations: Annotations<'m>,
    /// The result id of the current instruction, and what is left of its operands.
    pub result: Id,
    pub operands: Operands<'m>,
    pub types: HashMap<Id, Type>,
    /// Constants and variables at module scope.
    pub globals: HashMap<Id, Value>,
    pub per_function: HashMap<Id, PerFunction>,
    pub body: Option<Body>,
    /// The declaration of each symbol that is used. It is left out if the module defines it.
    pub declarations: BTreeMap<String, String>,
    pub defined_symbols: HashSet<String>,
    pub metadata_nodes: u32,
    /// A product and a sum may round once.
    pub may_contract: bool,
    text: String,
    budget: u64,
}

pub fn past_limit<T>(message: String) -> Result<T> {
    Err(Failure::new(FailureKind::Limit, message))
}

impl<'m> Translator<'m> {
    pub fn new(
        il: &'m Il,
        options: &'m Options,
        target: &'m Target,
        annotations: Annotations<'m>,
    ) -> Self {
        Self {
            il,
            options,
            target,
            may_contract: crate::kernels::all_allow_contraction(&annotations),
            annotations,
            result: 0,
            operands: Operands::default(),
            types: HashMap::new(),
            globals: HashMap::new(),
            per_function: HashMap::new(),
            body: None,
            declarations: BTreeMap::new(),
            defined_symbols: HashSet::new(),
            metadata_nodes: 0,
            text: PREAMBLE.into(),
            budget: LEAST_BUDGET + BUDGET_PER_BYTE * il.module.len() as u64,
        }
    }

    pub fn run(mut self, instructions: &[Instruction<'m>]) -> Result<String> {
        let instructions = instructions.iter().filter(|each| !self.annotations.covers(each));
        let instructions: Vec<_> = instructions.copied().collect();
        let (mut rest, mut parameters) = (&instructions[..], HashMap::new());
        while let Some(first) = rest.first() {
            if first.op == Op::Function {
                let end = rest.iter().position(|each| each.op == Op::FunctionEnd);
                let Some(end) = end else { refuse!("the function %{} has no end", first.result) };
                parameters.insert(first.result, self.function(first, &rest[1..end])?);
                rest = &rest[end..];
            } else {
                self.visit(first, Self::declaration)?;
            }
            rest = &rest[1..];
        }
        for (name, function, declaration) in std::mem::take(&mut self.annotations.kernels) {
            self.visit(&declaration, |this, _| {
                let Some(parameters) = parameters.get(&function) else {
                    refuse!("%{function} is no function")
                };
                this.kernel(&name, function, parameters)
            })?;
        }
        let missing =
            self.declarations.iter().filter(|(symbol, _)| !self.defined_symbols.contains(*symbol));
        self.text.extend(missing.flat_map(|(_, declaration)| [declaration, "\n"]));
        Ok(self.text)
    }

    /// Makes the instruction the current one, and names it in any failure.
    pub fn visit<T>(
        &mut self,
        instruction: &Instruction<'m>,
        translate: impl FnOnce(&mut Self, &Instruction<'m>) -> Result<T>,
    ) -> Result<T> {
        (self.result, self.operands) = (instruction.result, instruction.operands);
        translate(self, instruction).map_err(|why| instruction.blame(why))
    }

    fn declaration(&mut self, instruction: &Instruction<'m>) -> Result<()> {
        match instruction.op {
            // Producers declare much that they never use, so one that no device has is refused only
            // at an instruction that needs it.
            Op::Capability => {
                Capability::from_u32(self.operands.word()?).map_or(Ok(()), |it| self.require(it))
            }
            Op::Variable => self.module_variable(&self.ty(instruction.result_type)?),
            op if self.declare_type(op, instruction.result)? => Ok(()),
            _ if instruction.result_type == 0 => refuse!("it is not supported outside a function"),
            op => self.declare_constant(op, &self.value_type(instruction.result_type)?),
        }
    }

    pub fn require(&self, capability: Capability) -> Result<()> {
        ensure!(!self.target.lacks(capability), "the device lacks the capability {capability:?}");
        Ok(())
    }

    pub fn spend(&mut self, cost: u64) -> Result<()> {
        let Some(left) = self.budget.checked_sub(cost) else {
            return past_limit(format!("it expands to over {BUDGET_PER_BYTE} times its size"));
        };
        self.budget = left;
        Ok(())
    }

    /// Pays for one use of a value of this type in a function.
    pub fn spend_on_scalars(&mut self, ty: &Type) -> Result<()> {
        if ty.scalars > MOST_SCALARS {
            return past_limit(format!("a value has more than {MOST_SCALARS} scalars"));
        }
        self.spend(COST_OF_SCALAR * (ty.scalars - 1))
    }

    /// Adds a line at module scope.
    pub fn write(&mut self, line: fmt::Arguments) -> Result<()> {
        let start = self.text.len();
        _ = writeln!(self.text, "{line}");
        self.spend((self.text.len() - start) as u64)
    }

    /// Defines a node, and gives its name. `items` gets that name too.
    pub fn metadata(&mut self, items: impl FnOnce(&str) -> String) -> Result<String> {
        let name = format!("!{}", self.metadata_nodes);
        self.metadata_nodes += 1;
        self.write(format_args!("{name} = distinct !{{{}}}", items(&name)))?;
        Ok(name)
    }

    pub fn ty(&self, id: Id) -> Result<Type> {
        let Some(ty) = self.types.get(&id) else { refuse!("%{id} is no type") };
        Ok(ty.clone())
    }

    pub fn value_type(&self, id: Id) -> Result<Type> {
        let ty = self.ty(id)?;
        ensure!(ty.has_values(), "no value can have the type %{id}");
        Ok(ty)
    }

    pub fn pointee(&self, pointer: &Type) -> Result<Type> {
        self.value_type(pointer.as_pointer()?.1)
    }

    pub fn value(&mut self, id: Id) -> Result<Value> {
        let value = match self.globals.get(&id) {
            Some(value) => value.clone(),
            None if self.body.is_some() => self.local_value(id)?,
            None => self.later_variable(id)?,
        };
        if self.body.is_some() {
            self.spend_on_scalars(&value.ty)?;
        }
        self.spend(value.text_bytes())?;
        Ok(value)
    }

    pub fn next_type(&mut self) -> Result<Type> {
        let id = self.operands.word()?;
        self.ty(id)
    }

    pub fn next_value_type(&mut self) -> Result<Type> {
        let id = self.operands.word()?;
        let ty = self.value_type(id)?;
        self.spend(ty.text.len() as u64)?;
        Ok(ty)
    }

    pub fn next_value(&mut self) -> Result<Value> {
        let id = self.operands.word()?;
        self.value(id)
    }

    pub fn next_of(&mut self, ty: &Type) -> Result<Value> {
        let value = self.next_value()?;
        value.ty.expect(ty)?;
        Ok(value)
    }

    /// A scalar integer of any width, made this wide.
    pub fn next_unsigned(&mut self, bits: u32) -> Result<Value> {
        let value = self.next_value()?;
        self.resize(value, &Type::int(bits), false)
    }

    pub fn remaining<T>(&mut self, read: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        std::iter::from_fn(|| (!self.operands.is_empty()).then(|| read(self))).collect()
    }
}
