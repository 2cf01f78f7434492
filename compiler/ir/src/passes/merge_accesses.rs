//! Joins neighbouring accesses of global and local memory into accesses of several elements.
//!
//! Within a block, loads from one base pointer gather in a group until something may write their
//! space, and stores until anything else touches it. Each group is then sorted by offset and cut
//! into runs as long as their alignment. A run's load stands at its first load, and its store at
//! its last store.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::{Builder, Function, Inst, MemoryAccess, Op, Space, Type, Value, Values};

/// No device moves more at once.
const MAX_BYTES: u32 = 16;
/// Joining accesses that are further apart, in instructions, would keep values in registers long.
const MAX_DISTANCE: usize = 64;

#[derive(Clone, Copy)]
struct Member {
    position: usize,
    offset: i64,
    bytes: u32,
    access: MemoryAccess,
    is_store: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct GroupKey {
    base: Value,
    /// Counts the instructions so far that these accesses cannot pass.
    epoch: usize,
    is_store: bool,
    element: Type,
}

/// The function must be simplified.
pub fn merge_accesses(function: &mut Function) {
    merge(function, |first| first.access.alignment);
}

/// For a device that loads as quickly from any address.
pub fn merge_unaligned_loads(function: &mut Function) {
    merge(function, |first| if first.is_store { first.access.alignment } else { MAX_BYTES });
}

/// `longest` gives the most bytes of a run from its first member.
fn merge(function: &mut Function, longest: fn(&Member) -> u32) {
    let mut bases = SecondaryMap::<Value, Option<(Value, i64)>>::new();
    for inst in function.insts().filter(|inst| inst.op == Op::PtrAdd) {
        let bytes = function.as_constant(inst.args[1]);
        let ty = function.ty(inst.args[1]);
        bases[inst.results[0]] = bytes.map(|bytes| (inst.args[0], ty.sign_extend(bytes)));
    }
    let mut changed = false;
    for block in function.blocks.keys() {
        let groups = groups(function, &function.blocks[block].insts, &bases);
        let mut insts: Vec<_> =
            std::mem::take(&mut function.blocks[block].insts).into_iter().map(Some).collect();
        // Each joined access has its base as the pointer, and its offset here.
        let mut offsets = FxHashMap::default();
        for (key, mut members) in groups {
            members.sort_by_key(|member| member.offset);
            let mut rest = &members[..];
            while !rest.is_empty() {
                let run;
                (run, rest) = rest.split_at(run_length(rest, longest(&rest[0])));
                if run.len() > 1 {
                    offsets.insert(join(&mut insts, key, run), run[0].offset);
                }
            }
        }
        changed |= !offsets.is_empty();
        let mut builder = Builder { function, block };
        for (position, inst) in insts.into_iter().enumerate() {
            let Some(mut inst) = inst else { continue };
            if let Some(&offset) = offsets.get(&position) {
                inst.args[0] = builder.ptr_add_constant(inst.args[0], offset);
            }
            builder.push(inst);
        }
    }
    if changed {
        super::simplify(function);
    }
}

fn groups(
    function: &Function,
    insts: &[Inst],
    bases: &SecondaryMap<Value, Option<(Value, i64)>>,
) -> Vec<(GroupKey, Vec<Member>)> {
    #[derive(Clone, Copy, Default)]
    struct Epochs {
        loads: usize,
        stores: usize,
        /// The base and the element type of the last store, and the bytes that its group spans.
        last_store: Option<(Value, Type, i64, i64)>,
    }
    let mut spaces = [Epochs::default(); 2];
    let mut groups = FxHashMap::<GroupKey, Vec<Member>>::default();
    for (position, inst) in insts.iter().enumerate() {
        let fresh = Epochs { loads: position + 1, stores: position + 1, last_store: None };
        let (access, elements, is_store) = match inst.op {
            Op::Load(access) if !access.volatile => (access, &inst.results[..], false),
            Op::Store(access) if !access.volatile => (access, &inst.args[1..], true),
            op if op.has_effects() => {
                spaces = [fresh; 2];
                continue;
            }
            _ => continue,
        };
        let epochs = match function.ty(inst.args[0]) {
            Type::Ptr(Space::Global) => &mut spaces[0],
            Type::Ptr(Space::Local) => &mut spaces[1],
            _ => continue,
        };
        let (base, offset) = bases[inst.args[0]].unwrap_or((inst.args[0], 0));
        let ty = function.ty(elements[0]);
        let bytes = ty.bytes() * elements.len() as u32;
        let epoch = if is_store {
            let (low, high) = (offset, offset.saturating_add(bytes.into()));
            let joined = epochs.last_store.and_then(|(last_base, last_type, start, end)| {
                let is_apart =
                    (last_base, last_type) == (base, ty) && (high <= start || end <= low);
                is_apart.then_some((base, ty, start.min(low), end.max(high)))
            });
            let stores = if joined.is_some() { epochs.stores } else { fresh.stores };
            *epochs =
                Epochs { stores, last_store: joined.or(Some((base, ty, low, high))), ..fresh };
            stores
        } else if access.invariant {
            usize::MAX
        } else {
            epochs.last_store = None;
            epochs.loads
        };
        let key = GroupKey { base, epoch, is_store, element: ty };
        groups.entry(key).or_default().push(Member { position, offset, bytes, access, is_store });
    }
    groups.into_iter().collect()
}

/// How many members, from the first, fill a power of two of bytes.
fn run_length(members: &[Member], longest: u32) -> usize {
    let first = members[0];
    let (mut bytes, mut length) = (0, 1);
    for (index, member) in members.iter().enumerate() {
        let follows = member.offset.wrapping_sub(first.offset) == i64::from(bytes);
        bytes += member.bytes;
        let is_near = member.position.abs_diff(first.position) <= MAX_DISTANCE;
        if !follows || !is_near || bytes > longest.min(MAX_BYTES) {
            break;
        }
        if bytes.is_power_of_two() {
            length = index + 1;
        }
    }
    length
}

/// Puts one access in the place of a run, and gives its position.
fn join(insts: &mut [Option<Inst>], key: GroupKey, run: &[Member]) -> usize {
    let (mut args, mut results) = (Values::from([key.base]), Values::new());
    for inst in run.iter().filter_map(|member| insts[member.position].take()) {
        args.extend(&inst.args[1..]);
        results.extend(inst.results);
    }
    let positions = run.iter().map(|member| member.position);
    let (op, position) = match key.is_store {
        true => (Op::Store(run[0].access), positions.fold(0, usize::max)),
        false => (Op::Load(run[0].access), positions.fold(usize::MAX, usize::min)),
    };
    insts[position] = Some(Inst { op, flags: Default::default(), args, results });
    position
}
