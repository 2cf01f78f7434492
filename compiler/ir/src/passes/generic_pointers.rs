//! Removes generic pointers.
//!
//! One that can only point into one space becomes a pointer of that space. Any other becomes a
//! 64-bit integer, and an access through it branches on the spaces that it may point into. A global
//! address keeps its bits; a private or local one gets a tag as its high word, unless it is null.
//! Atomics that turn out to be on private memory become plain loads and stores.

use cranelift_entity::SecondaryMap;

use crate::analysis::Origins;
use crate::{
    AtomicOp, BinaryOp, Builder, CastOp, Function, FunctionId, Inst, MemoryAccess, Module, Op,
    Predicate, Space, Terminator, Type, Value, Values,
};

const GENERIC: Type = Type::Ptr(Space::Generic);
const TAGGED: Type = Type::I64;

/// No host or device has addresses with these high words.
fn tag(space: Space) -> Option<u64> {
    match space {
        Space::Private => Some(0x4000_0001),
        Space::Local => Some(0x4000_0002),
        Space::Global | Space::Generic => None,
    }
}

impl Builder<'_> {
    /// Whether the generic pointer with these 64 bits points into `space`. Null counts as global.
    pub fn points_into(&mut self, bits: Value, space: Space) -> Value {
        let Some(tag) = tag(space) else {
            let [private, local] =
                [Space::Private, Space::Local].map(|s| self.points_into(bits, s));
            let tagged = self.binary(BinaryOp::Or, private, local);
            return self.binary_constant(BinaryOp::Xor, tagged, 1);
        };
        let high = self.repack(&[bits], &[Type::I32; 2])[1];
        self.compare_constant(Predicate::Eq, high, tag)
    }
}

pub fn resolve_generic_pointers(module: &mut Module) {
    let has_work = |function: &Function| {
        let is_private = |inst: &Inst| function.ty(inst.args[0]) == Type::Ptr(Space::Private);
        function.values.values().any(|value| value.ty == GENERIC)
            || function.insts().any(|inst| matches!(inst.op, Op::Atomic(..)) && is_private(inst))
    };
    if !module.functions.values().any(has_work) {
        return;
    }
    let origins = Origins::of(module, Space::Generic, |id, inst| {
        let function = &module.functions[id];
        let is_origin = matches!(inst.op, Op::Cast(_)) && function.ty(inst.results[0]) == GENERIC;
        is_origin.then(|| function.ty(inst.args[0]).space().unwrap_or(Space::Generic))
    });

    let mut signatures = SecondaryMap::<FunctionId, (Vec<Type>, Vec<Type>)>::new();
    for (id, function) in &mut module.functions {
        let resolve = |spaces: &[Space]| match spaces {
            [first, rest @ ..] if *first != Space::Generic && rest.iter().all(|s| s == first) => {
                Type::Ptr(*first)
            }
            _ => TAGGED,
        };
        let mut was_generic = SecondaryMap::new();
        for (value, data) in function.values.iter_mut().filter(|(_, data)| data.ty == GENERIC) {
            data.ty = resolve(origins.get(id, value));
            was_generic[value] = true;
        }
        for (index, ty) in function.results.iter_mut().enumerate().filter(|(_, ty)| **ty == GENERIC)
        {
            let spaces = function.blocks.values().flat_map(|block| match &block.terminator {
                Terminator::Return(values) => origins.get(id, values[index]),
                _ => &[],
            });
            *ty = resolve(&spaces.copied().collect::<Vec<_>>());
        }
        signatures[id] = (function.types(function.params()), function.results.clone());

        function.rewrite(|b, inst| {
            let is_affected = inst.args.iter().chain(&inst.results).any(|&x| was_generic[x]);
            match inst.op {
                Op::Atomic(..) | Op::Load(_) | Op::Store(_) => {
                    access(b, inst, origins.get(id, inst.args[0]))
                }
                _ if !is_affected => None,
                Op::Call(callee) => {
                    let args = convert_all(b, &inst.args, &signatures[callee].0);
                    Some(b.inst(inst.op, inst.flags, &args, &signatures[callee].1))
                }
                _ => Some([compute(b, inst)].into_iter().collect()),
            }
        });

        for block in function.blocks.keys() {
            let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
            let mut b = Builder { function, block };
            if let Terminator::Return(values) = &mut terminator {
                *values = convert_all(&mut b, values, &signatures[id].1);
            }
            for edge in terminator.edges_mut() {
                let types = b.function.types(&b.function.blocks[edge.target].params);
                edge.args = convert_all(&mut b, &edge.args, &types);
            }
            b.terminate(terminator);
        }
        super::simplify(function);
    }
}

