//! The operations between the work-items of a sub-group.

use rspirv::spirv::{self, Capability, Word};
use scoria_ir::{Fence, Inst, Scope, SubGroupOp, Type};

use super::function::Emitter;
use super::writer::ids;

impl Emitter<'_, '_> {
    pub fn sub_group(&mut self, op: SubGroupOp, inst: &Inst) -> Option<Word> {
        let (scope, args) = (self.out.word(spirv::Scope::Subgroup as u32), self.values(&inst.args));
        match op {
            SubGroupOp::Barrier => {
                self.fence(
                    Fence { global: true, scope: Scope::Group },
                    Some(spirv::Scope::Subgroup),
                );
                None
            }
            SubGroupOp::Shuffle => {
                self.out.require(Capability::GroupNonUniformShuffle);
                let ty = self.out.ty(Type::I32);
                Some(self.out.effect(
                    spirv::Op::GroupNonUniformShuffle,
                    ty,
                    ids(&[scope, args[0], args[1]]),
                ))
            }
            SubGroupOp::Ballot => {
                self.out.require(Capability::GroupNonUniformBallot);
                let zero = self.out.word(0);
                let vote = self.out.op(spirv::Op::INotEqual, Type::Bool, &[args[0], zero]);
                let (quad, pair) = (self.out.vector(Type::I32, 4), self.out.vector(Type::I32, 2));
                let words =
                    self.out.effect(spirv::Op::GroupNonUniformBallot, quad, ids(&[scope, vote]));
                let halves = [0, 1].map(|index| self.out.extract(Type::I32, words, index));
                let halves = self.out.pure(spirv::Op::CompositeConstruct, pair, ids(&halves));
                Some(self.out.op(spirv::Op::Bitcast, Type::I64, &[halves]))
            }
        }
    }
}
