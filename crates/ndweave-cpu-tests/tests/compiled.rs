//! Compiled code against the interpreter, and what decides which of them runs.

#![cfg(target_os = "linux")]

use std::process::Command;
use std::sync::{Mutex, PoisonError};

use ndweave_core::{DType, Input, Layout, Number, Op, Program, Scalar};
use ndweave_cpu::compiler::{self, Mode};
use ndweave_cpu::simd::{self, SimdLevel};
use ndweave_cpu::{Buffer, evaluate, threads};
use ndweave_cpu_tests::{Seeded, check};

/// Gives this test the process's settings to itself, as they start. Says whether there is a compiler.
fn turn() -> Option<impl Sized> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    simd::choose(simd::available()[0]);
    threads::set_count(2);
    compiler::set_mode(Mode::Auto);
    if simd::current() == SimdLevel::Portable {
        eprintln!("SKIPPED: there is no compiler for this CPU");
        return None;
    }
    Some(turn)
}

/// Runs a different formula for each `number` on `len` ones, and checks it.
fn run_formula(number: usize, len: usize) {
    let (mut program, layout) = (Program::new(&[len]), Layout::row_major(&[len]));
    let input = program.input(Input { dtype: DType::F64, layout: layout.clone() });
    let two = program.constant(Scalar::new(Number::Int(2), DType::F64));
    let (mut value, mut expected) = (program.load(input), 1.0);
    for is_sum in (0..12).map(|bit| number >> bit & 1 == 1) {
        value =
            program.apply(if is_sum { Op::Add } else { Op::Multiply }, DType::F64, &[value, two]);
        expected = if is_sum { expected + 2.0 } else { expected * 2.0 };
    }
    let out = evaluate(&program, &[&Buffer::from_vec(vec![1.0; len])], &layout).unwrap();
    assert!(out.as_slice::<f64>().iter().all(|&x| x == expected));
}

/// The number of kernels that `work` compiles.
fn compiled_by(work: impl FnOnce()) -> usize {
    let before = compiler::count();
    work();
    compiler::count() - before
}

/// The permissions and size of each mapping that may be run and is of no file.
fn generated_code() -> Vec<(String, usize)> {
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let parse = |line: &str| {
        let [range, permissions, _, _, _] = line.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let [start, end] = <[_; 2]>::from(range.split_once('-')?)
            .map(|hex| usize::from_str_radix(hex, 16).unwrap());
        permissions.contains('x').then(|| (permissions.to_owned(), end - start))
    };
    maps.lines().filter_map(parse).collect()
}

/// Runs the test called `name` in a process of its own, with `variable` set.
fn run_alone(name: &str, variable: &str, value: &str) {
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child
        .args([name, "--nocapture"])
        .env("IS_ALONE", "1")
        .env(variable, value)
        .output()
        .unwrap();
    eprint!("{}", String::from_utf8_lossy(&output.stderr));
    assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
}

/// `NDWEAVE_CASES` asks for another number of them.
#[test]
fn random_programs_have_the_interpreters_bits() {
    let Some(_turn) = turn() else { return };
    let cases = std::env::var("NDWEAVE_CASES").map_or(4000, |text| text.parse().unwrap());
    let compiled = compiled_by(|| (0..cases).for_each(|seed| check(&mut Seeded(seed))));
    assert!(compiled as u64 > cases / 4, "only {compiled} were compiled");
}

#[test]
fn a_formula_is_compiled_once_if_it_runs_long_or_often() {
    let Some(_turn) = turn() else { return };
    assert_eq!(compiled_by(|| run_formula(0, 2000)), 0);
    assert_eq!(compiled_by(|| (0..1000).for_each(|_| run_formula(0, 2000))), 1);
    assert_eq!(compiled_by(|| run_formula(1, 1 << 20)), 1);
    assert_eq!(compiled_by(|| run_formula(1, 1 << 19)), 0);
}

#[test]
fn a_lone_operation_is_compiled_only_if_it_has_no_vector_loop() {
    let Some(_turn) = turn() else { return };
    let run = |op, expected: i64| {
        let (mut program, layout) = (Program::new(&[1 << 24]), Layout::row_major(&[1 << 24]));
        let input = program.input(Input { dtype: DType::I64, layout: layout.clone() });
        let operands =
            [program.load(input), program.constant(Scalar::new(Number::Int(5), DType::I64))];
        program.apply(op, DType::I64, &operands);
        let out = evaluate(&program, &[&Buffer::from_vec(vec![-7i64; 1 << 24])], &layout).unwrap();
        assert!(out.as_slice::<i64>().iter().all(|&x| x == expected));
    };
    assert_eq!(compiled_by(|| run(Op::Add, -2)), 0);
    assert_eq!(compiled_by(|| run(Op::Remainder, 3)), 1);
}

#[test]
fn code_is_never_writable_and_is_freed() {
    let Some(_turn) = turn() else { return };
    let total = || generated_code().iter().map(|(_, bytes)| bytes).sum::<usize>();
    compiler::set_mode(Mode::Always);
    (0..1000).for_each(|number| run_formula(number, 100));
    let full = total();
    assert_eq!(compiled_by(|| (1000..4000).for_each(|number| run_formula(number, 100))), 3000);
    assert!(generated_code().iter().all(|(permissions, _)| permissions == "r-xp"));
    assert!(total() <= full * 11 / 10);
    ndweave_cpu::forget_plans();
    assert!(total() + 250 * 4096 <= full);
}

#[test]
fn threads_and_a_forked_child_compile_and_run_code() {
    let Some(_turn) = turn() else { return };
    let work = || (0..40).for_each(|number| run_formula(number % 20, 1 << 19));
    std::thread::scope(|scope| {
        (0..3).for_each(|_| _ = scope.spawn(work));
        run_formula(0, 1 << 19);
        // SAFETY: the child only computes and exits, and the parent waits for it.
        unsafe {
            let (child, mut status) = (libc::fork(), -1);
            if child == 0 {
                libc::_exit(i32::from(
                    std::panic::catch_unwind(|| compiled_by(work)).ok() != Some(19),
                ));
            }
            assert_eq!((libc::waitpid(child, &mut status, 0), status), (child, 0));
        }
    });
}

#[test]
fn the_environment_turns_the_compiler_off() {
    if std::env::var_os("IS_ALONE").is_none() {
        return run_alone("the_environment_turns", "NDWEAVE_JIT", "0");
    }
    assert_eq!(compiled_by(|| run_formula(0, 1 << 20)), 0);
}

#[test]
fn a_host_that_refuses_executable_memory_gets_the_interpreter() {
    // Nothing can undo the refusal.
    if std::env::var_os("IS_ALONE").is_none() {
        return run_alone("a_host_that_refuses", "NDWEAVE_JIT", "1");
    }
    let Some(_turn) = turn() else { return };
    assert_eq!(compiled_by(|| run_formula(0, 1 << 20)), 1);
    // SAFETY: this only restricts the process's later mappings.
    if unsafe {
        libc::prctl(
            libc::PR_SET_MDWE,
            libc::PR_MDWE_REFUSE_EXEC_GAIN as libc::c_ulong,
            0usize,
            0usize,
            0usize,
        )
    } != 0
    {
        return eprintln!("SKIPPED: PR_SET_MDWE needs Linux 6.3");
    }
    assert_eq!(compiled_by(|| (0..3).for_each(|number| run_formula(number, 1 << 20))), 0);
}
