//! One kernel, from its LLVM function to its description.

use std::collections::HashMap;

use cranelift_entity::PrimaryMap;
use scoria_interface::{ArgumentKind, Failure, FailureKind, KernelInfo};
use scoria_ir::analysis::telling_words;
use scoria_ir::{Function, FunctionId, Module, ObjectId, Op, Query, Space, Values, passes};

use super::body::{self, Body, post_order};
use super::data::Data;
use super::memory::Leaf;
use super::objects::Objects;
use super::{Result, bounds, by_value, shape, signature, usage};
use crate::{address_space, llvm};

/// What the functions of a kernel share while they are read.
pub struct Kernel<'k, 'c> {
    pub source: llvm::Value<'c>,
    pub layout: llvm::DataLayout<'c>,
    pub objects: Objects,
    data: &'k mut Data<'c>,
    info: KernelInfo,
    functions: PrimaryMap<FunctionId, Function>,
    pub function_ids: HashMap<llvm::Value<'c>, FunctionId>,
    local_variables: HashMap<llvm::Value<'c>, ObjectId>,
    structs: HashMap<ObjectId, by_value::Struct>,
    /// The kernel names program-scope data that is not constant.
    has_variables: bool,
}

pub fn read<'c>(
    source: llvm::Value<'c>,
    layout: llvm::DataLayout<'c>,
    data: &mut Data<'c>,
    checks_bounds: bool,
) -> Result<KernelInfo> {
    let mut kernel = Kernel {
        source,
        layout,
        objects: Objects::default(),
        data,
        info: signature::describe(source, layout)?,
        functions: PrimaryMap::new(),
        function_ids: HashMap::new(),
        local_variables: HashMap::new(),
        structs: HashMap::new(),
        has_variables: false,
    };
    for function in callees_first(source) {
        let body = body::read(&mut kernel, function)?;
        kernel.function_ids.insert(function, kernel.functions.push(body));
    }

    let Kernel { objects, mut info, functions, structs, has_variables, .. } = kernel;
    let mut module =
        Module { functions, objects: objects.unplaced(), block_bytes: info.block_bytes };
    let id = module.kernel();
    passes::run_on_module(&mut module, "read", |_| {});
    passes::run(&mut module, "simplify", passes::simplify);
    passes::run_on_module(&mut module, "trace_pointers", |module| {
        usage::trace_pointers(module, &mut info, has_variables)
    });
    passes::run_on_module(
        &mut module,
        "resolve_generic_pointers",
        passes::resolve_generic_pointers,
    );
    if !structs.is_empty() {
        passes::run_on_module(&mut module, "by_value", |module| {
            by_value::lower(&mut module.functions[id], &structs)
        });
    }
    passes::run(&mut module, "make_reducible", passes::make_reducible);
    if !checks_bounds {
        passes::run(&mut module, "merge_accesses", passes::merge_accesses);
    }
    passes::run_on_module(&mut module, "place_objects", |module| objects.place(module))?;
    if checks_bounds {
        passes::run_on_module(&mut module, "bounds", |module| bounds::check(module, &mut info));
        passes::run(&mut module, "simplify", passes::simplify);
    }
    summarize(&module, &mut info);
    info.ir = postcard::to_vec(&module)
        .map_err(|error| Failure::new(FailureKind::Bug, error.to_string()))?;
    Ok(info)
}

/// The defined functions that `kernel` reaches, each after those that it calls.
fn callees_first(kernel: llvm::Value) -> Vec<llvm::Value> {
    post_order(kernel, |function| {
        function.instructions().filter_map(llvm::Value::callee).filter(|f| !f.is_declaration())
    })
}

fn summarize(module: &Module, info: &mut KernelInfo) {
    info.local_bytes = module.bytes_in(Space::Local);
    info.private_bytes = module.bytes_in(Space::Private);

    info.observes_groups = info.local_bytes > 0
        || info
            .arguments
            .iter()
            .any(|argument| matches!(argument.kind, ArgumentKind::Local { .. }))
        || module.insts().any(|inst| match inst.op {
            Op::Query(Query::GlobalId(_) | Query::GlobalOffset(_) | Query::GlobalSize(_)) => false,
            Op::Query(query) => query != Query::WorkDimensions,
            op => op.is_meeting(),
        });
    info.telling_words = telling_words(module);
    info.converts_pointers = passes::converts_pointers(module);
    info.has_loops = module.has_loops();
    // With each call counted as its callee, so that the length bounds the running time.
    let mut lengths = PrimaryMap::<FunctionId, u32>::new();
    for function in module.functions.values() {
        let each =
            function.insts().map(|inst| if let Op::Call(f) = inst.op { lengths[f] } else { 1 });
        lengths.push(each.fold(0, u32::saturating_add));
    }
    info.instruction_count = lengths[module.kernel()];
}

impl<'c> Kernel<'_, 'c> {
    pub fn local_variable(&mut self, variable: llvm::Value<'c>) -> ObjectId {
        *self.local_variables.entry(variable).or_insert_with(|| {
            let ty = variable.value_type();
            let alignment = variable.alignment().max(self.layout.alignment_of(ty));
            self.objects.add(Space::Local, self.layout.size_of(ty), alignment)
        })
    }

    /// Where the argument block has the address of the data, and the variable's offset in that.
    pub fn program_variable(&mut self, variable: llvm::Value<'c>) -> Result<(u32, u64)> {
        self.has_variables |= variable.ty().address_space() == Some(address_space::GLOBAL)
            && !variable.is_read_only();
        let KernelInfo { program_data_offset, block_bytes, .. } = &mut self.info;
        let base =
            *program_data_offset.get_or_insert_with(|| signature::reserve(block_bytes, 8, 8));
        Ok((base, self.data.offset_of(variable)?))
    }

    pub fn printf_offset(&mut self) -> u32 {
        let KernelInfo { printf_offset, block_bytes, .. } = &mut self.info;
        *printf_offset.get_or_insert_with(|| signature::reserve(block_bytes, 8, 8))
    }
}

impl<'c> Body<'_, '_, 'c> {
    pub fn kernel_parameter(&mut self, parameter: llvm::Value<'c>, index: u32) -> Result<Values> {
        let (kernel, ty) = (&mut *self.kernel, parameter.ty());
        let argument = &kernel.info.arguments[index as usize];
        let offset = argument.offset;
        let ArgumentKind::Value { bytes } = argument.kind else {
            let parts = shape::types(ty)?.into_iter().scan(offset, |next, ty| {
                let offset = std::mem::replace(next, *next + ty.bytes());
                Some(self.b.op(Op::Argument { offset }, &[], ty))
            });
            return Ok(parts.collect());
        };
        if kernel.source.by_value_type(index).is_some() {
            let alignment = kernel.source.parameter_alignment(index);
            let object = kernel.objects.add(Space::Private, bytes.into(), alignment);
            kernel.structs.insert(object, by_value::Struct { offset, bytes });
            return Ok([self.object_address(object, Space::Private)][..].into());
        }
        let parts = Leaf::all(kernel.layout, ty, offset)?.into_iter().flat_map(|leaf| {
            let pieces = by_value::read_block(&mut self.b, leaf.offset, &leaf.pieces);
            leaf.parts_from(&mut self.b, &pieces)
        });
        Ok(parts.collect())
    }
}
