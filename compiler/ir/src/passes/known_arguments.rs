//! Replaces words of the argument block with the values that a variant is generated for.

use scoria_interface::KnownWord;

use crate::{Function, Op, Type, Values};

pub fn assume_arguments(function: &mut Function, words: &[KnownWord]) {
    function.rewrite(|builder, inst| {
        let word = words.iter().find(|word| inst.op == Op::Argument { offset: word.offset })?;
        let is_word = builder.ty(inst.results[0]) == Type::I32;
        is_word.then(|| Values::from_elem(builder.constant(Type::I32, word.value.into()), 1))
    });
}
