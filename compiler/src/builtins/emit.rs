//! Emits calls to the library, lane by lane.

use crate::llvm::{Builder, Module, Type, Value};

pub struct Emitter<'a, 'c> {
    pub module: &'a Module<'c>,
    pub builder: &'a Builder<'c>,
}

impl<'c> Emitter<'_, 'c> {
    pub fn int(&self, value: u32) -> Value<'c> {
        self.module.context().int_type(32).int(value.into())
    }

    pub fn call(&self, symbol: &str, result: Type<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        let parameters: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        self.builder.call(self.module.declare(symbol, result.function(&parameters)), arguments)
    }

    /// A scalar stands for each lane.
    pub fn lane(&self, value: Value<'c>, lane: u32) -> Value<'c> {
        match value.ty().lanes() {
            Some(_) => self.builder.extract_element(value, self.int(lane)),
            None => value,
        }
    }

    /// Makes a vector or a scalar from its lanes.
    pub fn gather(&self, ty: Type<'c>, mut make: impl FnMut(u32) -> Value<'c>) -> Value<'c> {
        let Some(lanes) = ty.lanes() else { return make(0) };
        (0..lanes).fold(ty.poison(), |vector, lane| {
            self.builder.insert_element(vector, make(lane), self.int(lane))
        })
    }

    /// Calls a scalar function for each lane of `result`.
    pub fn map(&self, symbol: &str, result: Type<'c>, arguments: &[Value<'c>]) -> Value<'c> {
        self.gather(result, |lane| {
            let scalars: Vec<_> = arguments.iter().map(|&value| self.lane(value, lane)).collect();
            self.call(symbol, result.scalar(), &scalars)
        })
    }
}

/// The type with as many lanes as `shape`, each a `scalar`.
pub fn shaped_like<'c>(shape: Type<'c>, scalar: Type<'c>) -> Type<'c> {
    shape.lanes().map_or(scalar, |lanes| scalar.vector(lanes))
}
