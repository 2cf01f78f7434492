//! What a kernel does to global memory, traced back to its arguments.
//!
//! A pointer *escapes* when its address becomes an integer that is more than compared. A pointer
//! made from an integer is *untraced*, and may point at anything.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use scoria_interface::{Access, ArgumentKind, KernelInfo};
use scoria_ir::analysis::Origins;
use scoria_ir::{AtomicOp, CastOp, Function, Inst, Module, Op, Space, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    /// The address at this offset in the argument block.
    Block(u32),
    Untraced,
    /// Private or local memory.
    Elsewhere,
}

/// Fills in the accesses of `info`, and marks the loads of what nothing can write as invariant.
pub fn trace_pointers(module: &mut Module, info: &mut KernelInfo, has_variables: bool) {
    let origins = Origins::of(module, Origin::Untraced, |id, inst| {
        match (inst.op, module.functions[id].ty(inst.results[0])) {
            (Op::PtrAdd | Op::Select, _) => None,
            (_, Type::Ptr(Space::Private | Space::Local)) => Some(Origin::Elsewhere),
            (Op::Argument { offset }, _) => Some(Origin::Block(offset)),
            (Op::Cast(CastOp::IntToPtr), _) => Some(Origin::Untraced),
            _ => None,
        }
    });

    let mut accesses = HashMap::<Origin, Access>::new();
    let mut escaped = HashSet::new();
    for (id, function) in &module.functions {
        let exposed = LazyCell::new(|| more_than_compared(function));
        for inst in function.insts() {
            let escapes =
                inst.op == Op::Cast(CastOp::PtrToInt) && exposed.contains(&inst.results[0]);
            let Some(own) = access(inst) else {
                if escapes {
                    escaped.extend(origins.get(id, inst.args[0]).iter().copied());
                }
                continue;
            };
            if matches!(function.ty(inst.args[0]), Type::Ptr(Space::Global | Space::Generic)) {
                for &origin in origins.get(id, inst.args[0]) {
                    let all = accesses.entry(origin).or_default();
                    (all.read, all.write) = (all.read | own.read, all.write | own.write);
                }
            }
        }
    }

    let data = info.program_data_offset.map(Origin::Block);
    info.has_untraced_pointers = accesses.contains_key(&Origin::Untraced)
        || has_variables && data.is_some_and(|data| accesses.contains_key(&data));
    info.untraced_access = accesses.get(&Origin::Untraced).copied().unwrap_or_default();
    let mut buffers = HashSet::new();
    let mut restricted = HashSet::new();
    for argument in &mut info.arguments {
        let origin = Origin::Block(argument.offset);
        if let ArgumentKind::Image { access: Access { write: false, .. }, .. } = argument.kind {
            restricted.insert(origin);
        }
        if let ArgumentKind::Buffer { constant, access } = &mut argument.kind {
            *access = match escaped.contains(&origin) {
                true => Access { read: true, write: !*constant },
                false => accesses.get(&origin).copied().unwrap_or_default(),
            };
            buffers.insert(origin);
            if argument.qualifiers.restrict && !escaped.contains(&origin) {
                restricted.insert(origin);
            }
        }
    }

    // Two buffer arguments may be the same memory, unless one of them is `restrict`.
    let is_written = |origin: &Origin| accesses.get(origin).is_some_and(|access| access.write);
    let has_loose_writes =
        is_written(&Origin::Untraced) || buffers.difference(&restricted).any(is_written);
    let is_invariant = |origin: &Origin| {
        let is_safe = restricted.contains(origin) || buffers.contains(origin) && !has_loose_writes;
        is_safe && !is_written(origin) || Some(*origin) == data && !has_variables
    };
    for (id, function) in &mut module.functions {
        for inst in function.blocks.values_mut().flat_map(|block| &mut block.insts) {
            if let Op::Load(access) = &mut inst.op
                && let origins @ [_, ..] = origins.get(id, inst.args[0])
            {
                access.invariant |= !access.volatile && origins.iter().all(is_invariant);
            }
        }
    }
}

fn access(inst: &Inst) -> Option<Access> {
    match inst.op {
        Op::Load(_) | Op::Atomic(AtomicOp::Load, ..) => Some(Access { read: true, write: false }),
        Op::Store(_) | Op::Atomic(AtomicOp::Store, ..) => Some(Access { read: false, write: true }),
        Op::Atomic(..) => Some(Access { read: true, write: true }),
        _ => None,
    }
}

/// The values that reach anything but comparisons, through any arithmetic.
fn more_than_compared(function: &Function) -> HashSet<Value> {
    let mut values: HashSet<_> =
        function.blocks.values().flat_map(|b| b.terminator.uses()).collect();
    // Blocks are in reverse post-order, so this meets each use before its definition.
    for inst in function.blocks.values().rev().flat_map(|block| block.insts.iter().rev()) {
        let passes_on = match inst.op {
            Op::Compare(_) => false,
            Op::Binary(_) | Op::Cast(_) => values.contains(&inst.results[0]),
            _ => true,
        };
        if passes_on {
            values.extend(&inst.args);
        }
    }
    values
}
