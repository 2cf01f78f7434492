//! The invariants of a module. Unreachable blocks are exempt.
//!
//! - The kernel has no parameters and no results, and no other function has a barrier.
//! - A function calls only functions that come before it.
//! - No edge leads to the entry block.
//! - A constant has no definition and no bits beyond its type. Any other value that is used has
//!   one definition, which dominates its uses.
//! - Each instruction has the operands and results that its [`Op`] describes.
//! - An edge's arguments match its target's parameters, a branch tests a boolean, and a return
//!   matches the function's results.
//! - An argument lies within the argument block, and an alignment is a power of two.

use cranelift_entity::SecondaryMap;

use crate::analysis::{Cfg, Dominators};
use crate::{
    AtomicOp, BinaryOp, BlockId, CastOp, Function, FunctionId, Inst, Module, Op, Predicate, Space,
    SubGroupOp, Terminator, TernaryOp, Type, UnaryOp, Value,
};

/// The most numbers in one load or store.
pub const MAX_ACCESS_ELEMENTS: usize = 16;

#[derive(Debug, thiserror::Error)]
#[error("{function}, {block}: {problem}")]
pub struct Invalid {
    function: String,
    block: BlockId,
    problem: String,
}

pub fn verify(module: &Module) -> Result<(), Invalid> {
    module.functions.iter().try_for_each(|(id, function)| {
        Verifier { module, id, function }.check().map_err(|(block, problem)| Invalid {
            function: function.name.clone(),
            block,
            problem,
        })
    })
}

struct Verifier<'a> {
    module: &'a Module,
    id: FunctionId,
    function: &'a Function,
}

impl Verifier<'_> {
    fn check(&self) -> Result<(), (BlockId, String)> {
        let function = self.function;
        let has_signature = !function.params().is_empty() || !function.results.is_empty();
        if self.id == self.module.kernel() && has_signature {
            return Err((function.entry(), "the kernel has parameters or results".into()));
        }
        let cfg = Cfg::of(function);
        let dominators = Dominators::of(&cfg);
        let mut homes = SecondaryMap::new();
        cfg.order.iter().try_for_each(|&block| {
            self.check_block(block, &dominators, &mut homes).map_err(|problem| (block, problem))
        })
    }

    /// `homes` holds the block of each definition seen so far.
    fn check_block(
        &self,
        id: BlockId,
        dominators: &Dominators,
        homes: &mut SecondaryMap<Value, Option<BlockId>>,
    ) -> Result<(), String> {
        let function = self.function;
        let block = &function.blocks[id];
        let mut step = |uses: &[Value], definitions: &[Value]| {
            for &value in uses {
                let is_valid = match function.as_constant(value) {
                    Some(bits) => bits <= function.ty(value).all_ones(),
                    None => homes[value].is_some_and(|home| dominators.dominates(home, id)),
                };
                if !is_valid {
                    return Err(format!("{value} has no valid definition here"));
                }
            }
            for &value in definitions {
                if homes[value].replace(id).is_some() || function.as_constant(value).is_some() {
                    return Err(format!("{value} is defined twice"));
                }
            }
            Ok(())
        };
        step(&[], &block.params)?;
        for inst in &block.insts {
            step(&inst.args, &inst.results)?;
            if !self.inst_is_valid(inst) {
                return Err(format!("`{}` is malformed", function.inst_text(inst)));
            }
        }
        step(&block.terminator.uses().collect::<Vec<_>>(), &[])?;
        if !self.terminator_is_valid(&block.terminator) {
            return Err(format!("`{}` is malformed", function.terminator_text(&block.terminator)));
        }
        Ok(())
    }

    fn terminator_is_valid(&self, terminator: &Terminator) -> bool {
        let function = self.function;
        let own = match terminator {
            Terminator::Jump(_) => true,
            Terminator::Branch(condition, _) => function.ty(*condition) == Type::Bool,
            Terminator::Return(values) => function.types(values) == function.results,
        };
        own && terminator.edges().iter().all(|edge| {
            let params = &function.blocks[edge.target].params;
            edge.target != function.entry() && function.types(&edge.args) == function.types(params)
        })
    }

    fn inst_is_valid(&self, inst: &Inst) -> bool {
        let (args, results) = (self.function.types(&inst.args), self.function.types(&inst.results));
        match (inst.op, &args[..], &results[..]) {
            (Op::Unary(op), &[x], &[r]) => x == r && unary_takes(op, r),
            (Op::Binary(op), &[x, y], &[r]) => [x, y] == [r; 2] && binary_takes(op, r),
            (Op::Ternary(op), &[x, y, z], &[r]) => {
                let on_floats = matches!(op, TernaryOp::Fma | TernaryOp::MulAdd);
                [x, y, z] == [r; 3] && is_number_of_kind(r, on_floats)
            }
            (Op::Compare(predicate), &[x, y], [Type::Bool]) => {
                use Predicate::*;
                let on_integers = matches!(predicate, Eq | Ne | ULt | ULe | SLt | SLe);
                x == y && is_number_of_kind(x, !on_integers)
            }
            (Op::Select, &[Type::Bool, x, y], &[r]) => [x, y] == [r; 2],
            (Op::Cast(op), &[x], &[r]) => cast_takes(op, x, r),
            (Op::PtrAdd, &[p @ Type::Ptr(space), bytes], &[r]) => {
                p == r && bytes == space.index_type()
            }
            (Op::ObjectAddress(object), [], &[Type::Ptr(space)]) => {
                self.module.objects.get(object).is_some_and(|object| object.space == space)
            }
            (Op::Argument { offset }, [], &[r]) => {
                r != Type::Bool
                    && offset % r.bytes().min(4) == 0
                    && offset + r.bytes() <= self.module.block_bytes
            }
            (Op::Query(query), [], &[r]) => r == query.ty(),
            (Op::Load(access), [Type::Ptr(_)], elements)
            | (Op::Store(access), [Type::Ptr(_), elements @ ..], []) => {
                access.alignment.is_power_of_two()
                    && (1..=MAX_ACCESS_ELEMENTS).contains(&elements.len())
                    && elements.iter().all(|&ty| ty == elements[0] && ty.is_number())
            }
            (Op::Atomic(op, ..), [Type::Ptr(space), operands @ ..], results) => {
                *space != Space::Private && atomic_takes(op, operands, results)
            }
            (Op::Fence(_) | Op::SubGroup(SubGroupOp::Barrier), [], [])
            | (Op::SubGroup(SubGroupOp::Ballot), [Type::I32], [Type::I64])
            | (Op::SubGroup(SubGroupOp::Shuffle), [Type::I32, Type::I32], [Type::I32]) => true,
            (Op::Barrier(_), [], []) => self.id == self.module.kernel(),
            (Op::Call(callee), ..) if callee < self.id => {
                let callee = &self.module.functions[callee];
                args == callee.types(callee.params()) && results == callee.results
            }
            _ => false,
        }
    }
}

