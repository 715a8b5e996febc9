//! The disk cache: it only ever saves time, and only its user can put code there.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::time::SystemTime;

use crate::support::*;

const SETTING: &str = "OPTIX_CACHE_PATH";

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn launch_with_cache(folder: &Path) -> Result {
    let rig = Rig::bare()?;
    rig.set_cache_folder(folder)?;
    assert_eq!(rig.run_ptx(storing(7))?, [7]);
    Ok(())
}

/// Runs a test in a process of its own, where the environment does not choose the cache.
fn with_free_choice(test: impl FnOnce() -> Result) -> Result {
    let start = |children: Children| children.start(|it| on_the_cpu(it).env_remove(SETTING));
    with_children(|children| assert_passes(start(children)), test)
}

/// Launches, and tells whether that read or replaced any entry in the folder.
fn touches_entries(folder: &Path) -> Result<bool> {
    // Each use of an entry renews its time, by which the cache is trimmed.
    let entries = files_under(folder);
    assert!(!entries.is_empty(), "nothing was cached");
    for entry in &entries {
        fs::File::open(entry).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    }
    launch_with_cache(folder)?;
    Ok(entries.iter().any(|entry| entry.metadata().unwrap().mtime() != 0))
}

#[test]
fn a_shared_or_damaged_disk_cache_changes_no_result() -> Result {
    with_children(
        |children| {
            let root = private_folder();
            let round = |cache: &Path| {
                let start = |value: i32| {
                    let folder = root.path().join(value.to_string());
                    fs::create_dir_all(&folder).unwrap();
                    fs::write(folder.join("k.ptx"), storing(value)).unwrap();
                    children.start(|command| {
                        command.env(SETTING, cache).env_remove("ZLUDA_RT_CHECK").current_dir(folder)
                    })
                };
                Vec::from_iter((100..116).map(start)).into_iter().for_each(assert_passes);
            };
            let cache = root.path().join("cache");
            round(&cache);
            assert!(!files_under(&cache).is_empty(), "nothing was cached");
            for file in files_under(&cache) {
                let bytes = fs::read(&file).unwrap();
                fs::write(file, &bytes[..bytes.len() / 2]).unwrap();
            }
            round(&cache);
            set_mode(&cache, 0o555);
            round(&cache);
            set_mode(&cache, 0o755);
            let plain_file = root.path().join("file");
            fs::write(&plain_file, "not a folder").unwrap();
            round(&plain_file);
            assert_eq!(fs::read_to_string(plain_file).unwrap(), "not a folder");
        },
        || {
            let folder = std::env::current_dir().unwrap();
            let expected: i32 = folder.file_name().unwrap().to_str().unwrap().parse().unwrap();
            let rig = Rig::bare()?;
            rig.set_ray_generation_program(0, rig.program_from_file("k.ptx", "start")?)?;
            assert_eq!(rig.run_again()?, [expected]);
            Ok(())
        },
    )
}

#[test]
fn a_process_that_is_killed_while_it_writes_harms_no_later_run() -> Result {
    with_children(
        |children| {
            let cache = private_folder();
            let start = |fate| {
                children.start(|it| on_the_cpu(it).env(SETTING, cache.path()).env("FATE", fate))
            };
            assert_eq!(start("killed").wait().unwrap().signal(), Some(libc::SIGKILL));
            assert!(!files_under(cache.path()).is_empty(), "it died before it wrote");
            assert_passes(start("fills the cache"));
            assert_passes(start("reads the cache"));
        },
        || {
            let folder = std::env::var(SETTING).unwrap();
            if std::env::var("FATE").unwrap() == "killed" {
                die_at_first_write_in(folder.as_ref());
            }
            launch_with_cache(folder.as_ref())
        },
    )
}

#[test]
fn a_cache_that_has_no_room_changes_no_result() -> Result {
    with_free_choice(|| {
        limit_file_size(16);
        launch_with_cache(private_folder().path())
    })
}