/// A select, offset or cast that took or gave a generic pointer.
fn compute(b: &mut Builder, inst: &Inst) -> Value {
    let ty = b.ty(inst.results[0]);
    match (inst.op, &inst.args[..]) {
        (Op::Select, &[condition, x, y]) => {
            let [x, y] = [x, y].map(|side| convert(b, side, ty));
            b.select(condition, x, y)
        }
        (Op::PtrAdd, &[pointer, bytes]) if ty == TAGGED => b.binary(BinaryOp::Add, pointer, bytes),
        (Op::PtrAdd, &[pointer, bytes]) => {
            let bytes = b.resize(CastOp::SExt, bytes, ty.as_integer());
            b.ptr_add(pointer, bytes)
        }
        _ => convert(b, inst.args[0], ty),
    }
}

fn convert_all(b: &mut Builder, values: &[Value], types: &[Type]) -> Values {
    values.iter().zip(types).map(|(&value, &ty)| convert(b, value, ty)).collect()
}

/// Between pointers and tagged integers.
fn convert(b: &mut Builder, x: Value, ty: Type) -> Value {
    if b.ty(x) == ty {
        return x;
    }
    let mut bits = b.to_bits(x, TAGGED);
    if let Some(tag) = b.ty(x).space().and_then(tag) {
        let is_null = b.compare_constant(Predicate::Eq, bits, 0);
        let tagged = b.binary_constant(BinaryOp::Or, bits, tag << 32);
        bits = b.select(is_null, bits, tagged);
    }
    b.from_bits(bits, ty)
}

fn access(b: &mut Builder, inst: &Inst, origins: &[Space]) -> Option<Values> {
    match (b.ty(inst.args[0]), inst.op) {
        (TAGGED, _) => {
            let mut spaces = vec![Space::Private, Space::Local, Space::Global];
            if !origins.is_empty() && !origins.contains(&Space::Generic) {
                spaces.retain(|space| origins.contains(space));
            }
            Some(access_among(b, inst, &spaces))
        }
        (Type::Ptr(Space::Private), Op::Atomic(..)) => Some(access_in(b, inst, Space::Private)),
        _ => None,
    }
}

fn access_among(b: &mut Builder, inst: &Inst, spaces: &[Space]) -> Values {
    if let [only] = *spaces {
        return access_in(b, inst, only);
    }
    let is_first = b.points_into(inst.args[0], spaces[0]);
    b.if_else(is_first, |b| access_in(b, inst, spaces[0]), |b| access_among(b, inst, &spaces[1..]))
}

fn access_in(b: &mut Builder, inst: &Inst, space: Space) -> Values {
    let mut args = inst.args.clone();
    args[0] = convert(b, args[0], Type::Ptr(space));
    let types = b.function.types(&inst.results);
    let (Op::Atomic(op, ..), Space::Private) = (inst.op, space) else {
        return b.inst(inst.op, inst.flags, &args, &types);
    };
    let ty = types.first().copied().unwrap_or_else(|| b.ty(args[1]));
    let plain = MemoryAccess::aligned(ty.bytes());
    let old = b.load(plain, args[0], ty, 1);
    let new = match (op.as_binary(), op) {
        (Some(op), _) => b.binary(op, old[0], args[1]),
        (_, AtomicOp::Load) => return old,
        (_, AtomicOp::CompareExchange) => {
            let matches = b.compare(Predicate::Eq, old[0], args[1]);
            b.select(matches, args[2], old[0])
        }
        _ => args[1],
    };
    b.store(plain, args[0], &[new]);
    old[..types.len()].into()
}
