//! Variables: those of the module, those of functions, and the built-in ones.

use rspirv::spirv::{BuiltIn, Op};

use crate::Result;
use crate::annotations::{Alignment, Mark};
use crate::binary::Id;
use crate::library::Sign::Unsigned;
use crate::translator::Translator;
use crate::types::{Space, Type};
use crate::values::{Form, Value};

const MOST_ALIGNMENT: u64 = 1 << 16;
/// As for OpenCL C: LLVM deletes code that branches on an unset variable.
const MOST_ZEROED_BYTES: u64 = 32;

/// What is declared for the whole module, but made by each function that uses it.
#[derive(Clone)]
pub enum PerFunction {
    Sampler(u32),
    BuiltIn {
        pointer: Type,
        built_in: BuiltIn,
    },
    /// A constant in private memory.
    Table {
        pointer: Type,
        initializer: Value,
    },
}

pub fn checked_alignment(bytes: u64) -> Result<u64> {
    ensure!(bytes.is_power_of_two() && bytes <= MOST_ALIGNMENT, "{bytes} is no alignment");
    Ok(bytes)
}

impl Translator<'_> {
    /// The alignment that `id` is decorated with, if any.
    pub fn alignment(&mut self, id: Id) -> Result<Option<u64>> {
        let bytes = match self.annotations.of(id).alignment {
            None | Some(Alignment::Bytes(0)) => return Ok(None),
            Some(Alignment::Bytes(bytes)) => bytes.into(),
            Some(Alignment::Constant(constant)) => self.constant_integer(constant)?,
        };
        checked_alignment(bytes).map(Some)
    }

    pub fn constant_integer(&self, id: Id) -> Result<u64> {
        let Some(constant) = self.globals.get(&id) else { refuse!("%{id} is no constant") };
        constant.as_integer()
    }

    pub fn module_variable(&mut self, pointer: &Type) -> Result<()> {
        let (id, decorations) = (self.result, self.annotations.of(self.result));
        let (space, ty) = (self.variable_space(pointer)?, self.pointee(pointer)?);
        let initializer = self.initializer(&ty)?;
        let local = match (decorations.built_in, space, &initializer) {
            (Some(built_in), ..) => {
                Some(PerFunction::BuiltIn { pointer: pointer.clone(), built_in })
            }
            (_, Space::Private, Some(value)) if decorations.has(Mark::Constant) => {
                Some(PerFunction::Table { pointer: pointer.clone(), initializer: value.clone() })
            }
            _ => None,
        };
        if let Some(local) = local {
            self.per_function.insert(id, local);
            return Ok(());
        }

        ensure!(ty.is_plain, "a variable of the module cannot hold {ty}");
        let symbol = self.symbol(id)?;
        let contents = match (space, initializer) {
            (Space::Local, None | Some(Value { form: Form::Undefined, .. })) => {
                Value::text(&ty, "undef")
            }
            (Space::Local, _) => refuse!("a Workgroup variable cannot have an initializer"),
            (Space::Global | Space::Constant, given) => given.unwrap_or_else(|| Value::zero(&ty)),
            _ => refuse!("a variable of the module cannot be in {space:?} memory"),
        };
        let is_constant =
            space == Space::Constant || space == Space::Global && decorations.has(Mark::Constant);
        let kind = if is_constant { "constant" } else { "global" };
        let (name, number) = (&symbol.name, space as u32);
        if symbol.is_import() {
            ensure!(space != Space::Local, "a Workgroup variable cannot be imported");
            let declaration = format!("{name} = external addrspace({number}) {kind} {ty}");
            self.spend(declaration.len() as u64)?;
            self.declarations.insert(name.clone(), declaration);
        } else {
            self.claim(name)?;
            let alignment = self.alignment(id)?.unwrap_or(1).max(ty.alignment);
            let linkage = symbol.keyword();
            self.write(format_args!(
                "{name} = {linkage} addrspace({number}) {kind} {contents}, align {alignment}"
            ))?;
        }
        self.globals.insert(id, Value::text(pointer, symbol.name));
        Ok(())
    }

    /// Initializers may point at each other, and so at a variable that is still to come.
    pub fn later_variable(&mut self, id: Id) -> Result<Value> {
        ensure!(!self.per_function.contains_key(&id), "%{id} cannot be part of a constant");
        let definition = self.annotations.definitions.get(&id).filter(|it| it.op == Op::Variable);
        let Some(definition) = definition else { refuse!("%{id} is not a constant defined above") };
        let pointer = self.ty(definition.result_type)?;
        pointer.as_pointer()?;
        Ok(Value::text(&pointer, self.symbol(id)?.name))
    }

    pub fn function_variable(&mut self, pointer: &Type) -> Result<Value> {
        let (space, ty) = (self.variable_space(pointer)?, self.pointee(pointer)?);
        ensure!(space == Space::Private, "a variable of a function cannot be in {space:?} memory");
        let is_small = ty.is_plain && ty.bytes <= MOST_ZEROED_BYTES;
        let contents = self.initializer(&ty)?.or_else(|| is_small.then(|| Value::zero(&ty)));
        self.in_prologue(|this| this.allocate(this.result, pointer, contents))
    }

    pub fn instantiate(&mut self, id: Id, declared: PerFunction) -> Result<Value> {
        self.in_prologue(|this| match declared {
            PerFunction::Sampler(bits) => this.external(
                "__translate_sampler_initializer",
                &Type::sampler(),
                &[Value::word(bits)],
            ),
            PerFunction::BuiltIn { pointer, built_in } => {
                let contents = this.built_in(built_in, &this.pointee(&pointer)?)?;
                this.allocate(id, &pointer, Some(contents))
            }
            PerFunction::Table { pointer, initializer } => {
                this.allocate(id, &pointer, Some(initializer))
            }
        })
    }

    fn variable_space(&mut self, pointer: &Type) -> Result<Space> {
        let space = self.next_space()?;
        ensure!(space == pointer.as_pointer()?.0, "its storage class is not that of its type");
        Ok(space)
    }

    fn initializer(&mut self, ty: &Type) -> Result<Option<Value>> {
        (!self.operands.is_empty()).then(|| self.next_of(ty)).transpose()
    }

    /// The result is in private memory, whatever the space of `pointer`.
    fn allocate(&mut self, id: Id, pointer: &Type, contents: Option<Value>) -> Result<Value> {
        let ty = self.pointee(pointer)?;
        let alignment = self.alignment(id)?.unwrap_or(1).max(ty.alignment);
        let pointer = Type::pointer(Space::Private, pointer.as_pointer()?.1);
        let slot = self.instruction(&pointer, format_args!("alloca {ty}, align {alignment}"))?;
        if let Some(contents) = contents {
            self.spend_on_scalars(&ty)?;
            self.statement(format_args!("store {contents}, {slot}, align {alignment}"))?;
        }
        Ok(slot)
    }

    fn built_in(&mut self, built_in: BuiltIn, ty: &Type) -> Result<Value> {
        use BuiltIn::*;
        // The function's result has so many bits, and the variable so many lanes.
        let (function, bits, lanes) = match built_in {
            GlobalInvocationId => ("get_global_id", 64, 3),
            GlobalOffset => ("get_global_offset", 64, 3),
            GlobalSize => ("get_global_size", 64, 3),
            LocalInvocationId => ("get_local_id", 64, 3),
            WorkgroupId => ("get_group_id", 64, 3),
            WorkgroupSize => ("get_local_size", 64, 3),
            EnqueuedWorkgroupSize => ("get_enqueued_local_size", 64, 3),
            NumWorkgroups => ("get_num_groups", 64, 3),
            GlobalLinearId => ("get_global_linear_id", 64, 1),
            LocalInvocationIndex => ("get_local_linear_id", 64, 1),
            WorkDim => ("get_work_dim", 32, 1),
            SubgroupSize => ("get_sub_group_size", 32, 1),
            SubgroupMaxSize => ("get_max_sub_group_size", 32, 1),
            NumSubgroups => ("get_num_sub_groups", 32, 1),
            NumEnqueuedSubgroups => ("get_enqueued_num_sub_groups", 32, 1),
            SubgroupId => ("get_sub_group_id", 32, 1),
            SubgroupLocalInvocationId => ("get_sub_group_local_id", 32, 1),
            SubgroupEqMask => ("get_sub_group_eq_mask", 32, 4),
            SubgroupGeMask => ("get_sub_group_ge_mask", 32, 4),
            SubgroupGtMask => ("get_sub_group_gt_mask", 32, 4),
            SubgroupLeMask => ("get_sub_group_le_mask", 32, 4),
            SubgroupLtMask => ("get_sub_group_lt_mask", 32, 4),
            _ => refuse!("the built-in variable {built_in:?} is not supported"),
        };
        let value = if lanes == 3 {
            let along =
                |axis| self.library(function, &Type::int(bits), &[Value::word(axis)], &[Unsigned]);
            let axes = (0..lanes).map(along).collect::<Result<_>>()?;
            self.compose(&Type::int(bits).with_lanes(lanes), axes)?
        } else {
            self.library(function, &Type::int(bits).with_lanes(lanes), &[], &[Unsigned])?
        };
        self.resize(value, ty, false)
    }
}
