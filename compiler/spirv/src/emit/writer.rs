//! Collects instructions, shares declarations, drops unused code and assembles the module.

use std::collections::HashMap;

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Operand};
use rspirv::spirv::{Capability, Decoration, Op, StorageClass, Word};
use scoria_ir::Type;

pub struct Writer {
    /// All but the functions.
    pub head: dr::Module,
    pub capabilities: Vec<Capability>,
    /// The variables that the entry point lists.
    pub variables: Vec<Word>,
    code: Vec<Line>,
    declared: HashMap<(Op, Option<Word>, Vec<Operand>), Word>,
    last_id: Word,
}

struct Line {
    inst: Instruction,
    /// It is dropped if its result is not used.
    pure: bool,
    decoration: Option<Decoration>,
}

pub fn ids(ids: &[Word]) -> Vec<Operand> {
    ids.iter().copied().map(Operand::IdRef).collect()
}

impl Writer {
    pub fn new() -> Self {
        Self {
            head: dr::Module::new(),
            capabilities: Vec::new(),
            variables: Vec::new(),
            code: Vec::new(),
            declared: HashMap::new(),
            last_id: 0,
        }
    }

    pub fn id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    /// Declares a type or a constant that will be decorated, and so is not shared.
    pub fn declare_new(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.head.types_global_values.push(Instruction::new(op, ty, Some(id), operands));
        id
    }

    pub fn declare(&mut self, op: Op, ty: Option<Word>, operands: Vec<Operand>) -> Word {
        let key = (op, ty, operands);
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let id = self.declare_new(op, ty, key.2.clone());
        self.declared.insert(key, id);
        id
    }

    pub fn decorate(&mut self, id: Word, decoration: Decoration, value: Option<Operand>) {
        let operands = [Operand::IdRef(id), decoration.into()].into_iter().chain(value).collect();
        self.head.annotations.push(Instruction::new(Op::Decorate, None, None, operands));
    }

    pub fn ty(&mut self, ty: Type) -> Word {
        match ty {
            Type::I8 => self.require(Capability::Int8),
            Type::I16 => self.require(Capability::Int16),
            Type::F16 => self.require(Capability::Float16),
            Type::F64 => self.require(Capability::Float64),
            _ => {}
        }
        match ty {
            Type::Bool => self.declare(Op::TypeBool, None, vec![]),
            _ if ty.is_float() => self.declare(Op::TypeFloat, None, vec![ty.bits().into()]),
            _ => self.declare(Op::TypeInt, None, vec![ty.bits().into(), 0u32.into()]),
        }
    }

    /// A vector, or the scalar if `count` is 1.
    pub fn vector(&mut self, ty: Type, count: u32) -> Word {
        let element = self.ty(ty);
        if count == 1 {
            return element;
        }
        self.declare(Op::TypeVector, None, vec![Operand::IdRef(element), count.into()])
    }

    pub fn structure(&mut self, types: &[Type]) -> Word {
        let members: Vec<_> = types.iter().map(|&ty| self.ty(ty)).collect();
        self.declare(Op::TypeStruct, None, ids(&members))
    }

    /// An array with an explicit layout.
    pub fn strided_array(&mut self, element: Word, length: Word, stride: u32) -> Word {
        let array = self.declare_new(Op::TypeArray, None, ids(&[element, length]));
        self.decorate(array, Decoration::ArrayStride, Some(stride.into()));
        array
    }

    /// A block with one member, which is where Vulkan takes layouts and memory qualifiers.
    pub fn block(&mut self, member: Word, qualifiers: &[Decoration]) -> Word {
        let block = self.declare_new(Op::TypeStruct, None, ids(&[member]));
        self.decorate(block, Decoration::Block, None);
        let offset = vec![Decoration::Offset.into(), 0u32.into()];
        for rest in qualifiers.iter().map(|&qualifier| vec![qualifier.into()]).chain([offset]) {
            let operands = [vec![Operand::IdRef(block), 0u32.into()], rest].concat();
            self.head.annotations.push(Instruction::new(Op::MemberDecorate, None, None, operands));
        }
        block
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.declare(Op::TypePointer, None, vec![class.into(), Operand::IdRef(pointee)])
    }

