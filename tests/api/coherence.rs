//! Random commands over overlapping sub-buffers, two devices and four queues, against a plain
//! array of bytes. A command waits only for those whose bytes conflict with its own.

use std::ops::Range;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use scoria_tests::commands::*;
use scoria_tests::prelude::*;
use scoria_tests::{Argument, enqueue};

/// A multiple of every device's alignment.
const UNIT: usize = 4096;
/// The parent, then its sub-buffers.
const VIEWS: [Range<usize>; 5] =
    [0..4 * UNIT, 0..UNIT + 7, UNIT..3 * UNIT, 2 * UNIT..4 * UNIT - 1, 3 * UNIT..3 * UNIT + 300];
const PITCH: usize = 16;
const SOURCE: &str =
    "kernel void stir(global uchar *x) { x[get_global_id(0)] += get_global_id(0) + 1; }";

/// Some bytes of one view.
#[derive(Clone, Debug)]
struct Part {
    view: usize,
    bytes: Range<usize>,
}

impl Part {
    fn in_parent(&self) -> Range<usize> {
        let origin = VIEWS[self.view].start;
        origin + self.bytes.start..origin + self.bytes.end
    }

    fn whole_view(&self) -> Self {
        Self { view: self.view, bytes: 0..VIEWS[self.view].len() }
    }
}

#[derive(Clone, Debug)]
enum Action {
    Write(u8),
    /// Writes the first byte of every [`PITCH`].
    WriteColumn(u8),
    Fill(u8),
    Read,
    CopyTo(Part),
    Map(cl_map_flags, u8),
    Migrate(cl_mem_migration_flags),
    Launch,
    /// Holds back the queue's later commands.
    CloseGate,
    OpenGates,
}

fn part() -> impl Strategy<Value = Part> {
    (0..VIEWS.len()).prop_flat_map(|view| {
        [0..VIEWS[view].len(), 0..VIEWS[view].len()]
            .prop_map(move |[a, b]| Part { view, bytes: a.min(b)..a.max(b) + 1 })
    })
}

fn action() -> impl Strategy<Value = Action> {
    let map_flags = vec![CL_MAP_READ, CL_MAP_WRITE, CL_MAP_WRITE_INVALIDATE_REGION];
    prop_oneof![
        any::<u8>().prop_map(Action::Write),
        any::<u8>().prop_map(Action::WriteColumn),
        any::<u8>().prop_map(Action::Fill),
        Just(Action::Read),
        part().prop_map(Action::CopyTo),
        (prop::sample::select(map_flags), any::<u8>())
            .prop_map(|(flags, value)| Action::Map(flags, value)),
        prop_oneof![Just(0), Just(CL_MIGRATE_MEM_OBJECT_HOST)].prop_map(Action::Migrate),
        Just(Action::Launch),
        prop_oneof![Just(Action::CloseGate), Just(Action::OpenGates)],
    ]
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

fn ramp(first: u8, length: usize) -> Vec<u8> {
    (0..length).map(|index| first.wrapping_add((index % 251) as u8)).collect()
}

struct Run<'a> {
    context: cl_context,
    kernel: &'a opencl3::kernel::Kernel,
    views: Vec<cl_mem>,
    model: Vec<u8>,
    /// The bytes that each command has used, and whether it wrote them.
    history: Vec<(Range<usize>, bool, cl_event)>,
    gates: Vec<cl_event>,
    /// The host memory of each transfer, and what it must hold in the end.
    transfers: Vec<(Vec<u8>, Vec<u8>)>,
}

