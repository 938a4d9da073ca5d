//! Choosing an instruction set at run time.

use std::fmt;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::{Fallback, Simd};

/// An instruction set that the kernels are compiled for.
///
/// ```
/// # use ndweave_cpu::simd::SimdLevel;
/// assert_eq!(SimdLevel::Avx512.to_string(), "AVX-512");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SimdLevel {
    /// Whatever the compilation target guarantees.
    Portable,
    /// 128-bit vectors on 64-bit Arm.
    Neon,
    /// 256-bit vectors with fused multiply-add: x86-64-v3.
    Avx2,
    /// 512-bit vectors, from Ice Lake and Zen 4 on.
    Avx512,
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            SimdLevel::Portable => "portable",
            SimdLevel::Neon => "NEON",
            SimdLevel::Avx2 => "AVX2",
            SimdLevel::Avx512 => "AVX-512",
        })
    }
}

/// Proof that this CPU has an instruction set.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Level {
    Portable(Fallback),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
}

/// What this CPU has, best first.
static AVAILABLE: LazyLock<Vec<Level>> = LazyLock::new(|| {
    let levels = [
        #[cfg(target_arch = "x86_64")]
        fearless_simd::Level::new().as_avx512().map(Level::Avx512),
        #[cfg(target_arch = "x86_64")]
        fearless_simd::Level::new().as_avx2().map(Level::Avx2),
        #[cfg(target_arch = "aarch64")]
        fearless_simd::Level::new().as_neon().map(Level::Neon),
        Some(Level::Portable(Fallback::new())),
    ];
    levels.into_iter().flatten().collect()
});

/// The position in [`AVAILABLE`] of the level in use.
static CHOSEN: AtomicUsize = AtomicUsize::new(0);

impl Level {
    /// Every level that this CPU has, best first.
    pub(crate) fn available() -> &'static [Level] {
        &AVAILABLE
    }

    /// The level that new kernels should use.
    #[inline(always)]
    pub(crate) fn current() -> Level {
        AVAILABLE[CHOSEN.load(Ordering::Relaxed)]
    }

    #[inline]
    pub(crate) fn name(self) -> SimdLevel {
        match self {
            Level::Portable(_) => SimdLevel::Portable,
            #[cfg(target_arch = "aarch64")]
            Level::Neon(_) => SimdLevel::Neon,
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => SimdLevel::Avx2,
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => SimdLevel::Avx512,
        }
    }
}

/// The levels that this CPU has, best first.
pub fn available() -> Vec<SimdLevel> {
    Level::available().iter().map(|level| level.name()).collect()
}

/// The level in use.
pub fn current() -> SimdLevel {
    Level::current().name()
}

/// Uses `level` from now on, in every thread. Returns false if this CPU lacks it.
pub fn choose(level: SimdLevel) -> bool {
    let position = AVAILABLE.iter().position(|available| available.name() == level);
    position.inspect(|&position| CHOSEN.store(position, Ordering::Relaxed)).is_some()
}

/// Keeps apart the tests that choose a level and those whose bits depend on it.
#[cfg(test)]
pub(crate) fn hold_level() -> impl Sized {
    static HELD: std::sync::Mutex<()> = std::sync::Mutex::new(());
    HELD.lock()
}

/// A SIMD token that a plain function pointer can recreate.
pub(crate) trait Isa: Simd {
    /// The fewest copies among which there is one for this instruction set.
    const AMONG: Copies;
    /// Whether its vectors are arrays of scalars, each lane of which costs time to compile.
    const EMULATED: bool = matches!(Self::AMONG, Copies::One);

    /// # Safety
    ///
    /// The CPU has this instruction set. A token of this type, or of one that includes it, is proof.
    unsafe fn assume() -> Self;
}

impl Isa for Fallback {
    const AMONG: Copies = Copies::One;

    #[inline(always)]
    unsafe fn assume() -> Self {
        Fallback::new()
    }
}

macro_rules! isa {
    ($($arch:literal $Token:ident $Among:ident),*) => {$(
        #[cfg(target_arch = $arch)]
        impl Isa for fearless_simd::$Token {
            const AMONG: Copies = Copies::$Among;

            #[inline(always)]
            unsafe fn assume() -> Self {
                // SAFETY: the caller has seen such a token.
                unsafe { Self::assume_supported() }
            }
        }
    )*};
}

isa!("aarch64" Neon Few, "x86_64" Avx2 Few, "x86_64" Avx512 All);

/// Evaluates `$body` with `$simd` bound to the token inside a [`Level`], and `$S` to its type.
macro_rules! with_token {
    ($level:expr, $simd:ident $(: $S:ident)? => $body:expr) => {
        match $level {
            $crate::simd::Level::Portable($simd) => { $(type $S = fearless_simd::Fallback;)? $body }
            #[cfg(target_arch = "aarch64")]
            $crate::simd::Level::Neon($simd) => { $(type $S = fearless_simd::Neon;)? $body }
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx2($simd) => { $(type $S = fearless_simd::Avx2;)? $body }
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx512($simd) => { $(type $S = fearless_simd::Avx512;)? $body }
        }
    };
}

/// Compiles `$body`, and all that is inlined into it, once per level, and runs `$level`'s copy.
macro_rules! vectorize {
    ($level:expr, $simd:ident => $body:expr) => {
        $crate::simd::with_token!($level, $simd => fearless_simd::Simd::vectorize(
            $simd,
            #[inline(always)]
            || $body
        ))
    };
    ($level:expr, $body:expr) => {
        $crate::simd::vectorize!($level, simd => $body)
    };
}

/// How many copies of a loop are worth the time that it takes to compile them, fewest first.
#[derive(Clone, Copy)]
pub(crate) enum Copies {
    /// The portable one alone.
    One,
    /// None for AVX-512, which uses AVX2's.
    Few,
    /// One for each level.
    All,
}

impl Level {
    /// The best level, up to this one, that has one of these `copies`.
    #[inline]
    pub(crate) fn among(self, copies: Copies) -> Level {
        match (copies, self.name()) {
            (Copies::One, _) => Level::Portable(Fallback::new()),
            (Copies::Few, SimdLevel::Avx512) => AVAILABLE[1],
            _ => self,
        }
    }
}

/// As [`vectorize`], compiling only the constant `$copies`.
macro_rules! vectorize_some {
    ($copies:expr, $level:expr, $simd:ident => $body:expr) => {
        $crate::simd::with_token!($level.among($copies), $simd: Token => {
            if const { $copies as u8 >= <Token as $crate::simd::Isa>::AMONG as u8 } {
                fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
            } else {
                unreachable!("`among` chose a level that has a copy")
            }
        })
    };
    ($copies:expr, $level:expr, $body:expr) => {
        $crate::simd::vectorize_some!($copies, $level, _simd => $body)
    };
}

pub(crate) use {vectorize, vectorize_some, with_token};
