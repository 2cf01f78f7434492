//! Entry points. Each becomes a kernel that calls its function, with the metadata that clang writes.

use std::fmt::Write;

use rspirv::spirv::ExecutionMode;

use crate::Result;
use crate::annotations::{Annotations, Mark};
use crate::binary::{Id, Operands};
use crate::builder::list;
use crate::functions::Parameter;
use crate::symbols::{is_reserved, quoted};
use crate::translator::Translator;
use crate::types::{Kind, Space, Type};
use crate::values::Value;

/// A kind of metadata, and the text of its items.
type Node = (&'static str, String);

/// Functions are shared, and those of a library may be called by any kernel, so one answer serves
/// the whole module.
pub fn all_allow_contraction(annotations: &Annotations) -> bool {
    let forbids = |&(_, mode): &(Id, _)| mode == ExecutionMode::ContractionOff;
    !annotations.kernels.is_empty() && !annotations.modes.keys().any(forbids)
}

impl<'m> Translator<'m> {
    pub fn kernel(&mut self, name: &str, function: Id, parameters: &[Parameter]) -> Result<()> {
        ensure!(!is_reserved(name), "a kernel cannot be named '{name}'");
        let types: Vec<_> = parameters.iter().map(|each| each.value.ty.clone()).collect();
        self.check_signature(function, &types)?.expect(&Type::void())?;
        self.check_modes(function)?;

        let mut nodes = self.argument_nodes(name, parameters)?;
        nodes.extend(self.mode_nodes(function)?);
        let mut metadata = String::new();
        for (kind, items) in nodes {
            _ = write!(metadata, " !{kind} {}", self.metadata(|_| items)?);
        }
        let (symbol, body) = (format!("@{}", quoted(name)), self.symbol(function)?.name);
        self.claim(&symbol)?;
        let declarations: Vec<_> = parameters.iter().map(|each| &each.declaration).collect();
        let values: Vec<_> = parameters.iter().map(|each| &each.value).collect();
        let uniform = self.options.has("-cl-uniform-work-group-size");
        self.write(format_args!(
            "define spir_kernel void {symbol}({}) convergent nounwind \
             \"scoria-attributes\"=\"\" \"uniform-work-group-size\"=\"{uniform}\"{metadata} {{\n\
             call spir_func void {body}({})\nret void\n}}",
            list(&declarations),
            list(&values),
        ))
    }

    fn mode(&self, function: Id, mode: ExecutionMode) -> Option<Operands<'m>> {
        self.annotations.modes.get(&(function, mode)).copied()
    }

    /// The operands of a mode that has one form with literals, and one with ids.
    fn numbers<const N: usize>(
        &self,
        function: Id,
        [literal, by_id]: [ExecutionMode; 2],
    ) -> Result<Option<[u32; N]>> {
        let ids = self.mode(function, by_id);
        let Some(mut operands) = ids.or(self.mode(function, literal)) else { return Ok(None) };
        let mut numbers = [0; N];
        for number in &mut numbers {
            let word = operands.word()?;
            let value = if ids.is_some() { self.constant_integer(word)? } else { word.into() };
            *number = value.try_into().unwrap_or(0);
            ensure!(*number > 0, "{literal:?} cannot be {value}");
        }
        Ok(Some(numbers))
    }

    fn check_modes(&self, function: Id) -> Result<()> {
        for mode in [ExecutionMode::Initializer, ExecutionMode::Finalizer] {
            ensure!(self.mode(function, mode).is_none(), "{mode:?} kernels are not supported");
        }
        if let Some(mut operands) = self.mode(function, ExecutionMode::SubgroupSize) {
            let (wanted, size) = (operands.word()?, self.target.sub_group_size.unwrap_or(0));
            ensure!(
                wanted == size,
                "it needs sub-groups of {wanted}, and the device's have {size}"
            );
        }
        Ok(())
    }

    fn mode_nodes(&self, function: Id) -> Result<Vec<Node>> {
        use ExecutionMode::*;
        let node = |kind, numbers: &[u32]| {
            let words: Vec<_> = numbers.iter().copied().map(Value::word).collect();
            (kind, list(&words).to_string())
        };
        let size = self.numbers::<3>(function, [LocalSize, LocalSizeId])?;
        let count =
            self.numbers::<1>(function, [SubgroupsPerWorkgroup, SubgroupsPerWorkgroupId])?;
        let size = size.map(|size| node("reqd_work_group_size", &size));
        Ok(size
            .into_iter()
            .chain(count.map(|count| node("required_num_sub_groups", &count)))
            .collect())
    }

    fn argument_nodes(&self, kernel: &str, parameters: &[Parameter]) -> Result<Vec<Node>> {
        let each =
            |describe: &dyn Fn(&Parameter) -> String| parameters.iter().map(describe).collect();
        let recorded = |kind: &str| {
            let list = self.annotations.argument_lists.get(&format!("{kind}.{kernel}"))?;
            let items: Vec<_> = list.split_terminator(',').map(String::from).collect();
            (items.len() == parameters.len()).then_some(items)
        };
        let types = parameters.iter().map(|parameter| self.argument_type(parameter));
        let types = types.collect::<Result<Vec<_>>>()?;
        let names = each(&|it| self.annotations.names.get(&it.id).cloned().unwrap_or_default());
        let accesses = each(&|it| match it.value.ty.kind {
            Kind::Image(image) => image.access().0.into(),
            _ => "none".into(),
        });
        let qualifiers = each(&|it| {
            let has = |mark, word| if self.annotations.of(it.id).has(mark) { word } else { "" };
            [has(Mark::NoAlias, "restrict "), has(Mark::Volatile, "volatile")].concat()
        });
        let lists: [(_, Vec<_>); 5] = [
            ("kernel_arg_name", names),
            ("kernel_arg_access_qual", accesses),
            ("kernel_arg_type_qual", recorded("kernel_arg_type_qual").unwrap_or(qualifiers)),
            ("kernel_arg_type", recorded("kernel_arg_type").unwrap_or_else(|| types.clone())),
            ("kernel_arg_base_type", types),
        ];
        let node = |(kind, items): (_, Vec<String>)| {
            let items: Vec<_> = items.iter().map(|item| format!("!{}", quoted(item))).collect();
            (kind, list(&items).to_string())
        };
        Ok(lists.map(node).into())
    }

    /// Its name in OpenCL C, as far as SPIR-V tells. Fails if no kernel can take it.
    fn argument_type(&self, parameter: &Parameter) -> Result<String> {
        let ty = &parameter.value.ty;
        let name =
            |ty: &Type| if ty.is_aggregate() { "struct".into() } else { ty.source_name(true) };
        Ok(match ty.kind {
            Kind::Image(image) => format!("{}_t", image.name),
            Kind::Sampler => "sampler_t".into(),
            Kind::Pointer { space: Space::Global | Space::Constant | Space::Local, pointee } => {
                name(&self.ty(pointee)?) + "*"
            }
            Kind::Pointer { .. }
                if self.annotations.of(parameter.id).has(Mark::ByValue)
                    && self.pointee(ty)?.as_pointer().is_err() =>
            {
                name(&self.pointee(ty)?)
            }
            _ if ty.is_number() || ty.is_aggregate() && ty.is_plain => name(ty),
            _ => refuse!("a kernel cannot take %{}, of the type {ty}", parameter.id),
        })
    }
}
