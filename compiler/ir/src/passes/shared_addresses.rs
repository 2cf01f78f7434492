//! Shared virtual memory on a device whose addresses are not the host's.
//!
//! A pointer always holds the device's address, so an access costs nothing. An integer always holds
//! the host's, and that covers pointers in memory, which are loaded and stored as integers. Each cast
//! between the two looks the address up in an [`AddressTable`]; one that is not there stays as it is.

use std::collections::{HashMap, HashSet};

use scoria_interface::{AddressRange, AddressTable};

use crate::analysis::Origins;
use crate::{
    BinaryOp, Builder, CastOp, Function, FunctionId, Inst, MemoryAccess, Module, Op, Predicate,
    Space, Type, Value, Values,
};

const POINTER: Type = Type::Ptr(Space::Global);

type Roots = Origins<Option<(FunctionId, Value)>>;

/// Whether the kernel can tell the device's addresses from the host's.
pub fn converts_pointers(module: &Module) -> bool {
    let roots = roots(module);
    module.functions.iter().any(|(id, function)| {
        function.insts().any(|inst| makes_pointer(function, inst))
            || !Casts::of(function, id, &roots).exposed.is_empty()
    })
}

/// The argument block holds an [`AddressTable`] at `offset`.
pub fn translate_addresses(module: &mut Module, offset: u32) {
    module.block_bytes = offset + size_of::<AddressTable>() as u32;
    let roots = roots(module);
    for (id, function) in &mut module.functions {
        let casts = Casts::of(function, id, &roots);
        function.rewrite(|b, inst| {
            let result = *inst.results.first()?;
            if makes_pointer(b.function, inst) {
                let address = look_up(b, offset, Direction::ToDevice, inst.args[0]);
                Some([b.cast(CastOp::IntToPtr, address, POINTER)].into())
            } else if casts.exposed.contains(&result) {
                let address = b.cast(CastOp::PtrToInt, inst.args[0], Type::I64);
                Some([look_up(b, offset, Direction::ToHost, address)].into())
            } else if casts.relative.contains(&result) {
                let untranslated = |x: &Value| match casts.pointers.get(x) {
                    Some(&pointer) => b.cast(CastOp::PtrToInt, pointer, Type::I64),
                    None => *x,
                };
                let args: Values = inst.args.iter().map(untranslated).collect();
                Some(b.inst(inst.op, inst.flags, &args, &[b.ty(result)]))
            } else {
                None
            }
        });
    }
}

fn makes_pointer(function: &Function, inst: &Inst) -> bool {
    inst.op == Op::Cast(CastOp::IntToPtr) && function.ty(inst.results[0]) == POINTER
}

fn roots(module: &Module) -> Roots {
    Origins::of(module, None, |id, inst| {
        (!matches!(inst.op, Op::PtrAdd | Op::Select)).then(|| Some((id, inst.results[0])))
    })
}

/// The casts of global pointers to integers in one function.
struct Casts {
    /// The pointer behind each.
    pointers: HashMap<Value, Value>,
    /// Comparisons and differences of them that come out the same on the device's addresses, even
    /// where a pointer has left its allocation.
    relative: HashSet<Value>,
    /// Those that have any other use.
    exposed: HashSet<Value>,
}

impl Casts {
    fn of(function: &Function, id: FunctionId, roots: &Roots) -> Self {
        let is_cast = |inst: &&Inst| {
            inst.op == Op::Cast(CastOp::PtrToInt) && function.ty(inst.args[0]) == POINTER
        };
        let pointers: HashMap<_, _> =
            function.insts().filter(is_cast).map(|inst| (inst.results[0], inst.args[0])).collect();
        let root =
            |x: &Value| Some(roots.get(id, *pointers.get(x)?)).filter(|roots| roots.len() == 1);
        let is_address =
            |x: &Value| pointers.contains_key(x) || function.as_constant(*x) == Some(0);
        let is_relative = |inst: &&Inst| match (inst.op, &inst.args[..]) {
            (Op::Compare(Predicate::Eq | Predicate::Ne), args) => args.iter().all(is_address),
            (Op::Compare(_) | Op::Binary(BinaryOp::Sub), [x, y]) => {
                root(x).is_some() && root(x) == root(y)
            }
            _ => false,
        };
        let (relative, others): (Vec<_>, Vec<_>) = function.insts().partition(is_relative);
        let passed_on = function.blocks.values().flat_map(|block| block.terminator.uses());
        let uses = others.iter().flat_map(|inst| inst.args.iter().copied()).chain(passed_on);
        Self {
            relative: relative.iter().map(|inst| inst.results[0]).collect(),
            exposed: uses.filter(|value| pointers.contains_key(value)).collect(),
            pointers,
        }
    }
}

#[derive(PartialEq)]
enum Direction {
    ToDevice,
    ToHost,
}

/// A binary search for the last range that starts at or below `address`.
fn look_up(b: &mut Builder, offset: u32, direction: Direction, address: Value) -> Value {
    use std::mem::offset_of;
    let mut field = |at: usize, ty| b.op(Op::Argument { offset: offset + at as u32 }, &[], ty);
    let ranges = field(offset_of!(AddressTable, ranges), POINTER);
    let count = field(offset_of!(AddressTable, count), Type::I32);
    let load = |b: &mut Builder, index: Value, at: usize| {
        let index = b.resize(CastOp::ZExt, index, Type::I64);
        let bytes = b.binary_constant(BinaryOp::Mul, index, size_of::<AddressRange>() as u64);
        let range = b.ptr_add(ranges, bytes);
        let place = b.ptr_add_constant(range, at as i64);
        b.load(MemoryAccess { invariant: true, ..MemoryAccess::aligned(8) }, place, Type::I64, 1)[0]
    };

    let first = if direction == Direction::ToHost { count } else { b.constant(Type::I32, 0) };
    let found = b.repeat_until(&[first, count], |b, state| {
        let half = b.binary_constant(BinaryOp::LShr, state[1], 1);
        let middle = b.binary(BinaryOp::Add, state[0], half);
        let start = load(b, middle, offset_of!(AddressRange, start));
        let is_below = b.compare(Predicate::ULe, start, address);
        let left = b.binary(BinaryOp::Sub, state[1], half);
        let next = [b.select(is_below, middle, state[0]), left].into();
        (b.compare_constant(Predicate::Eq, left, 1), next)
    })[0];
    let start = load(b, found, offset_of!(AddressRange, start));
    let bytes = load(b, found, offset_of!(AddressRange, bytes));
    let other_start = load(b, found, offset_of!(AddressRange, other_start));
    let within = b.binary(BinaryOp::Sub, address, start);
    // A pointer may lie just behind its allocation, which has a spare byte there.
    let is_inside = b.compare(Predicate::ULe, within, bytes);
    let translated = b.binary(BinaryOp::Add, other_start, within);
    b.select(is_inside, translated, address)
}
