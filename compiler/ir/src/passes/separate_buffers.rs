//! Uses the knowledge that no buffer that the launch writes overlaps another.
//!
//! Loads from buffers that the kernel never writes become invariant. And where a loop of one block
//! keeps updating one place, as `c[i] += a[k] * b[k]` does, the value stays in a register until the
//! loop ends.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::analysis::Origins;
use crate::{
    BlockId, Builder, CastOp, Edge, Function, Inst, Module, Op, Space, Terminator, Type, Value,
};

/// The offset of a buffer's address in the argument block. `None` may be any buffer.
type Buffer = Option<u32>;

pub fn assume_separate_buffers(module: &mut Module) {
    let origins = Origins::of(module, None, |_, inst| match inst.op {
        Op::Argument { offset } => Some(Some(offset)),
        Op::Cast(CastOp::IntToPtr | CastOp::ChangeSpace) => Some(None),
        _ => None,
    });
    let mut written = HashSet::<Buffer>::new();
    for (id, function) in &module.functions {
        let accesses = function.insts().filter(|inst| is_global_access(function, inst));
        for inst in accesses.filter(|inst| inst.op.writes_memory()) {
            written.extend(origins.get(id, inst.args[0]));
        }
    }
    if written.contains(&None) {
        return;
    }
    let is_constant = |buffer: &Buffer| buffer.is_some() && !written.contains(buffer);
    for (id, function) in &mut module.functions {
        for block in function.blocks.values_mut() {
            for inst in &mut block.insts {
                if let Op::Load(access) = &mut inst.op
                    && function.values[inst.args[0]].ty == Type::Ptr(Space::Global)
                    && let buffers @ [_, ..] = origins.get(id, inst.args[0])
                {
                    access.invariant |= !access.volatile && buffers.iter().all(is_constant);
                }
            }
        }
        for block in function.blocks.keys() {
            for pointer in updated_places(function, block, |pointer| origins.get(id, pointer)) {
                keep_in_register(function, block, pointer);
            }
        }
    }
}

fn is_global_access(function: &Function, inst: &Inst) -> bool {
    matches!(inst.op, Op::Load(_) | Op::Store(_) | Op::Atomic(..))
        && function.ty(inst.args[0]) == Type::Ptr(Space::Global)
}

/// The pointers that a loop of one block stores through, if each is its only way into its buffer.
fn updated_places<'a>(
    function: &Function,
    id: BlockId,
    buffers_of: impl Fn(Value) -> &'a [Buffer],
) -> Vec<Value> {
    let block = &function.blocks[id];
    let is_plain = |inst: &Inst| match inst.op {
        Op::Store(access) => !access.volatile,
        op => !op.has_effects(),
    };
    let is_loop = matches!(&block.terminator, Terminator::Branch(_, [a, b])
        if (a.target == id) != (b.target == id));
    if !is_loop || !block.insts.iter().all(is_plain) {
        return Vec::new();
    }
    let mut accesses = BTreeMap::<Buffer, Vec<&Inst>>::new();
    for inst in block.insts.iter().filter(|inst| is_global_access(function, inst)) {
        for &buffer in buffers_of(inst.args[0]) {
            accesses.entry(buffer).or_default().push(inst);
        }
    }
    if accesses.contains_key(&None) {
        return Vec::new();
    }
    let changing: HashSet<_> = block.definitions().collect();
    let place = |inst: &Inst| (inst.args[0], function.types(inst.accessed_values()));
    let places = accesses.values().filter_map(|insts| {
        let pointer = insts[0].args[0];
        let is_kept = !changing.contains(&pointer)
            && buffers_of(pointer).len() == 1
            && insts.iter().any(|inst| inst.results.is_empty())
            && insts.iter().all(|inst| place(inst) == place(insts[0]));
        is_kept.then_some(pointer)
    });
    places.collect()
}

/// Loads before the loop, if its first access is a load, and stores after it.
fn keep_in_register(function: &mut Function, body: BlockId, pointer: Value) {
    let is_own = |inst: &mut Inst| !inst.op.is_pure() && inst.args[0] == pointer;
    let own: Vec<_> = function.blocks[body].insts.extract_if(.., is_own).collect();
    let first_load = own.first().filter(|inst| !inst.results.is_empty());
    let (mut held, mut last_store) = (first_load.map(Inst::accessed_values), None);
    let mut replacements = HashMap::new();
    for inst in &own[usize::from(first_load.is_some())..] {
        if inst.results.is_empty() {
            (held, last_store) = (Some(inst.accessed_values()), Some(inst.clone()));
        } else {
            replacements
                .extend(inst.results.iter().copied().zip(held.into_iter().flatten().copied()));
        }
    }

    if let Some(load) = first_load {
        for from in function.blocks.keys().filter(|&from| from != body) {
            let targets: Vec<_> = function.blocks[from].successors().collect();
            for index in (0..targets.len()).filter(|&index| targets[index] == body) {
                let types = function.types(&load.results);
                let mut b = on_edge(function, (from, index));
                let loaded = b.inst(load.op, load.flags, &load.args, &types);
                b.function.edge_mut((b.block, 0)).args.extend(loaded);
            }
        }
        function.blocks[body].params.extend(&load.results);
    }
    let again = usize::from(function.blocks[body].successors().next() != Some(body));
    if first_load.is_some() {
        function.edge_mut((body, again)).args.extend(held.into_iter().flatten().copied());
    }
    on_edge(function, (body, 1 - again)).push(last_store.expect("the place is stored to"));
    function.replace_uses(&replacements);
}

/// Builds in a new block that the edge passes through.
fn on_edge(function: &mut Function, edge: (BlockId, usize)) -> Builder<'_> {
    let block = function.new_block();
    let onward = std::mem::replace(function.edge_mut(edge), Edge::to(block));
    function.blocks[block].terminator = Terminator::Jump(onward);
    Builder { function, block }
}
