//! Signatures, blocks, calls, and the choice of a writer for each instruction.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rspirv::dr::Operand;
use rspirv::spirv::{self, FunctionControl, LoopControl, SelectionControl, Word};
use scoria_ir::analysis::Cfg;
use scoria_ir::{BlockId, Function, FunctionId, Inst, Op, Terminator, Type, Value};
use smallvec::SmallVec;

use super::Shader;
use super::address::Address;
use super::writer::{Writer, ids};
use crate::control::{Construct, Constructs};

/// SPIR-V's limit. A function with more takes them in one structure.
const MOST_PARAMETERS: usize = 255;

pub type Words = SmallVec<Word, 4>;

pub struct Emitter<'a, 'module> {
    pub shader: &'a mut Shader<'module>,
    pub out: &'a mut Writer,
    pub id: FunctionId,
    pub function: &'module Function,
    pub addresses: SecondaryMap<Value, Option<Address>>,
    values: SecondaryMap<Value, Word>,
}

pub fn emit(shader: &mut Shader, out: &mut Writer, id: FunctionId, constructs: &Constructs) {
    let function = &shader.module.functions[id];
    let (addresses, values) = Default::default();
    Emitter { shader, out, id, function, addresses, values }.function(constructs);
}

impl Emitter<'_, '_> {
    pub fn value(&mut self, value: Value) -> Word {
        match self.function.as_constant(value) {
            Some(bits) => self.out.constant(self.function.ty(value), bits),
            None => self.values[value],
        }
    }

