//! Functions, and the values inside them.

use std::collections::{HashMap, HashSet};

use rspirv::spirv::Op;

use crate::Result;
use crate::annotations::Mark;
use crate::binary::{Id, Instruction};
use crate::builder::list;
use crate::translator::Translator;
use crate::types::{Kind, Space, Type};
use crate::values::Value;

/// The function that is being translated.
#[derive(Default)]
pub struct Body {
    pub code: String,
    /// The block before the first one, for variables.
    prologue: String,
    pub registers: u32,
    pub result: Option<Type>,
    values: HashMap<Id, Value>,
    /// Values that were used above their definition, as `%idN`.
    awaited: HashSet<Id>,
    /// `None` between a block's end and the next label.
    pub block: Option<Id>,
    /// The blocks that end in a switch.
    pub switches: HashSet<Id>,
    /// The metadata for each loop header that asks to be unrolled, or not to be.
    pub loop_hints: HashMap<Id, String>,
    /// The factors of each floating-point product that may be fused into a sum.
    pub products: HashMap<Id, [Value; 2]>,
}

pub struct Parameter {
    pub id: Id,
    pub value: Value,
    /// As it stands in a definition, with its attributes.
    pub declaration: String,
}

impl<'m> Translator<'m> {
    pub fn body(&mut self) -> Result<&mut Body> {
        let Some(body) = &mut self.body else { refuse!("it cannot be evaluated as a constant") };
        Ok(body)
    }

