//! Operations that are large, many or timed.

use std::sync::atomic::Ordering;

use super::super::groups;
use super::*;

/// Buffers are compared without being printed.
macro_rules! assert_same {
    ($found:expr, $expected:expr $(, $context:expr)?) => {{
        let (found, expected): (&[u8], &[u8]) = (&$found, &$expected);
        let first = || found.iter().zip(expected).position(|(a, b)| a != b);
        assert!(found == expected, "first difference at {:?} {:?}", first(), ($($context)?));
    }};
}

#[test]
fn transfers_larger_than_the_staging_ring_arrive_in_order() -> DeviceResult<()> {
    const BYTES: u64 = (70 << 20) + 3;
    let device = adapter().open()?;
    let data = noise(1_000_003, 0).repeat(74)[..BYTES as usize].to_vec();
    let first = Memory::Device(upload(&*device, &data)?);
    let (between, second) = (Host::new(vec![0; BYTES as usize]), device.allocate(BYTES)?);
    device.submit(copy(first, between.memory(), BYTES), None)?;
    device.submit(copy(between.memory(), Memory::Device(second.clone()), BYTES), None)?;
    assert_same!(download(&*device, &second, BYTES)?, data);
    Ok(())
}

#[test]
fn rectangles_cut_into_pieces_keep_their_gaps() -> DeviceResult<()> {
    let devices =
        [adapter().open()?, VulkanAdapter::new(adapter().gpu, Optional::empty()).unwrap().open()?];
    let cases =
        [([3, 2100, 2], 1), ([700, 1000, 2], 4), ([640, 100, 20], 16), ([600_000, 2, 1], 1)];
    for (device, (extent, gap)) in
        cases.into_iter().flat_map(|case| devices.iter().map(move |device| (&**device, case)))
    {
        let [bytes, rows, slices] = extent;
        let (row_pitch, slice_pitch) = (bytes + gap, (bytes + gap) * rows + gap);
        let size = slice_pitch * slices + gap;
        let pitched = |memory| Region { memory, offset: gap, row_pitch, slice_pitch };
        let (data, back) = (Host::new(noise(size, 1)), Host::new(vec![0; size as usize]));
        let storage = upload(device, &vec![0; size as usize])?;
        let on_device = || Memory::Device(storage.clone());
        for (from, to) in [(data.memory(), on_device()), (on_device(), back.memory())] {
            device.submit(
                Operation::Copy { source: pitched(from), destination: pitched(to), extent },
                None,
            )?;
        }
        let mut expected = vec![0; size as usize];
        for row in 0..rows * slices {
            let start = (gap + row % rows * row_pitch + row / rows * slice_pitch) as usize;
            expected[start..][..bytes as usize]
                .copy_from_slice(&data.bytes()[start..][..bytes as usize]);
        }
        assert_same!(download(device, &storage, size)?, expected, extent);
        assert_same!(back.bytes(), expected, extent);
    }
    Ok(())
}

#[test]
fn large_copies_keep_their_edges_at_every_alignment() -> DeviceResult<()> {
    const BYTES: u64 = (17 << 20) + 7;
    let mut adapter = adapter();
    adapter.gpu.basics.device_type = ash::vk::PhysicalDeviceType::DISCRETE_GPU;
    let device = adapter.open()?;
    let data = noise(1_000_003, 5).repeat(18);
    let from = upload(&*device, &data)?;
    for offset in [1, 4, 16] {
        let to = upload(&*device, &vec![0; BYTES as usize + 32])?;
        let (source, destination) =
            (line(Memory::Device(from.clone()), offset), line(Memory::Device(to.clone()), 16));
        device.submit(Operation::Copy { source, destination, extent: [BYTES, 1, 1] }, None)?;
        let expected = [&[0; 16], &data[offset as usize..][..BYTES as usize], &[0; 16]].concat();
        assert_same!(download(&*device, &to, BYTES + 32)?, expected, offset);
    }
    Ok(())
}

