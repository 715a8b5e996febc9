//! `zluda-rt setup`, against a local server. A successful download needs a package with the pinned
//! checksum, so the tests of `zluda_rt_setup` cover that case.

#[path = "../../../setup/tests/support/mod.rs"]
mod support;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use support::{Server, create_response};
use tempfile::TempDir;
use zluda_rt_setup::catalog;

use crate::{assert_exit, built, stdout_of};

struct Fixture {
    directory: TempDir,
    server: Server,
}

impl Fixture {
    fn new(response: Vec<u8>) -> Self {
        Self { directory: tempfile::tempdir().unwrap(), server: Server::start(vec![response]) }
    }

    fn get_path(&self, relative_path: &str) -> PathBuf {
        self.directory.path().join(relative_path)
    }

    /// The command's `PATH` has no `python3`, so it cannot start pip.
    fn create_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(built());
        command.arg("setup").args(arguments.split(' ')).env_clear();
        for variable in ["XDG_CACHE_HOME", "PATH", "LD_LIBRARY_PATH"] {
            command.env(variable, self.directory.path());
        }
        command.env("ZLUDA_RT_MIRROR", &self.server.url);
        command
    }

    fn write_file(&self, relative_path: &str, contents: &str) {
        let path = self.get_path(relative_path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn install_hiprt(&self) {
        self.write_file("zluda-rt/hiprt/hiprt/impl/hiprt_device_impl.h", "#pragma once");
        self.write_file("zluda-rt/hiprt/libhiprt0200564.so", "");
    }

    fn build_library(&self, name: &str, source: &str) {
        self.write_file("library.c", source);
        let arguments = ["-shared", "-fPIC", "library.c", "-o", name];
        stdout_of(Command::new("cc").current_dir(&self.directory).args(arguments));
    }

    /// Builds a compiler that compiles nothing, but lists sm_75 and gfx1100 as supported.
    fn build_compiler(&self, prefix: &str, name: &str) {
        let functions = "Version CreateProgram CompileProgram DestroyProgram GetProgramLog \
            GetProgramLogSize GetCode GetCodeSize GetPTX GetPTXSize GetCUBIN GetCUBINSize";
        let define = |suffix| format!("int {prefix}{suffix}(void) {{ return 0; }}");
        let queries = r#"
            int nvrtcGetNumSupportedArchs(int* count) { *count = 1; return 0; }
            int nvrtcGetSupportedArchs(int* list) { *list = 75; return 0; }
            int amd_comgr_get_isa_count(long* count) { *count = 1; return 0; }
            int amd_comgr_get_isa_name(long index, char** name) { *name = "--gfx1100"; return 0; }"#;
        self.build_library(name, &(functions.split(' ').map(define).collect::<String>() + queries));
        self.build_library("libamd_comgr.so.3", queries);
    }

    fn assert_fails(&self, arguments: &str, expected_message: &str) {
        assert_exit(&self.create_command(arguments).output().unwrap(), 1, expected_message);
        let entries = self.get_path("zluda-rt").read_dir().unwrap();
        let names: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
        assert_eq!(names, ["setup.lock"]);
    }
}

#[test]
fn a_checksum_mismatch_installs_nothing() {
    let package = &catalog::EMBREE.packages[0];
    let fixture = Fixture::new(create_response(200, &vec![0; package.size as usize]));
    fixture.assert_fails("embree --pinned", &format!("expected {}", package.sha256));
}

#[test]
fn a_truncated_download_installs_nothing() {
    let fixture = Fixture::new(create_response(200, &[0; 100]));
    fixture.assert_fails("denoiser --pinned", "truncated: 100 of");
}

#[test]
fn a_connection_failure_names_the_url_without_its_password() {
    let fixture = Fixture::new(Vec::new());
    let url = &fixture.server.url;
    let arguments = format!("embree --pinned --mirror {}", url.replace("//", "//user:secret@"));
    fixture.assert_fails(&arguments, &format!("cannot download {url}/linux-64/embree-"));
}

#[test]
fn hiprt_names_pip_when_it_is_missing() {
    Fixture::new(Vec::new()).assert_fails("hiprt", "install Python 3 and pip");
}

#[test]
fn rejects_a_mirror_that_is_not_an_http_url() {
    let output = Fixture::new(Vec::new()).create_command("embree --mirror /mnt/conda").output();
    assert_exit(&output.unwrap(), 1, "must be an http:// or https:// URL");
}

#[test]
fn connects_through_the_proxy() {
    let fixture = Fixture::new(Vec::new());
    let proxy = Server::start(vec![create_response(403, b"")]);
    let address = fixture.server.url.trim_start_matches("http://");
    let mut command =
        fixture.create_command(&format!("embree --pinned --mirror https://{address}"));
    assert_exit(&command.env("HTTPS_PROXY", &proxy.url).output().unwrap(), 1, "403");
    assert_eq!(proxy.get_request_lines()[0], format!("CONNECT {address} HTTP/1.1"));
    assert!(fixture.server.get_request_lines().is_empty());
}

#[test]
fn an_installed_component_is_not_downloaded_again() {
    let fixture = Fixture::new(Vec::new());
    fixture.install_hiprt();
    let directory = fixture.get_path("zluda-rt/hiprt");
    let expected = format!("HIP RT 2.5: already in {}; nothing to do\n", directory.display());
    assert_eq!(stdout_of(&mut fixture.create_command("hiprt")), expected);
}

#[test]
fn a_broken_override_is_reported_and_nothing_is_downloaded() {
    let fixture = Fixture::new(Vec::new());
    let output = fixture.create_command("denoiser").env("ZLUDA_RT_OIDN", "/none.so").output();
    assert_exit(&output.unwrap(), 1, "ZLUDA_RT_OIDN is \"/none.so\"");
    assert!(fixture.server.get_request_lines().is_empty());
}

#[test]
fn gpu_checks_the_compiler_of_each_driver_and_keeps_those_that_work() {
    let fixture = Fixture::new(create_response(404, b""));
    fixture.install_hiprt();
    fixture.build_compiler("nvrtc", "libnvrtc.so.12");
    fixture.build_compiler("hiprtc", "libhiprtc.so.7");
    let list_available = |arguments| {
        let stdout = stdout_of(&mut fixture.create_command(arguments));
        stdout.replace(": already available; nothing to do\n", ",")
    };
    // SAFETY: the driver's initializers have no preconditions, and it stays loaded.
    let driver = unsafe { libloading::Library::new("libcuda.so.1") };
    // A driver of the test machine is visible to the command too.
    let has_nvidia_driver = driver.map(std::mem::forget).is_ok();
    fixture.build_library("libamdhip64.so.7", "");
    let expected = if has_nvidia_driver { "HIP RT,NVRTC,hiprtc," } else { "HIP RT,hiprtc," };
    assert_eq!(list_available("gpu"), expected);
    assert_eq!(list_available("gpu --all"), "HIP RT,NVRTC,hiprtc,");
    fixture.build_library("libcuda.so.1", "");
    assert_eq!(list_available("gpu"), "HIP RT,NVRTC,hiprtc,");
    assert!(fixture.server.get_request_lines().is_empty());

    let output = fixture.create_command("gpu --pinned").output().unwrap();
    assert_exit(&output, 1, "cannot set up NVRTC 12.2: cannot download");
}
