//! Buffers: shapes, mapping and ids.

use crate::support::*;

#[test]
fn a_buffer_needs_a_format_and_a_size() -> Result {
    let rig = Rig::new("buffers")?;
    let [no_size, no_format] = [BufferType::INPUT; 2].map(|kind| rig.blank_buffer(kind).unwrap());
    no_size.set_format(Format::UNSIGNED_INT)?;
    no_format.set_size(&[1])?;
    for buffer in [no_size, no_format] {
        assert_fails(buffer.validate(), Code::INVALID_CONTEXT);
        rig.set("line", buffer)?;
        assert_fails(rig.run::<2>("read_line"), Code::INVALID_CONTEXT);
    }
    Ok(())
}

#[test]
fn formats_are_packed() -> Result {
    let rig = Rig::bare()?;
    let families = [
        (Format::FLOAT, 4),
        (Format::BYTE, 1),
        (Format::UNSIGNED_BYTE, 1),
        (Format::SHORT, 2),
        (Format::UNSIGNED_SHORT, 2),
        (Format::INT, 4),
        (Format::UNSIGNED_INT, 4),
        (Format::HALF, 2),
        (Format::LONG_LONG, 8),
        (Format::UNSIGNED_LONG_LONG, 8),
    ];
    let vectors = families.iter().flat_map(|&(first, size)| {
        (0..4).map(move |more| (Format(first.0 + more), size * (more + 1)))
    });
    for (format, size) in vectors.chain([(Format::BUFFER_ID, 4), (Format::PROGRAM_ID, 4)]) {
        let buffer = rig.buffer(BufferType::INPUT, format, &[1])?;
        assert_eq!(buffer.get(|api| api.buffer_get_format)?, format);
        assert_eq!(buffer.get(|api| api.buffer_get_element_size)?, size as usize, "{format:?}");
    }
    assert_fails(rig.buffer(BufferType::INPUT, Format(0x999), &[1]), Code::INVALID_VALUE);
    Ok(())
}

#[test]
fn x_varies_fastest() -> Result {
    let rig = Rig::new("buffers")?;
    let volume = rig.buffer(BufferType::OUTPUT, Format::FLOAT3, &[5, 3, 2])?;
    rig.set("volume", volume)?;
    rig.start_with("fill_volume")?;
    rig.launch(0, &[5, 3, 2])?;
    assert_each_eq(&volume.read()?, (0..30).map(|i| [i % 5, i / 5 % 3, i / 15].map(|x| x as f32)));
    Ok(())
}

#[test]
fn programs_see_the_current_sizes_even_if_zero() -> Result {
    let rig = Rig::new("buffers")?;
    let line = rig.bind_zeros::<u32>("line", &[7])?;
    rig.bind_zeros::<u32>("grid", &[2, 3])?;
    let volume = rig.bind_zeros::<Vec3>("volume", &[4, 5, 6])?;
    assert_eq!(rig.run("read_sizes")?, [7, 2, 3, 4, 5, 6]);
    line.set_size(&[0])?;
    volume.set_size(&[4, 0, 6])?;
    assert_eq!(rig.run_again()?, [0, 2, 3, 4, 0, 6]);
    assert!(!line.map(MapMode::READ, 0)?.is_null());
    Ok(())
}

#[test]
fn an_element_size_needs_the_user_format_and_discards_the_contents() -> Result {
    let rig = Rig::bare()?;
    assert_fails(rig.input_buffer(Format::INT, &[1])?.set_element_size(8), Code::TYPE_MISMATCH);
    let buffer = rig.input_buffer(Format::USER, &[1u32, 2])?;
    assert_fails(buffer.set_element_size(0), Code::INVALID_VALUE);
    buffer.set_element_size(8)?;
    assert_eq!(buffer.read::<u64>()?, [0, 0]);
    Ok(())
}

#[test]
fn resizing_zeroes_the_contents_and_keeps_the_id_and_bindings() -> Result {
    let rig = Rig::new("buffers")?;
    let line = rig.bind("line", &[5u32, 6])?;
    let id = line.id()?;
    line.set_size(&[2])?;
    assert_eq!(rig.run("read_line")?, [2, 5]);
    line.set_size(&[100_000])?;
    assert_eq!((rig.run_again()?, line.id()?), ([100_000, 0], id));
    Ok(())
}

