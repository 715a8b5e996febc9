use shaders::abi::print_tag;

use super::format;

fn padded(text: &[u8]) -> Vec<u8> {
    let mut bytes = text.to_vec();
    bytes.resize((text.len() + 1).next_multiple_of(4), 0);
    bytes
}

fn tagged(tag: u32, value: &[u8]) -> Vec<u8> {
    [&tag.to_ne_bytes(), value].concat()
}

fn int(value: i32) -> Vec<u8> {
    tagged(print_tag::INT, &value.to_ne_bytes())
}

fn long(value: i64) -> Vec<u8> {
    tagged(print_tag::LONG, &value.to_ne_bytes())
}

fn double(value: f64) -> Vec<u8> {
    tagged(print_tag::DOUBLE, &value.to_ne_bytes())
}

fn text(value: &[u8]) -> Vec<u8> {
    tagged(print_tag::TEXT, &padded(value))
}

fn record(format: &[u8], arguments: &[Vec<u8>]) -> Vec<u8> {
    let body = [padded(format), arguments.concat()].concat();
    tagged(body.len() as u32 + 4, &body)
}

fn printed(template: &str, arguments: &[Vec<u8>]) -> String {
    String::from_utf8(format(&record(template.as_bytes(), arguments))).unwrap()
}

#[test]
fn integers_have_the_size_of_their_conversion() {
    let arguments = [int(-1), int(-1), int(0x1FF), int(0x1_8000), long(-1), long(1 << 40)];
    assert_eq!(
        printed("%d %u %hhx %hd %llu %ld", &arguments),
        "-1 4294967295 ff -32768 18446744073709551615 1099511627776"
    );
}

#[test]
fn fields_take_flags_widths_and_stars() {
    let arguments = [int(7), int(255), double(1.5), int(-6), int(2), double(0.126), int(65)];
    assert_eq!(
        printed("[%+04d] [%#x] [%8.2e] [%*.*f] [%3c] 100%%", &arguments),
        "[+007] [0xff] [1.50e+00] [0.13  ] [  A] 100%"
    );
    assert_eq!(printed("%.*f", &[int(-1), double(0.5)]), "0.500000");
}

#[test]
fn strings_are_bytes_and_never_formats() {
    let call = record(b"\xE9 [%-5s] [%.1s]", &[text(b"%d\xFF"), text("é".as_bytes())]);
    assert_eq!(format(&call), b"\xE9 [%d\xFF  ] [\xC3]");
    assert_eq!(printed("%s %p %p", &[long(0), long(0), long(0xABC)]), "(null) (nil) 0xabc");
}

#[test]
fn a_count_conversion_only_skips_its_argument() {
    assert_eq!(printed("a%nb%d", &[long(8), int(3)]), "ab3");
}

#[test]
fn the_tags_of_old_headers_are_understood() {
    let size = tagged(print_tag::INT, &(1u64 << 33).to_ne_bytes());
    let float = tagged(print_tag::FLOAT, &0.25f32.to_ne_bytes());
    assert_eq!(printed("%lu %g %d", &[size, float, int(5)]), "8589934592 0.25 5");
}

#[test]
fn faulty_conversions_stay_as_written() {
    let arguments = [int(1), int(2), double(3.0), int(4)];
    assert_eq!(
        printed("%y %999999999d %1.2.3d %d %d %d %5", &arguments),
        "%y %999999999d %1.2.3d %d 4 %d %5"
    );
    assert_eq!(printed("%", &[]), "%");
}

#[test]
fn a_record_that_is_cut_off_or_empty_ends_the_text() {
    let call = record(b"%s;", &[text(b"one")]);
    let twice = call.repeat(2);
    assert_eq!(format(&twice), b"one;one;");
    for length in call.len()..twice.len() {
        assert_eq!(format(&twice[..length]), b"one;");
    }
    assert_eq!(format(&[&call[..], &[0; 4], &call].concat()), b"one;");
}
