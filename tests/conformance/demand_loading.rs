//! Buffers that a callback fills. For textures, see `textures/demand_loading.rs`.

use std::ptr::null_mut;

use crate::support::*;

const PAGE_SIZE_ATTRIBUTE: u32 = 4;
/// What a program sees of an element that is not resident: its variable is left alone.
const ABSENT: [u32; 2] = [7, 0];

fn value_at([x, y, z]: [u32; 3]) -> u32 {
    mix(x ^ mix(y ^ mix(z)))
}

fn resident(place: [u32; 3]) -> [u32; 2] {
    [value_at(place), 1]
}

/// A rig whose program reads a demand-loaded buffer of that size.
fn paged(size: &[usize]) -> Result<(Rig, &'static PageSource, Buffer)> {
    let rig = Rig::new("demand_loading")?;
    let source = PageSource::new(|_, place| value_at(place).to_ne_bytes().into());
    let buffer = source.buffer(&rig, BufferType::INPUT, Format::UNSIGNED_INT, size)?;
    let name = ["line", "plane", "volume"][size.len() - 1];
    rig.start_with(&format!("load_{name}"))?;
    rig.set(name, buffer).map(|()| (rig, source, buffer))
}

fn load(rig: &Rig, places: &[[u32; 3]]) -> Result<Vec<[u32; 2]>> {
    rig.bind("places", places)?;
    rig.output(places.len(), &[places.len()])
}

fn page_size(buffer: Buffer) -> Result<u32> {
    let mut bytes = 0u32;
    // SAFETY: the size is that of `bytes`.
    buffer.call(|api, this| unsafe {
        (api.buffer_get_attribute)(this, PAGE_SIZE_ATTRIBUTE, 4, (&raw mut bytes).cast())
    })?;
    Ok(bytes)
}

#[test]
fn only_the_pages_that_a_launch_asked_for_are_filled_and_only_once() -> Result {
    let (rig, source, buffer) = paged(&[1_000_000])?;
    let length = page_size(buffer)? / 4;
    let places = [0, 1, length - 1, 3 * length, 999_999].map(|x| [x, 0, 0]);
    assert_eq!(load(&rig, &places)?, [ABSENT; 5]);
    let last = 1_000_000 / length * length;
    let pages = [(0, length), (3 * length, length), (last, 1_000_000 - last)];
    assert_eq!(source.take_asked(), pages.map(|(x, width)| (0, [x, 0, 0], [width, 1, 1])));
    assert_eq!(load(&rig, &places)?, places.map(resident));
    assert_eq!(source.take_asked(), []);
    assert_eq!(load(&rig, &[[length, 0, 0]])?, [ABSENT]);
    Ok(())
}

#[test]
fn pages_of_two_and_three_dimensions_land_in_their_places() -> Result {
    for size in [&[301, 203][..], &[2, 40_000], &[71, 45, 39]] {
        let (rig, source, buffer) = paged(size)?;
        let [width, height, depth] = [0, 1, 2].map(|axis| *size.get(axis).unwrap_or(&1) as u32);
        let place = |index| [index % width, index / width % height, index / width / height];
        let places: Vec<_> = (0..width * height * depth).map(place).collect();
        assert_each_eq(&load(&rig, &places)?, places.iter().map(|_| ABSENT));
        let lengths = source.take_asked().into_iter().map(|page| page.2.iter().product::<u32>());
        assert!(lengths.clone().max() <= Some(page_size(buffer)? / 4));
        assert_eq!(lengths.sum::<u32>() as usize, places.len());
        assert_each_eq(&load(&rig, &places)?, places.iter().copied().map(resident));
    }
    Ok(())
}

