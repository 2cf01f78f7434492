//! Replaces inputs of a launch with the values that a variant is generated for.

use scoria_interface::KnownWord;

use crate::{Function, Op, Query, Type, Values};

pub fn assume_arguments(function: &mut Function, words: &[KnownWord]) {
    assume(function, |op, ty| {
        let word = words.iter().find(|word| op == Op::Argument { offset: word.offset })?;
        (ty == Type::I32).then_some(word.value.into())
    });
}

pub fn assume_group_size(function: &mut Function, size: [u32; 3]) {
    assume(function, |op, _| match op {
        Op::Query(Query::LocalSize(dimension)) => Some(size[usize::from(dimension)].into()),
        _ => None,
    });
}

pub fn assume_global_size(function: &mut Function, size: [u64; 3]) {
    assume(function, |op, _| match op {
        Op::Query(Query::GlobalSize(dimension)) => Some(size[usize::from(dimension)]),
        _ => None,
    });
}

fn assume(function: &mut Function, bits_of: impl Fn(Op, Type) -> Option<u64>) {
    function.rewrite(|builder, inst| {
        let ty = builder.ty(*inst.results.first()?);
        Some(Values::from([builder.constant(ty, bits_of(inst.op, ty)?)]))
    });
}
