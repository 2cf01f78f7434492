//! What is known about ids before they are defined: names, decorations, entry points and types.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use rspirv::spirv::{
    AddressingModel, BuiltIn, Decoration, ExecutionMode, ExecutionModel, FPFastMathMode,
    FPRoundingMode, FunctionParameterAttribute, LinkageType, MemoryModel, Op,
};

use crate::Result;
use crate::binary::{Id, Instruction, Operands};

/// The decorations that change the translation. The rest are hints.
#[derive(Clone, Default)]
pub struct Decorations {
    pub alignment: Option<Alignment>,
    pub built_in: Option<BuiltIn>,
    pub fast_math: Option<FPFastMathMode>,
    pub linkage: Option<(Rc<str>, LinkageType)>,
    pub rounding: Option<FPRoundingMode>,
    pub spec_id: Option<u32>,
    marks: u16,
}

#[derive(Clone, Copy)]
pub enum Alignment {
    Bytes(u32),
    Constant(Id),
}

/// The decorations that carry no value.
#[derive(Clone, Copy)]
pub enum Mark {
    ByValue,
    Constant,
    NoAlias,
    NoSignedWrap,
    NoUnsignedWrap,
    Packed,
    Saturated,
    Volatile,
}

#[derive(Clone, Copy, PartialEq)]
pub enum InstructionSet {
    OpenCl,
    /// Debug information and the like.
    WithoutEffect,
}

#[derive(Default)]
pub struct Annotations<'m> {
    decorations: HashMap<Id, Decorations>,
    pub names: HashMap<Id, String>,
    /// Each kernel's name, function and declaration.
    pub kernels: Vec<(String, Id, Instruction<'m>)>,
    pub kernel_names: HashSet<String>,
    pub modes: HashMap<(Id, ExecutionMode), Operands<'m>>,
    /// Producers keep the source's types of a kernel's arguments in `kernel_arg_type.NAME.int*,S,`
    /// and the like. The key is all before the last dot.
    pub argument_lists: HashMap<String, String>,
    pub sets: HashMap<Id, InstructionSet>,
    /// The instructions that give a value, for those that use it earlier.
    pub definitions: HashMap<Id, Instruction<'m>>,
    has_memory_model: bool,
}

