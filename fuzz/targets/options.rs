//! Build options are refused, or give clang nothing but macros, folders, warnings and `-cl-` flags.

#![no_main]

use scoria_interface::Options;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for options in [false, true].into_iter().flat_map(|linking| Options::parse(text, linking)) {
        assert!(options.clang_arguments.iter().all(|argument| !argument.contains('\0')));
        let (mut arguments, mut flags) = (options.clang_arguments.iter(), Vec::new());
        while let Some(argument) = arguments.next() {
            if matches!(&**argument, "-D" | "-U" | "-I") {
                arguments.next().expect("the flag has a value");
            } else {
                assert!(["-w", "-W", "-cl-"].iter().any(|start| argument.starts_with(start)));
                assert!(!argument.contains([',', '/', '\\', '@', ' ']), "{argument}");
                flags.push(argument);
            }
        }
        for argument in &options.clang_arguments {
            assert_eq!(options.has(argument), flags.contains(&argument), "{argument}");
        }
    }
});
