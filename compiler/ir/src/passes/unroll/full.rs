//! Runs a loop on what is constant in it. If that leads out of the loop soon enough, so many copies
//! go in front of it, and simplification finds that the loop itself is never reached.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Loop;
use crate::{Function, Terminator, Value, fold};

const MOST_TRIPS: usize = 64;
/// In instructions. More would not fit a GPU's instruction cache.
const LARGEST_RESULT: usize = 2400;

pub fn unroll(function: &mut Function, each: &Loop, room: &mut usize) -> Option<()> {
    let size = each.size(function);
    let trips = count_trips(function, each, MOST_TRIPS.min(LARGEST_RESULT.min(*room) / size))?;
    *room -= trips * size;
    (0..trips).fold(each.preheader, |from, _| each.latch_in(&each.peel(function, from).0));
    Some(())
}

/// The first trip that cannot reach the latch, counted from one.
fn count_trips(function: &Function, each: &Loop, most: usize) -> Option<usize> {
    let constants = |values: &[Value]| values.iter().map(|&x| function.as_constant(x)).collect();
    let mut state: Vec<Option<u64>> = constants(&each.first_state(function));
    (1..=most).find(|_| {
        let params = function.blocks[each.header()].params.iter().copied();
        let mut known: FxHashMap<_, _> = params.zip(state.iter().copied()).collect();
        let get = |known: &FxHashMap<Value, Option<u64>>, value| {
            known.get(&value).copied().unwrap_or_else(|| function.as_constant(value))
        };
        let mut reached = vec![each.header()];
        for &id in &each.blocks {
            if !reached.contains(&id) {
                continue;
            }
            let block = &function.blocks[id];
            for inst in block.insts.iter().filter(|inst| inst.op.is_pure()) {
                let args: Option<SmallVec<u64, 3>> =
                    inst.args.iter().map(|&arg| get(&known, arg)).collect();
                let bits =
                    inst.args.last().zip(args).and_then(|(&last, args)| {
                        fold::evaluate(inst.op, function.ty(last), &args)
                    });
                let result = inst.results[0];
                known.insert(result, bits.map(|bits| bits & function.ty(result).all_ones()));
            }
            match &block.terminator {
                Terminator::Branch(condition, edges)
                    if let Some(bits) = get(&known, *condition) =>
                {
                    reached.push(edges[usize::from(bits == 0)].target)
                }
                _ => reached.extend(block.successors()),
            }
        }
        state = each.next_state(function).iter().map(|&value| get(&known, value)).collect();
        !reached.contains(&each.latch)
    })
}
