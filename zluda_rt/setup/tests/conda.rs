//! Installs a generated `.conda` package from a local server.

mod support;

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use sha2::{Digest, Sha256};
use support::{Server, create_response};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;
use zluda_rt_setup::{Component, Downloader, Outcome, Package, Source, install_component};

const PATHS: &[(&str, &str)] = &[
    ("lib/libdemo.so.1.2", "libdemo.so.1.2"),
    ("lib/libdemo.so.1", "libdemo.so.1"),
    ("include/demo", "headers"),
];

/// Each file contains its own path.
fn create_archive() -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    for path in ["lib/libdemo.so.1.2", "lib/libother.so", "include/demo/impl/demo.h"] {
        header.set_size(path.len() as u64);
        tar.append_data(&mut header, path, path.as_bytes()).unwrap();
    }
    header.set_size(0);
    header.set_entry_type(tar::EntryType::Symlink);
    tar.append_link(&mut header, "lib/libdemo.so.1", "libdemo.so.1.2").unwrap();
    let payload = compress_to_vec(&tar.into_inner().unwrap()[..], CompressionLevel::Fastest);
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("pkg-demo-1.2-0.tar.zst", SimpleFileOptions::default()).unwrap();
    zip.write_all(&payload).unwrap();
    zip.finish().unwrap().into_inner()
}

fn list_directory(directory: &Path) -> Vec<String> {
    let entries = directory.read_dir().unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

struct Fixture {
    archive: Vec<u8>,
    server: Server,
    cache_directory: TempDir,
}

impl Fixture {
    fn new(create_responses: impl FnOnce(&[u8]) -> Vec<Vec<u8>>) -> Self {
        let archive = create_archive();
        let server = Server::start(create_responses(&archive));
        Self { archive, server, cache_directory: tempfile::tempdir().unwrap() }
    }

    fn with_valid_response() -> Self {
        Self::new(|archive| vec![create_response(200, archive)])
    }

    /// Installs a component that has one package for each element of `path_lists`.
    fn install_packages(&self, path_lists: &[&[(&str, &str)]]) -> anyhow::Result<Outcome> {
        let sha256 = hex::encode(Sha256::digest(&self.archive));
        let create_package = |&paths| Package {
            source: Source::CondaForge,
            file_name: "demo-1.2-0.conda",
            size: self.archive.len() as u64,
            sha256: &sha256,
            paths,
        };
        let packages: Vec<_> = path_lists.iter().map(create_package).collect();
        let component = Component { name: "Demo 1.2", directory: "demo", packages: &packages };
        let downloader = Downloader::new(Some(&format!("{}/mirror", self.server.url)), None)?;
        install_component(&component, self.cache_directory.path(), &downloader)
    }

    fn install_demo(&self) -> Outcome {
        self.install_packages(&[PATHS]).unwrap()
    }

    fn get_path(&self, relative_path: &str) -> PathBuf {
        self.cache_directory.path().join(relative_path)
    }

    fn assert_installed(&self) {
        assert_eq!(list_directory(self.cache_directory.path()), ["demo", "setup.lock"]);
        let names = list_directory(&self.get_path("demo"));
        assert_eq!(names, ["headers", "libdemo.so.1", "libdemo.so.1.2"]);
        let read_file = |path| fs::read_to_string(self.get_path(path)).unwrap();
        assert_eq!(read_file("demo/libdemo.so.1"), "lib/libdemo.so.1.2");
        assert_eq!(read_file("demo/headers/impl/demo.h"), "include/demo/impl/demo.h");
    }

    fn assert_fails(&self, path_lists: &[&[(&str, &str)]], expected_message: &str) {
        let message = format!("{:#}", self.install_packages(path_lists).unwrap_err());
        assert!(message.contains(expected_message), "{message}");
        assert_eq!(list_directory(self.cache_directory.path()), ["setup.lock"]);
    }
}

#[test]
fn installs_the_listed_paths_and_downloads_once() {
    let fixture = Fixture::with_valid_response();
    assert_eq!(fixture.install_demo(), Outcome::Installed);
    assert_eq!(fixture.install_demo(), Outcome::AlreadyInstalled);
    fixture.assert_installed();
    assert!(fixture.get_path("demo/libdemo.so.1").is_symlink());
    let expected = ["GET /mirror/linux-64/demo-1.2-0.conda HTTP/1.1"];
    assert_eq!(fixture.server.get_request_lines(), expected);
}

#[test]
fn concurrent_installs_download_once() {
    let fixture = Fixture::with_valid_response();
    let outcomes = std::thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(|| fixture.install_demo()))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(outcomes.iter().filter(|&&outcome| outcome == Outcome::Installed).count(), 1);
    assert_eq!(fixture.server.get_request_lines().len(), 1);
    fixture.assert_installed();
}

#[test]
fn replaces_an_incomplete_copy_and_a_stale_staging_directory() {
    let fixture = Fixture::with_valid_response();
    for directory in ["demo/headers", "setup.tmp/new/stale"] {
        fs::create_dir_all(fixture.get_path(directory)).unwrap();
    }
    assert_eq!(fixture.install_demo(), Outcome::Installed);
    fixture.assert_installed();
}

#[test]
fn retries_after_a_server_error_and_a_dropped_connection() {
    let fixture = Fixture::new(|archive| {
        let response = create_response(200, archive);
        vec![create_response(503, b""), response[..response.len() - 10].to_vec(), response]
    });
    assert_eq!(fixture.install_demo(), Outcome::Installed);
    fixture.assert_installed();
}

#[test]
fn a_checksum_mismatch_in_the_second_package_installs_nothing() {
    let fixture = Fixture::new(|archive| {
        vec![create_response(200, archive), create_response(200, &vec![0; archive.len()])]
    });
    let expected = format!("expected {}", hex::encode(Sha256::digest(&fixture.archive)));
    fixture.assert_fails(&[PATHS, &[("lib/libother.so", "libother.so")]], &expected);
}

#[test]
fn rejects_a_truncated_transfer() {
    let fixture = Fixture::new(|archive| {
        let response = create_response(200, archive);
        vec![response[..response.len() - 10].to_vec()]
    });
    let size = fixture.archive.len();
    fixture.assert_fails(&[PATHS], &format!("failed after {} of {size} bytes", size - 10));
}

#[test]
fn rejects_a_file_of_the_wrong_size() {
    let fixture = Fixture::new(|archive| {
        vec![create_response(200, &archive[..100]), create_response(200, &archive.repeat(2))]
    });
    fixture.assert_fails(&[PATHS], "truncated: 100 of");
    fixture.assert_fails(&[PATHS], "exceeds the expected");
}

#[test]
fn does_not_retry_a_missing_file() {
    let fixture = Fixture::new(|_| vec![create_response(404, b"")]);
    fixture.assert_fails(&[PATHS], "demo-1.2-0.conda: http status: 404");
    assert_eq!(fixture.server.get_request_lines().len(), 1);
}

#[test]
fn rejects_a_package_that_lacks_a_listed_path() {
    let fixture = Fixture::with_valid_response();
    fixture.assert_fails(&[&[("lib/libnone.so", "libnone.so")]], "has no lib/libnone.so");
}
