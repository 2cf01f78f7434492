//! Build options. Only those listed here reach clang, so none can load a plug-in or write a file.

use crate::{Failure, FailureKind};

/// Standard options that mean the same to clang.
const PASSED_ON: [&str; 9] = [
    "-w",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
];

/// Options that allow what Scoria does not need, or ask for what it always does.
const WITHOUT_EFFECT: [&str; 12] = [
    "-cl-denorms-are-zero",
    "-cl-kernel-arg-info",
    "-cl-no-signed-zeroes",
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-g",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-Os",
];

const WITH_A_VALUE: [&str; 3] = ["-D", "-U", "-I"];

const VERSIONS: [(&str, u32); 6] = [
    ("CL1.0", 100),
    ("CL1.1", 110),
    ("CL1.2", 120),
    ("CL2.0", 200),
    ("CL3.0", 300),
    ("CL3.1", 310),
];

#[derive(Debug, PartialEq)]
pub struct Options {
    /// As in `__OPENCL_C_VERSION__`.
    pub version: u32,
    pub clang_arguments: Vec<String>,
    pub creates_library: bool,
}

impl Options {
    /// A link also takes the options of a compilation, as a binary is built with those.
    pub fn parse(text: &str, linking: bool) -> Result<Self, Failure> {
        let mut options =
            Self { version: 120, clang_arguments: Vec::new(), creates_library: false };
        let mut words = split(text)?.into_iter();
        while let Some(word) = words.next() {
            if let Some(flag) = WITH_A_VALUE.into_iter().find(|flag| word.starts_with(flag)) {
                let value =
                    if word == flag { words.next() } else { Some(word[flag.len()..].to_owned()) };
                let value =
                    value.ok_or_else(|| invalid(format!("the option {flag} needs a value")))?;
                options.clang_arguments.extend([flag.to_owned(), value]);
            } else if let Some(name) = word.strip_prefix("-cl-std=") {
                let version = VERSIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
                options.version =
                    version.ok_or_else(|| invalid(format!("unknown OpenCL C version '{name}'")))?.1;
            } else if PASSED_ON.contains(&&*word) || is_warning_option(&word) {
                options.clang_arguments.push(word);
            } else if linking && word == "-create-library" {
                options.creates_library = true;
            } else if !(WITHOUT_EFFECT.contains(&&*word)
                || linking && word == "-enable-link-options")
            {
                return Err(invalid(format!("unknown option '{word}'")));
            }
        }
        Ok(options)
    }

    pub fn has(&self, option: &str) -> bool {
        let mut arguments = self.clang_arguments.iter();
        while let Some(argument) = arguments.next() {
            if WITH_A_VALUE.contains(&&**argument) {
                arguments.next();
            } else if argument == option {
                return true;
            }
        }
        false
    }
}

fn is_warning_option(word: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-=#".contains(c);
    word.strip_prefix("-W").is_some_and(|name| !name.is_empty() && name.chars().all(is_plain))
}

/// Splits at white space outside quotes.
///
/// `\"` is a quotation mark, and any other backslash stays, for Windows paths. A single quote
/// opens only at the start of a word or a path, so `-DLETTER='a'` keeps its quotes.
fn split(text: &str) -> Result<Vec<String>, Failure> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if quote.is_none() && character.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match character {
            '\0' => return Err(invalid("the options hold a zero byte".into())),
            '\\' if characters.next_if_eq(&'"').is_some() => word.push('"'),
            _ if quote == Some(character) => quote = None,
            '"' if quote.is_none() => quote = Some('"'),
            '\'' if quote.is_none() && matches!(word.as_str(), "" | "-I") => quote = Some('\''),
            _ => word.push(character),
        }
    }
    if let Some(quote) = quote {
        return Err(invalid(format!("the options have a {quote} that is never closed")));
    }
    words.extend(word);
    Ok(words)
}

fn invalid(message: String) -> Failure {
    Failure::new(FailureKind::Options, format!("error: {message}\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(text: &str) -> Vec<String> {
        Options::parse(text, false).unwrap().clang_arguments
    }

    #[test]
    fn values_are_joined_or_apart() {
        assert_eq!(
            arguments(" -DA=1\t-D B\n-I dir -UC "),
            ["-D", "A=1", "-D", "B", "-I", "dir", "-U", "C"]
        );
    }

    #[test]
    fn quotes_group_and_backslashes_stay() {
        assert_eq!(
            arguments(r#"-I"C:\my kernels\new" -I '/a b'"#),
            ["-I", r"C:\my kernels\new", "-I", "/a b"]
        );
        assert_eq!(arguments(r#"-DS=\"a\n\" -DC='a'"#), ["-D", r#"S="a\n""#, "-D", "C='a'"]);
        assert_eq!(
            arguments(r#"-DT="unsigned int" -DX=$(a);`b`|*"#),
            ["-D", "T=unsigned int", "-D", "X=$(a);`b`|*"]
        );
    }

    #[test]
    fn a_value_is_never_taken_for_an_option() {
        let options = Options::parse("-I -cl-fast-relaxed-math -I -I -w", false).unwrap();
        assert_eq!(["-cl-fast-relaxed-math", "-w"].map(|name| options.has(name)), [false, true]);
    }

    #[test]
    fn the_last_version_counts() {
        assert_eq!(Options::parse("", false).unwrap().version, 120);
        assert_eq!(Options::parse("-cl-std=CL2.0 -cl-std=cl3.0", false).unwrap().version, 300);
    }

    #[test]
    fn all_else_is_refused() {
        let refused = [
            "-load x.so",
            "-o out",
            "-Xclang -load",
            "-Wp,-MD,x",
            "@file",
            "x.cl",
            "-mllvm",
            "-cl-std=CLC++",
        ];
        for text in refused.into_iter().chain(["-D", "-I \"open", "-DA\0", "-create-library"]) {
            assert_eq!(
                Options::parse(text, false).unwrap_err().kind,
                FailureKind::Options,
                "{text}"
            );
        }
    }

    #[test]
    fn a_link_takes_both_kinds() {
        let is_library = |text| Options::parse(text, true).unwrap().creates_library;
        assert!(is_library("\"-create-library\" -enable-link-options -DA -cl-no-signed-zeroes"));
        assert!(!is_library("-I \"a -create-library b\""));
    }
}
