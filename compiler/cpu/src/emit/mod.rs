//! Writes the LLVM module.

mod access;
mod arithmetic;
mod atomic;
mod control;
mod driver;
mod instructions;
mod memory;
mod operand;
mod sub_groups;
mod transpose;
mod values;
mod writer;

use scoria_interface::CpuVariant;
use scoria_ir::{FunctionId, Module, Space, Type};

use self::control::emit_function;
use self::operand::{Operand, POINTER, Ty, list};
use self::writer::METADATA;
use crate::Vectorized;
use crate::analysis::{Plan, Shape};
use crate::tiling::Tiling;

/// What the kernel returns in place of a barrier's number when it has ended.
const FINISHED: i32 = -1;

/// Without a frame pointer LLVM does not align the stack, and spilled vectors straddle cache lines.
const ATTRIBUTES: &str = r#"attributes #0 = {
  nounwind noredzone "no-builtins" "probe-stack"="inline-asm" "frame-pointer"="all"
}
"#;

/// What all functions of a module are written from.
#[derive(Clone, Copy)]
struct Context<'a> {
    module: &'a Module,
    plan: &'a Plan,
    tiling: &'a Tiling,
    variant: &'a CpuVariant,
}

pub fn emit(module: &Module, plan: &Plan, tiling: &Tiling, variant: &CpuVariant) -> Vectorized {
    let context = Context { module, plan, tiling, variant };
    let mut text = String::new();
    let mut frame_bytes = 0;
    for id in module.functions.keys() {
        frame_bytes = emit_function(context, id, &mut text);
    }
    let scratch_bytes = driver::emit(context, frame_bytes, &mut text);
    text += ATTRIBUTES;
    text += METADATA;
    Vectorized { text, unit: tiling.unit_size(), scratch_bytes }
}

impl Context<'_> {
    /// The first parameters of every function, under these names: the memory that a tile has, the
    /// index of its unit and its place in the unit.
    fn tile_params() -> impl Iterator<Item = Operand> {
        let memory = ["block", "grid", "local", "private", "sink"]
            .map(|name| POINTER.named(format_args!("%{name}")));
        memory.into_iter().chain((0..3).map(Self::unit_index)).chain((0..3).map(Self::tile_origin))
    }

    fn unit_index(d: u8) -> Operand {
        Ty::of(Type::I64).named(format_args!("%unit{d}"))
    }

    fn tile_origin(d: u8) -> Operand {
        Ty::of(Type::I32).named(format_args!("%origin{d}"))
    }

    fn mask_ty(&self) -> Ty {
        Ty::of(Type::Bool).vector(self.tiling.width)
    }

    /// The types of the registers that hold a value: one, or one for each row.
    fn parts(&self, ty: Type, shape: Shape) -> Vec<Ty> {
        let ty =
            if shape.lanes.is_linear() { Ty::of(ty) } else { Ty::of(ty).vector(self.tiling.width) };
        vec![ty; if shape.shared { 1 } else { self.tiling.rows as usize }]
    }

    /// The parts of each result of a callee.
    fn result_parts(&self, id: FunctionId) -> Vec<Vec<Ty>> {
        let results =
            self.module.functions[id].results.iter().zip(&self.plan.functions[id].results);
        results.map(|(&ty, &shape)| self.parts(ty, shape)).collect()
    }

    fn result_struct(&self, id: FunctionId) -> String {
        format!("{{{}}}", list(self.result_parts(id).concat()))
    }

    /// Private memory is interleaved: each word has a copy for every work-item of the tile.
    fn private_scale(&self) -> u32 {
        self.tiling.width * self.tiling.rows
    }

    fn private_bytes(&self) -> u64 {
        u64::from(self.module.bytes_in(Space::Private).next_multiple_of(4))
            * u64::from(self.private_scale())
    }
}
