//! Runs several work-items in one invocation, instruction by instruction.
//!
//! Work-items have no order, so all their loads may go before all their stores. That keeps more
//! memory traffic in flight, and what they have in common is computed or loaded once.
//!
//! They must take the same way. Where a branch may part them, as a test against the end of the data
//! does, they go on together if they agree. If not, they start again one after the other, in the
//! original code, so nothing may have been stored by then.

use cranelift_entity::SecondaryMap;
use scoria_interface::INTERLEAVED_ITEMS;
use scoria_ir::analysis::{Cfg, Loops};
use scoria_ir::{
    BinaryOp, BlockId, Builder, Edge, Function, Inst, Module, Op, Predicate, Query, Terminator,
    Type, Value, Values,
};

const ITEMS: usize = INTERLEAVED_ITEMS as usize;

/// Gives the offset at which the argument block now holds the distance between the work-items' ids,
/// if the kernel is suitable.
pub fn run(module: &mut Module, dimension: u8) -> Option<u32> {
    let (kernel, id) = (module.kernel(), Op::Query(Query::GlobalId(dimension)));
    let function = &module.functions[kernel];
    let cfg = Cfg::of(function);
    let varies = derived_from(function, &cfg, |inst| inst.op == id);
    if !module.objects.is_empty() || !is_suitable(function, &cfg, &varies) {
        return None;
    }
    let offset = module.add_argument(Type::I64);

    let function = &mut module.functions[kernel];
    let original = std::mem::take(&mut function.blocks);
    let mut b = Builder { block: function.new_block(), function };
    let stride = b.op(Op::Argument { offset }, &[], Type::I64);
    let first = b.op(id, &[], Type::I64);
    let ids = (0..ITEMS as u64).map(|item| {
        let distance = b.binary_constant(BinaryOp::Mul, stride, item);
        b.binary(BinaryOp::Add, first, distance)
    });
    let ids: Vec<_> = ids.collect();
    let (restart, done) = (b.function.new_block(), b.function.new_block());
    let blocks = cfg.order.iter().map(|&block| (block, &original[block])).collect();
    let code = Code { blocks, id, varies };
    code.copy(&mut b, &ids, restart, done);

    b.block = restart;
    let zero = b.constant(Type::I32, 0);
    b.repeat_until(&[zero, first], |b, state| {
        let next = b.function.new_block();
        code.copy(b, &state[1..], restart, next);
        b.block = next;
        let count = b.binary_constant(BinaryOp::Add, state[0], 1);
        let is_last = b.compare_constant(Predicate::Eq, count, ITEMS as u64);
        (is_last, [count, b.binary(BinaryOp::Add, state[1], stride)][..].into())
    });
    scoria_ir::passes::simplify(function);
    Some(offset)
}

type Marks = SecondaryMap<Value, bool>;

/// Marks the results of the sources, and all that is computed from them.
fn derived_from(function: &Function, cfg: &Cfg, is_source: impl Fn(&Inst) -> bool) -> Marks {
    let (mut marks, mut changed) = (Marks::new(), true);
    while std::mem::take(&mut changed) {
        for block in cfg.order.iter().map(|&block| &function.blocks[block]) {
            for inst in &block.insts {
                let is_derived = is_source(inst) || inst.args.iter().any(|&arg| marks[arg]);
                inst.results.iter().for_each(|&result| marks[result] = is_derived);
            }
            for edge in block.terminator.edges() {
                for (&param, &arg) in function.blocks[edge.target].params.iter().zip(&edge.args) {
                    changed |= marks[arg] && !marks[param];
                    marks[param] |= marks[arg];
                }
            }
        }
    }
    marks
}

