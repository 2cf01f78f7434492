//! Every `SCORIA_*` environment variable. They are read once, and an empty one counts as unset.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

use scoria_interface::Isa;
use tracing::level_filters::LevelFilter;

use crate::device::DeviceKind;
use crate::process::StandardError;

pub struct Settings {
    /// `SCORIA_DEVICES`: the devices to offer, in order. Each item is `cpu`, `vulkan`, or part of
    /// a name or a UUID.
    pub devices: Vec<String>,
    /// `SCORIA_CACHE_DIR`: where compiled code is kept. `None` if `SCORIA_CACHE` is `0` or `off`.
    pub cache_directory: Option<PathBuf>,
    /// `SCORIA_CACHE_MB`: the most that the cache holds.
    pub cache_megabytes: u64,
    /// `SCORIA_BUILD_SECONDS`: the longest that the compiler may take over one request.
    pub build_seconds: Option<u64>,
    /// `SCORIA_CC_*`: passed on to the compiler, which sees no other variable.
    pub compiler_variables: BTreeMap<OsString, OsString>,
    /// `SCORIA_CPU_ISA`: the widest vector unit to use: `sse2`, `avx2` or `avx512`.
    pub cpu_isa: Option<Isa>,
    /// `SCORIA_CPU_TYPE`: the type that the CPU device reports, `cpu` or `gpu`.
    pub cpu_type: DeviceKind,
    /// `SCORIA_SPECIALIZE`: which kernels are compiled again for their integer arguments.
    pub specialize: Specialize,
    /// `SCORIA_TRACE`: the file for a timeline. `%p` stands for the process's id.
    pub trace: Option<PathBuf>,
    /// `SCORIA_CHECK`: with `bounds`, kernels check their accesses.
    pub checks_bounds: bool,
    /// `SCORIA_VULKAN_DISABLE`: the optional Vulkan features to leave unused.
    pub vulkan_disable: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Specialize {
    Never,
    Hot,
    /// Within the first launch.
    Always,
}

/// The first call also starts the log.
pub fn settings() -> &'static Settings {
    static SETTINGS: LazyLock<Settings> = LazyLock::new(|| {
        start_log();
        Settings::read()
    });
    &SETTINGS
}

impl Settings {
    fn read() -> Self {
        Self {
            devices: list("SCORIA_DEVICES"),
            cache_directory: cache_directory(),
            cache_megabytes: number("SCORIA_CACHE_MB").unwrap_or(1024),
            build_seconds: number("SCORIA_BUILD_SECONDS"),
            compiler_variables: std::env::vars_os()
                .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SCORIA_CC_"))
                .collect(),
            cpu_isa: choice(
                "SCORIA_CPU_ISA",
                &[("sse2", Isa::Sse2), ("avx2", Isa::Avx2), ("avx512", Isa::Avx512)],
            ),
            cpu_type: choice(
                "SCORIA_CPU_TYPE",
                &[("cpu", DeviceKind::Cpu), ("gpu", DeviceKind::Gpu)],
            )
            .unwrap_or(DeviceKind::Cpu),
            specialize: choice(
                "SCORIA_SPECIALIZE",
                &[
                    ("never", Specialize::Never),
                    ("hot", Specialize::Hot),
                    ("always", Specialize::Always),
                ],
            )
            .unwrap_or(Specialize::Hot),
            trace: variable("SCORIA_TRACE").map(PathBuf::from),
            checks_bounds: choice("SCORIA_CHECK", &[("bounds", ())]).is_some(),
            vulkan_disable: list("SCORIA_VULKAN_DISABLE"),
        }
    }
}

fn cache_directory() -> Option<PathBuf> {
    if matches!(text("SCORIA_CACHE").as_deref(), Some("0" | "off")) {
        return None;
    }
    let usual = || Some(directories::BaseDirs::new()?.cache_dir().join("scoria"));
    variable("SCORIA_CACHE_DIR").map_or_else(usual, |folder| std::path::absolute(folder).ok())
}

/// `SCORIA_LOG`: what to print on standard error: `error`, `warn`, `info`, `debug` or `trace`.
fn start_log() {
    if let Some(level) = text("SCORIA_LOG") {
        let level = level.parse().unwrap_or(LevelFilter::INFO);
        // A Rust program that links the runtime may have a subscriber already, and keeps it.
        let _ = tracing_subscriber::fmt()
            .with_max_level(level)
            .with_writer(|| StandardError)
            .log_internal_errors(false)
            .try_init();
    }
}

fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// The value in lower case.
fn text(name: &str) -> Option<String> {
    variable(name).map(|value| value.to_string_lossy().trim().to_lowercase())
}

/// The items between commas, in lower case.
fn list(name: &str) -> Vec<String> {
    let text = text(name).unwrap_or_default();
    text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect()
}

fn choice<T: Copy>(name: &str, choices: &[(&str, T)]) -> Option<T> {
    let given = text(name)?;
    choices
        .iter()
        .find(|(word, _)| *word == given)
        .map(|&(_, value)| value)
        .or_else(|| invalid(name))
}

fn number(name: &str) -> Option<u64> {
    text(name)?.parse().ok().or_else(|| invalid(name))
}

fn invalid<T>(name: &str) -> Option<T> {
    tracing::warn!("{name} is ignored, as its value is not valid");
    None
}
