//! Any bytes, as a time server's answer and as the kernel's word of a device.

use std::time::{Duration, UNIX_EPOCH};

use super::{drivers, sntp};
use crate::fuzz::kit::Parser;

/// In 2027.
const NOW_S: u64 = 1_800_000_000;

pub(crate) const PACKETS: Parser = ("box/packets", packet, || {
    let stamp = ((NOW_S + 2_208_988_800) << 32).to_be_bytes();
    let answer = [&[4 << 3 | 4, 2][..], &[0; 30], &stamp, &stamp].concat();
    vec![answer, b"add@/devices/a\0ACTION=add\0MODALIAS=usb:v046Dp0825\0".into()]
});

fn packet(bytes: &[u8]) -> bool {
    let error_s = sntp::error_s(bytes, [0; 8], [NOW_S as f64; 2], UNIX_EPOCH + Duration::from_secs(NOW_S)).ok();
    // From a day before the build to half an era after it.
    assert!(error_s.is_none_or(|error_s| (-86_401.0..2f64.powi(31)).contains(&error_s)));
    let alias = drivers::alias(bytes);
    assert!(!alias.as_ref().is_some_and(|alias| alias.contains('\0')), "no argument can hold that");
    error_s.is_some() || alias.is_some()
}
