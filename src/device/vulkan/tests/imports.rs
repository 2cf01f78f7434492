//! Host memory that is also a buffer's.

use super::*;

const BYTES: u64 = 1000;

/// `BYTES` of zeros that start `offset` into a page.
fn host_at(offset: usize) -> Host {
    let whole = Host::new(vec![0; 3 * 4096]).0;
    let start = whole
        .start()
        .map_addr(|start| start.saturating_add(start.get().wrapping_neg() % 4096 + offset));
    // SAFETY: the bytes lie within `whole`, which the span keeps.
    Host(unsafe { HostSpan::new(start, BYTES as usize, Some(Arc::new(whole))) })
}

#[test]
fn only_aligned_memory_is_imported_and_only_where_memory_is_unified() -> DeviceResult<()> {
    let device = adapter().open()?;
    assert_eq!(device.adopt(host_at(128).0).is_some(), adapter().info.unified_memory);
    assert!(device.adopt(host_at(64).0).is_none());
    let switched_off = VulkanAdapter::new(adapter().gpu, Optional::all() - Optional::HOST_IMPORT);
    assert!(switched_off.unwrap().open()?.adopt(host_at(0).0).is_none());
    Ok(())
}

#[test]
fn operations_on_a_buffer_and_on_its_host_memory_keep_their_order() -> DeviceResult<()> {
    let device = adapter().open()?;
    let host = host_at(3968);
    let Some(imported) = device.adopt(host.0.clone()) else {
        assert!(!adapter().info.unified_memory);
        return Ok(());
    };
    let kernel = load(&*device, Style { guarded: true, spilled: false });
    let launch = |from, to| {
        let mut launches = step(&kernel, linear(BYTES / 4, 1), (from, 0), (to, 0));
        device.submit(launches.next().unwrap(), None)
    };
    let data = noise(BYTES, 6);
    let (first, second) = (upload(&*device, &data)?, device.allocate(BYTES)?);

    // A read into the memory, a kernel on the buffer, a write from the memory.
    device.submit(copy(Memory::Device(first.clone()), host.memory(), BYTES), None)?;
    launch(&imported, &imported)?;
    device.submit(copy(host.memory(), Memory::Device(second.clone()), BYTES), None)?;
    // A kernel that reads the buffer, then a change to the memory.
    launch(&imported, &first)?;
    device.submit(copy(Host::new(data.clone()).memory(), host.memory(), BYTES), None)?;

    assert_eq!(download(&*device, &second, BYTES)?, stepped(&data));
    assert_eq!(download(&*device, &first, BYTES)?, stepped(&stepped(&data)));
    assert_eq!(host.bytes(), data);
    Ok(())
}
