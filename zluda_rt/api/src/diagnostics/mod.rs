//! What the user can ask to see: `ZLUDA_RT_LOG` and `ZLUDA_RT_PROFILE`.

mod profile;

use std::thread::LocalKey;

use tracing_subscriber::filter::{FilterExt, LevelFilter, Targets, dynamic_filter_fn};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

// The registry of spans and the formatter panic once their thread-locals are gone, as when an
// application calls us from a destructor at exit. Each witness is made, and so destroyed, with one.
thread_local! {
    static REGISTRY_WITNESS: String = const { String::new() };
    static FORMATTER_WITNESS: String = const { String::new() };
}

fn is_alive(witness: &'static LocalKey<String>) -> bool {
    witness.try_with(|_| ()).is_ok()
}

/// The library has its own copies of `std` and `tracing`, so neither the hook nor the subscriber
/// is seen by an application that is written in Rust.
pub fn start() {
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    let setting = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let log = setting("ZLUDA_RT_LOG").map(|value| {
        let filter: Targets =
            value.parse().unwrap_or_else(|_| Targets::new().with_default(LevelFilter::INFO));
        let filter = filter.and(dynamic_filter_fn(|_, _| is_alive(&FORMATTER_WITNESS)));
        let output = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
        output.with_span_events(FmtSpan::CLOSE).log_internal_errors(false).with_filter(filter)
    });
    let profile =
        setting("ZLUDA_RT_PROFILE").filter(|value| value != "0").map(|_| profile::start());
    if log.is_some() || profile.is_some() {
        let can_record = dynamic_filter_fn(|it, _| it.is_event() || is_alive(&REGISTRY_WITNESS));
        tracing_subscriber::registry().with(log).with(profile).with(can_record).init();
    }
}