fn is_number_of_kind(ty: Type, float: bool) -> bool {
    if float { ty.is_float() } else { ty.is_integer() }
}

fn unary_takes(op: UnaryOp, ty: Type) -> bool {
    use UnaryOp::*;
    is_number_of_kind(ty, !matches!(op, Popcount | LeadingZeros | TrailingZeros | BitReverse))
}

fn binary_takes(op: BinaryOp, ty: Type) -> bool {
    use BinaryOp::*;
    ty == Type::Bool && matches!(op, And | Or | Xor)
        || is_number_of_kind(ty, matches!(op, FAdd | FSub | FMul | FDiv | FMin | FMax | CopySign))
}

fn cast_takes(op: CastOp, from: Type, to: Type) -> bool {
    let integers = from.is_integer() && to.is_integer();
    match op {
        CastOp::Trunc => integers && to.bits() < from.bits(),
        CastOp::ZExt | CastOp::SExt => integers && to.bits() > from.bits(),
        CastOp::FloatResize => {
            from.is_float() && to.is_float() && (from == Type::F32) != (to == Type::F32)
        }
        CastOp::FloatToSigned | CastOp::FloatToUnsigned => from.is_float() && to.is_integer(),
        CastOp::SignedToFloat | CastOp::UnsignedToFloat => from.is_integer() && to.is_float(),
        CastOp::Bitcast => {
            from.is_float() && to == from.as_integer() || to.is_float() && from == to.as_integer()
        }
        CastOp::PtrToInt => from.space().is_some() && to == from.as_integer(),
        CastOp::IntToPtr => to.space().is_some() && from == to.as_integer(),
        CastOp::ChangeSpace => from
            .space()
            .zip(to.space())
            .is_some_and(|(from, to)| (from == Space::Generic) != (to == Space::Generic)),
    }
}

fn atomic_takes(op: AtomicOp, operands: &[Type], results: &[Type]) -> bool {
    let counts = match op {
        AtomicOp::Load => (0, 1),
        AtomicOp::Store => (1, 0),
        AtomicOp::CompareExchange => (2, 1),
        _ => (1, 1),
    };
    let types = [operands, results].concat();
    (operands.len(), results.len()) == counts
        && types.iter().all(|&ty| ty == types[0])
        && types[0].bits() >= 32
        && is_number_of_kind(types[0], op == AtomicOp::FAdd)
}
