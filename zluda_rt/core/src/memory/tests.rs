use parking_lot::Mutex;

use super::*;
use crate::device::Heap;

/// One block, and the count of bytes that went to it and came from it.
#[derive(Default)]
struct Counter(Mutex<(Vec<u8>, [usize; 2])>);

impl Heap for Counter {
    fn allocate(&self, bytes: usize, _: &'static str) -> Result<u64, DeviceError> {
        self.0.lock().0 = vec![0; bytes];
        Ok(64)
    }

    unsafe fn free(&self, _: u64) {
        self.0.lock().0.clear();
    }

    unsafe fn write(&self, _: u64, bytes: &[u8]) -> Result<(), DeviceError> {
        let (block, [sent, _]) = &mut *self.0.lock();
        block[..bytes.len()].copy_from_slice(bytes);
        *sent += bytes.len();
        Ok(())
    }

    unsafe fn read(&self, _: u64, bytes: &mut [u8]) -> Result<(), DeviceError> {
        let (block, [_, fetched]) = &mut *self.0.lock();
        bytes.copy_from_slice(&block[..bytes.len()]);
        *fetched += bytes.len();
        Ok(())
    }
}

#[test]
fn bytes_move_only_when_the_other_side_needs_them() -> Result<(), DeviceError> {
    let heap = Arc::new(Counter::default());
    let mirrors = Mirrors::new(Some(heap.clone()));
    let moved = || std::mem::take(&mut heap.0.lock().1);
    let increment = || heap.0.lock().0[0] += 1;
    let launch = || mirrors.lend(|| Ok(())).map(|()| increment());

    let mut memory = mirrors.zeroed(10)?;
    memory.fetch()?;
    launch()?;
    launch()?;
    assert_eq!(moved(), [0, 0]);
    assert_eq!((memory.fetch()?.fetch()?.bytes()[0], moved()), (2, [0, 10]));

    launch()?;
    memory.note_write();
    memory.bytes_mut()[0] = 50;
    assert_eq!((memory.fetch()?.bytes()[0], moved()), (50, [0, 0]));
    launch()?;
    launch()?;
    assert_eq!((memory.fetch()?.bytes()[0], moved()), (52, [10, 10]));

    // The application's own kernel may now write, with no launch of ours.
    assert_eq!(memory.expose()?.addr(), 64);
    increment();
    assert_eq!(memory.fetch()?.bytes()[0], 53);
    drop(memory);
    assert!(heap.0.lock().0.is_empty());
    Ok(())
}
