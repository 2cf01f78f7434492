//! Calls of the built-in functions of OpenCL C, under the names that clang would give them.

use crate::Result;
use crate::builder::list;
use crate::symbols::quoted;
use crate::translator::Translator;
use crate::types::{Kind, Space, Type};
use crate::values::Value;

/// SPIR-V's integers have none, but an overload is chosen by it.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Translator<'_> {
    /// `signs` go with the arguments, and the last one with all the rest.
    pub fn library(
        &mut self,
        name: &str,
        result: &Type,
        arguments: &[Value],
        signs: &[Sign],
    ) -> Result<Value> {
        let mut mangler = Mangler { text: format!("_Z{}{name}", name.len()), seen: Vec::new() };
        for (index, argument) in arguments.iter().enumerate() {
            let sign = signs[index.min(signs.len() - 1)];
            match argument.ty.kind {
                Kind::Pointer { space, .. } => {
                    mangler.pointer(space, &self.pointee(&argument.ty)?, sign)?;
                }
                _ => mangler.value(&argument.ty, sign)?,
            }
        }
        let no_parameters = if arguments.is_empty() { "v" } else { "" };
        self.external(&(mangler.text + no_parameters), result, arguments)
    }

    /// Calls a function that a later stage supplies.
    pub fn external(&mut self, name: &str, result: &Type, arguments: &[Value]) -> Result<Value> {
        let symbol = format!("@{}", quoted(name));
        let types: Vec<_> = arguments.iter().map(|argument| &argument.ty).collect();
        self.declare_function(&symbol, result, &list(&types).to_string())?;
        self.call(&symbol, result, arguments)
    }

    pub fn declare_function(
        &mut self,
        symbol: &str,
        result: &Type,
        parameters: &str,
    ) -> Result<()> {
        let text = format!("declare spir_func {result} {symbol}({parameters}) convergent nounwind");
        self.spend(text.len() as u64)?;
        let earlier = self.declarations.entry(symbol.into()).or_insert_with(|| text.clone());
        ensure!(*earlier == text, "{} is used with two different types", &symbol[1..]);
        Ok(())
    }
}

/// The Itanium mangling, as far as built-ins need it.
struct Mangler {
    text: String,
    /// The types that `S_`, `S0_` and so on repeat.
    seen: Vec<String>,
}

impl Mangler {
    fn value(&mut self, ty: &Type, sign: Sign) -> Result<()> {
        let counted = |name: &str| format!("{}{name}", name.len());
        let code = match &ty.kind {
            Kind::Vector(scalar, lanes) => format!("Dv{lanes}_{}", scalar_code(scalar, sign)?),
            Kind::Image(image) => counted(&format!("ocl_{}_{}", image.name, image.access().1)),
            Kind::Sampler => counted("ocl_sampler"),
            Kind::Event => counted("ocl_event"),
            _ => return scalar_code(ty, sign).map(|code| self.text += code),
        };
        match self.seen.iter().position(|seen| *seen == code) {
            Some(0) => self.text += "S_",
            Some(place) => self.text += &format!("S{}_", place - 1),
            None => {
                self.text += &code;
                self.seen.push(code);
            }
        }
        Ok(())
    }

    /// No built-in takes the same pointer type twice, so these only take their places in `seen`.
    fn pointer(&mut self, space: Space, pointee: &Type, sign: Sign) -> Result<()> {
        let is_qualified = space != Space::Private;
        self.text += &if is_qualified { format!("PU3AS{}", space as u32) } else { "P".into() };
        self.value(pointee, sign)?;
        self.seen.resize(self.seen.len() + 1 + usize::from(is_qualified), String::new());
        Ok(())
    }
}

fn scalar_code(ty: &Type, sign: Sign) -> Result<&'static str> {
    let by_sign = |signed, unsigned| if sign == Sign::Signed { signed } else { unsigned };
    Ok(match ty.kind {
        Kind::Int(8) => by_sign("c", "h"),
        Kind::Int(16) => by_sign("s", "t"),
        Kind::Int(32) => by_sign("i", "j"),
        Kind::Int(_) => by_sign("l", "m"),
        Kind::Float(16) => "Dh",
        Kind::Float(32) => "f",
        Kind::Float(_) => "d",
        _ => refuse!("an operand cannot have the type {ty}"),
    })
}