#[test]
fn a_mapped_buffer_cannot_be_mapped_resized_or_launched() -> Result {
    let rig = Rig::new("buffers")?;
    let line = rig.bind("line", &[5u32, 6])?;
    assert_fails(line.unmap(0), Code::INVALID_VALUE);
    line.get(|api| api.buffer_map)?;
    assert_fails(line.map(MapMode::READ, 0), Code::ALREADY_MAPPED);
    assert_fails(line.set_size(&[3]), Code::ALREADY_MAPPED);
    assert_fails(line.set_mip_level_count(2), Code::ALREADY_MAPPED);
    assert_fails(rig.run::<2>("read_line"), Code::ALREADY_MAPPED);
    line.call(|api, this| (api.buffer_unmap)(this))?;
    assert_eq!(rig.run_again()?, [2, 5]);
    Ok(())
}

#[test]
fn a_map_takes_one_mode_and_no_user_pointer() -> Result {
    let rig = Rig::bare()?;
    let buffer = rig.input_buffer(Format::INT, &[5, 6])?;
    for mode in [MapMode::READ, MapMode::WRITE, MapMode::READ_WRITE] {
        buffer.map(mode, 0)?;
        buffer.unmap(0)?;
        assert_eq!(buffer.read::<i32>()?, [5, 6]);
    }
    assert_fails(buffer.map(MapMode(0), 0), Code::INVALID_VALUE);
    assert_fails(buffer.map(MapMode(5), 0), Code::INVALID_VALUE);
    assert_fails(buffer.map(MapMode::READ, 1), Code::INVALID_VALUE);
    let mut own = [0i32; 2];
    // SAFETY: `own` is as large as the buffer.
    let mapped = buffer.get_with(|api, this, out| unsafe {
        (api.buffer_map_ex)(this, MapMode::READ, 0, own.as_mut_ptr().cast(), out)
    });
    assert_fails(mapped, Code::INVALID_VALUE);
    Ok(())
}

#[test]
fn every_kind_of_buffer_is_read_and_written_by_both_sides() -> Result {
    let rig = Rig::new("buffers")?;
    rig.start_with("double_line")?;
    let kinds = [
        BufferType::INPUT,
        BufferType::OUTPUT,
        BufferType::INPUT_OUTPUT,
        BufferType::INPUT_OUTPUT | BufferType::GPU_LOCAL,
        BufferType::INPUT | BufferType::DISCARD_HOST_MEMORY,
    ];
    for kind in kinds {
        let line = rig.buffer(kind, Format::UNSIGNED_INT, &[3])?;
        line.write(&[1, 2, 3])?;
        rig.set("line", line)?;
        rig.launch(0, &[3])?;
        rig.launch(0, &[2])?;
        assert_eq!(line.read::<u32>()?, [4, 8, 6], "{kind:?}");
    }
    Ok(())
}

#[test]
fn flags_go_only_with_their_direction() -> Result {
    let rig = Rig::bare()?;
    for kind in [
        BufferType(0),
        BufferType::OUTPUT | BufferType::GPU_LOCAL,
        BufferType::OUTPUT | BufferType::DISCARD_HOST_MEMORY,
    ] {
        assert_fails(rig.blank_buffer(kind), Code::INVALID_VALUE);
    }
    Ok(())
}

#[test]
fn mip_levels_halve_down_to_one_and_map_separately() -> Result {
    let rig = Rig::bare()?;
    let buffer = rig.buffer(BufferType::INPUT, Format::UNSIGNED_BYTE, &[9, 2])?;
    buffer.set_mip_level_count(3)?;
    let sizes = [0, 1, 2, 3, 10].map(|level| buffer.size(level).unwrap());
    assert_eq!(sizes, [[9, 2], [4, 1], [2, 1], [1, 1], [1, 1]]);
    buffer.map(MapMode::READ, 0)?;
    buffer.write_level(1, &[1u8, 2, 3, 4])?;
    buffer.write_level(2, &[5u8, 6])?;
    assert_eq!(
        (buffer.read_level::<u8>(1)?, buffer.read_level::<u8>(2)?),
        (vec![1, 2, 3, 4], vec![5, 6])
    );
    Ok(())
}

#[test]
fn ids_are_never_zero_and_lead_back_to_their_object() -> Result {
    let rig = Rig::new("callables")?;
    let buffer = rig.buffer(BufferType::INPUT, Format::FLOAT, &[1, 1])?;
    let (program, sampler) = (rig.load("add_one")?, rig.texture_sampler(buffer)?);
    let api = library().api;
    let objects = [
        (api.context_get_buffer_from_id, buffer.id()?, buffer.handle()),
        (api.context_get_program_from_id, program.id()?, program.handle()),
        (api.context_get_texture_sampler_from_id, sampler.id()?, sampler.handle()),
    ];
    for (look_up, id, handle) in objects {
        assert_eq!(rig.get_with(|_, this, out| look_up(this, id, out))?, handle);
        for unknown in [0, -1, id + 1000] {
            assert_fails(
                rig.get_with(|_, this, out| look_up(this, unknown, out)),
                Code::INVALID_VALUE,
            );
        }
    }
    Ok(())
}

