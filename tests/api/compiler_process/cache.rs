//! When a build is served from the cache, and when it needs a compiler.

use std::path::PathBuf;
use std::{env, fs};

use scoria_tests::prelude::*;

use super::{CPU, compilers, value_of};

fn cache_entries(child: &Child) -> Vec<PathBuf> {
    let entries = fs::read_dir(child.cache_folder()).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_second_run_needs_no_compiler() {
    let child = Child::new();
    child.on_each_device(|cl| {
        assert_eq!((value_of(cl, "", "N", "-DN=1"), value_of(cl, "", "N", "-DN=2")), (1, 2));
        assert_eq!(compilers().len(), 1);
    });
    child.on_each_device(|cl| {
        assert_eq!(value_of(cl, "", "N", "-DN=2"), 2);
        assert!(compilers().is_empty());
    });
}

#[test]
fn a_header_that_changes_appears_or_goes_is_a_miss() {
    Child::new().on(CPU, |cl| {
        let source = "#include <n.h>\n#if __has_include(<m.h>)\n#undef N\n#define N 9\n#endif";
        let value = || value_of(cl, source, "N", "-I absent -I empty -I last");
        let define = |folder: &str, n: i32| {
            fs::create_dir_all(folder).unwrap();
            fs::write(format!("{folder}/n.h"), format!("#define N {n}\n")).unwrap();
        };
        fs::create_dir("empty").unwrap();
        for (n, folder) in (1..).zip(["last", "last", "empty", "absent"]) {
            define(folder, n);
            assert_eq!(value(), n, "after writing to {folder}");
        }
        cl!(clUnloadPlatformCompiler(platform().id()));
        assert_eq!((value(), compilers()), (4, vec![]));

        fs::remove_file("absent/n.h").unwrap();
        assert_eq!(value(), 3);
        fs::write("last/m.h", "").unwrap();
        assert_eq!(value(), 9);
        define("elsewhere/last", 5);
        env::set_current_dir("elsewhere").unwrap();
        assert_eq!(value(), 5);
    });
}

#[test]
fn a_damaged_unusable_or_disabled_cache_costs_only_time() {
    let body = |cl: &Session| {
        assert_eq!(value_of(cl, "", "7", ""), 7);
        assert_eq!(compilers().len(), 1);
    };
    let mut child = Child::new();
    child.on(CPU, body);
    for entry in cache_entries(&child) {
        let mut bytes = fs::read(&entry).unwrap();
        bytes[20] ^= 1;
        fs::write(entry, bytes).unwrap();
    }
    child.on(CPU, body);

    fs::remove_dir_all(child.cache_folder()).unwrap();
    child.env("SCORIA_CACHE", "off").on(CPU, body);
    assert!(!child.cache_folder().exists());

    fs::write(child.cache_folder(), "a file in the folder's place").unwrap();
    child.env("SCORIA_CACHE", "on").on(CPU, body);
    // Not even root can write there.
    child.env("SCORIA_CACHE_DIR", "/proc/self").on(CPU, body);
}

#[test]
fn a_cache_with_no_room_costs_only_time() {
    let child = Child::new();
    child.on(CPU, |cl| {
        // SAFETY: the limit is valid to read. A write past it would end the process.
        unsafe {
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 256, rlim_max: 256 })
        };
        assert_eq!(value_of(cl, "", "7", ""), 7);
    });
    assert_eq!(cache_entries(&child).len(), 0);
}

#[test]
fn another_device_or_build_of_scoria_is_a_miss() {
    fn compiles(cl: &Session) -> bool {
        assert_eq!(value_of(cl, "", "7", ""), 7);
        !compilers().is_empty()
    }
    let (miss, hit) = (|cl: &Session| assert!(compiles(cl)), |cl: &Session| assert!(!compiles(cl)));
    let mut child = Child::new();
    let folder = child.work_folder();
    for name in ["libscoria.so", "scoria-cc"] {
        fs::copy(scoria_tests::built_file(name), folder.join(name)).unwrap();
    }
    fs::write(folder.join("scoria.icd"), folder.join("libscoria.so").to_str().unwrap()).unwrap();
    child.env("OCL_ICD_VENDORS", &folder).on_each_device(miss);
    child.on_each_device(hit);
    child.env("SCORIA_VULKAN_DISABLE", "all").on(DeviceKind::Vulkan, miss);

    // The last compiler may still be exiting, so its file can be replaced but not written to.
    let (compiler, next) = (folder.join("scoria-cc"), folder.join("next"));
    fs::copy(&compiler, &next).unwrap();
    let mut file = fs::File::options().append(true).open(&next).unwrap();
    std::io::Write::write_all(&mut file, b"another build").unwrap();
    drop(file);
    fs::rename(next, compiler).unwrap();
    child.on(CPU, miss);
    child.on(CPU, hit);
}
