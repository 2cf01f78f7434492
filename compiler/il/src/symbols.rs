//! The names and the linkage of functions and variables.

use std::fmt::Write;

use rspirv::spirv::LinkageType;

use crate::Result;
use crate::binary::Id;
use crate::translator::Translator;

/// Clang moves the body of a kernel to a function with this prefix, which other kernels may call.
pub const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// Names that mean something to LLVM or to the later stages, and are not looked up in the library.
const RESERVED: [&str; 6] = ["llvm.", "__scoria_", "__target_", "__translate_", "__group_", "\x01"];

pub struct Symbol {
    /// With its `@`.
    pub name: String,
    /// `None` if it is not visible outside the module.
    pub linkage: Option<LinkageType>,
}

impl Symbol {
    pub fn is_import(&self) -> bool {
        self.linkage == Some(LinkageType::Import)
    }

    /// The linkage of a definition, in LLVM's words.
    pub fn keyword(&self) -> &'static str {
        match self.linkage {
            None => "internal",
            Some(LinkageType::Export | LinkageType::Import) => "",
            // A link drops a `linkonce_odr` definition that only a later module needs.
            Some(_) => "weak_odr",
        }
    }
}

/// A string in LLVM's text.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for byte in text.bytes() {
        match byte {
            b' '..=b'~' if !b"\"\\".contains(&byte) => quoted.push(byte.into()),
            _ => _ = write!(quoted, "\\{byte:02x}"),
        }
    }
    quoted + "\""
}

pub fn is_reserved(name: &str) -> bool {
    name.is_empty() || RESERVED.iter().any(|prefix| name.starts_with(prefix))
}

impl Translator<'_> {
    pub fn symbol(&mut self, id: Id) -> Result<Symbol> {
        let (name, linkage) = match self.annotations.of(id).linkage {
            Some((name, linkage)) if self.annotations.kernel_names.contains(&*name) => {
                (format!("{KERNEL_BODY_PREFIX}{name}"), Some(linkage))
            }
            Some((name, linkage)) if !is_reserved(&name) => (name.to_string(), Some(linkage)),
            Some((name, LinkageType::Import)) => refuse!("the name '{name}' cannot be imported"),
            _ => {
                let name = self.annotations.names.get(&id).filter(|name| !is_reserved(name));
                (format!("{}%{id}", name.map_or("", String::as_str)), None)
            }
        };
        self.spend(name.len() as u64)?;
        Ok(Symbol { name: format!("@{}", quoted(&name)), linkage })
    }

    pub fn claim(&mut self, symbol: &str) -> Result<()> {
        ensure!(self.defined_symbols.insert(symbol.into()), "{} is defined twice", &symbol[1..]);
        Ok(())
    }
}
