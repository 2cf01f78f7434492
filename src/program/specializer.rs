//! Compiles a hot kernel again, in the background, for the range and the integer arguments that its
//! launches keep having. The results are the same to the bit, so launches switch when it is ready.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use scoria_interface::{KernelInfo, KnownWord, VariantKey};

use crate::device::{Device, Executable, RangePart, volume};
use crate::process::PerProcess;
use crate::process::sync::Mutex;
use crate::settings::{Specialize, settings};
use crate::{Result, compiler, ensure, error};

/// A kernel is hot after this many launches over one range, or after a few of so many work-items.
const HOT_LAUNCHES: u64 = 256;
const HOT_ITEMS: u64 = 1 << 18;
const FEWEST_LAUNCHES: u64 = 4;

/// Each attempt needs a streak four times as long as the one before, as the last guess was wrong.
const MOST_ATTEMPTS: usize = 4;

/// One kernel is compiled at a time, to leave the application its cores.
static IS_BUSY: PerProcess<AtomicBool> = PerProcess::new();

/// A launch of one part, as far as it matters here.
#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    pub shape: Shape,
    pub block: &'a [u8],
}

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub global_size: [u64; 3],
    pub group_size: [u32; 3],
    pub local_bytes: u32,
}

/// What a series of launches have in common.
#[derive(Clone)]
struct Habit {
    shape: Shape,
    words: Vec<KnownWord>,
}

/// The specialised forms of one variant.
#[derive(Default)]
pub struct Specializer(Mutex<State>);

#[derive(Default)]
struct State {
    attempts: Vec<(Habit, Arc<Outcome>)>,
    streak: Option<Streak>,
}

/// The latest launches that matched no attempt.
struct Streak {
    habit: Habit,
    launches: u64,
    start: Instant,
}

/// It stays empty if the attempt fails.
type Outcome = OnceLock<Arc<dyn Executable>>;

impl Sighting<'_> {
    fn word(&self, offset: u32) -> KnownWord {
        let bytes = self.block[offset as usize..].first_chunk().expect("the word is in the block");
        KnownWord { offset, value: u32::from_le_bytes(*bytes) }
    }

    fn has(&self, word: &KnownWord) -> bool {
        self.word(word.offset) == *word
    }
}

impl Specializer {
    /// Notes a launch of the variant `key`, and gives better code for it if that is ready.
    pub fn code(
        &self,
        launch: Sighting,
        kernel: &KernelInfo,
        key: &VariantKey,
        device: &Arc<dyn Device>,
    ) -> Option<Arc<dyn Executable>> {
        let telling = kernel.telling_words.as_ref()?;
        let delay = match settings().specialize {
            Specialize::Never => return None,
            Specialize::Hot => Some(device.specialization_delay()?),
            Specialize::Always => None,
        };
        let State { attempts, streak } = &mut *self.0.lock();
        let fits = |habit: &Habit| {
            habit.shape == launch.shape && habit.words.iter().all(|word| launch.has(word))
        };
        if let Some((_, outcome)) = attempts.iter().find(|(habit, _)| fits(habit)) {
            return outcome.get().cloned();
        }
        if attempts.len() == MOST_ATTEMPTS {
            return None;
        }

        streak.take_if(|streak| streak.habit.shape != launch.shape);
        let Streak { habit, launches, start } = streak.get_or_insert_with(|| {
            let words = telling.iter().map(|&offset| launch.word(offset)).collect();
            Streak {
                habit: Habit { shape: launch.shape, words },
                launches: 0,
                start: Instant::now(),
            }
        });
        habit.words.retain(|word| launch.has(word));
        *launches += 1;
        let needed =
            (HOT_ITEMS / volume(launch.shape.global_size)).clamp(FEWEST_LAUNCHES, HOT_LAUNCHES);
        let is_hot =
            |delay| *launches >= needed << (2 * attempts.len()) && start.elapsed() >= delay;
        if delay.is_some_and(|delay| !is_hot(delay) || IS_BUSY.get().swap(true, Ordering::Acquire))
        {
            return None;
        }

        let habit = streak.take()?.habit;
        let outcome = Arc::<Outcome>::default();
        let job = Job::new(&habit, kernel, key, device, &outcome);
        attempts.push((habit, outcome.clone()));
        if delay.is_none() {
            job.run();
        } else {
            job.start();
        }
        outcome.get().cloned()
    }
}

struct Job {
    kernel: KernelInfo,
    key: VariantKey,
    shape: Shape,
    device: Arc<dyn Device>,
    outcome: Arc<Outcome>,
}

impl Job {
    fn new(
        habit: &Habit,
        kernel: &KernelInfo,
        key: &VariantKey,
        device: &Arc<dyn Device>,
        outcome: &Arc<Outcome>,
    ) -> Self {
        let mut key = VariantKey { global_size: Some(habit.shape.global_size), ..key.clone() };
        key.known_words.extend(&habit.words);
        let (kernel, device, outcome) = (kernel.clone(), device.clone(), outcome.clone());
        Self { kernel, key, shape: habit.shape, device, outcome }
    }

    fn start(self) {
        let body = move || {
            self.run();
            IS_BUSY.get().store(false, Ordering::Release);
        };
        if crate::process::spawn("scoria-tune", body).is_err() {
            IS_BUSY.get().store(false, Ordering::Release);
        }
    }

    fn run(self) {
        let name = &self.kernel.name;
        match self.compile() {
            Ok(code) => {
                self.outcome.get_or_init(|| code);
                tracing::debug!("specialised {name} for {:?}", self.key.known_words);
            }
            Err(error) => tracing::info!("{name} stays as it is: {error}"),
        }
    }

    fn compile(&self) -> Result<Arc<dyn Executable>> {
        let code = compiler::generate(&self.kernel.ir, &self.key, compiler::Urgency::Background)
            .map_err(|failure| error!(OutOfResources, "{failure}"))?;
        // An application that has released everything may be about to fork.
        ensure!(Arc::strong_count(&self.outcome) > 1, InvalidProgram, "its program is gone");
        let executable = self.device.load(&self.kernel, &code)?;
        let Shape { global_size, group_size, local_bytes } = self.shape;
        let groups = std::array::from_fn(|d| global_size[d] / u64::from(group_size[d]));
        let part = RangePart { first_global_id: [0; 3], first_group: [0; 3], groups, group_size };
        self.device.prepare(&*executable, &part, local_bytes)?;
        Ok(executable)
    }
}