    /// `contents` are what lies between `OpFunction` and `OpFunctionEnd`.
    pub fn function(
        &mut self,
        header: &Instruction<'m>,
        contents: &[Instruction<'m>],
    ) -> Result<Vec<Parameter>> {
        let count = contents.iter().take_while(|each| each.op == Op::FunctionParameter).count();
        let (parameters, code) = contents.split_at(count);
        let parameters = parameters.iter().map(|each| self.visit(each, Self::parameter));
        let parameters = parameters.collect::<Result<Vec<_>>>()?;
        let types: Vec<_> = parameters.iter().map(|each| each.value.ty.clone()).collect();
        let result = self.visit(header, |this, _| this.check_signature(header.result, &types))?;

        let values = parameters.iter().map(|each| (each.id, each.value.clone())).collect();
        let (result_type, switches) = (Some(result.clone()), blocks_with_switches(code));
        self.body = Some(Body { result: result_type, values, switches, ..Body::default() });
        code.iter().try_for_each(|each| self.visit(each, Self::body_instruction))?;
        let Body { prologue, code: text, block, .. } = self.body.take().unwrap_or_default();

        self.visit(header, |this, _| {
            let symbol = this.symbol(header.result)?;
            ensure!(block.is_none(), "its last block has no end");
            ensure!(symbol.is_import() == code.is_empty(), "it must have a body or be imported");
            let (name, linkage) = (&symbol.name, symbol.keyword());
            let Some(first) = code.first().map(|label| label.result) else {
                return this.declare_function(name, &result, &list(&types).to_string());
            };
            this.claim(name)?;
            let declarations: Vec<_> = parameters.iter().map(|each| &each.declaration).collect();
            this.write(format_args!(
                "define {linkage} spir_func {result} {name}({}) convergent nounwind {{\n\
                 prologue:\n{prologue}br label %id{first}\n{text}}}",
                list(&declarations)
            ))
        })?;
        Ok(parameters)
    }

    /// Checks that the function takes these types, and gives that of its result.
    pub fn check_signature(&self, function: Id, given: &[Type]) -> Result<Type> {
        let header = self.annotations.definitions.get(&function).filter(|it| it.op == Op::Function);
        let Some(&[_control, ty]) = header.map(|header| header.operands.0) else {
            refuse!("%{function} is no function")
        };
        let Kind::Function { result, parameters } = &self.ty(ty)?.kind else {
            refuse!("%{ty} is no function type")
        };
        let count = parameters.len();
        ensure!(given.len() == count, "%{function} takes {count} values, not {}", given.len());
        given.iter().zip(parameters).try_for_each(|(given, wanted)| given.expect(wanted))?;
        Ok(result.clone())
    }

    fn parameter(&mut self, instruction: &Instruction<'m>) -> Result<Parameter> {
        let (id, ty) = (instruction.result, self.value_type(instruction.result_type)?);
        let (decorations, mut attributes) = (self.annotations.of(id), String::new());
        if let Kind::Pointer { space, pointee } = ty.kind {
            let natural = self.ty(pointee)?.alignment;
            if decorations.has(Mark::ByValue) {
                let pointee = self.pointee(&ty)?;
                let is_valid = space == Space::Private && pointee.is_plain;
                ensure!(is_valid, "ByVal needs a pointer to data in Function memory");
                attributes = format!("byval({pointee}) ");
            } else if decorations.has(Mark::NoAlias) {
                attributes = "noalias ".into();
            }
            // Producers make up the pointee of an untyped pointer, so it counts only where it
            // decides where memory is placed.
            let is_placed = space == Space::Local || decorations.has(Mark::ByValue);
            if let Some(alignment) = self.alignment(id)?.or(is_placed.then_some(natural)) {
                attributes += &format!("align {alignment} ");
            }
        }
        let declaration = format!("{ty} {attributes}%id{id}");
        self.spend_on_scalars(&ty)?;
        self.spend(declaration.len() as u64)?;
        Ok(Parameter { id, value: Value::text(&ty, format!("%id{id}")), declaration })
    }

    fn body_instruction(&mut self, instruction: &Instruction<'m>) -> Result<()> {
        let (op, id) = (instruction.op, instruction.result);
        let is_open = self.body()?.block.is_some();
        if op == Op::Label {
            ensure!(!is_open, "the block before it has no end");
            self.body()?.block = Some(id);
            return self.statement(format_args!("id{id}:")).map(drop);
        }
        ensure!(is_open, "it is in no block");
        let ty = if instruction.result_type == 0 {
            Type::void()
        } else {
            self.ty(instruction.result_type)?
        };
        ensure!(ty.has_values() || matches!(ty.kind, Kind::Void), "its result cannot be {ty}");
        let mut value = self.compute(op, &ty)?;
        // A pointer keeps the space of what it was made from, as a built-in variable has moved.
        match (&value.ty.kind, &ty.kind) {
            (&Kind::Pointer { space, .. }, &Kind::Pointer { pointee, .. }) => {
                value.ty = Type::pointer(space, pointee);
            }
            _ => value.ty.expect(&ty)?,
        }
        if !ty.has_values() {
            return Ok(());
        }
        if self.body()?.awaited.contains(&id) && op != Op::Phi {
            self.statement(format_args!("%id{id} = select i1 true, {value}, {value}"))?;
        }
        self.body()?.values.insert(id, value);
        Ok(())
    }

    pub fn local_value(&mut self, id: Id) -> Result<Value> {
        if let Some(value) = self.body()?.values.get(&id) {
            return Ok(value.clone());
        }
        if let Some(declared) = self.per_function.get(&id).cloned() {
            let value = self.instantiate(id, declared)?;
            self.body()?.values.insert(id, value.clone());
            return Ok(value);
        }
        // Besides phis, some producers put a block ahead of one that dominates it.
        let definition = self.annotations.definitions.get(&id).filter(|it| it.op != Op::Function);
        let Some(definition) = definition else { refuse!("%{id} is no value") };
        let ty = self.value_type(definition.result_type)?;
        self.body()?.awaited.insert(id);
        Ok(Value::text(&ty, format!("%id{id}")))
    }

    /// Puts the instructions that `make` adds at the start of the function.
    pub fn in_prologue(&mut self, make: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        let start = self.body()?.code.len();
        let value = make(self)?;
        let Body { code, prologue, .. } = self.body()?;
        prologue.extend(code.drain(start..));
        Ok(value)
    }
}

fn blocks_with_switches(code: &[Instruction]) -> HashSet<Id> {
    let blocks = code.chunk_by(|_, next| next.op != Op::Label);
    let switches = blocks.filter(|block| block.last().is_some_and(|last| last.op == Op::Switch));
    switches.map(|block| block[0].result).collect()
}
