//! Requests and replies. `scoria-cc serve` reads requests from its standard input, which is a
//! socket, answers each on its standard output, and ends at end-of-file.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{ConstantSizes, CpuCode, CpuVariant, Il, Program, Target, VulkanCode, VulkanVariant};

/// The longest message either side accepts.
pub const MESSAGE_LIMIT: u64 = 1 << 30;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    Build(BuildRequest),
    Generate(GenerateRequest),
    /// Serves `clCreateProgramWithIL`, with the bytes of a SPIR-V module.
    Inspect(Bytes),
}

/// Serves `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuildRequest {
    pub input: BuildInput,
    /// As the application wrote them.
    pub options: String,
    /// Go on to a [`Program`]. If not, stop at bitcode, for an object or a library.
    pub executable: bool,
    pub target: Target,
    /// Relative include paths start here.
    #[serde(with = "crate::any_path")]
    pub working_directory: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum BuildInput {
    Source {
        text: Bytes,
        headers: Vec<Header>,
    },
    Il(Il),
    /// The [`Built::bitcode`] of earlier builds, to be linked.
    Bitcode(Vec<Bytes>),
}

pub type Bytes = serde_bytes::ByteBuf;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub name: String,
    pub text: Bytes,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GenerateRequest {
    /// A kernel's [`KernelInfo::ir`](crate::KernelInfo::ir).
    pub ir: Bytes,
    pub key: VariantKey,
}

/// All that a kernel's code depends on, besides its IR.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct VariantKey {
    pub variant: Variant,
    pub known_words: Vec<KnownWord>,
    pub global_size: Option<[u64; 3]>,
    /// No buffer that the kernel writes overlaps another.
    pub separate_buffers: bool,
    /// The block goes on with an [`AddressTable`](crate::AddressTable) at this offset.
    pub address_table: Option<u32>,
}

/// A word of the argument block that has this value in every launch of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KnownWord {
    pub offset: u32,
    pub value: u32,
}

/// What the device asks of the code.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Variant {
    Cpu(CpuVariant),
    Vulkan(VulkanVariant),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Code {
    Cpu(CpuCode),
    Vulkan(VulkanCode),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reply {
    Built(Built),
    Generated(Code),
    Inspected(ConstantSizes),
    Failed(Failure),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Built {
    /// The front end's output, before built-ins and optimisation. Any later release can build it.
    pub bitcode: Bytes,
    /// Present when the request was for an executable.
    pub program: Option<Program>,
    pub log: String,
    /// Every file that the build read, or looked for and missed.
    pub files: Vec<FileUse>,
    /// False when the result depends on the clock, as with `__TIME__`.
    pub repeatable: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileUse {
    /// As clang asked for it: a relative path starts at the request's working directory.
    pub path: PathBuf,
    /// The BLAKE3 hash of the bytes read, or `None` when there was no such file.
    pub hash: Option<[u8; 32]>,
}

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{log}")]
pub struct Failure {
    pub kind: FailureKind,
    pub log: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FailureKind {
    /// An option is not one that OpenCL or Scoria knows.
    Options,
    /// The program is wrong, or needs a feature that the device lacks.
    Program,
    /// The program is past one of Scoria's stated limits.
    Limit,
    /// A fault in Scoria.
    Bug,
}

impl Failure {
    pub fn new(kind: FailureKind, log: impl Into<String>) -> Self {
        Self { kind, log: log.into() }
    }
}

/// Writes `message` as its 64-bit length and its postcard encoding.
pub fn send(stream: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = vec![0; 8];
    postcard::to_extend(message, &mut frame).map_err(io::Error::other)?;
    let length = frame.len() as u64 - 8;
    frame[..8].copy_from_slice(&length.to_le_bytes());
    stream.write_all(&frame)?;
    stream.flush()
}

/// Reads one message. A closed stream is [`io::ErrorKind::UnexpectedEof`].
pub fn receive<T: DeserializeOwned>(stream: &mut impl Read) -> io::Result<T> {
    let mut length = [0; 8];
    stream.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > MESSAGE_LIMIT {
        return Err(io::Error::other(format!("a message of {length} bytes is past the limit")));
    }
    let mut body = Vec::new();
    body.try_reserve_exact(length as usize)?;
    if stream.take(length).read_to_end(&mut body)? < length as usize {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    postcard::from_bytes(&body).map_err(io::Error::other)
}
