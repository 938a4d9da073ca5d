//! The compiler: from a program's body to one loop of machine code, with the interpreter's bits.
//!
//! | module | job |
//! |---|---|
//! | `translate` | loads, stores and each instruction in turn |
//! | `floats`, `integers`, `casts` | what an instruction is, in operations on lanes |
//! | `trace` | lanes that record what is done to them |
//!
//! `ndweave-codegen` does the rest. Rare inputs, such as the logarithm of zero, fail a *guard*, and the
//! interpreter computes the elements around them.

mod casts;
mod floats;
mod integers;
mod trace;
mod translate;

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};

use ndweave_codegen::Target;
pub(crate) use ndweave_codegen::{Kernel, is_loadable};
use ndweave_core::{DType, Input, Instr, Kind, Program, Value};

pub(crate) use self::translate::Stream;
use self::translate::{element, translate};
use crate::simd::{Level, SimdLevel};
use crate::{kernels, tuning};

/// When programs are compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Once that would have saved as much time as it takes.
    Auto,
    /// Never.
    Off,
    /// At their first run, even if that is slower. This is for tests.
    Always,
}

static MODE: LazyLock<AtomicU8> = LazyLock::new(|| {
    AtomicU8::new(match std::env::var("NDWEAVE_JIT").as_deref().map(str::trim) {
        Ok("0") => Mode::Off,
        _ if cfg!(miri) => Mode::Off,
        Ok("always") => Mode::Always,
        _ => Mode::Auto,
    } as u8)
});

/// The mode in use, which starts as the environment variable `NDWEAVE_JIT` says.
#[inline]
pub fn mode() -> Mode {
    [Mode::Auto, Mode::Off, Mode::Always][usize::from(MODE.load(Relaxed))]
}

/// Uses `mode` from now on, in every thread.
pub fn set_mode(mode: Mode) {
    MODE.store(mode as u8, Relaxed);
}

static COUNT: AtomicUsize = AtomicUsize::new(0);

/// How many kernels this process has compiled.
pub fn count() -> usize {
    COUNT.load(Relaxed)
}

/// Whether programs are compiled.
pub(crate) fn is_on() -> bool {
    mode() != Mode::Off && target(Level::current()).is_some()
}

fn target(level: Level) -> Option<Target> {
    match level.name() {
        _ if !ndweave_codegen::is_allowed() => None,
        SimdLevel::Portable => None,
        SimdLevel::Neon => Some(Target::Neon),
        SimdLevel::Avx2 => Some(Target::Avx2),
        SimdLevel::Avx512 => Some(Target::Avx512),
    }
}

/// The loop that stores each of `results` to its stream, if there can be one. `leaves` are the program's
/// loads and constants. If it `overwrites`, its one result may be the elements of a load. The `fetched` streams
/// are as wide as the first result.
pub(crate) fn compile(
    program: &Program,
    leaves: &[(Value, Stream)],
    results: &[(Value, usize)],
    fetched: &[usize],
    level: Level,
    overwrites: bool,
) -> Option<Kernel> {
    let target = target(level)?;
    let mut body = translate(program, leaves, results).ok()?;
    body.overwrites = overwrites;
    let element = element(program.dtype_of(results[0].0))?;
    fetched.iter().for_each(|&stream| body.fetch(stream, element));
    let kernel = ndweave_codegen::compile(&body, target)?;
    COUNT.fetch_add(1, Relaxed);
    Some(kernel)
}

/// Whether compiled code would be quicker than the interpreter's loops.
///
/// It is not for a lone operation that has a vector loop already, unless that `is_awkward` for this run. And a
/// narrow integer takes a lane of 32 bits, where the interpreter fits up to four. Without optimisation, the
/// interpreter is always the slower.
pub(crate) fn would_gain(program: &Program, level: Level, is_awkward: bool) -> bool {
    let is_narrow = |dtype: DType| dtype.itemsize() < 4 && Kind::of(dtype) < Kind::Float;
    let (mut narrow, mut wide, mut last) = (0, 0, None);
    for (instr, dtype) in program.instrs() {
        let Some(&operand) = instr.operands().last() else { continue };
        let operand = program.dtype_of(operand);
        if is_narrow(*dtype) && is_narrow(operand) {
            narrow += 1
        } else {
            wide += 1
        }
        last = Some((instr, operand, *dtype));
    }
    match last {
        None => false,
        _ if cfg!(unoptimised) => true,
        Some((instr, operand, result)) if (wide, narrow) == (1, 0) => {
            is_awkward || !kernels::has_vector_loop(level, instr, operand, result)
        }
        _ => wide >= narrow,
    }
}

/// Says what runs `program`, and why.
pub fn explain(program: &Program) -> String {
    let level = Level::current();
    let stream = |(value, (instr, _)): (Value, &(Instr, _))| {
        instr.operands().is_empty().then_some((value, Stream { number: value, step: 1 }))
    };
    let leaves: Vec<_> = program.instrs().iter().enumerate().filter_map(stream).collect();
    let inner = program.natural_order().last().copied();
    let is_stepped = |input: &Input| {
        inner
            .map(|axis| input.layout.strides[axis])
            .is_some_and(|step| step != 1 && is_loadable(step))
    };
    let reason = match translate(program, &leaves, &[(program.result(), program.instrs().len())]) {
        _ if mode() == Mode::Off => "the compiler is turned off".into(),
        _ if !ndweave_codegen::is_allowed() => "this process may not run generated code".into(),
        _ if target(level).is_none() => "there is no compiler for portable code".into(),
        Err(value) => format!("the compiler does not cover %{value}"),
        Ok(body) if body.is_too_long() || program.instrs().len() > tuning::LONGEST_KEPT => {
            "it is too long".into()
        }
        Ok(_) if !would_gain(program, level, program.inputs().iter().any(is_stepped)) => {
            "compiled code would be no quicker".into()
        }
        Ok(_) => {
            return format!("compiled for {}, if it runs long enough to repay that", level.name());
        }
    };
    format!("interpreted, since {reason}")
}
