//! Running out of memory, and losing the device.

use std::assert_matches;

use ash::vk;

use super::super::quirks::Quirks;
use super::*;

/// Uses every kind of Vulkan object that the device makes.
fn work(device: &dyn Device) -> DeviceResult<()> {
    const BYTES: u64 = 600 << 10;
    let data = noise(BYTES, 4);
    let buffer = upload(device, &data)?;
    let kernel = load(device, Style { guarded: true, spilled: true });
    let launch = step(&kernel, linear(64, 64), (&buffer, 0), (&buffer, 0)).next().unwrap();
    device.submit(launch, Some(Arc::default()))?;
    let found = download(device, &buffer, BYTES)?;
    assert!(found[..256] == stepped(&data[..256]) && found[256..] == data[256..]);
    Ok(())
}

#[test]
fn after_any_call_fails_the_device_works_or_says_that_it_is_lost() {
    // Waiting by blocking keeps the number of calls small.
    let mut adapter = adapter();
    adapter.gpu.basics.device_type = vk::PhysicalDeviceType::CPU;
    for calls in 0.. {
        spy::with(|spy| spy.fault = Some((calls, vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)));
        let Ok(device) = open_watched(adapter.clone()) else { continue };
        let outcome = work(&device);
        if spy::with(|spy| spy.fault.take()).is_some() {
            assert!(outcome.is_ok() && calls > 40, "{outcome:?} after {calls} calls");
            break;
        }
        if let Err(DeviceError::Lost(cause)) = outcome {
            assert!(cause.contains("ERROR_OUT_OF_DEVICE_MEMORY"), "{cause}");
            let answers =
                [device.flush(), device.poll().map(drop), device.wait(1 << 40), work(&device)];
            assert!(answers.iter().all(|answer| matches!(answer, Err(DeviceError::Lost(_)))));
        } else {
            work(&device).unwrap();
        }
    }
}

#[test]
fn a_loss_after_a_submission_fails_the_wait_and_delivers_no_reads() -> DeviceResult<()> {
    let device = open_watched(adapter())?;
    let (buffer, host) = (upload(&device, &[1; 64])?, Host::new(vec![0; 64]));
    let ticket = device.submit(copy(Memory::Device(buffer), host.memory(), 64), None)?;
    // The batch is ended and submitted, and then its fence cannot be read.
    spy::with(|spy| spy.fault = Some((2, vk::Result::ERROR_DEVICE_LOST)));
    device.flush()?;
    assert_matches!(device.poll(), Err(DeviceError::Lost(cause)) if cause.contains("Fence"));
    assert_matches!(device.wait(ticket), Err(DeviceError::Lost(_)));
    drop(device);
    assert_eq!(host.bytes(), [0; 64]);
    Ok(())
}

#[test]
fn a_fence_is_not_believed_without_proof_that_its_batch_ran() -> DeviceResult<()> {
    let mut adapter = adapter();
    adapter.features.quirks.remove(Quirks::REPORTS_LOSS);
    let device = open_watched(adapter)?;
    let buffer = upload(&device, &[1; 64])?;
    assert_eq!(download(&device, &buffer, 64)?, [1; 64]);
    spy::with(|spy| spy.drops_batches = true);
    let outcome = download(&device, &buffer, 64);
    assert_matches!(outcome, Err(DeviceError::Lost(cause)) if cause.contains("had not run"));
    Ok(())
}

#[test]
fn a_loss_that_only_a_long_wait_reports_is_found() -> DeviceResult<()> {
    let device = open_watched(adapter())?;
    spy::with(|spy| spy.hides_loss = true);
    let outcome = download(&device, &upload(&device, &[1; 64])?, 64);
    assert_matches!(outcome, Err(DeviceError::Lost(cause)) if cause.contains("WaitForFences"));
    Ok(())
}

#[test]
fn a_small_buffer_is_made_where_there_is_no_room_for_a_block() -> DeviceResult<()> {
    let device = open_watched(adapter())?;
    spy::with(|spy| spy.largest_allocation = Some(1 << 20));
    assert_eq!(download(&device, &upload(&device, &[1; 64])?, 64)?, [1; 64]);
    Ok(())
}

#[test]
fn a_long_launch_is_cut_into_batches_that_a_watchdog_allows() -> DeviceResult<()> {
    const ITEMS: u64 = 1 << 22;
    let mut adapter = adapter();
    adapter.info.compute_units = 1;
    let device = open_watched(adapter)?;
    let data = noise(4 * ITEMS, 5);
    let code = Code::Vulkan(shader::step(Style { guarded: true, spilled: false }));
    for (instruction_count, has_loops, batches) in
        [(10, false, 1), (1 << 16, false, 4), (10, true, 2)]
    {
        let buffer = upload(&device, &data)?;
        device.wait(device.submit(Operation::Marker, None)?)?;
        let kernel = KernelInfo { instruction_count, has_loops, ..Default::default() };
        let (kernel, before) = (device.load(&kernel, &code)?, spy::with(|spy| spy.submissions));
        let mut launches = step(&kernel, linear(ITEMS, 256), (&buffer, 0), (&buffer, 0));
        device.wait(device.submit(launches.next().unwrap(), None)?)?;
        assert_eq!(spy::with(|spy| spy.submissions) - before, batches);
        assert!(download(&device, &buffer, 4 * ITEMS)? == stepped(&data));
    }
    Ok(())
}

#[test]
fn memory_held_by_unfinished_work_is_reclaimed_before_an_allocation_fails() -> DeviceResult<()> {
    const BYTES: u64 = 1 << 20;
    let mut adapter = adapter();
    adapter.info.memory_bytes = 2 * BYTES;
    let device = adapter.open()?;
    for _ in 0..10 {
        let buffer = Memory::Device(device.allocate(BYTES)?);
        device.submit(copy(Host::new(vec![0; 4]).memory(), buffer, 4), None)?;
    }
    let _all = device.allocate(2 * BYTES)?;
    for bytes in [1, u64::MAX] {
        assert!(matches!(device.allocate(bytes), Err(DeviceError::OutOfDeviceMemory(_))));
    }
    Ok(())
}

#[test]
fn switches_turn_features_off_and_refuse_unknown_names() {
    let target = |names: &[&str]| {
        let names: Vec<_> = names.iter().map(|&name| name.to_owned()).collect();
        let adapter = VulkanAdapter::new(adapter().gpu, Optional::without(&names)?)?;
        work(&*adapter.clone().open().unwrap()).unwrap();
        Ok::<_, String>((adapter.features.variant.int16, adapter.info.target.has("cl_khr_fp64")))
    };
    assert_eq!(target(&[]), Ok((true, true)));
    assert_eq!(target(&["float64"]), Ok((true, false)));
    assert_eq!(target(&["all"]), Ok((false, false)));
    assert!(target(&["float63"]).unwrap_err().contains("`float63`"));
}