#[test]
fn long_fills_repeat_every_pattern() -> DeviceResult<()> {
    const BYTES: u64 = 128 * 5001;
    let device = open_watched(adapter())?;
    for pattern in (0..8).map(|power| noise(1 << power, 2)).chain([vec![7; 16]]) {
        let storage = upload(&device, &vec![0; BYTES as usize + 2])?;
        let destination = line(Memory::Device(storage.clone()), 1);
        device.submit(
            Operation::Fill { destination, extent: [BYTES, 1, 1], pattern: pattern[..].into() },
            None,
        )?;
        let expected = [vec![0], pattern.repeat(BYTES as usize / pattern.len()), vec![0]].concat();
        assert_same!(download(&device, &storage, BYTES + 2)?, expected, pattern.len());
    }
    assert_eq!(spy::with(|spy| spy.races.clone()), [""; 0]);
    Ok(())
}

#[test]
fn launches_run_each_work_item_once_when_split_or_cut_anew() -> DeviceResult<()> {
    let mut adapter = adapter();
    adapter.gpu.basics.limits.max_compute_work_group_count = [5, 3, 2];
    let device = adapter.open()?;
    let ranges = [([1009, 1, 1], [1, 1, 1]), ([37, 29, 11], [4, 4, 2]), ([1, 300, 2], [1, 3, 1])];
    for (guarded, spilled) in [(false, false), (true, false), (true, true)] {
        let kernel = load(&*device, Style { guarded, spilled });
        for (global_size, group_size) in ranges {
            let bytes = 4 * global_size.iter().product::<u64>();
            let data = noise(bytes + 1024, 3);
            let buffer = upload(&*device, &data)?;
            let range = NdRange { dimensions: 3, offset: [0; 3], global_size, group_size };
            for launch in step(&kernel, range, (&buffer, 0), (&buffer, 0)) {
                device.submit(launch, None)?;
            }
            let (inside, outside) = data.split_at(bytes as usize);
            let expected = [&stepped(inside), outside].concat();
            assert_same!(
                download(&*device, &buffer, bytes + 1024)?,
                expected,
                (guarded, spilled, range)
            );
        }
    }
    Ok(())
}

#[test]
fn a_long_chain_is_gathered_and_reuses_its_spilled_inputs() -> DeviceResult<()> {
    const LAUNCHES: usize = 20_000;
    let device = open_watched(adapter())?;
    let kernel = load(&device, Style { guarded: true, spilled: true });
    let buffer = upload(&device, &[0; 12])?;
    let mut expected = vec![0; 12];
    for index in 0..LAUNCHES {
        let (place, at) = ((&buffer, 4 * (index % 3) as u64), 4 * (index % 3));
        device.submit(step(&kernel, linear(1, 1), place, place).next().unwrap(), None)?;
        let word = stepped(&expected[at..at + 4]);
        expected[at..at + 4].copy_from_slice(&word);
    }
    assert_eq!(download(&device, &buffer, 12)?, expected);
    assert!(spy::with(|spy| spy.submissions) < LAUNCHES / 7);
    assert_eq!(spy::with(|spy| spy.pipelines), 1);
    Ok(())
}

#[test]
fn chosen_groups_divide_the_range_and_fill_their_lanes() {
    let mut info = adapter().info;
    (info.compute_units, info.preferred_group_multiple) = (100, 32);
    (info.largest_group, info.largest_group_sizes) = (1024, [1024, 1024, 64]);
    let cases = [
        ([1 << 20, 1, 1], [256, 1, 1]),
        ([4096, 1, 1], [32, 1, 1]),
        ([1_000_000, 1, 1], [160, 1, 1]),
        ([1920, 1080, 1], [32, 8, 1]),
        ([1, 1, 1 << 20], [1, 1, 64]),
        ([1_000_003, 1, 1], [1, 1, 1]),
        ([3, 1, 1], [3, 1, 1]),
    ];
    for (range, group) in cases {
        assert_eq!(groups::dividing(&info, range), group, "{range:?}");
    }
    assert_eq!(groups::free(&info, 100, [1_000_003, 1, 1], [1, 1, 1]), [256, 1, 1]);
    assert_eq!(groups::free(&info, 100, [1024, 1024, 1], [16, 16, 1]), [16, 16, 1]);
    for (items, asked) in [(1, 1), (4096, 32), (1 << 20, 256)] {
        assert_eq!(groups::free(&info, 50_000, [items, 1, 1], [asked, 1, 1]), [64, 1, 1]);
    }
}