#[test]
fn a_refused_page_stays_absent_and_can_be_asked_for_again() -> Result {
    let (rig, source, _) = paged(&[100])?;
    *source.verdict.lock() = Box::new(|_| false);
    assert_eq!([load(&rig, &[[5, 0, 0]])?, load(&rig, &[[5, 0, 0]])?], [[ABSENT]; 2]);
    assert_eq!(source.take_asked().len(), 2);
    load(&rig, &[])?;
    assert_eq!(source.take_asked(), []);
    *source.verdict.lock() = Box::new(|_| true);
    load(&rig, &[[5, 0, 0]])?;
    assert_eq!(load(&rig, &[[5, 0, 0]])?, [resident([5, 0, 0])]);
    Ok(())
}

#[test]
fn a_new_size_makes_every_page_absent() -> Result {
    let (rig, _, buffer) = paged(&[100])?;
    load(&rig, &[[5, 0, 0]])?;
    buffer.set_size(&[100])?;
    assert_eq!(load(&rig, &[[5, 0, 0]])?, [resident([5, 0, 0])]);
    buffer.set_size(&[200])?;
    assert_eq!(load(&rig, &[[5, 0, 0]])?, [ABSENT]);
    assert_eq!(load(&rig, &[[150, 0, 0]])?, [resident([150, 0, 0])]);
    Ok(())
}

#[test]
fn an_element_that_does_not_exist_is_zero_and_asks_for_nothing() -> Result {
    for size in [[10, 10], [0, 0]] {
        let (rig, source, _) = paged(&size)?;
        assert_eq!(load(&rig, &[[10, 0, 0], [0, u32::MAX, 0]])?, [[0, 1]; 2]);
        assert_eq!(source.take_asked(), []);
    }
    Ok(())
}

#[test]
fn an_element_need_not_be_whole_words() -> Result {
    let rig = Rig::new("demand_loading")?;
    let source = PageSource::new(|_, place| value_at(place).to_le_bytes()[..3].into());
    rig.set("odd", source.buffer(&rig, BufferType::INPUT, Format::UNSIGNED_BYTE3, &[50_000])?)?;
    rig.start_with("load_odd")?;
    let places = [0, 1, 49_999].map(|x| [x, 0, 0]);
    load(&rig, &places)?;
    assert_eq!(load(&rig, &places)?, places.map(|place| [value_at(place) & 0xFF_FFFF, 1]));
    Ok(())
}

#[test]
fn an_ordinary_buffer_is_always_resident() -> Result {
    let rig = Rig::new("demand_loading")?;
    let buffer = rig.bind("line", &[10u32, 11])?;
    rig.start_with("load_line")?;
    assert_eq!(load(&rig, &[[1, 0, 0]])?, [[11, 1]]);
    assert_fails(page_size(buffer), Code::INVALID_VALUE);
    Ok(())
}

#[test]
fn a_callback_may_call_the_library_even_to_destroy_its_buffer() -> Result {
    let (rig, source, buffer) = paged(&[1_000_000])?;
    *source.verdict.lock() =
        Box::new(|buffer| (library().api.buffer_destroy)(buffer) == Code::SUCCESS);
    assert_eq!(load(&rig, &[[0, 0, 0], [999_999, 0, 0]])?, [ABSENT; 2]);
    assert_eq!(source.take_asked().len(), 1);
    assert_fails(buffer.validate(), Code::INVALID_VALUE);
    Ok(())
}

#[test]
fn a_callback_buffer_is_an_input_whose_memory_is_hidden() -> Result {
    let (rig, source, buffer) = paged(&[4])?;
    assert!(assert_fails(buffer.map(MapMode::READ, 0), Code::INVALID_VALUE).contains("demand"));
    let pointer = buffer.get_with(|api, this, out| (api.buffer_get_device_pointer)(this, 0, out));
    assert_fails(pointer, Code::INVALID_VALUE);
    for kind in [BufferType::OUTPUT, BufferType::INPUT_OUTPUT] {
        assert_fails(source.buffer(&rig, kind, Format::INT, &[4]), Code::INVALID_VALUE);
    }
    // SAFETY: there is no callback.
    assert_fails(
        unsafe { rig.demand_buffer(BufferType::INPUT, None, null_mut()) },
        Code::INVALID_VALUE,
    );
    Ok(())
}
