//! The functions that only say that they are not supported. They read no further arguments.

use super::*;

const REMOTE: Result<()> = Err(Error::Unsupported("remote devices"));

entry_points! {
    rtContextSetRemoteDevice(_context: TheContext) => |_| REMOTE;
}

entry_points! {
    without a context:
    rtRemoteDeviceCreate() => REMOTE;
    rtRemoteDeviceDestroy() => REMOTE;
    rtRemoteDeviceGetAttribute() => REMOTE;
    rtRemoteDeviceRelease() => REMOTE;
    rtRemoteDeviceReserve() => REMOTE;
}