impl Run<'_> {
    /// Enqueues a command behind those that conflict with its `uses`.
    fn command(&mut self, uses: &[(&Part, bool)], enqueue: impl FnOnce(&[cl_event]) -> Made) {
        let conflicts = |(bytes, wrote, _): &&(_, bool, _)| {
            uses.iter()
                .any(|(part, writes)| (*wrote || *writes) && overlap(bytes, &part.in_parent()))
        };
        let waits: Vec<_> = self.history.iter().filter(conflicts).map(|used| used.2).collect();
        let event = enqueue(&waits).unwrap();
        self.history.extend(uses.iter().map(|(part, writes)| (part.in_parent(), *writes, event)));
    }

    fn open_gates(&mut self) {
        self.gates.drain(..).rev().for_each(|gate| set_status(gate, CL_COMPLETE));
    }

    fn step(&mut self, queue: Queue, part: &Part, action: &Action) {
        let (memory, bytes, modelled) =
            (self.views[part.view], part.bytes.clone(), part.in_parent());
        match *action {
            Action::Write(first) => {
                let data = ramp(first, bytes.len());
                self.command(&[(part, true)], |waits| {
                    queue.write(memory, bytes.start, &data, waits)
                });
                self.model[modelled].copy_from_slice(&data);
                self.transfers.push((data, ramp(first, bytes.len())));
            }
            Action::WriteColumn(first) => {
                let data = ramp(first, bytes.len().div_ceil(PITCH));
                let corners = [[bytes.start, 0, 0], [0; 3], [1, data.len(), 1]];
                let ([a, b, extent], host) =
                    (corners.each_ref().map(|xyz| xyz.as_ptr()), data.as_ptr().cast());
                self.command(&[(part, true)], |waits| {
                    enqueue!(
                        clEnqueueWriteBufferRect(
                            queue.0, memory, 0, a, b, extent, PITCH, 0, 0, 0, host
                        ),
                        waits
                    )
                });
                self.model[modelled]
                    .iter_mut()
                    .step_by(PITCH)
                    .zip(&data)
                    .for_each(|(to, from)| *to = *from);
                let expected = data.clone();
                self.transfers.push((data, expected));
            }
            Action::Fill(value) => {
                self.command(&[(part, true)], |waits| queue.fill(memory, &[value], bytes, waits));
                self.model[modelled].fill(value);
            }
            Action::Read => {
                let mut data = vec![0; bytes.len()];
                self.command(&[(part, false)], |waits| {
                    queue.read(memory, bytes.start, &mut data, waits)
                });
                self.transfers.push((data, self.model[modelled].to_vec()));
            }
            Action::CopyTo(ref to) => self.copy(queue, part, to),
            Action::Map(flags, value) => self.map(queue, part, flags, value),
            Action::Migrate(flags) => {
                self.command(&[(&part.whole_view(), false)], |waits| {
                    queue.migrate(memory, flags, waits)
                });
            }
            Action::Launch => {
                assert_eq!(memory.set(self.kernel, 0), CL_SUCCESS);
                let (kernel, size) = (self.kernel.get(), bytes.len());
                self.command(&[(&part.whole_view(), true)], |waits| {
                    enqueue!(
                        clEnqueueNDRangeKernel(queue.0, kernel, 1, &bytes.start, &size, &1),
                        waits
                    )
                });
                for (byte, id) in self.model[modelled].iter_mut().zip(bytes) {
                    *byte = byte.wrapping_add((id + 1) as u8);
                }
            }
            Action::CloseGate => {
                self.gates.push(user_event(self.context));
                queue.barrier(&self.gates[self.gates.len() - 1..]).unwrap();
            }
            Action::OpenGates => self.open_gates(),
        }
    }

    fn copy(&mut self, queue: Queue, from: &Part, to: &Part) {
        let length = from.bytes.len().min(to.bytes.len());
        let [from, to] = [from, to]
            .map(|part| Part { bytes: part.bytes.start..part.bytes.start + length, ..*part });
        let (source, destination) = (self.views[from.view], self.views[to.view]);
        let copy = |waits: &[_]| {
            queue.copy(source, from.bytes.clone(), destination, to.bytes.start, waits)
        };
        if overlap(&from.in_parent(), &to.in_parent()) {
            return assert_eq!(copy(&[]), Err(CL_MEM_COPY_OVERLAP));
        }
        self.command(&[(&from, false), (&to, true)], copy);
        self.model.copy_within(from.in_parent(), to.in_parent().start);
    }

    fn map(&mut self, queue: Queue, part: &Part, flags: cl_map_flags, value: u8) {
        self.open_gates();
        let (memory, before) = (self.views[part.view], self.model[part.in_parent()].to_vec());
        let change = |bytes: &mut [u8]| match flags {
            CL_MAP_READ => {}
            CL_MAP_WRITE => bytes[0] = value,
            _ => bytes.fill(value),
        };
        self.command(&[(part, flags != CL_MAP_READ)], |waits| {
            let mapped = queue.map(memory, flags, part.bytes.clone(), waits)?;
            assert!(flags == CL_MAP_WRITE_INVALIDATE_REGION || *mapped == before, "a map is wrong");
            change(mapped);
            queue.unmap(memory, mapped)
        });
        change(&mut self.model[part.in_parent()]);
    }
}

fn check_against_the_model(devices: &[cl_device_id]) {
    let context = context_of(devices);
    let queues = [0, 1, 2, 3].map(|index| {
        Queue::new(context, devices[index % devices.len()], [IN_ORDER, OUT_OF_ORDER][index / 2])
    });
    let program =
        create!(clCreateProgramWithSource(context, 1, &SOURCE.as_ptr().cast(), &SOURCE.len()))
            .unwrap();
    assert_eq!(cl!(clBuildProgram(program, 0, null(), null(), None, null_mut())), CL_SUCCESS);
    let kernel =
        opencl3::kernel::Kernel::new(create!(clCreateKernel(program, c"stir".as_ptr())).unwrap());

    let flags = prop::sample::select(vec![
        CL_MEM_COPY_HOST_PTR,
        CL_MEM_USE_HOST_PTR,
        CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR,
    ]);
    // Devices work in place only on memory that is aligned.
    let misalignment = prop::sample::select(vec![0, 128, 1]);
    let steps = prop::collection::vec((0..queues.len(), part(), action()), 1..80);
    let config = Config {
        cases: 60,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(
        &(flags, misalignment, steps),
        |(flags, misalignment, steps)| {
            let mut pages = ramp(0, VIEWS[0].len() + 2 * UNIT);
            let start = pages.as_ptr().align_offset(UNIT) + misalignment;
            let host = &mut pages[start..][VIEWS[0].clone()];
            let parent = buffer_from(context, flags, host);
            let parts =
                VIEWS[1..].iter().map(|bytes| sub_buffer(parent, 0, bytes.clone()).unwrap());
            let mut run = Run {
                context,
                kernel: &kernel,
                views: std::iter::once(parent).chain(parts).collect(),
                model: host.to_vec(),
                history: Vec::new(),
                gates: Vec::new(),
                transfers: Vec::new(),
            };
            steps.iter().for_each(|(queue, part, action)| run.step(queues[*queue], part, action));
            run.open_gates();
            queues.iter().for_each(|queue| queue.finish());
            prop_assert!(run.history.iter().all(|used| status(used.2) == CL_COMPLETE));
            prop_assert!(
                run.transfers.iter().all(|(got, expected)| got == expected),
                "a read is wrong"
            );
            prop_assert!(queues.iter().all(|queue| queue.contents(parent) == run.model));
            Ok(())
        },
    );
    outcome.unwrap();
}

#[test]
fn two_devices_match_the_model() {
    in_child(|| check_against_the_model(&both_devices()));
}

#[test]
fn one_device_matches_the_model() {
    on_each_device(|cl| check_against_the_model(&[cl.device.id()]));
}