/// Only ids and arguments may part the work-items, outside loops and before any store. Data would
/// part them too often.
fn is_suitable(function: &Function, cfg: &Cfg, varies: &Marks) -> bool {
    let is_plain = |inst: &Inst| match inst.op {
        Op::Load(access) | Op::Store(access) => !access.volatile,
        op => op.is_pure(),
    };
    let is_load = |inst: &Inst| matches!(inst.op, Op::Load(_));
    let (loops, is_data) = (Loops::of(cfg), derived_from(function, cfg, is_load));
    let is_store = |inst: &Inst| matches!(inst.op, Op::Store(_));
    let mut follows_store = SecondaryMap::<BlockId, bool>::new();
    // A way out of a loop may come before its stores, and learns of them in the second round.
    for _ in 0..=cfg.order.iter().filter(|&&block| loops.is_header(block)).count() {
        for &block in &cfg.order {
            follows_store[block] = function.blocks[block].insts.iter().any(is_store)
                || cfg.predecessors[block].iter().any(|&from| follows_store[from]);
        }
    }
    function.insts().all(is_plain)
        && cfg.order.iter().all(|&block| match function.blocks[block].terminator {
            Terminator::Branch(condition, _) if varies[condition] => {
                !is_data[condition] && !follows_store[block] && loops.innermost[block].is_none()
            }
            _ => true,
        })
}

/// The original kernel, in reverse post-order.
struct Code<'a> {
    blocks: Vec<(BlockId, &'a scoria_ir::Block)>,
    id: Op,
    varies: Marks,
}

impl Code<'_> {
    /// Goes on from the builder's block with a copy for the work-items that have these ids.
    fn copy(&self, b: &mut Builder, ids: &[Value], restart: BlockId, done: BlockId) {
        let count = |value: Value| if self.varies[value] { ids.len() } else { 1 };
        // One for each work-item, or one for all. Constants have none.
        let mut copies = SecondaryMap::<Value, Values>::new();
        let mut targets = SecondaryMap::<BlockId, Option<BlockId>>::new();
        for &(old, block) in &self.blocks {
            let new = *targets[old].insert(b.function.new_block());
            for &param in &block.params {
                let ty = b.ty(param);
                copies[param] = (0..count(param)).map(|_| b.function.add_param(new, ty)).collect();
            }
        }
        let target = |old: BlockId| targets[old].expect("the block is reachable");
        let of = |copies: &SecondaryMap<Value, Values>, value: Value, item: usize| {
            *copies[value].get(item).or(copies[value].first()).unwrap_or(&value)
        };
        let mut params = SecondaryMap::<BlockId, Values>::new();
        self.blocks.iter().for_each(|&(old, block)| params[old] = block.params.clone());
        b.terminate(Terminator::Jump(Edge::to(target(self.blocks[0].0))));

        for &(old, block) in &self.blocks {
            b.block = target(old);
            for inst in &block.insts {
                if inst.op == self.id {
                    copies[inst.results[0]] = ids.into();
                    continue;
                }
                let types = b.function.types(&inst.results);
                for item in 0..inst.args.iter().map(|&arg| count(arg)).max().unwrap_or(1) {
                    let args: Values =
                        inst.args.iter().map(|&arg| of(&copies, arg, item)).collect();
                    let results = b.inst(inst.op, inst.flags, &args, &types);
                    inst.results.iter().zip(results).for_each(|(&old, new)| copies[old].push(new));
                }
            }
            let edge = |edge: &Edge| {
                let pairs = edge.args.iter().zip(&params[edge.target]);
                let each =
                    pairs.flat_map(|(&arg, &param)| (0..count(param)).map(move |i| (arg, i)));
                let args = each.map(|(arg, item)| of(&copies, arg, item)).collect();
                Edge { target: target(edge.target), args }
            };
            match &block.terminator {
                Terminator::Return(_) => b.terminate(Terminator::Jump(Edge::to(done))),
                Terminator::Jump(next) => b.terminate(Terminator::Jump(edge(next))),
                Terminator::Branch(condition, edges) => {
                    let votes = (0..count(*condition)).map(|item| of(&copies, *condition, item));
                    let votes: Values = votes.collect();
                    require_agreement(b, &votes, restart);
                    b.terminate(Terminator::Branch(votes[0], edges.each_ref().map(edge)));
                }
            }
        }
    }
}

fn require_agreement(b: &mut Builder, votes: &[Value], otherwise: BlockId) {
    let dissents: Values =
        votes[1..].iter().map(|&x| b.binary(BinaryOp::Xor, x, votes[0])).collect();
    if let Some(any) = dissents.into_iter().reduce(|x, y| b.binary(BinaryOp::Or, x, y)) {
        let agreed = b.function.new_block();
        b.terminate(Terminator::Branch(any, [otherwise, agreed].map(Edge::to)));
        b.block = agreed;
    }
}
