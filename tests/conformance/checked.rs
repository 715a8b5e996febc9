//! The checked mode reports each fault once, with its place, and the application goes on.

use crate::support::*;

const LOG_SETTING: &str = "ZLUDA_RT_CHECK_LOG";

fn start_checked(children: Children) {
    let log = tempfile::NamedTempFile::new().unwrap();
    assert_passes(children.start(|it| it.env("ZLUDA_RT_CHECK", "1").env(LOG_SETTING, log.path())));
}

/// What has been reported since the last call.
fn take_report() -> String {
    let log = std::env::var_os(LOG_SETTING).unwrap();
    let report = std::fs::read_to_string(&log).unwrap();
    std::fs::write(log, "").unwrap();
    report
}

fn run(options: Options, program: &str, miss: &str) -> Result<Vec<i32>> {
    let rig = Rig::with_options("checked", options)?;
    rig.start_with(program)?;
    rig.set_miss_program(0, rig.load(miss)?)?;
    rig.show(&[])?;
    rig.set("gain", 1)?;
    rig.set("foreign", UserData(0u64))?;
    rig.output::<i32>(4, &[4])?;
    rig.output(4, &[4])
}

#[test]
fn each_kind_of_fault_is_reported_once() -> Result {
    with_children(start_checked, || {
        for (program, miss, words) in [
            (
                "index_past_buffer",
                None,
                "the index [9] is outside the buffer `output`, whose size is [4]",
            ),
            ("pointer_past_buffer", None, "a write of 4 bytes at offset 16 of the buffer `output`"),
            (
                "pointer_past_table",
                None,
                "a read of 4 bytes at offset 16 of `table`, whose size is 16",
            ),
            (
                "pointer_past_local",
                None,
                "a write of 4 bytes at offset 16 of a block of local memory",
            ),
            ("null_pointer", None, "a read of 4 bytes through a null pointer"),
            ("wild_pointer", None, "a write of 4 bytes through a wild pointer"),
            ("written_variable", None, "a variable, which programs can only read"),
            ("unset_local", None, "comes from local memory that was never set"),
            (
                "invalid_ray",
                None,
                "an invalid ray: origin [-50.0, 2.0, -3.0], direction [NaN, 0.0, 1.0]",
            ),
            (
                "small_payload",
                Some("write_second"),
                "offset 4 of the payload that was traced, whose size is 4",
            ),
            (
                "trace_half_set",
                Some("branch_on_second"),
                "a branch depends on local memory that was never set",
            ),
            ("endless_recursion", Some("endless_recursion"), "stack has overflowed"),
        ] {
            run(Options::default(), program, miss.unwrap_or("write_second"))?;
            let report = take_report();
            let culprit = match miss {
                Some(miss) => format!("in `{miss}`, a miss program, at launch index (2, 0, 0)"),
                None => {
                    format!("in `{program}`, a ray generation program, at launch index (2, 0, 0)")
                }
            };
            let is_right = [words, &culprit, "PTX line "].iter().all(|it| report.contains(it));
            assert!(is_right && !report.contains("fault 2"), "{program}:\n{report}");
        }
        Ok(())
    })
}

#[test]
fn copying_unset_memory_is_no_fault() -> Result {
    with_children(start_checked, || {
        for options in [Options::default(), UNOPTIMISED] {
            assert_eq!(run(options, "trace_half_set", "copy_both")?, [7, 7, 8, 7]);
            assert_eq!(take_report(), "");
        }
        Ok(())
    })
}

#[test]
fn memory_from_cuda_may_be_used_up_to_its_end() -> Result {
    with_children(start_checked, || {
        let path = library_path().with_file_name(libloading::library_filename("zluda_rt_cudart"));
        let (rig, mut address) = (Rig::new("checked")?, 0u64);
        // SAFETY: the library is our own, and the function has this type.
        let _cuda = unsafe {
            let cuda = libloading::Library::new(path).unwrap();
            let allocate = cuda.get::<extern "C" fn(&mut u64, usize) -> i32>(b"cudaMalloc");
            assert_eq!(allocate.unwrap()(&mut address, 32), 0);
            cuda
        };
        rig.start_with("foreign_memory")?;
        rig.set("foreign", UserData(address))?;
        rig.output::<i32>(4, &[2])?;
        assert_eq!(take_report(), "");
        rig.output::<i32>(4, &[4])?;
        assert!(take_report().contains("at offset 32 of a CUDA allocation, whose size is 32"));
        Ok(())
    })
}

#[test]
fn a_report_quotes_the_source_and_the_calls_that_were_inlined() -> Result {
    with_children(start_checked, || {
        let source = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&source, "\r\n    helper(\x1B);\r\n").unwrap();
        let source = source.path().display();
        let body = ".loc 1 2 5\n.loc 2 30 1, function_name $L0, inlined_at 1 2 5\n\
                    .loc 2 40 3, function_name $L1, inlined_at 2 30 1\n\tst.u32 \t[%out+8], 1;";
        let ptx =
            handwritten("", body) + &format!(".file 1 \"{source}\", 7, 7\n.file 2 \"gone.h\"");
        let line = 1 + ptx.lines().position(|line| line.contains("st.u32")).unwrap();
        let rig = Rig::bare()?;
        let other = ".version 6.4\n.target sm_50\n.address_size 64\n.func unused() { ret; }\n";
        rig.set_ray_generation_program(0, rig.linked_program(&[other, &ptx], "start")?)?;
        rig.run_again::<2>()?;
        let expected = format!(
            "zluda-rt: fault 1: a write of 4 bytes at offset 8 of the buffer `output`, whose size is 8
  in `start`, a ray generation program, at launch index (0, 0, 0)
    at gone.h:40
    inlined at gone.h:30
    inlined at {source}:2: helper( );
    PTX 2 line {line}: st.u32 [%out+8], 1;\n"
        );
        assert_eq!(take_report(), expected);
        Ok(())
    })
}