    pub fn values(&mut self, values: &[Value]) -> Words {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn define(&mut self, values: &[Value], words: Words) {
        values.iter().zip(words).for_each(|(&value, word)| self.values[value] = word);
    }

    fn function(&mut self, constructs: &Constructs) {
        let function = self.function;
        let labels: PrimaryMap<BlockId, Word> =
            function.blocks.keys().map(|_| self.out.id()).collect();
        let params = self.signature();
        if self.id == self.shader.module.kernel() {
            self.dismiss_spare_items(labels[function.entry()]);
        }
        let cfg = Cfg::of(function);
        let blocks = || function.blocks.iter().filter(|&(id, _)| cfg.position[id].is_some());
        let mut first_phi = SecondaryMap::new();
        for (id, block) in blocks() {
            self.out.label(labels[id]);
            first_phi[id] = self.out.position();
            let types = self.function.types(&block.params);
            let params = if id != function.entry() {
                types.iter().map(|&ty| self.out.op(spirv::Op::Phi, ty, &[])).collect()
            } else if types.len() > MOST_PARAMETERS {
                self.unpack(params[0], &types)
            } else {
                params.clone()
            };
            self.define(&block.params, params);
            for inst in &block.insts {
                let results = self.inst(inst);
                self.define(&inst.results, results);
                self.track_address(inst);
            }
            self.terminator(&block.terminator, constructs[id], &labels);
        }
        self.out.statement(spirv::Op::FunctionEnd, vec![]);

        for (id, block) in blocks() {
            for edge in block.terminator.edges() {
                for (index, arg) in self.values(&edge.args).into_iter().enumerate() {
                    self.out.add_operands(first_phi[edge.target] + index, &[arg, labels[id]]);
                }
            }
        }
    }

    /// Opens the function and gives its SPIR-V parameters.
    fn signature(&mut self) -> Words {
        let params = self.function.types(self.function.params());
        let mut types = vec![self.packed_type(&self.function.results)];
        if params.len() > MOST_PARAMETERS {
            types.push(self.packed_type(&params));
        } else {
            types.extend(params.iter().map(|&ty| self.out.ty(ty)));
        }
        let ty = self.out.declare(spirv::Op::TypeFunction, None, ids(&types));
        let id = self.shader.functions[self.id];
        let operands = vec![FunctionControl::NONE.into(), Operand::IdRef(ty)];
        self.out.push(spirv::Op::Function, Some(types[0]), Some(id), operands);
        let param = |&ty| self.out.effect(spirv::Op::FunctionParameter, ty, vec![]);
        types[1..].iter().map(param).collect()
    }

    fn terminator(
        &mut self,
        terminator: &Terminator,
        construct: Option<Construct>,
        labels: &PrimaryMap<BlockId, Word>,
    ) {
        let label = |block| Operand::IdRef(labels[block]);
        match construct {
            Some(Construct::Selection { merge }) => {
                let operands = vec![label(merge), SelectionControl::NONE.into()];
                self.out.statement(spirv::Op::SelectionMerge, operands);
            }
            Some(Construct::Loop { merge, latch }) => {
                let operands = vec![label(merge), label(latch), LoopControl::NONE.into()];
                self.out.statement(spirv::Op::LoopMerge, operands);
            }
            None => {}
        }
        let (op, operands) = match terminator {
            Terminator::Jump(edge) => (spirv::Op::Branch, vec![label(edge.target)]),
            Terminator::Branch(condition, [then, other]) => {
                let operands = [self.value(*condition), labels[then.target], labels[other.target]];
                (spirv::Op::BranchConditional, ids(&operands))
            }
            Terminator::Return(values) if values.is_empty() => (spirv::Op::Return, vec![]),
            Terminator::Return(values) => (spirv::Op::ReturnValue, ids(&[self.pack(values)])),
        };
        self.out.statement(op, operands);
    }

    fn inst(&mut self, inst: &Inst) -> Words {
        let ty = || self.function.ty(inst.results[0]);
        match inst.op {
            Op::Unary(op) => [self.unary(op, inst)].into(),
            Op::Binary(op) => [self.binary(op, inst)].into(),
            Op::Ternary(op) => [self.ternary(op, inst)].into(),
            Op::Compare(predicate) => [self.compare(predicate, inst)].into(),
            Op::Cast(op) => [self.cast(op, inst)].into(),
            Op::Select => [self.core(spirv::Op::Select, inst)].into(),
            Op::PtrAdd => [self.core(spirv::Op::IAdd, inst)].into(),
            Op::ObjectAddress(object) => {
                [self.out.word(self.shader.module.objects[object].address)].into()
            }
            Op::Argument { offset } => [self.input(offset, ty())].into(),
            Op::Query(query) => [self.query(query)].into(),
            Op::Load(access) => self.load(access, inst.args[0], ty(), inst.results.len()),
            Op::Store(access) => {
                self.store(access, inst.args[0], &inst.args[1..]);
                Words::new()
            }
            Op::Atomic(op, ordering, scope) => {
                self.atomic(op, ordering, scope, inst).into_iter().collect()
            }
            Op::Fence(fence) | Op::Barrier(fence) => {
                self.fence(fence, inst.op.is_meeting().then_some(spirv::Scope::Workgroup));
                Words::new()
            }
            Op::SubGroup(op) => self.sub_group(op, inst).into_iter().collect(),
            Op::Call(callee) => self.call(callee, inst),
        }
    }

    fn call(&mut self, callee: FunctionId, inst: &Inst) -> Words {
        let mut operands = vec![self.shader.functions[callee]];
        if inst.args.len() > MOST_PARAMETERS {
            operands.push(self.pack(&inst.args));
        } else {
            operands.extend(self.values(&inst.args));
        }
        let types = self.function.types(&inst.results);
        let ty = self.packed_type(&types);
        let result = self.out.effect(spirv::Op::FunctionCall, ty, ids(&operands));
        self.unpack(result, &types)
    }

    fn packed_type(&mut self, types: &[Type]) -> Word {
        match types {
            [] => self.out.declare(spirv::Op::TypeVoid, None, vec![]),
            [ty] => self.out.ty(*ty),
            _ => self.out.structure(types),
        }
    }

    fn pack(&mut self, values: &[Value]) -> Word {
        let ty = self.packed_type(&self.function.types(values));
        match &self.values(values)[..] {
            [value] => *value,
            values => self.out.pure(spirv::Op::CompositeConstruct, ty, ids(values)),
        }
    }

    fn unpack(&mut self, packed: Word, types: &[Type]) -> Words {
        match types {
            [_] => [packed].into(),
            _ => (0..).zip(types).map(|(index, &ty)| self.out.extract(ty, packed, index)).collect(),
        }
    }
}