#[test]
fn a_full_cache_gives_up_its_own_entries_and_no_other_file() -> Result {
    with_free_choice(|| {
        let (folder, rig) = (private_folder(), Rig::bare()?);
        let (stranger, limits) = (folder.path().join("notes.txt"), [8u64 << 10, 16 << 10]);
        fs::write(&stranger, "").unwrap();
        rig.set_cache_folder(&folder)?;
        rig.set_attribute(ContextAttribute::DISK_CACHE_MEMORY_LIMITS, limits)?;
        for value in 0..40 {
            assert_eq!(rig.run_ptx(storing(value))?, [value]);
        }
        let size: u64 =
            files_under(folder.path()).iter().map(|it| it.metadata().unwrap().len()).sum();
        assert!(stranger.exists() && (1..=limits[1]).contains(&size), "{size} bytes");
        Ok(())
    })
}

#[test]
fn only_the_user_can_read_or_write_what_the_cache_makes() -> Result {
    with_free_choice(|| {
        // SAFETY: it has no requirements.
        unsafe { libc::umask(0) };
        let (root, shared) = (private_folder(), private_folder());
        set_mode(shared.path(), 0o1777);
        for (top, folder) in
            [(&root, root.path().join("new/cache")), (&shared, shared.path().into())]
        {
            launch_with_cache(&folder)?;
            assert!(touches_entries(&folder)?);
            for entry in files_under(&folder) {
                assert_ne!(entry.parent(), Some(shared.path()));
                for path in entry.ancestors().take_while(|&path| path != top.path()) {
                    assert_eq!(path.metadata().unwrap().mode() & 0o077, 0, "{path:?}");
                }
            }
        }
        Ok(())
    })
}

#[test]
fn no_code_is_loaded_from_a_place_that_others_can_write() -> Result {
    with_free_choice(|| {
        // In a private folder, nobody else could reach any of these.
        let outer = tempfile::tempdir_in("/tmp").unwrap();
        let (inner, link) = (outer.path().join("inner"), private_folder());
        let link = link.path().join("link");
        set_mode(outer.path(), 0o755);
        launch_with_cache(&inner)?;
        std::os::unix::fs::symlink(&inner, &link).unwrap();
        for (folder, mode) in [(&*inner, 0o777), (&inner, 0o770), (outer.path(), 0o757)] {
            set_mode(folder, mode);
            assert!(!touches_entries(&inner)? && !touches_entries(&link)?, "{folder:?} {mode:o}");
            set_mode(folder, 0o755);
            assert!(touches_entries(&link)?);
        }
        // An entry that others could write is made anew.
        let entries = files_under(&inner);
        entries.iter().for_each(|entry| set_mode(entry, 0o666));
        launch_with_cache(&inner)?;
        assert!(entries.iter().all(|entry| entry.metadata().unwrap().mode() & 0o077 == 0));
        Ok(())
    })
}

#[test]
fn the_cache_stays_where_it_was_put_when_the_working_directory_changes() -> Result {
    with_free_choice(|| {
        let (first, second, rig) = (private_folder(), private_folder(), Rig::bare()?);
        std::env::set_current_dir(&first).unwrap();
        rig.set_cache_folder("cache")?;
        std::env::set_current_dir(&second).unwrap();
        assert_eq!(rig.run_ptx(storing(7))?, [7]);
        assert!(!files_under(first.path()).is_empty() && files_under(second.path()).is_empty());
        Ok(())
    })
}

#[test]
fn an_unusable_cache_location_is_rejected() -> Result {
    with_free_choice(|| {
        let (directory, rig) = (private_folder(), Rig::bare()?);
        let file = directory.path().join("file");
        fs::write(&file, "").unwrap();
        for path in [file.join("cache"), file] {
            // RT_ERROR_DATABASE_FILE_PERMISSIONS.
            let message = assert_fails(rig.set_cache_folder(&path), Code(0x60e));
            assert!(message.contains(path.to_str().unwrap()), "{message}");
        }
        assert_eq!(rig.run_ptx(storing(7))?, [7]);
        Ok(())
    })
}
