//! Random operations, checked against byte arrays and for races.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Memories 0 to 2 are buffers, and the rest are the host's.
const BUFFERS: usize = 3;
const MEMORIES: usize = 5;
const BYTES: u64 = 32 << 10;

/// A region of a memory, with the gaps after its rows and slices.
#[derive(Clone, Copy, Debug)]
struct Place {
    memory: usize,
    offset: u64,
    gaps: [u64; 2],
}

#[derive(Clone, Debug)]
enum Command {
    Copy(Place, Place, [u64; 3]),
    Fill(Place, [u64; 3], Vec<u8>),
    Step(Place, Place, u64),
    Flush,
    Poll,
    /// For the operation this many back.
    Wait(usize),
}

impl Place {
    fn pitches(self, [bytes, rows, _]: [u64; 3]) -> [u64; 2] {
        [bytes + self.gaps[0], (bytes + self.gaps[0]) * rows + self.gaps[1]]
    }

    fn region(self, memories: &[Memory], extent: [u64; 3]) -> Region {
        let [row_pitch, slice_pitch] = self.pitches(extent);
        Region {
            memory: memories[self.memory].clone(),
            offset: self.offset,
            row_pitch,
            slice_pitch,
        }
    }

    fn indices(self, extent: [u64; 3]) -> impl Iterator<Item = usize> {
        let [row, slice] = self.pitches(extent);
        let rows =
            (0..extent[2]).flat_map(move |z| (0..extent[1]).map(move |y| y * row + z * slice));
        rows.flat_map(move |start| (0..extent[0]).map(move |x| (self.offset + start + x) as usize))
    }

    fn end(self, extent: [u64; 3]) -> u64 {
        self.offset + self.pitches(extent)[1] * extent[2]
    }

    fn holds(self, extent: [u64; 3]) -> bool {
        self.end(extent) <= BYTES
    }

    fn meets(self, other: Self, extent: [u64; 3]) -> bool {
        self.memory == other.memory
            && self.offset < other.end(extent)
            && other.offset < self.end(extent)
    }
}

fn command() -> impl Strategy<Value = Command> {
    let place = |memories: usize, unit: u64| {
        let gap = || prop_oneof![Just(0u64), 0..40u64];
        let offset = prop_oneof![0..4u64, 0..BYTES / 2 / unit];
        (0..memories, offset, [gap(), gap()]).prop_map(move |(memory, offset, gaps)| Place {
            memory,
            offset: offset * unit,
            gaps,
        })
    };
    let any_place = move || prop_oneof![place(MEMORIES, 1), place(MEMORIES, 4)];
    let extent = || {
        let line = prop_oneof![1..9u64, 1..8000u64].prop_map(|bytes| [bytes, 1, 1]);
        let many_rows =
            [(1..4u64).prop_map(|words| 4 * words).boxed(), (20..40u64).boxed(), (1..5u64).boxed()];
        prop_oneof![2 => line, 2 => [1..300u64, 1..6u64, 1..5u64], 1 => many_rows]
    };
    let pattern = (0..8u32, any::<u8>()).prop_map(|(power, seed)| noise(1u64 << power, seed));
    prop_oneof![
        8 => (any_place(), any_place(), extent()).prop_map(|(a, b, extent)| Command::Copy(a, b, extent)),
        4 => (any_place(), extent(), pattern).prop_map(|(place, [bytes, rows, slices], pattern)| {
            Command::Fill(place, [bytes.next_multiple_of(pattern.len() as u64), rows, slices], pattern)
        }),
        6 => (place(BUFFERS, 4), place(BUFFERS, 4), 1..2000u64).prop_map(|(a, b, n)| Command::Step(a, b, n)),
        1 => prop_oneof![Just(Command::Flush), Just(Command::Poll), (0..4usize).prop_map(Command::Wait)],
    ]
}