    pub fn variable(&mut self, class: StorageClass, pointee: Word) -> Word {
        let pointer = self.pointer(class, pointee);
        let variable = self.declare_new(Op::Variable, Some(pointer), vec![class.into()]);
        self.variables.push(variable);
        variable
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Word {
        let (op, operands) = match ty.bits() {
            1 if bits == 0 => (Op::ConstantFalse, vec![]),
            1 => (Op::ConstantTrue, vec![]),
            64 => (Op::Constant, vec![bits.into()]),
            _ => (Op::Constant, vec![(bits as u32).into()]),
        };
        let ty = self.ty(ty);
        self.declare(op, Some(ty), operands)
    }

    pub fn word(&mut self, value: u32) -> Word {
        self.constant(Type::I32, value.into())
    }

    /// Appends an instruction that stays whether or not it is used.
    pub fn push(&mut self, op: Op, ty: Option<Word>, id: Option<Word>, operands: Vec<Operand>) {
        let inst = Instruction::new(op, ty, id, operands);
        self.code.push(Line { inst, pure: false, decoration: None });
    }

    pub fn statement(&mut self, op: Op, operands: Vec<Operand>) {
        self.push(op, None, None, operands);
    }

    pub fn label(&mut self, id: Word) {
        self.push(Op::Label, None, Some(id), vec![]);
    }

    pub fn effect(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.id();
        self.push(op, Some(ty), Some(id), operands);
        id
    }

    pub fn pure(&mut self, op: Op, ty: Word, operands: Vec<Operand>) -> Word {
        let id = self.effect(op, ty, operands);
        self.last_line().pure = true;
        id
    }

    pub fn op(&mut self, op: Op, ty: Type, args: &[Word]) -> Word {
        let ty = self.ty(ty);
        self.pure(op, ty, ids(args))
    }

    pub fn op_constant(&mut self, op: Op, ty: Type, x: Word, bits: u64) -> Word {
        let y = self.constant(ty, bits);
        self.op(op, ty, &[x, y])
    }

    pub fn extract(&mut self, ty: Type, composite: Word, index: u32) -> Word {
        let ty = self.ty(ty);
        self.pure(Op::CompositeExtract, ty, vec![Operand::IdRef(composite), index.into()])
    }

    pub fn access_chain(&mut self, class: StorageClass, pointee: Word, path: &[Word]) -> Word {
        let pointer = self.pointer(class, pointee);
        self.pure(Op::AccessChain, pointer, ids(path))
    }

    pub fn decorate_last(&mut self, decoration: Decoration) {
        self.last_line().decoration = Some(decoration);
    }

    /// The index that the next instruction will have.
    pub fn position(&self) -> usize {
        self.code.len()
    }

    pub fn add_operands(&mut self, position: usize, operands: &[Word]) {
        self.code[position].inst.operands.extend(ids(operands));
    }

    fn last_line(&mut self) -> &mut Line {
        self.code.last_mut().expect("an instruction was just written")
    }

    pub fn assemble(mut self) -> Vec<Word> {
        let code = self.take_used_code();
        for line in &code {
            if let (Some(id), Some(decoration)) = (line.inst.result_id, line.decoration) {
                self.decorate(id, decoration, None);
            }
        }
        let mut header = dr::ModuleHeader::new(self.last_id + 1);
        header.set_version(1, 5);
        self.head.header = Some(header);
        let mut words = self.head.assemble();
        code.iter().for_each(|line| line.inst.assemble_into(&mut words));
        words
    }

    fn take_used_code(&mut self) -> Vec<Line> {
        let mut code = std::mem::take(&mut self.code);
        let mut unused = vec![None; self.last_id as usize + 1];
        let mut used = Vec::new();
        for (index, line) in code.iter().enumerate() {
            match line.inst.result_id {
                Some(id) if line.pure => unused[id as usize] = Some(index),
                _ => used.push(index),
            }
        }
        while let Some(index) = used.pop() {
            let operands = code[index].inst.operands.iter().filter_map(Operand::id_ref_any);
            used.extend(operands.filter_map(|id| unused[id as usize].take()));
        }
        code.retain(|line| line.inst.result_id.is_none_or(|id| unused[id as usize].is_none()));
        code
    }
}