#[test]
fn an_id_travels_in_a_variable_struct_argument_and_payload() -> Result {
    let rig = Rig::new("buffers")?;
    let id = rig.input_buffer(Format::UNSIGNED_INT, &[7, 8, 9])?.id()?;
    rig.set("by_id", UserData(id))?;
    rig.set("holder", UserData([0, id]))?;
    rig.set_miss_program(0, rig.load("read_id_in_payload")?)?;
    rig.show(&[])?;
    assert_eq!(rig.run("pass_ids_around")?, [7, 8, 9]);
    Ok(())
}

#[test]
fn an_id_reaches_a_buffer_of_two_dimensions() -> Result {
    let rig = Rig::new("buffers")?;
    let grid = rig.buffer(BufferType::INPUT, Format::UNSIGNED_INT, &[3, 2])?;
    grid.write(&[10, 11, 12, 13, 14, 15])?;
    rig.set("grid_by_id", grid.id()?)?;
    assert_eq!(rig.run("read_grid_by_id")?, [3, 2, 15]);
    Ok(())
}

#[test]
fn each_thread_may_use_another_buffer_of_another_format() -> Result {
    let rig = Rig::new("buffers")?;
    let formats = [Format::UNSIGNED_INT, Format::INT, Format::USER];
    let target =
        |last: u32| rig.input_buffer(formats[last as usize % 3], &Vec::from_iter(0..=last))?.id();
    let ids = rig.buffer(BufferType::INPUT_OUTPUT, Format::BUFFER_ID, &[50])?;
    ids.write(&(0..50).map(target).collect::<Result<Vec<_>>>()?)?;
    rig.set("ids", ids)?;
    rig.start_with("last_of_each")?;
    assert_each_eq(&rig.output::<u32>(50, &[50])?, 0..50);
    Ok(())
}

#[test]
fn reads_out_of_bounds_give_zero_and_writes_are_dropped() -> Result {
    let rig = Rig::new("buffers")?;
    let line = rig.bind("line", &[5u32, 6])?;
    let grid = rig.bind_zeros::<u32>("grid", &[2, 2])?;
    grid.write(&[1, 2, 3, 4])?;
    for id in [0, 1 << 20, -1] {
        rig.set("by_id", id)?;
        assert_eq!(rig.run("go_out_of_bounds")?, [0, 0, 0, 0, 1], "id {id}");
    }
    assert_eq!((line.read::<u32>()?, grid.read::<u32>()?), (vec![5, 6], vec![1, 2, 3, 4]));
    Ok(())
}

#[test]
fn layered_cube_and_mipmapped_buffers_serve_only_textures() -> Result {
    let rig = Rig::new("buffers")?;
    rig.start_with("fill_volume")?;
    let plain = BufferType::INPUT;
    for (kind, levels) in
        [(plain | BufferType::LAYERED, 1), (plain | BufferType::CUBEMAP, 1), (plain, 2)]
    {
        let volume = rig.buffer(kind, Format::FLOAT3, &[2, 2, 6])?;
        volume.set_mip_level_count(levels)?;
        rig.set("volume", volume)?;
        assert_fails(rig.launch(0, &[1]), Code::INVALID_CONTEXT);
    }
    Ok(())
}

#[test]
fn the_element_of_a_compressed_format_is_a_block() -> Result {
    let rig = Rig::bare()?;
    for (format, block_size) in
        [(Format::UNSIGNED_BC1, 8), (Format::BC4, 8), (Format::UNSIGNED_BC7, 16)]
    {
        assert_eq!(
            rig.buffer(BufferType::INPUT, format, &[3, 2])?.read::<u8>()?.len(),
            6 * block_size
        );
    }
    Ok(())
}

#[test]
fn a_wrong_shape_is_refused_by_name_and_never_accessed_by_id_even_when_unoptimised() -> Result {
    for (format, size) in [(Format::UNSIGNED_BYTE, &[4][..]), (Format::UNSIGNED_INT, &[4, 0])] {
        let rig = Rig::with_options("buffers", UNOPTIMISED)?;
        rig.set_exception_enabled(Exception::BUFFER_INDEX_OUT_OF_BOUNDS, true)?;
        let buffer = rig.buffer(BufferType::INPUT, format, size)?;
        rig.set("line", buffer)?;
        rig.set("by_id", buffer.id()?)?;
        assert_eq!(rig.run("survive_id")?, [0]);
        assert!(assert_fails(rig.run::<1>("survive_line"), Code::TYPE_MISMATCH).contains("`line`"));
    }
    Ok(())
}
