//! What a launch tells the shader: the argument block, the geometry and the work-item's ids.

use std::collections::HashMap;

use rspirv::dr::Operand;
use rspirv::spirv::{self, BuiltIn, Decoration, SelectionControl, StorageClass, Word};
use scoria_interface::{Geometry, SPEC_GROUP_SIZE, VulkanCode, VulkanVariant};
use scoria_ir::{Function, MemoryAccess, Module, Op, Query, Scope, Space, Type};

use super::function::Emitter;
use super::storage::{Piece, spec_constant};
use super::writer::{Writer, ids};

pub struct Inputs {
    geometry: Vec<(Geometry, u32)>,
    bytes: u32,
    spilled: bool,
    group_size: [Word; 3],
    /// An array of words, since a struct argument may be read at any type.
    push_constants: Option<Word>,
    built_ins: HashMap<BuiltIn, Word>,
}

impl Inputs {
    pub fn new(module: &Module, variant: &VulkanVariant, out: &mut Writer) -> Self {
        let queried = module.insts().filter_map(|inst| match inst.op {
            Op::Query(query) => Some((figure(query)?, query.ty().bytes())),
            _ => None,
        });
        let extents = (0..3).map(|dimension| (Geometry::Extent(dimension), 4));
        let regroupable = !module.functions.values().any(depends_on_groups);
        let (mut geometry, mut bytes) = (Vec::new(), module.block_bytes);
        for (figure, size) in queried.chain(extents.filter(|_| regroupable)) {
            if geometry.iter().all(|&(other, _)| other != figure) {
                let offset = bytes.next_multiple_of(size);
                geometry.push((figure, offset));
                bytes = offset + size;
            }
        }
        let spilled = bytes > variant.push_constant_bytes;

        let group_size = SPEC_GROUP_SIZE.map(|id| spec_constant(out, id, 1));
        let triple = out.vector(Type::I32, 3);
        let size = out.declare(spirv::Op::SpecConstantComposite, Some(triple), ids(&group_size));
        out.decorate(size, Decoration::BuiltIn, Some(BuiltIn::WorkgroupSize.into()));
        let (push_constants, built_ins) = Default::default();
        Self { geometry, bytes, spilled, group_size, push_constants, built_ins }
    }

    pub fn describe(self, spirv: Vec<Word>) -> VulkanCode {
        VulkanCode {
            spirv,
            geometry: self.geometry,
            input_bytes: self.bytes,
            spilled: self.spilled,
        }
    }

    fn offset(&self, figure: Geometry) -> Option<u32> {
        self.geometry.iter().find(|&&(other, _)| other == figure).map(|&(_, offset)| offset)
    }

    fn pushed_word(&mut self, out: &mut Writer, offset: u32) -> Word {
        let word = out.ty(Type::I32);
        let variable = *self.push_constants.get_or_insert_with(|| {
            let length = out.word(if self.spilled { 2 } else { self.bytes / 4 });
            let array = out.strided_array(word, length, 4);
            let block = out.block(array, &[]);
            out.variable(StorageClass::PushConstant, block)
        });
        let path = [variable, out.word(0), out.word(offset / 4)];
        let pointer = out.access_chain(StorageClass::PushConstant, word, &path);
        out.op(spirv::Op::Load, Type::I32, &[pointer])
    }

    fn built_in(&mut self, out: &mut Writer, built_in: BuiltIn, dimension: u8) -> Word {
        let triple = out.vector(Type::I32, 3);
        let vector = self.load_built_in(out, built_in, triple);
        out.extract(Type::I32, vector, dimension.into())
    }

    fn load_built_in(&mut self, out: &mut Writer, built_in: BuiltIn, ty: Word) -> Word {
        let variable = *self.built_ins.entry(built_in).or_insert_with(|| {
            let variable = out.variable(StorageClass::Input, ty);
            out.decorate(variable, Decoration::BuiltIn, Some(built_in.into()));
            variable
        });
        out.pure(spirv::Op::Load, ty, ids(&[variable]))
    }
}

/// The figure that a query needs. It has the query's type.
fn figure(query: Query) -> Option<Geometry> {
    Some(match query {
        Query::GlobalId(dimension) => Geometry::FirstGlobalId(dimension),
        Query::GlobalOffset(dimension) => Geometry::GlobalOffset(dimension),
        Query::GlobalSize(dimension) => Geometry::GlobalSize(dimension),
        Query::GroupId(dimension) => Geometry::FirstGroupId(dimension),
        Query::GroupCount(dimension) => Geometry::GroupCount(dimension),
        Query::EnqueuedLocalSize(dimension) => Geometry::EnqueuedGroupSize(dimension),
        Query::WorkDimensions => Geometry::WorkDimensions,
        Query::LocalId(_) | Query::LocalSize(_) => return None,
    })
}

/// The result may change if the range is cut into other groups.
fn depends_on_groups(function: &Function) -> bool {
    function.insts().any(|inst| match inst.op {
        Op::Barrier(_) | Op::SubGroup(_) | Op::Fence(_) | Op::Atomic(_, _, Scope::Group) => true,
        Op::Load(_) | Op::Store(_) | Op::Atomic(..) => {
            function.ty(inst.args[0]) == Type::Ptr(Space::Local)
        }
        Op::Query(query) => matches!(
            query,
            Query::GroupId(_) | Query::GroupCount(_) | Query::LocalId(_) | Query::LocalSize(_)
        ),
        _ => false,
    })
}