impl<'m> Annotations<'m> {
    pub fn gather(instructions: &[Instruction<'m>]) -> Result<Self> {
        let mut annotations = Self::default();
        for instruction in instructions {
            annotations.note(instruction).map_err(|why| instruction.blame(why))?;
        }
        ensure!(annotations.has_memory_model, "there is no OpMemoryModel");
        Ok(annotations)
    }

    pub fn of(&self, id: Id) -> Decorations {
        self.decorations.get(&id).cloned().unwrap_or_default()
    }

    /// Whether nothing is left to do for the instruction once the annotations are gathered.
    pub fn covers(&self, instruction: &Instruction) -> bool {
        use Op::*;
        match instruction.op {
            Nop
            | Source
            | SourceContinued
            | SourceExtension
            | String
            | Name
            | MemberName
            | Line
            | NoLine
            | ModuleProcessed
            | Extension
            | ExtInstImport
            | MemoryModel
            | EntryPoint
            | ExecutionMode
            | ExecutionModeId
            | Decorate
            | DecorateId
            | DecorateString
            | MemberDecorate
            | MemberDecorateString
            | DecorationGroup
            | GroupDecorate
            | GroupMemberDecorate
            | AliasDomainDeclINTEL
            | AliasScopeDeclINTEL
            | AliasScopeListDeclINTEL
            | LoopControlINTEL => true,
            ExtInst | ExtInstWithForwardRefsKHR => {
                let set = instruction.operands.0.first().and_then(|set| self.sets.get(set));
                set == Some(&InstructionSet::WithoutEffect)
            }
            _ => false,
        }
    }

    fn note(&mut self, instruction: &Instruction<'m>) -> Result<()> {
        let mut operands = instruction.operands;
        match instruction.op {
            Op::MemoryModel => {
                let addressing = operands.choice(AddressingModel::from_u32)?;
                let model = (addressing, operands.choice(MemoryModel::from_u32)?);
                let wanted = (AddressingModel::Physical64, MemoryModel::OpenCL);
                ensure!(model == wanted, "the model is {model:?}, and devices need {wanted:?}");
                self.has_memory_model = true;
            }
            Op::ExtInstImport => {
                let set = match operands.string()?.as_str() {
                    "OpenCL.std" => InstructionSet::OpenCl,
                    "OpenCL.DebugInfo.100" | "DebugInfo" | "SPIRV.debug" => {
                        InstructionSet::WithoutEffect
                    }
                    name if name.starts_with("NonSemantic.") => InstructionSet::WithoutEffect,
                    name => refuse!("the instruction set '{name}' is not supported"),
                };
                self.sets.insert(instruction.result, set);
            }
            Op::EntryPoint => {
                let model = operands.choice(ExecutionModel::from_u32)?;
                ensure!(model == ExecutionModel::Kernel, "a {model:?} entry point is no kernel");
                let (function, name) = (operands.word()?, operands.string()?);
                ensure!(self.kernel_names.insert(name.clone()), "two kernels are named '{name}'");
                self.kernels.push((name, function, *instruction));
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                let key = (operands.word()?, operands.choice(ExecutionMode::from_u32)?);
                self.modes.insert(key, operands);
            }
            Op::Name => _ = self.names.insert(operands.word()?, operands.string()?),
            // Other strings may be source text, in any encoding.
            Op::String => {
                let text = operands.string().ok().filter(|text| text.starts_with("kernel_arg_"));
                let list = text.as_deref().and_then(|text| text.rsplit_once('.'));
                self.argument_lists.extend(list.map(|(key, list)| (key.into(), list.into())));
            }
            Op::Decorate | Op::DecorateId => {
                self.decorations.entry(operands.word()?).or_default().add(operands)?;
            }
            Op::GroupDecorate => {
                let group = self.of(operands.word()?);
                for &target in operands.0 {
                    self.decorations.entry(target).or_default().join(group.clone());
                }
            }
            _ if instruction.result_type != 0 => {
                self.definitions.insert(instruction.result, *instruction);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Decorations {
    pub fn has(&self, mark: Mark) -> bool {
        self.marks & 1 << mark as u16 != 0
    }

    fn mark(&mut self, mark: Mark) {
        self.marks |= 1 << mark as u16;
    }

    fn add(&mut self, mut operands: Operands) -> Result<()> {
        match operands.choice(Decoration::from_u32)? {
            Decoration::Alignment => self.alignment = Some(Alignment::Bytes(operands.word()?)),
            Decoration::AlignmentId => self.alignment = Some(Alignment::Constant(operands.word()?)),
            Decoration::BuiltIn => self.built_in = Some(operands.choice(BuiltIn::from_u32)?),
            Decoration::FPFastMathMode => {
                self.fast_math = Some(FPFastMathMode::from_bits_truncate(operands.word()?));
            }
            Decoration::FPRoundingMode => {
                self.rounding = Some(operands.choice(FPRoundingMode::from_u32)?);
            }
            Decoration::LinkageAttributes => {
                let name = operands.string()?.into();
                self.linkage = Some((name, operands.choice(LinkageType::from_u32)?));
            }
            Decoration::SpecId => self.spec_id = Some(operands.word()?),
            Decoration::FuncParamAttr => {
                match operands.choice(FunctionParameterAttribute::from_u32)? {
                    FunctionParameterAttribute::ByVal => self.mark(Mark::ByValue),
                    FunctionParameterAttribute::NoAlias => self.mark(Mark::NoAlias),
                    _ => {}
                }
            }
            Decoration::Constant => self.mark(Mark::Constant),
            Decoration::CPacked => self.mark(Mark::Packed),
            Decoration::NoSignedWrap => self.mark(Mark::NoSignedWrap),
            Decoration::NoUnsignedWrap => self.mark(Mark::NoUnsignedWrap),
            Decoration::Restrict => self.mark(Mark::NoAlias),
            Decoration::SaturatedConversion => self.mark(Mark::Saturated),
            Decoration::Volatile => self.mark(Mark::Volatile),
            _ => {}
        }
        Ok(())
    }

    fn join(&mut self, group: Self) {
        *self = Self {
            alignment: self.alignment.or(group.alignment),
            built_in: self.built_in.or(group.built_in),
            fast_math: self.fast_math.or(group.fast_math),
            linkage: self.linkage.take().or(group.linkage),
            rounding: self.rounding.or(group.rounding),
            spec_id: self.spec_id.or(group.spec_id),
            marks: self.marks | group.marks,
        };
    }
}
