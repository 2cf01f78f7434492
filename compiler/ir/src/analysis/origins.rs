//! Where pointers come from, across offsets, choices, casts, block parameters and calls.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Function, FunctionId, Inst, Module, Op, Terminator, Value};

type Node = (FunctionId, Value);

pub struct Origins<T> {
    sets: FxHashMap<Node, SmallVec<T, 2>>,
}

impl<T: Copy + PartialEq> Origins<T> {
    /// `classify` sees each instruction that gives a pointer, and may name it as an origin. If it
    /// does not, the pointer comes from wherever its pointer operands do. A constant comes from
    /// `unknown`, unless it is null.
    pub fn of(
        module: &Module,
        unknown: T,
        mut classify: impl FnMut(FunctionId, &Inst) -> Option<T>,
    ) -> Self {
        let mut flows = FxHashMap::<Node, Vec<Node>>::default();
        let mut pending = Vec::new();
        let mut link = |from: FunctionId, sources: &[Value], to: FunctionId, sinks: &[Value]| {
            for (&source, &sink) in sources.iter().zip(sinks) {
                if module.functions[from].ty(source).space().is_some() {
                    flows.entry((from, source)).or_default().push((to, sink));
                }
            }
        };
        for (id, function) in &module.functions {
            let constants = function.values.iter().filter(|(_, data)| {
                data.ty.space().is_some() && data.constant.is_some_and(|bits| bits != 0)
            });
            pending.extend(constants.map(|(value, _)| ((id, value), unknown)));
            for edge in function.blocks.values().flat_map(|block| block.terminator.edges()) {
                link(id, &edge.args, id, &function.blocks[edge.target].params);
            }
            for inst in function.insts() {
                if let Op::Call(callee) = inst.op {
                    link(id, &inst.args, callee, module.functions[callee].params());
                    if inst.results.iter().any(|&result| function.ty(result).space().is_some()) {
                        returns(&module.functions[callee])
                            .for_each(|values| link(callee, values, id, &inst.results));
                    }
                } else if inst.results.first().is_some_and(|&r| function.ty(r).space().is_some()) {
                    match classify(id, inst) {
                        Some(origin) => pending.push(((id, inst.results[0]), origin)),
                        None => inst.args.iter().for_each(|&x| link(id, &[x], id, &inst.results)),
                    }
                }
            }
        }

        let mut sets = FxHashMap::<Node, SmallVec<_, _>>::default();
        while let Some((node, origin)) = pending.pop() {
            let set = sets.entry(node).or_default();
            if !set.contains(&origin) {
                set.push(origin);
                pending.extend(flows.get(&node).into_iter().flatten().map(|&to| (to, origin)));
            }
        }
        Self { sets }
    }

    pub fn get(&self, function: FunctionId, pointer: Value) -> &[T] {
        self.sets.get(&(function, pointer)).map_or(&[], |set| set)
    }
}

fn returns(function: &Function) -> impl Iterator<Item = &[Value]> {
    function.blocks.values().filter_map(|block| match &block.terminator {
        Terminator::Return(values) => Some(&values[..]),
        _ => None,
    })
}