impl Emitter<'_, '_> {
    /// Opens the entry point with a test that lets only the work-items within the extent go on to
    /// `body`, if the shader takes an extent.
    pub fn dismiss_spare_items(&mut self, body: Word) {
        let offsets = [0, 1, 2].map(|d| self.shader.inputs.offset(Geometry::Extent(d)));
        let [Some(x), Some(y), Some(z)] = offsets else { return };
        let (test, exit) = (self.out.id(), self.out.id());
        self.out.label(test);
        let [x, y, z] = [(0, x), (1, y), (2, z)].map(|(dimension, offset)| {
            let id = self.shader.inputs.built_in(self.out, BuiltIn::GlobalInvocationId, dimension);
            let extent = self.input_word(offset);
            self.out.op(spirv::Op::ULessThan, Type::Bool, &[id, extent])
        });
        let in_plane = self.out.op(spirv::Op::LogicalAnd, Type::Bool, &[x, y]);
        let inside = self.out.op(spirv::Op::LogicalAnd, Type::Bool, &[in_plane, z]);
        let merge = vec![Operand::IdRef(body), SelectionControl::NONE.into()];
        self.out.statement(spirv::Op::SelectionMerge, merge);
        self.out.statement(spirv::Op::BranchConditional, ids(&[inside, body, exit]));
        self.out.label(exit);
        self.out.statement(spirv::Op::Return, vec![]);
    }

    /// The 32- or 64-bit number at an offset in the inputs.
    pub fn input(&mut self, offset: u32, ty: Type) -> Word {
        if ty.bytes() == 8 {
            let halves = [offset, offset + 4].map(|offset| self.input_word(offset));
            return self.join_words(halves, ty);
        }
        let word = self.input_word(offset);
        self.reinterpret(word, Type::I32, ty)
    }

    pub fn query(&mut self, query: Query) -> Word {
        let inputs = &mut self.shader.inputs;
        let within_dispatch = match query {
            Query::LocalSize(dimension) => return inputs.group_size[usize::from(dimension)],
            Query::LocalId(dimension) => {
                return inputs.built_in(self.out, BuiltIn::LocalInvocationId, dimension);
            }
            Query::GlobalId(d) => Some(inputs.built_in(self.out, BuiltIn::GlobalInvocationId, d)),
            Query::GroupId(d) => Some(inputs.built_in(self.out, BuiltIn::WorkgroupId, d)),
            _ => None,
        };
        let offset = figure(query).and_then(|figure| inputs.offset(figure));
        let figure = self.input(offset.expect("every figure has a place"), query.ty());
        let Some(id) = within_dispatch else { return figure };
        let id = self.out.op(spirv::Op::UConvert, Type::I64, &[id]);
        self.out.op(spirv::Op::IAdd, Type::I64, &[figure, id])
    }

    /// A word that is zero by the contract with the device, which the driver cannot know.
    pub fn opaque_zero(&mut self) -> Word {
        let id = self.shader.inputs.built_in(self.out, BuiltIn::GlobalInvocationId, 0);
        self.out.op_constant(spirv::Op::ShiftRightLogical, Type::I32, id, 31)
    }

    /// A zero that the driver takes to differ between work-items, even in groups of one.
    pub fn varying_zero(&mut self) -> Word {
        self.out.require(spirv::Capability::GroupNonUniform);
        let word = self.out.ty(Type::I32);
        let lane =
            self.shader.inputs.load_built_in(self.out, BuiltIn::SubgroupLocalInvocationId, word);
        let zero = self.opaque_zero();
        self.out.op(spirv::Op::BitwiseAnd, Type::I32, &[lane, zero])
    }

    fn input_word(&mut self, offset: u32) -> Word {
        if !self.shader.inputs.spilled {
            return self.shader.inputs.pushed_word(self.out, offset);
        }
        let halves = [0, 4].map(|offset| self.shader.inputs.pushed_word(self.out, offset));
        let base = self.join_words(halves, Type::I64);
        let address = self.out.op_constant(spirv::Op::IAdd, Type::I64, base, offset.into());
        let access = MemoryAccess { invariant: true, ..MemoryAccess::aligned(4) };
        let piece = Piece { ty: Type::I32, count: 1 };
        let qualifiers = self.shader.synchronization.global_qualifiers(access);
        let mut operands = ids(&[self.shader.storage.global(self.out, address, piece, qualifiers)]);
        operands.extend(self.access_operands(Space::Global, piece, access, false));
        let word = self.out.ty(Type::I32);
        self.out.pure(spirv::Op::Load, word, operands)
    }

    fn join_words(&mut self, halves: [Word; 2], ty: Type) -> Word {
        let pair = self.out.vector(Type::I32, 2);
        let pair = self.out.pure(spirv::Op::CompositeConstruct, pair, ids(&halves));
        self.out.op(spirv::Op::Bitcast, ty, &[pair])
    }
}
