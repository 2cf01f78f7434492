//! Writing the device's own small shaders, which must work without the compiler.

use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Error, Operand};
use rspirv::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel,
    FunctionControl, MemoryAccess, MemoryModel, SelectionControl, StorageClass, Word,
};
use scoria_interface::SPEC_GROUP_SIZE;

/// A compute shader whose push constants are 64-bit words, open in its `main`.
pub struct Assembly {
    pub code: Builder,
    pub boolean: Word,
    pub int: Word,
    pub long: Word,
    ids: Word,
    pushed: Word,
}

impl Assembly {
    pub fn new(pushed_words: u32) -> Result<Self, Error> {
        let mut code = Builder::new();
        code.set_version(1, 5);
        code.capability(Capability::Shader);
        code.capability(Capability::Int64);
        code.capability(Capability::PhysicalStorageBufferAddresses);
        code.memory_model(AddressingModel::PhysicalStorageBuffer64, MemoryModel::GLSL450);
        let (void, boolean) = (code.type_void(), code.type_bool());
        let (int, long) = (code.type_int(32, 0), code.type_int(64, 0));
        let triple = code.type_vector(int, 3);
        let sides = SPEC_GROUP_SIZE.map(|id| {
            let side = code.spec_constant_bit32(int, 1);
            code.decorate(side, Decoration::SpecId, [id.into()]);
            side
        });
        let size = code.spec_constant_composite(triple, sides);
        code.decorate(size, Decoration::BuiltIn, [BuiltIn::WorkgroupSize.into()]);
        let block = code.type_struct(vec![long; pushed_words as usize]);
        code.decorate(block, Decoration::Block, []);
        for word in 0..pushed_words {
            code.member_decorate(block, word, Decoration::Offset, [(8 * word).into()]);
        }
        let [ids, pushed] = [(StorageClass::Input, triple), (StorageClass::PushConstant, block)]
            .map(|(class, contents)| {
                let pointer = code.type_pointer(None, class, contents);
                code.variable(pointer, None, class, None)
            });
        code.decorate(ids, Decoration::BuiltIn, [BuiltIn::GlobalInvocationId.into()]);

        let signature = code.type_function(void, []);
        let main = code.begin_function(void, None, FunctionControl::NONE, signature)?;
        code.entry_point(ExecutionModel::GLCompute, main, "main", [ids, pushed]);
        code.execution_mode(main, ExecutionMode::LocalSize, [1, 1, 1]);
        code.begin_block(None)?;
        let ids = code.load(triple, None, ids, None, [])?;
        let pushed = code.load(block, None, pushed, None, [])?;
        Ok(Self { code, boolean, int, long, ids, pushed })
    }

    /// The work-item's 32-bit id within its dispatch.
    pub fn id(&mut self, dimension: u32) -> Result<Word, Error> {
        self.code.composite_extract(self.int, None, self.ids, [dimension])
    }

    pub fn pushed(&mut self, word: u32) -> Result<Word, Error> {
        self.code.composite_extract(self.long, None, self.pushed, [word])
    }

    /// `base + index * stride`, all of 64 bits.
    pub fn indexed(&mut self, base: Word, index: Word, stride: Word) -> Result<Word, Error> {
        let offset = self.code.i_mul(self.long, None, index, stride)?;
        self.code.i_add(self.long, None, base, offset)
    }

    pub fn load(&mut self, element: Word, bytes: u32, address: Word) -> Result<Word, Error> {
        let pointer = self.pointer(element, address)?;
        let alignment = [Operand::LiteralBit32(bytes)];
        self.code.load(element, None, pointer, Some(MemoryAccess::ALIGNED), alignment)
    }

    pub fn store(
        &mut self,
        element: Word,
        bytes: u32,
        address: Word,
        value: Word,
    ) -> Result<(), Error> {
        let pointer = self.pointer(element, address)?;
        self.code.store(pointer, value, Some(MemoryAccess::ALIGNED), [Operand::LiteralBit32(bytes)])
    }

    fn pointer(&mut self, element: Word, address: Word) -> Result<Word, Error> {
        let pointer = self.code.type_pointer(None, StorageClass::PhysicalStorageBuffer, element);
        self.code.convert_u_to_ptr(pointer, None, address)
    }

    /// Ends the shader with `body`, which runs where `condition` holds.
    pub fn finish(
        mut self,
        condition: Word,
        body: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<Vec<u32>, Error> {
        let (inside, end) = (self.code.id(), self.code.id());
        self.code.selection_merge(end, SelectionControl::NONE)?;
        self.code.branch_conditional(condition, inside, end, [])?;
        self.code.begin_block(Some(inside))?;
        body(&mut self)?;
        self.code.branch(end)?;
        self.code.begin_block(Some(end))?;
        self.code.ret()?;
        self.code.end_function()?;
        Ok(self.code.module().assemble())
    }
}
