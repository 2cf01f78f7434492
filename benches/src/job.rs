//! Times one kernel and checks what it wrote. The kernel's first argument is its output.

use std::fmt::Debug;

use anyhow::{Result, bail};
use bytemuck::Pod;
use opencl3::kernel::Kernel;
use opencl3::memory::ClMem;

use crate::client::{Client, set_memory};
use crate::timing::Timing;

/// The host recomputes this many elements of the output, spread over all of it.
const CHECKED: usize = 2053;

/// The local sizes that programmers most often give.
const USUAL_GROUP: usize = 128;
const USUAL_TILE: [usize; 2] = [16, 16];

pub struct Job<'a> {
    client: &'a Client,
    kernel: Kernel,
    arguments: u32,
    inputs: Vec<Box<dyn ClMem>>,
    global: Vec<usize>,
    local: Vec<usize>,
    accumulates: bool,
    allowed_misses: usize,
}

/// The job of the kernel that has this name, in the file that has this name.
macro_rules! job {
    ($client:expr, $name:literal) => {
        job!($client, $name, "")
    };
    ($client:expr, $name:literal, $options:expr) => {{
        let source = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", $name, ".cl"));
        $crate::job::Job::new($client, $client.build(source, $options, $name)?)
    }};
}
pub(crate) use job;

impl<'a> Job<'a> {
    pub fn new(client: &'a Client, kernel: Kernel) -> Self {
        let (inputs, global, local) = Default::default();
        Self {
            client,
            kernel,
            arguments: 0,
            inputs,
            global,
            local,
            accumulates: false,
            allowed_misses: 0,
        }
    }

    pub fn input<T: Pod>(self, data: &[T]) -> Result<Self> {
        let buffer = self.client.upload(data)?;
        self.memory(buffer)
    }

    pub fn memory(mut self, memory: impl ClMem + 'static) -> Result<Self> {
        self.arguments += 1;
        set_memory(&self.kernel, self.arguments, &memory)?;
        self.inputs.push(Box::new(memory));
        Ok(self)
    }

    pub fn value<T: Pod>(mut self, value: T) -> Result<Self> {
        self.arguments += 1;
        // SAFETY: the value is plain data, and the driver checks its size.
        unsafe { self.kernel.set_arg(self.arguments, &value) }?;
        Ok(self)
    }

    pub fn int(self, value: usize) -> Result<Self> {
        self.value(i32::try_from(value)?)
    }

    pub fn local_words(mut self, count: usize) -> Result<Self> {
        self.arguments += 1;
        // SAFETY: no pointer is passed.
        unsafe { self.kernel.set_arg_local_buffer(self.arguments, 4 * count) }?;
        Ok(self)
    }

    pub fn over(self, global: &[usize]) -> Self {
        let local = match global {
            _ if !self.client.grouped => self.local.clone(),
            [length] => vec![USUAL_GROUP.min(*length)],
            _ => USUAL_TILE.into(),
        };
        Self { global: global.into(), local, ..self }
    }

    pub fn in_groups(self, local: &[usize]) -> Self {
        Self { local: local.into(), ..self }
    }

    /// The kernel adds to its output, which must be cleared before each launch.
    pub fn accumulating(self) -> Self {
        Self { accumulates: true, ..self }
    }

    /// The kernel is chaotic: legal differences in rounding change up to 1% of its results.
    pub fn chaotic(self) -> Self {
        Self { allowed_misses: CHECKED / 100, ..self }
    }

    /// Times the kernel on an output of `count` elements, which must then match `expected`.
    pub fn expect<T: Element>(self, count: usize, expected: impl Fn(usize) -> T) -> Result<Timing> {
        let client = self.client;
        let mut output = client.upload(&vec![T::zeroed(); count])?;
        set_memory(&self.kernel, 0, &output)?;
        let launch = || {
            if self.accumulates {
                let bytes = count * size_of::<T>();
                // SAFETY: the driver copies the pattern during the call.
                unsafe { client.queue.enqueue_fill_buffer(&mut output, &[0], 0, bytes, &[]) }?;
            }
            client.launch(&self.kernel, &self.global, &self.local)
        };
        let timing = Timing::of_batches(client.budget, launch, || client.finish())?;

        let results: Vec<T> = client.read(&output)?;
        let checked = CHECKED.min(count);
        // Steps of a large prime visit every position within rows and groups.
        let places = (0..checked).map(|step| (count - 1 + step * 1_000_003) % count);
        let mut misses = places.filter(|&place| !results[place].matches(expected(place)));
        if let Some(place) = misses.nth(self.allowed_misses) {
            bail!("element {place} is {:?}, not {:?}", results[place], expected(place));
        }
        Ok(timing)
    }
}

pub trait Element: Pod + Debug + PartialEq {
    fn matches(self, expected: Self) -> bool {
        self == expected
    }
}

impl Element for u8 {}
impl Element for u32 {}

macro_rules! near {
    ($($type:ty: $tolerance:literal),*) => {$(
        impl Element for $type {
            fn matches(self, expected: Self) -> bool {
                let (value, expected) = (f64::from(self), f64::from(expected));
                (value - expected).abs() <= $tolerance * expected.abs().max(1.0)
            }
        }
    )*};
}
near!(half::f16: 1e-2, f32: 1e-4, f64: 1e-12);
