//! The floating-point freedoms and promises that a program was built with.

use scoria_interface::Options;

use crate::llvm::{Metadata, Module};

const LIST: &str = "scoria.math";
const RELAXED: &str = "relaxed";
const EXACT_DIVIDE_SQRT: &str = "exact-divide-sqrt";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MathMode {
    /// `-cl-unsafe-math-optimizations`, which `-cl-fast-relaxed-math` implies.
    pub relaxed: bool,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`.
    pub exact_divide_sqrt: bool,
}

impl MathMode {
    pub fn asked_by(options: &Options) -> Self {
        Self {
            relaxed: options.has("-cl-fast-relaxed-math")
                || options.has("-cl-unsafe-math-optimizations"),
            exact_divide_sqrt: options.has("-cl-fp32-correctly-rounded-divide-sqrt"),
        }
    }

    /// Keeps the mode in a compiled source, for the link that may come later.
    pub fn record(self, module: &Module) {
        let context = module.context();
        let words = [(self.relaxed, RELAXED), (self.exact_divide_sqrt, EXACT_DIVIDE_SQRT)];
        let words: Vec<_> = words
            .iter()
            .filter(|(on, _)| *on)
            .map(|(_, word)| Metadata::string(context, word))
            .collect();
        module.add_named_node(LIST, Metadata::node(context, &words));
    }

    /// The strictest mode of the sources that were linked into the module.
    pub fn of(module: &Module) -> Self {
        let sources = module.named_nodes(LIST);
        let has = |source: &Metadata, word| {
            source.items().contains(&Metadata::string(module.context(), word))
        };
        Self {
            relaxed: sources.iter().all(|source| has(source, RELAXED)),
            exact_divide_sqrt: sources.iter().any(|source| has(source, EXACT_DIVIDE_SQRT)),
        }
    }
}
