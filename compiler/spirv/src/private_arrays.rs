//! Packs private objects into word arrays, one for each set that a single pointer may reach.
//!
//! A driver keeps an array in registers only if it can resolve every index into it, so objects
//! share an array only when they must. The sets come from unifying pointers with all that flows
//! into them. Objects whose addresses escape as integers join the pointers made from integers.

use std::collections::BTreeMap;

use cranelift_entity::{EntityRef, EntitySet, PrimaryMap};
use scoria_interface::FIRST_ADDRESS;
use scoria_ir::{
    BinaryOp, CastOp, Function, FunctionId, Inst, Module, ObjectId, Op, Space, Terminator, Type,
    Value,
};

const PRIVATE_POINTER: Type = Type::Ptr(Space::Private);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PrivateArray {
    pub address: u32,
    pub words: u32,
}

pub struct PrivateArrays {
    sets: Sets,
    arrays: BTreeMap<usize, PrivateArray>,
}

impl PrivateArrays {
    /// Moves the objects so that those of one array lie together.
    pub fn arrange(module: &mut Module) -> Self {
        let sets = Sets::of(module);
        let mut members = BTreeMap::<_, Vec<ObjectId>>::new();
        for (id, _) in module.objects.iter().filter(|(_, object)| object.space == Space::Private) {
            members.entry(sets.root(id.index())).or_default().push(id);
        }
        let mut end = FIRST_ADDRESS;
        let arrays = members.into_iter().map(|(root, objects)| {
            for &id in &objects {
                let object = &mut module.objects[id];
                // The old address shows how far the object may need to be aligned.
                let alignment = (object.address | FIRST_ADDRESS).isolate_lowest_one();
                object.address = end.next_multiple_of(alignment);
                end = object.address + object.bytes.max(1);
            }
            let address = module.objects[objects[0]].address;
            (root, PrivateArray { address, words: (end - address).div_ceil(4) })
        });
        Self { arrays: arrays.collect(), sets }
    }

    /// A pointer that reaches no object is never followed, and gets a word of its own.
    pub fn reached_by(&self, function: FunctionId, pointer: Value) -> PrivateArray {
        let root = self.sets.root(self.sets.value(function, pointer));
        self.arrays.get(&root).copied().unwrap_or(PrivateArray { address: 0, words: 1 })
    }
}

/// A union-find forest over the objects, then the values of each function.
struct Sets {
    first_value: PrimaryMap<FunctionId, usize>,
    parent: Vec<usize>,
    size: Vec<u32>,
}

impl Sets {
    fn of(module: &Module) -> Self {
        let (mut first_value, mut count) = (PrimaryMap::new(), module.objects.len());
        for function in module.functions.values() {
            first_value.push(count);
            count += function.values.len();
        }
        let mut sets = Self { first_value, parent: (0..count).collect(), size: vec![1; count] };
        let (mut escaped, mut forged) = (Vec::new(), Vec::new());
        for (id, function) in &module.functions {
            sets.unify_flows(module, id);
            let revealing = revealing_integers(function);
            for inst in function.insts() {
                match (inst.op, &inst.args[..], &inst.results[..]) {
                    (Op::Cast(CastOp::PtrToInt), &[pointer], &[integer])
                        if is_tracked(function, pointer) && revealing.contains(integer) =>
                    {
                        escaped.push(sets.value(id, pointer));
                    }
                    (Op::Cast(CastOp::IntToPtr), _, &[pointer])
                        if is_tracked(function, pointer) =>
                    {
                        forged.push(sets.value(id, pointer));
                    }
                    _ => {}
                }
            }
        }
        if let Some(&first) = forged.first() {
            escaped.into_iter().chain(forged).for_each(|node| sets.unify(first, node));
        }
        sets
    }

    fn unify_flows(&mut self, module: &Module, id: FunctionId) {
        let function = &module.functions[id];
        for block in function.blocks.values() {
            for edge in block.terminator.edges() {
                self.pair(module, (id, &edge.args), (id, &function.blocks[edge.target].params));
            }
            for Inst { op, args, results, .. } in &block.insts {
                match *op {
                    Op::ObjectAddress(object) => {
                        self.unify(object.index(), self.value(id, results[0]))
                    }
                    Op::PtrAdd => self.pair(module, (id, args), (id, results)),
                    Op::Select => {
                        self.pair(module, (id, &args[1..]), (id, &[results[0]; 2]));
                    }
                    Op::Call(callee) => {
                        let target = &module.functions[callee];
                        self.pair(module, (id, args), (callee, target.params()));
                        let last = target.blocks.last().map(|(_, block)| &block.terminator);
                        if let Some(Terminator::Return(returned)) = last {
                            self.pair(module, (callee, returned), (id, results));
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    fn pair(&mut self, module: &Module, from: (FunctionId, &[Value]), to: (FunctionId, &[Value])) {
        for (&source, &target) in from.1.iter().zip(to.1) {
            if is_tracked(&module.functions[from.0], source) {
                self.unify(self.value(from.0, source), self.value(to.0, target));
            }
        }
    }

    fn value(&self, function: FunctionId, value: Value) -> usize {
        self.first_value[function] + value.index()
    }

    fn root(&self, mut node: usize) -> usize {
        while self.parent[node] != node {
            node = self.parent[node];
        }
        node
    }

    fn unify(&mut self, a: usize, b: usize) {
        let mut roots = [self.root(a), self.root(b)];
        roots.sort_by_key(|&root| self.size[root]);
        let [small, large] = roots;
        if small != large {
            self.parent[small] = large;
            self.size[large] += self.size[small];
        }
    }
}

/// A constant pointer, such as null, reaches no object.
fn is_tracked(function: &Function, value: Value) -> bool {
    function.ty(value) == PRIVATE_POINTER && function.as_constant(value).is_none()
}

/// The values with a use from which they could be rebuilt. A comparison is none, and neither is a
/// look at the bits below the first address.
fn revealing_integers(function: &Function) -> EntitySet<Value> {
    let is_small = |mask| function.as_constant(mask).is_some_and(|m| m < FIRST_ADDRESS.into());
    let insts = function.insts().filter(|inst| match inst.op {
        Op::Compare(_) => false,
        Op::Binary(BinaryOp::And) => !is_small(inst.args[1]),
        _ => true,
    });
    let passed_on = function.blocks.values().flat_map(|block| block.terminator.uses());
    let mut revealing = EntitySet::new();
    revealing.extend(insts.flat_map(|inst| inst.args.iter().copied()).chain(passed_on));
    revealing
}
