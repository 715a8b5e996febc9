//! `rtPrintf`. Each test has its own process, because it takes over the standard output.

use std::io::{Read, Seek};
use std::os::fd::{AsFd, AsRawFd};

use crate::support::*;

/// What has reached the standard output by the time that `launch` returns.
fn printed_by<T>(launch: impl FnOnce() -> Result<T>) -> Result<String> {
    let redirect = |target: &dyn AsRawFd| {
        // SAFETY: both descriptors are open, and nothing else in this process is printing.
        assert_ne!(unsafe { libc::dup2(target.as_raw_fd(), libc::STDOUT_FILENO) }, -1);
    };
    let original = std::io::stdout().as_fd().try_clone_to_owned().unwrap();
    let mut file = tempfile::tempfile().unwrap();
    redirect(&file);
    let outcome = launch();
    redirect(&original);
    let mut text = String::new();
    file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
    outcome.map(|_| text)
}

fn printing(program: &str) -> Result<Rig> {
    let rig = Rig::new("printing")?;
    rig.start_with(program)?;
    rig.set_print_enabled(true).map(|()| rig)
}

/// Threads print in any order.
fn sorted_lines(rig: &Rig, size: &[usize]) -> Result<Vec<String>> {
    let mut lines: Vec<_> = printed_by(|| rig.launch(0, size))?.lines().map(String::from).collect();
    lines.sort();
    Ok(lines)
}

#[test]
fn nothing_is_printed_until_that_is_enabled() -> Result {
    in_own_process(|| {
        let rig = Rig::new("printing")?;
        rig.start_with("print_twice")?;
        assert_eq!(printed_by(|| rig.launch(0, &[1]))?, "");
        rig.set_print_enabled(true)?;
        for _ in 0..2 {
            assert_eq!(printed_by(|| rig.launch(0, &[1]))?, "first\nsecond\n");
        }
        rig.set_print_enabled(false)?;
        assert_eq!(printed_by(|| rig.launch(0, &[1]))?, "");
        Ok(())
    })
}

#[test]
fn arguments_of_every_size_keep_their_places() -> Result {
    in_own_process(|| {
        let lines = sorted_lines(&printing("print_every_type")?, &[1])?;
        assert_eq!(lines, ["-1 1099511627776 x 0.50 7 word    9 0x8 1.000000e+100 100%"]);
        Ok(())
    })
}

#[test]
fn each_call_of_many_threads_stays_whole() -> Result {
    in_own_process(|| {
        let rig = printing("print_index")?;
        rig.set_print_buffer_size(1 << 20)?;
        let mut expected: Vec<_> =
            (0..6000).map(|n| format!("at {} {} 0", n % 100, n / 100)).collect();
        expected.sort();
        assert_each_eq(&sorted_lines(&rig, &[100, 60])?, expected);
        Ok(())
    })
}

#[test]
fn each_part_of_the_index_filter_can_be_a_wildcard() -> Result {
    in_own_process(|| {
        let rig = printing("print_index")?;
        rig.set_print_launch_index(2, -1, 1)?;
        assert_eq!(sorted_lines(&rig, &[4, 2, 3])?, ["at 2 0 1", "at 2 1 1"]);
        Ok(())
    })
}

#[test]
fn a_full_buffer_drops_whole_calls_and_reports_their_size() -> Result {
    in_own_process(|| {
        let rig = printing("print_index")?;
        rig.set_print_buffer_size(1001)?;
        for _ in 0..2 {
            let text = printed_by(|| rig.launch(0, &[5000]))?;
            let mut lines = Vec::from_iter(text.lines());
            let warning = lines.pop().unwrap();
            // A record has its size, 16 bytes of format and three tagged integers.
            let lost = format!(" {} bytes were lost", (5000 - lines.len()) * (4 + 16 + 3 * 8));
            assert!(
                warning.contains(&lost) && warning.contains("rtContextSetPrintBufferSize"),
                "{warning}"
            );
            assert!((1..100).contains(&lines.len()), "{} lines", lines.len());
            assert!(lines.iter().all(|line| line.starts_with("at ") && line.ends_with(" 0 0")));
        }
        Ok(())
    })
}

#[test]
fn the_buffer_size_is_fixed_by_the_first_launch() -> Result {
    let rig = Rig::new("printing")?;
    rig.start_with("print_twice")?;
    rig.launch(0, &[1])?;
    assert_fails(rig.set_print_buffer_size(4096), Code::INVALID_VALUE);
    rig.set_print_buffer_size(rig.get(|api| api.context_get_print_buffer_size)?)
}

#[test]
fn strings_are_copied_when_the_call_is_made_and_stay_text() -> Result {
    in_own_process(|| {
        assert_eq!(sorted_lines(&printing("print_local_text")?, &[3])?, ["az", "bz", "cz"]);
        let rig = printing("print_text")?;
        rig.bind("text", c"%n %s größe".to_bytes_with_nul())?;
        assert_eq!(sorted_lines(&rig, &[1])?, ["[%n %s größe]"]);
        Ok(())
    })
}

#[test]
fn a_format_cannot_write_memory() -> Result {
    in_own_process(|| {
        let rig = printing("print_by_format")?;
        rig.bind("text", c"%d%n %y %d %".to_bytes_with_nul())?;
        let output = rig.bind_zeros::<i32>("output", &[1])?;
        assert_eq!(printed_by(|| rig.launch(0, &[1]))?, "1 %y 2 %");
        assert_eq!(output.read::<i32>()?, [0]);
        Ok(())
    })
}

#[test]
fn an_exception_program_can_print() -> Result {
    in_own_process(|| {
        let rig = printing("throws")?;
        rig.set_exception_program(0, rig.load("print_exception")?)?;
        rig.set_exception_enabled(Exception::USER, true)?;
        assert_eq!(sorted_lines(&rig, &[1])?, ["exception 0x401 at launch index (0, 0, 0)"]);
        Ok(())
    })
}

#[test]
fn the_calls_of_the_optix_3_headers_print() -> Result {
    in_own_process(|| {
        // A size word, eight bytes of format, and two tagged arguments: an int and a float.
        let words = [0, 42, 2, 1.5f32.to_bits()].map(|word| {
            format!(
                "mov.u32 %r4, {word};
                call (), _rt_print_write32, (%r4, %r3);
                add.u32 %r3, %r3, 4;\n"
            )
        });
        let module = handwritten(
            ".global .align 1 .b8 format[6] = {37, 100, 32, 37, 103, 0};",
            &format!(
                "mov.u64 %rd2, format;
                cvta.global.u64 %rd2, %rd2;
                mov.u32 %r2, 28;
                call (%r3), _rt_print_start_64, (%rd2, %r2);
                {}",
                words.concat()
            ),
        );
        let rig = Rig::bare()?;
        rig.set_print_enabled(true)?;
        assert_eq!(printed_by(|| rig.run_ptx::<1>(module))?, "42 1.5");
        Ok(())
    })
}
