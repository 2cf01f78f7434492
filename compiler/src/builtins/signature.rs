//! Reads the Itanium mangling that clang gives to overloads.

use crate::llvm::{Context, Type, Value};

/// A scalar type, by its mangling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar<'a>(pub &'a str);

impl Scalar<'_> {
    /// `None` for an event, an enumeration and the like.
    pub fn ty(self, context: &Context) -> Option<Type<'_>> {
        Some(match self.0 {
            "c" | "h" => context.int_type(8),
            "s" | "t" => context.int_type(16),
            "i" | "j" => context.int_type(32),
            "l" | "m" => context.int_type(64),
            "Dh" => context.float_type(16),
            "f" => context.float_type(32),
            "d" => context.float_type(64),
            _ => return None,
        })
    }
}

/// For a pointer, `scalar` and `lanes` describe what it points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter<'a> {
    pub scalar: Scalar<'a>,
    pub lanes: u32,
    pub is_pointer: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Signature<'a> {
    pub name: &'a str,
    pub parameters: Vec<Parameter<'a>>,
}

pub fn mangle(name: &str, parameters: &str) -> String {
    format!("_Z{}{name}{parameters}", name.len())
}

impl<'a> Signature<'a> {
    /// Reads what built-ins take: scalars, vectors and named types, and pointers to them.
    fn parse(symbol: &'a str) -> Option<Self> {
        let mut reader = Reader { rest: symbol.strip_prefix("_Z")?, seen: Vec::new() };
        let name = reader.counted()?;
        let mut parameters = Vec::new();
        while !reader.rest.is_empty() {
            parameters.push(reader.parameter()?);
        }
        Some(Self { name, parameters })
    }

    /// Reads the name of a function, if its type agrees. A SPIR-V module can import any name with
    /// any type.
    pub fn of(symbol: &'a str, function: Value, context: &Context) -> Option<Self> {
        let found = Self::parse(symbol)?;
        let agrees = |(parameter, value): (&Parameter, Value)| match parameter.scalar.ty(context) {
            _ if parameter.is_pointer => value.ty().address_space().is_some(),
            Some(scalar) => {
                value.ty().scalar() == scalar && value.ty().lanes().unwrap_or(1) == parameter.lanes
            }
            None => value.ty().lanes().is_none(),
        };
        let is_alike = function.parameters().count() == found.parameters.len()
            && found.parameters.iter().zip(function.parameters()).all(agrees);
        is_alike.then_some(found)
    }

    /// The mangled parameters of the scalar overload with private pointers.
    pub fn scalar_parameters(&self) -> String {
        let parts = self.parameters.iter();
        parts.flat_map(|part| [if part.is_pointer { "P" } else { "" }, part.scalar.0]).collect()
    }
}

struct Reader<'a> {
    rest: &'a str,
    /// The types that `S_`, `S0_` and so on repeat.
    seen: Vec<Parameter<'a>>,
}

impl<'a> Reader<'a> {
    fn skip(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).inspect(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn number(&mut self) -> Option<u32> {
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        self.take(digits)?.parse().ok()
    }

    fn counted(&mut self) -> Option<&'a str> {
        let length = self.number()?;
        self.take(length as usize)
    }

    fn remember(&mut self, parameter: Parameter<'a>) -> Parameter<'a> {
        self.seen.push(parameter);
        parameter
    }

    fn parameter(&mut self) -> Option<Parameter<'a>> {
        if !self.skip("P") {
            return self.unqualified();
        }
        let has_space = self.skip("U") && self.counted().is_some();
        let is_qualified = has_space | self.skip("V") | self.skip("K");
        let target = self.unqualified()?;
        if is_qualified {
            self.remember(target);
        }
        Some(self.remember(Parameter { is_pointer: true, ..target }))
    }

    fn unqualified(&mut self) -> Option<Parameter<'a>> {
        let value = |scalar, lanes| Parameter { scalar: Scalar(scalar), lanes, is_pointer: false };
        if self.skip("S") {
            let index = self.number().map_or(0, |number| number as usize + 1);
            return self.seen.get(index).copied().filter(|_| self.skip("_"));
        }
        if self.rest.starts_with(|first: char| first.is_ascii_digit()) {
            let name = self.counted()?;
            return Some(self.remember(value(name, 1)));
        }
        let lanes = if self.skip("Dv") { self.number().filter(|_| self.skip("_"))? } else { 1 };
        let plain = value(self.take(if self.rest.starts_with('D') { 2 } else { 1 })?, lanes);
        Some(if lanes > 1 { self.remember(plain) } else { plain })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overloads_reduce_to_their_scalar_form() {
        for (symbol, name, scalars) in [
            ("_Z3fmaDv4_fS_S_", "fma", "fff"),
            ("_Z5clampDv16_DhDhDh", "clamp", "DhDhDh"),
            ("_Z6sincosDv2_dPU3AS1S_", "sincos", "dPd"),
            ("_Z6remquoDv3_fS_PU3AS4Dv3_i", "remquo", "ffPi"),
            ("_Z8shuffle2Dv4_cS_Dv8_h", "shuffle2", "cch"),
            ("_Z1fPU3AS3Dv2_iPU3AS1KS_S1_", "f", "PiPiPi"),
        ] {
            let signature = Signature::parse(symbol).unwrap();
            assert_eq!((signature.name, &*signature.scalar_parameters()), (name, scalars));
        }
    }

    #[test]
    fn other_names_are_refused() {
        for symbol in ["printf", "_Z9short", "_Z1fS_", "_Z1fDv4", "_Z1fP", "_ZN1a1fEv"] {
            assert_eq!(Signature::parse(symbol), None, "{symbol}");
        }
    }
}
