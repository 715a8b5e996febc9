//! The versions and attributes that applications check before they start.

use crate::support::*;

#[test]
fn the_version_is_6_5_on_a_recent_driver() -> Result {
    assert_eq!(library().version()?, 60500);
    let major: u32 = library().global_attribute(GlobalAttribute::DRIVER_VERSION_MAJOR)?;
    let minor: u32 = library().global_attribute(GlobalAttribute::DRIVER_VERSION_MINOR)?;
    assert!((major, minor) >= (435, 80), "{major}.{minor}");
    Ok(())
}

#[test]
fn every_device_answers_what_applications_ask() -> Result {
    let optix = library();
    let count = optix.device_count()? as i32;
    assert!(count >= 1);
    for device in 0..count {
        let number = |attribute| optix.device_attribute::<i32>(device, attribute);
        assert!(!optix.device_name(device)?.is_empty());
        assert!(
            optix.device_attribute::<[u8; 13]>(device, DeviceAttribute::PCI_BUS_ID)?.contains(&0)
        );
        assert!(
            optix.device_attribute::<[i32; 2]>(device, DeviceAttribute::COMPUTE_CAPABILITY)?
                >= [5, 0]
        );
        assert!(optix.device_attribute::<u64>(device, DeviceAttribute::TOTAL_MEMORY)? > 0);
        for attribute in [
            DeviceAttribute::CLOCK_RATE,
            DeviceAttribute::MAX_THREADS_PER_BLOCK,
            DeviceAttribute::MULTIPROCESSOR_COUNT,
            DeviceAttribute::MAX_HARDWARE_TEXTURE_COUNT,
        ] {
            assert!(number(attribute)? > 0, "{attribute:?}");
        }
        for attribute in [DeviceAttribute::EXECUTION_TIMEOUT_ENABLED, DeviceAttribute::TCC_DRIVER] {
            assert!([0, 1].contains(&number(attribute)?), "{attribute:?}");
        }
        assert!(number(DeviceAttribute::CUDA_DEVICE_ORDINAL)? >= 0);
        assert!([0, 10].contains(&number(DeviceAttribute::RTCORE_VERSION)?));

        let mut list = vec![-1; count as usize + 1];
        // SAFETY: `list` has the size that is passed.
        let code = unsafe {
            (optix.api.device_get_attribute)(
                device,
                DeviceAttribute::COMPATIBLE_DEVICES,
                size_of_val(&*list),
                list.as_mut_ptr().cast(),
            )
        };
        assert_eq!(code, Code::SUCCESS);
        assert!(list[1..=list[0] as usize].contains(&device), "{list:?}");
    }
    Ok(())
}

#[test]
fn a_wrong_size_ordinal_or_attribute_is_refused() -> Result {
    let optix = library();
    assert_fails(
        optix.device_attribute::<u32>(0, DeviceAttribute::TOTAL_MEMORY),
        Code::INVALID_VALUE,
    );
    assert_fails(
        optix.device_attribute::<u64>(0, DeviceAttribute::CLOCK_RATE),
        Code::INVALID_VALUE,
    );
    assert_fails(optix.device_attribute::<u32>(0, DeviceAttribute(999)), Code::INVALID_VALUE);
    for ordinal in [-1, optix.device_count()? as i32] {
        assert_fails(optix.device_name(ordinal), Code::INVALID_VALUE);
    }
    assert_fails(
        optix.global_attribute::<u32>(GlobalAttribute(999)),
        Code::INVALID_GLOBAL_ATTRIBUTE,
    );
    assert_fails(
        optix.set_global_attribute(GlobalAttribute(999), 1),
        Code::INVALID_GLOBAL_ATTRIBUTE,
    );
    Ok(())
}

#[test]
fn both_execution_modes_behave_alike() -> Result {
    in_own_process(|| {
        for mode in [0, 1] {
            library().set_global_attribute(GlobalAttribute::ENABLE_RTX, mode)?;
            assert_eq!(library().global_attribute::<i32>(GlobalAttribute::ENABLE_RTX)?, mode);
            Rig::base_scene()?.trace(RAY)?.assert_base_hit();
        }
        Ok(())
    })
}

#[test]
fn a_context_uses_all_devices_until_told_otherwise() -> Result {
    let rig = Rig::base_scene()?;
    let count = library().device_count()? as i32;
    assert_each_eq(&rig.devices()?, 0..count);
    assert!(rig.set_devices(&[count]).is_err());
    rig.set_devices(&[0])?;
    assert_eq!(rig.devices()?, [0]);
    rig.trace(RAY)?.assert_base_hit();
    Ok(())
}

#[test]
fn context_attributes_can_be_read() -> Result {
    let context = library().context()?;
    assert!(context.attribute::<i32>(ContextAttribute::MAX_TEXTURE_COUNT)? > 0);
    assert!(context.attribute::<i32>(ContextAttribute::CPU_NUM_THREADS)? > 0);
    assert!(context.attribute::<usize>(ContextAttribute::AVAILABLE_DEVICE_MEMORY)? > 0);
    assert_eq!(context.attribute::<i32>(ContextAttribute::MAX_CONCURRENT_LAUNCHES)?, 2);
    assert_eq!(context.attribute::<i32>(ContextAttribute::GPU_PAGING_ACTIVE)?, 0);
    assert!([0, 1].contains(&context.attribute::<i32>(ContextAttribute::GPU_PAGING_FORCED_OFF)?));
    let beyond =
        ContextAttribute(ContextAttribute::AVAILABLE_DEVICE_MEMORY.0 + library().device_count()?);
    assert_fails(context.attribute::<usize>(beyond), Code::INVALID_VALUE);
    context.input_buffer(Format::BYTE, &vec![1u8; 1 << 20])?;
    assert!(context.attribute::<usize>(ContextAttribute::USED_HOST_MEMORY)? >= 1 << 20);
    Ok(())
}

#[test]
fn context_attributes_return_what_was_set() -> Result {
    let context = library().context()?;
    let settings = [
        (ContextAttribute::CPU_NUM_THREADS, 3),
        (ContextAttribute::MAX_CONCURRENT_LAUNCHES, 4),
        (ContextAttribute::DISK_CACHE_ENABLED, 0),
        (ContextAttribute::PREFER_FAST_RECOMPILES, 1),
        (ContextAttribute::FORCE_INLINE_USER_FUNCTIONS, 0),
        (ContextAttribute::PREFER_WATERTIGHT_TRAVERSAL, 0),
    ];
    for (attribute, value) in settings {
        context.set_attribute(attribute, value)?;
        assert_eq!(context.attribute::<i32>(attribute)?, value, "{attribute:?}");
    }
    let limits: [usize; 2] = [1 << 28, 1 << 29];
    context.set_attribute(ContextAttribute::DISK_CACHE_MEMORY_LIMITS, limits)?;
    assert_eq!(
        context.attribute::<[usize; 2]>(ContextAttribute::DISK_CACHE_MEMORY_LIMITS)?,
        limits
    );
    Ok(())
}
