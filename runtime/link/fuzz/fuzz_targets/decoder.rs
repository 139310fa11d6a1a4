//! Any bytes, as a peer's or as a recording's.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    lenslet_link::fuzz(bytes);
});
