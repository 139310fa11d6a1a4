//! The vector level that kernels run at.

#[cfg(target_arch = "aarch64")]
use fearless_simd::Neon;
#[cfg(target_arch = "x86_64")]
use fearless_simd::{Avx2, Avx512, Sse4_2};
use fearless_simd::{Fallback, Level};

/// Proof that this CPU has a set of vector instructions. Get one once, and pass it to each kernel.
#[derive(Clone, Copy, Debug)]
pub struct Simd(pub(crate) Token);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Token {
    Scalar(Fallback),
    #[cfg(target_arch = "x86_64")]
    Sse4(Sse4_2),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
}

/// Every level's name, with its vectors' width in bits.
const WIDTHS: [(&str, u16); 5] = [("scalar", 0), ("sse4", 128), ("avx2", 256), ("avx512", 512), ("neon", 128)];

impl Simd {
    /// No vector instructions.
    pub const SCALAR: Self = Self(Token::Scalar(Fallback::new()));

    /// The best level of this CPU. Without the `std` feature, the best that the target guarantees.
    pub fn detect() -> Self {
        Self::available().last().unwrap_or(Self::SCALAR)
    }

    /// Every level of this CPU, the slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let _level = Level::try_detect().unwrap_or(Level::baseline());
        let tokens = [
            Some(Self::SCALAR.0),
            #[cfg(target_arch = "x86_64")]
            _level.as_sse4_2().map(Token::Sse4),
            #[cfg(target_arch = "x86_64")]
            _level.as_avx2().map(Token::Avx2),
            #[cfg(target_arch = "x86_64")]
            _level.as_avx512().map(Token::Avx512),
            #[cfg(target_arch = "aarch64")]
            _level.as_neon().map(Token::Neon),
        ];
        tokens.into_iter().flatten().map(Self)
    }

    /// The best level of this CPU whose vectors are no wider than those of `name`: `scalar`, `sse4`, `avx2`,
    /// `avx512` or `neon`. `None` for any other name.
    pub fn at_most(name: &str) -> Option<Self> {
        let width = |name: &str| WIDTHS.iter().find(|(known, _)| *known == name).map(|&(_, bits)| bits);
        let cap = width(name)?;
        Self::available().filter(|simd| width(simd.name()) <= Some(cap)).last()
    }

    /// The name that [`Simd::at_most`] takes.
    pub fn name(self) -> &'static str {
        match self.0 {
            Token::Scalar(_) => "scalar",
            #[cfg(target_arch = "x86_64")]
            Token::Sse4(_) => "sse4",
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Token::Neon(_) => "neon",
        }
    }
}

/// `vectorised!(simd, |s| work(s, ..))` compiles `work` once per level and runs the one that `simd` names. It is a
/// macro because a closure cannot be generic. Use it once per image, and mark `work` and all that it calls
/// `#[inline(always)]`: a helper that is not inlined is compiled without the vector instructions.
macro_rules! vectorised {
    ($simd:expr, |$token:ident| $work:expr) => {
        match $simd.0 {
            $crate::simd::Token::Scalar($token) => vectorised!(@at $token, $work),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Sse4($token) => vectorised!(@at $token, $work),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx2($token) => vectorised!(@at $token, $work),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Token::Avx512($token) => vectorised!(@at $token, $work),
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Token::Neon($token) => vectorised!(@at $token, $work),
        }
    };
    (@at $token:ident, $work:expr) => {
        fearless_simd::Simd::vectorize($token, #[inline(always)] || $work)
    };
}
pub(crate) use vectorised;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cap_never_raises_the_level() {
        assert_eq!(Simd::at_most("scalar").unwrap().name(), "scalar");
        assert_eq!(Simd::at_most("avx512").unwrap().name(), Simd::detect().name());
        assert!(["scalar", "sse4", "neon"].contains(&Simd::at_most("neon").unwrap().name()));
        assert!(Simd::at_most("mmx").is_none());
    }

    #[test]
    fn each_level_runs_at_its_own_width() {
        fn bytes<S: fearless_simd::Simd>(_: S) -> usize {
            size_of::<S::u8s>()
        }
        for simd in Simd::available() {
            let bits = WIDTHS.iter().find(|(name, _)| *name == simd.name()).unwrap().1;
            assert_eq!(vectorised!(simd, |s| bytes(s)) * 8, usize::from(bits).max(128));
        }
    }

    #[test]
    #[cfg(target_arch = "aarch64")]
    fn arm_runs_neon() {
        assert_eq!(Simd::detect().name(), "neon");
    }
}