#[test]
fn timings_are_in_order_and_between_submission_and_completion() -> DeviceResult<()> {
    let device = adapter().open()?;
    let kernel = load(&*device, Style::default());
    let buffer = upload(&*device, &[0; 4096])?;
    let mut timed = Vec::new();
    let mut last = 0;
    for index in 0..1000 {
        let launch = step(&kernel, linear(1024, 64), (&buffer, 0), (&buffer, 0)).next().unwrap();
        let operation = if index % 2 == 0 { launch } else { Operation::Marker };
        let timing = Arc::new(Timing::default());
        timed.push((now(), timing.clone()));
        last = device.submit(operation, Some(timing))?;
    }
    device.wait(last)?;
    let (finished, mut previous, mut busy) = (now(), 0, 0);
    for (submitted, timing) in timed {
        let [start, end] = [&timing.start, &timing.end].map(|time| time.load(Ordering::Relaxed));
        assert!([submitted.max(previous), start, end, finished].is_sorted(), "{timing:?}");
        (previous, busy) = (end, busy + end - start);
    }
    assert!(busy > 0);
    Ok(())
}

#[test]
fn polling_alone_completes_work_and_releases_its_memory() -> DeviceResult<()> {
    let device = adapter().open()?;
    let (buffer, host) = (upload(&*device, &[5; 64])?, Host::new(vec![0; 64]));
    let held = Arc::downgrade(&buffer);
    let ticket = device.submit(copy(Memory::Device(buffer), host.memory(), 64), None)?;
    assert!(held.strong_count() > 0);
    while device.poll()? < ticket {
        std::thread::yield_now();
    }
    assert_eq!((host.bytes(), held.strong_count()), (&[5; 64][..], 0));
    Ok(())
}

#[test]
fn threads_share_a_device() -> DeviceResult<()> {
    let device = adapter().open()?;
    let kernel = load(&*device, Style { guarded: true, spilled: true });
    let work = |seed: u8| -> DeviceResult<()> {
        for items in (1..40).map(|round| round * 101) {
            let data = noise(4 * items, seed);
            let (from, to) = (upload(&*device, &data)?, device.allocate(4 * items)?);
            let launch = step(&kernel, linear(items, 1), (&from, 0), (&to, 0)).next().unwrap();
            device.submit(launch, Some(Arc::default()))?;
            device.poll()?;
            assert_same!(download(&*device, &to, 4 * items)?, stepped(&data));
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..8).map(|seed| scope.spawn(move || work(seed))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
#[ignore = "needs sparse binding, which lavapipe 22 lacks"]
fn a_buffer_may_span_many_allocations() -> DeviceResult<()> {
    const BYTES: u64 = (5 << 20) + 512;
    let mut adapter = adapter();
    assert!(adapter.features.largest_sparse_buffer.is_some());
    adapter.features.largest_memory = 1 << 20;
    let (device, data) = (adapter.open()?, noise(BYTES, 7));
    let buffer = upload(&*device, &data)?;
    let kernel = load(&*device, Style { guarded: true, spilled: false });
    for launch in step(&kernel, linear(BYTES / 4, 64), (&buffer, 0), (&buffer, 0)) {
        device.submit(launch, None)?;
    }
    assert!(download(&*device, &buffer, BYTES)? == stepped(&data));
    Ok(())
}

#[test]
fn threads_that_wait_at_once_reuse_their_command_buffers() {
    const THREADS: usize = 8;
    let device = open_watched(adapter()).unwrap();
    let work = || {
        let storage = upload(&device, &[7; 64]).unwrap();
        (0..1000).for_each(|_| assert_eq!(download(&device, &storage, 64).unwrap(), [7; 64]));
    };
    std::thread::scope(|scope| (0..THREADS).for_each(|_| _ = scope.spawn(work)));
    let made = spy::with(|spy| spy.command_buffers);
    assert!(made <= 4 * THREADS, "{made} command buffers");
}
