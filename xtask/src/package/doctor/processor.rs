//! Whether a box's processor has the instructions that a board's firmware may use.

use crate::{board::Board, toolchain};

/// Rust's names for the extensions that compiled code may use, each with its name in `/proc/cpuinfo` if that differs.
/// Those that only a kernel uses are not listed there, and are left out.
const EXTENSIONS: &str = "adx aes avx avx2 avx512bw avx512cd avx512dq avx512f avx512vl avx512vbmi bf16 bmi1 bmi2 \
    cmpxchg16b=cx16 crc=crc32 dotprod=asimddp f16c fma fp16=fphp gfni i8mm lse=atomics lzcnt=abm movbe neon=asimd \
    pclmulqdq popcnt rcpc=lrcpc rdm=asimdrdm sha=sha_ni sha2 sha3 sse2 sse3=pni sse4.1=sse4_1 sse4.2=sse4_2 sse4a \
    ssse3 sve sve2 vaes xsave";

/// What firmware for `board` needs beyond `present`, the words of `/proc/cpuinfo`. `None` if rustc does not tell.
pub(super) fn missing(board: &Board, present: &[&str]) -> Option<Vec<&'static str>> {
    let needed = toolchain::features(board)?;
    let names = EXTENSIONS.split(' ').map(|entry| entry.split_once('=').unwrap_or((entry, entry)));
    let missing = names.filter(|(rust, linux)| needed.iter().any(|one| one == rust) && !present.contains(linux));
    Some(missing.map(|(rust, _)| rust).collect())
}