fn check(
    device: &dyn Device,
    kernel: &Arc<dyn Executable>,
    commands: Vec<Command>,
) -> DeviceResult<()> {
    let mut model: Vec<_> = (0..MEMORIES).map(|index| noise(BYTES, index as u8)).collect();
    let buffers: Vec<_> =
        model[..BUFFERS].iter().map(|bytes| upload(device, bytes).unwrap()).collect();
    let hosts: Vec<_> = model[BUFFERS..].iter().cloned().map(Host::new).collect();
    let memories =
        buffers.iter().cloned().map(Memory::Device).chain(hosts.iter().map(Host::memory));
    let memories: Vec<_> = memories.collect();
    let mut tickets = vec![device.submit(Operation::Marker, None)?];
    for command in commands {
        let (operation, place, extent, bytes): (_, _, _, Vec<u8>) = match command {
            Command::Copy(from, to, extent)
                if from.holds(extent) && to.holds(extent) && !from.meets(to, extent) =>
            {
                let (source, destination) =
                    (from.region(&memories, extent), to.region(&memories, extent));
                let bytes = from.indices(extent).map(|index| model[from.memory][index]).collect();
                (Operation::Copy { source, destination, extent }, to, extent, bytes)
            }
            Command::Fill(to, extent, bytes) if to.holds(extent) => {
                let (destination, pattern) = (to.region(&memories, extent), bytes[..].into());
                (Operation::Fill { destination, extent, pattern }, to, extent, bytes)
            }
            Command::Step(from, to, items) if !from.meets(to, [4 * items, 1, 1]) => {
                let [source, destination] =
                    [from, to].map(|place| (&buffers[place.memory], place.offset));
                let launch = step(kernel, linear(items, 1), source, destination).next().unwrap();
                let bytes =
                    stepped(&model[from.memory][from.offset as usize..][..4 * items as usize]);
                (launch, to, [4 * items, 1, 1], bytes)
            }
            other => {
                match other {
                    Command::Flush => device.flush()?,
                    Command::Poll => assert!(device.poll()? <= tickets[tickets.len() - 1]),
                    Command::Wait(back) => {
                        device.wait(tickets[tickets.len().saturating_sub(back + 1)])?
                    }
                    _ => {}
                }
                continue;
            }
        };
        for (index, &byte) in place.indices(extent).zip(bytes.iter().cycle()) {
            model[place.memory][index] = byte;
        }
        tickets.push(device.submit(operation, None)?);
    }
    assert!(tickets.is_sorted_by(|a, b| a < b));
    for (index, buffer) in buffers.iter().enumerate() {
        assert!(download(device, buffer, BYTES)? == model[index], "buffer {index}");
    }
    for (index, host) in hosts.iter().enumerate() {
        assert!(host.bytes() == model[BUFFERS + index], "host memory {index}");
    }
    Ok(())
}

#[test]
fn random_operations_match_byte_arrays_and_never_race() {
    let device = open_watched(adapter()).unwrap();
    let kernel = load(&device, Style { guarded: true, spilled: false });
    let config = Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    proptest!(config, |(commands in prop::collection::vec(command(), 1..80))| {
        check(&device, &kernel, commands).unwrap();
        prop_assert_eq!(spy::with(|spy| std::mem::take(&mut spy.races)), Vec::<String>::new());
    });
}

#[test]
fn only_launches_that_conflict_get_barriers() {
    let device = open_watched(adapter()).unwrap();
    let kernel = load(&device, Style { guarded: true, spilled: false });
    let buffer = device.allocate(BYTES).unwrap();
    let barriers = |offsets: &[(u64, u64)], touches_anything| {
        let before = spy::with(|spy| spy.barriers);
        let mut last = 0;
        for &(from, to) in offsets {
            for mut operation in step(&kernel, linear(64, 64), (&buffer, from), (&buffer, to)) {
                if let Operation::Launch(launch) = &mut operation {
                    launch.touches_anything = touches_anything;
                }
                last = device.submit(operation, None).unwrap();
            }
        }
        device.wait(last).unwrap();
        spy::with(|spy| spy.barriers) - before
    };
    let apart = [(0, 256), (0, 512), (768, 1024)];
    assert_eq!(barriers(&apart, false), 0);
    assert_eq!(barriers(&apart, true), 2);
    assert_eq!(barriers(&[(0, 256), (508, 1024)], false), 1, "read after write");
    assert_eq!(barriers(&[(0, 256), (512, 0)], false), 1, "write after read");
    assert_eq!(barriers(&[(0, 256), (0, 256)], false), 1, "write after write");
}
