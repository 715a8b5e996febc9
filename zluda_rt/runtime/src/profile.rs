//! Counts the time that workers spend on each program, for `ZLUDA_RT_PROFILE`.
//!
//! A worker charges one account at a time. It keeps its own sums, and hands them in when its
//! outermost charge ends, so workers do not meet while they run.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

static IS_ON: AtomicBool = AtomicBool::new(false);

/// The name and the time of each account.
static LEDGER: Mutex<Vec<(String, Duration)>> = Mutex::new(Vec::new());

fn ledger() -> MutexGuard<'static, Vec<(String, Duration)>> {
    LEDGER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Must come before the first kernel is loaded.
pub fn start() {
    IS_ON.store(true, Ordering::Relaxed);
    *ledger() = ["(scheduling)", "(traversal)"].map(|name| (name.into(), Duration::ZERO)).into();
}

pub fn accounts() -> Vec<(String, Duration)> {
    ledger().clone()
}

#[derive(Clone, Copy)]
pub struct Account(usize);

impl Account {
    pub const SCHEDULING: Self = Account(0);
    pub const TRAVERSAL: Self = Account(1);

    /// All who give one name share an account.
    pub fn named(name: impl FnOnce() -> String) -> Self {
        if !IS_ON.load(Ordering::Relaxed) {
            return Self::SCHEDULING;
        }
        let (name, mut ledger) = (name(), ledger());
        Account(ledger.iter().position(|(other, _)| *other == name).unwrap_or_else(|| {
            ledger.push((name, Duration::ZERO));
            ledger.len() - 1
        }))
    }

    /// Charges this thread's time until the result is dropped, except during further charges.
    #[inline]
    #[must_use]
    pub fn charge(self) -> Option<Charge> {
        IS_ON.load(Ordering::Relaxed).then(|| Charge { outer: switch_to(Some(self)) })
    }
}

pub struct Charge {
    outer: Option<Account>,
}

impl Drop for Charge {
    fn drop(&mut self) {
        switch_to(self.outer);
    }
}

#[derive(Default)]
struct Meter {
    current: Option<(Account, Instant)>,
    spent: Vec<Duration>,
}

/// Gives the account that was being charged.
#[cold]
fn switch_to(next: Option<Account>) -> Option<Account> {
    thread_local!(static METER: RefCell<Meter> = RefCell::default());
    let switch = |meter: &RefCell<Meter>| {
        let (Meter { current, spent }, now) = (&mut *meter.borrow_mut(), Instant::now());
        let (last, since) = std::mem::replace(current, next.map(|next| (next, now)))?;
        spent.resize(spent.len().max(last.0 + 1), Duration::ZERO);
        spent[last.0] += now - since;
        if next.is_none() {
            ledger().iter_mut().zip(spent.drain(..)).for_each(|((_, sum), own)| *sum += own);
        }
        Some(last)
    };
    METER.try_with(switch).ok()?
}
