//! A kernel test: the directives in the comments that open its file, and the results that they
//! call for. `docs/contributing.md` lists them.

use std::fs;
use std::path::Path;

use scoria_tests::words::checksum;

const DEFAULT_ITEMS: usize = 256;

#[derive(Default)]
pub struct Case {
    pub source: String,
    pub options: String,
    pub requires: Vec<String>,
    pub offset: Vec<usize>,
    pub global: Vec<usize>,
    /// Empty when the driver chooses.
    pub local: Vec<usize>,
    pub out_words: usize,
    pub scratch_bytes: usize,
    /// If there are any, the build must fail with each in its log.
    pub errors: Vec<String>,
    /// The lines that `printf` must write, in order.
    pub prints: Vec<String>,
    /// The translator to SPIR-V fails on it. The directive says how.
    pub source_only: bool,
    checksum: Option<u32>,
    first_words: Vec<u32>,
    every_word: Option<u32>,
}

impl Case {
    pub fn read(file: &Path) -> Result<Self, String> {
        let source = fs::read_to_string(file).map_err(|error| error.to_string())?;
        let mut case = Self {
            global: vec![DEFAULT_ITEMS],
            local: vec![64],
            scratch_bytes: 1024,
            ..Self::default()
        };
        for comment in source.lines().map_while(|line| line.strip_prefix("//")) {
            if let Some((name, value)) = comment.split_once(':') {
                case.apply(name.trim(), value.trim())
                    .ok_or_else(|| format!("cannot read the directive `{}`", comment.trim()))?;
            }
        }
        if case.out_words == 0 {
            case.out_words = case.global.iter().product::<usize>().max(DEFAULT_ITEMS);
        }
        Ok(Self { source, ..case })
    }

    fn apply(&mut self, name: &str, value: &str) -> Option<()> {
        let parts = || value.split([' ', ',']).filter(|part| !part.is_empty());
        let sizes = || parts().map(|part| part.parse().ok()).collect::<Option<Vec<usize>>>();
        match name {
            "expect" => self.checksum = Some(word(value)?),
            "words" => self.first_words.extend(parts().map(word).collect::<Option<Vec<_>>>()?),
            "every" => self.every_word = Some(word(value)?),
            "prints" => self.prints.push(value.into()),
            "error" => self.errors.push(value.into()),
            "options" => self.options = value.into(),
            "requires" => self.requires.extend(parts().map(String::from)),
            "source only" => self.source_only = true,
            "offset" => self.offset = sizes()?,
            "global" => self.global = sizes()?,
            "local" if value == "any" => self.local.clear(),
            "local" => self.local = sizes()?,
            "out" => self.out_words = value.parse().ok()?,
            "scratch" => self.scratch_bytes = value.parse().ok()?,
            _ => {}
        }
        Some(())
    }

    /// Compares the contents of `out` with what the file expects.
    pub fn check(&self, out: &[u32]) -> Result<(), String> {
        if self.first_words.len() > out.len() {
            return Err(format!("`words` is longer than `out`, which has {}", out.len()));
        }
        let expected = |index: usize| self.first_words.get(index).copied().or(self.every_word);
        let wrong = out.iter().enumerate().filter_map(|(index, &got)| {
            let expected = expected(index).filter(|&expected| expected != got)?;
            Some(format!("out[{index}] is {}, not {}", in_all_forms(got), in_all_forms(expected)))
        });
        let wrong: Vec<_> = wrong.take(16).collect();
        match self.checksum {
            _ if !wrong.is_empty() => Err(wrong.join("\n")),
            Some(expected) if expected != checksum(out) => {
                Err(format!("the checksum is {:#010x}, not {expected:#010x}", checksum(out)))
            }
            None if expected(0).is_none() && self.prints.is_empty() => {
                Err(format!("the file expects nothing; its checksum is {:#010x}", checksum(out)))
            }
            _ => Ok(()),
        }
    }
}

/// The bits of `0x1f`, `31`, `-1` or `1.5f`.
fn word(text: &str) -> Option<u32> {
    if let Some(digits) = text.strip_prefix("0x") {
        u32::from_str_radix(digits, 16).ok()
    } else if let Some(number) = text.strip_suffix('f') {
        number.parse().ok().map(f32::to_bits)
    } else {
        text.parse().or(text.parse().map(i32::cast_unsigned)).ok()
    }
}

fn in_all_forms(word: u32) -> String {
    format!("{word:#010x} ({}, {:?}f)", word.cast_signed(), f32::from_bits(word))
}
