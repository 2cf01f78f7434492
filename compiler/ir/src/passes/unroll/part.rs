//! Puts a loop of several copies in front of a loop of one block. It runs while that many trips are
//! sure to follow, so only its last copy needs a test. The original takes the trips that are left.

use super::{Copies, Loop};
use crate::{BinaryOp, Builder, Edge, Function, Inst, Op, Predicate, Terminator, Type, Value};

/// The copies together have up to this many instructions.
const LARGEST_RESULT: usize = 200;
const MOST_COPIES: usize = 8;
/// A longer way to the loop's condition costs more to run ahead than unrolling gains.
const LONGEST_FORECAST: usize = 6;

pub fn unroll(function: &mut Function, each: &Loop, room: &mut usize) -> Option<()> {
    let size = each.size(function);
    let forecast = Forecast::of(function, each)?;
    let count = 1 << (LARGEST_RESULT / size).min(MOST_COPIES).checked_ilog2().filter(|&n| n > 0)?;
    *room = room.checked_sub(count * size)?;

    let (header, first) = (each.header(), each.first_state(function));
    let mut b = Builder { function, block: each.preheader };
    let (top, state) = b.block_for(&first);
    let choose = |b: &mut Builder, state: &[Value]| {
        let is_sure = forecast.is_sure(b, state, count - 1);
        let edges = [top, header].map(|target| Edge { target, args: state.into() });
        b.terminate(Terminator::Branch(is_sure, edges));
    };
    choose(&mut b, &first);

    b.block = top;
    b.terminate(Terminator::jump(header, state));
    for copy in 1..=count {
        let (blocks, _) = each.peel(b.function, b.block);
        b.block = each.latch_in(&blocks);
        if copy < count {
            let onward = b.function.edge_mut((blocks[0], forecast.again)).clone();
            b.function.blocks[blocks[0]].terminator = Terminator::Jump(onward);
        }
    }
    let next = b.function.edge_mut((b.block, 0)).args.clone();
    choose(&mut b, &next);
    Some(())
}

/// What decides whether the loop goes on. It touches no memory, so it can run ahead.
struct Forecast {
    params: Vec<Value>,
    next: Vec<Value>,
    insts: Vec<Inst>,
    condition: Value,
    /// The index of the edge that stays in the loop.
    again: usize,
}

impl Forecast {
    fn of(function: &Function, each: &Loop) -> Option<Self> {
        let [body, latch] = each.blocks[..].try_into().ok()?;
        let body = &function.blocks[body];
        let Terminator::Branch(condition, edges) = &body.terminator else { return None };
        let is_free = |inst: &Inst| matches!(inst.op, Op::Store(_)) || !inst.op.has_effects();
        // Only loads gain much from starting early.
        let is_load = |inst: &Inst| matches!(inst.op, Op::Load(_));
        if !body.insts.iter().all(is_free) || !body.insts.iter().any(is_load) {
            return None;
        }
        let (params, next) = (body.params.to_vec(), each.next_state(function).to_vec());
        let (mut needed, mut done) = (vec![*condition], 0);
        while let Some(value) = needed.get(done) {
            let carried = params.iter().zip(&next).filter(|(param, _)| *param == value);
            let definition = body.insts.iter().find(|inst| inst.results.contains(value));
            let sources = definition.into_iter().flat_map(|inst| &inst.args);
            let sources: Vec<_> = sources.chain(carried.map(|(_, next)| next)).copied().collect();
            for source in sources {
                if !needed.contains(&source) {
                    needed.push(source);
                }
            }
            done += 1;
        }
        let insts = body.insts.iter().filter(|i| i.results.iter().any(|r| needed.contains(r)));
        let insts: Vec<_> = insts.cloned().collect();
        let again = usize::from(edges[0].target != latch);
        (insts.len() <= LONGEST_FORECAST && insts.iter().all(Inst::is_cheap)).then_some(Self {
            params,
            next,
            insts,
            condition: *condition,
            again,
        })
    }

    /// Whether the loop goes on after each of `trips` trips from `state`.
    fn is_sure(&self, b: &mut Builder, state: &[Value], trips: usize) -> Value {
        let mut copies = self.run(b, state);
        let mut is_sure = self.goes_on(b, &copies);
        if let Some((counter, step, bound)) = self.counter(b.function) {
            let distance = b.binary(BinaryOp::Sub, bound, copies.of(counter));
            let needed = b.constant(b.ty(counter), step * (trips as u64 - 1));
            let is_far = b.compare(Predicate::ULt, needed, distance);
            return b.binary(BinaryOp::And, is_sure, is_far);
        }
        for _ in 1..trips {
            copies = self.run(b, &copies.all(&self.next));
            let goes_on = self.goes_on(b, &copies);
            is_sure = b.binary(BinaryOp::And, is_sure, goes_on);
        }
        is_sure
    }

    fn run(&self, b: &mut Builder, state: &[Value]) -> Copies {
        let mut copies = Copies(self.params.iter().copied().zip(state.iter().copied()).collect());
        for inst in &self.insts {
            // No flags, as the loop may end before the trip in which this would wrap.
            let result = b.op(inst.op, &copies.all(&inst.args), b.ty(inst.results[0]));
            copies.0.insert(inst.results[0], result);
        }
        copies
    }

    fn goes_on(&self, b: &mut Builder, copies: &Copies) -> Value {
        let inverts = b.constant(Type::Bool, self.again as u64);
        b.binary(BinaryOp::Xor, copies.of(self.condition), inverts)
    }

    /// The value that rises by a small step in each trip, the step, and the fixed bound, if the loop
    /// goes on at least until the value reaches the bound.
    fn counter(&self, function: &Function) -> Option<(Value, u64, Value)> {
        use Predicate::*;
        let [first, second] = &self.insts[..] else { return None };
        let (rise, test) =
            if second.results[0] == self.condition { (first, second) } else { (second, first) };
        let (Op::Binary(BinaryOp::Add), Op::Compare(predicate)) = (rise.op, test.op) else {
            return None;
        };
        let (before, after) = (rise.args[0], rise.results[0]);
        let step = function.as_constant(rise.args[1]).filter(|step| *step < 1 << 16)?;
        let (counter, bound) = match (predicate, self.again) {
            (SLt | SLe | ULt | ULe | Ne, 0) | (Eq, 1) => (test.args[0], test.args[1]),
            (SLt | SLe | ULt | ULe, _) => (test.args[1], test.args[0]),
            _ => return None,
        };
        let is_counter = self.params.iter().zip(&self.next).any(|pair| pair == (&before, &after))
            && [before, after].contains(&counter)
            && function.ty(counter).bits() >= 32;
        let is_fixed = bound != after && !self.params.contains(&bound);
        (is_counter && is_fixed).then_some((counter, step, bound))
    }
}
