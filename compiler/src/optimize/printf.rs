//! Turns each `printf` into a call of a function that writes the record described at [`PrintfFormat`].

use std::fmt::Write;

use scoria_interface::{Failure, FailureKind, PrintfArgument, PrintfFormat};

use super::program_error;
use crate::llvm::{Builder, Module, Opcode, Type, Value};

pub fn lower(module: &Module) -> Result<Vec<PrintfFormat>, Failure> {
    let Some(printf) = module.function("printf").filter(|printf| printf.is_declaration()) else {
        return Ok(Vec::new());
    };
    let word = module.context().int_type(32);
    let mut formats = Vec::new();
    let mut writers = format!("target datalayout = \"{}\"\n{BUFFER}", module.data_layout_text());
    for (number, call) in printf.calls().enumerate() {
        let builder = Builder::before(call);
        let mut values: Vec<_> = call.arguments().collect();
        let arguments: Vec<_> =
            values.iter().skip(1).map(|value| describe(value.ty())).collect::<Result<_, _>>()?;
        values[0] = format_index(&builder, values[0], &mut |text| {
            formats.push(PrintfFormat { text, arguments: arguments.clone() });
            word.int(formats.len() as i64 - 1)
        })?;

        let name = format!("__scoria_print_{number}");
        let types: Vec<_> = values.iter().map(|value| value.ty()).collect();
        writers += &writer(&name, &types, &arguments);
        call.replace_with(builder.call(module.declare(&name, word.function(&types)), &values));
    }
    let linked =
        Module::parse_text(module.context(), &writers).and_then(|writers| module.link(writers));
    linked.map_err(|why| {
        Failure::new(FailureKind::Bug, format!("error: a fault in Scoria's printf: {why}\n"))
    })?;
    Ok(formats)
}

fn describe(ty: Type) -> Result<PrintfArgument, Failure> {
    let scalar = ty.scalar();
    match scalar.number_bits().or(scalar.address_space().map(|_| 64)) {
        Some(bits @ (8 | 16 | 32 | 64)) => Ok(PrintfArgument {
            element_bytes: bits as u8 / 8,
            elements: ty.lanes().unwrap_or(1) as u8,
        }),
        _ => Err(program_error(format!("printf cannot take an argument of type {ty}"))),
    }
}

/// `add` takes a format's text and gives its index.
fn format_index<'c>(
    builder: &Builder<'c>,
    format: Value<'c>,
    add: &mut impl FnMut(Vec<u8>) -> Value<'c>,
) -> Result<Value<'c>, Failure> {
    if format.opcode() == Some(Opcode::LLVMSelect) {
        let yes = format_index(builder, format.operand(1), add)?;
        let no = format_index(builder, format.operand(2), add)?;
        return Ok(builder.select(format.operand(0), yes, no));
    }
    if format.opcode() == Some(Opcode::LLVMAddrSpaceCast) {
        return format_index(builder, format.operand(0), add);
    }
    let is_variable = format.kind() == crate::llvm::ValueKind::LLVMGlobalVariableValueKind;
    let text = is_variable.then(|| format.initializer()).flatten();
    let text = text
        .ok_or_else(|| program_error("the format of a printf must be a string literal".into()))?;
    let bytes = (0..).map_while(|index| text.constant_element(index)?.as_int());
    Ok(add(bytes.take_while(|&byte| byte != 0).map(|byte| byte as u8).collect()))
}

const BUFFER: &str = "declare spir_func ptr addrspace(1) @__scoria_printf_buffer() nounwind willreturn memory(none)\n";

/// A function that takes the format's index and the arguments. It looks before it claims, so that
/// the count stops growing once the buffer is full and never wraps.
fn writer(name: &str, types: &[Type], arguments: &[PrintfArgument]) -> String {
    let sizes = arguments
        .iter()
        .map(|argument| u32::from(argument.element_bytes) * u32::from(argument.elements));
    let (mut parameters, mut stores, mut bytes) = (Vec::new(), String::new(), 0);
    for (index, (ty, size)) in types.iter().zip([4].into_iter().chain(sizes)).enumerate() {
        parameters.push(format!("{ty} %value{index}"));
        _ = writeln!(
            stores,
            "%place{index} = getelementptr i8, ptr addrspace(1) %record, i64 {}",
            bytes + 8
        );
        _ = writeln!(stores, "store {ty} %value{index}, ptr addrspace(1) %place{index}, align 4");
        bytes += size.next_multiple_of(4);
    }
    let parameters = parameters.join(", ");
    format!(
        "define i32 @{name}({parameters}) nounwind {{
            %buffer = call spir_func ptr addrspace(1) @__scoria_printf_buffer()
            %second = getelementptr i8, ptr addrspace(1) %buffer, i64 4
            %room = load i32, ptr addrspace(1) %second, align 4
            %claimed = load atomic i32, ptr addrspace(1) %buffer monotonic, align 4
            %open = icmp ule i32 %claimed, %room
            br i1 %open, label %claim, label %full
        claim:
            %start = atomicrmw add ptr addrspace(1) %buffer, i32 {bytes} monotonic, align 4
            %end = add i32 %start, {bytes}
            %fits = icmp ule i32 %end, %room
            br i1 %fits, label %write, label %full
        write:
            %offset = zext i32 %start to i64
            %record = getelementptr i8, ptr addrspace(1) %buffer, i64 %offset
            {stores}
            ret i32 0
        full:
            ret i32 -1
        }}\n"
    )
}
