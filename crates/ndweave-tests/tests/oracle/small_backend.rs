//! A back end with three kernels, six operations, four bindings and no `F64`. It is all in this file,
//! and every golden case holds on it, since the engine runs what it lacks on the CPU.

use std::collections::HashMap;

use ndweave::runtime::profile;
use ndweave::{Context, DType, NdArray, Result, s};
use ndweave_core::{Instr, Layout, Op, Program};
use ndweave_engine::backend::{
    Array, Backend, Buffer, Fault, Kernel, Launch, Output, Outputs, Traits, Values,
};
use ndweave_tests::calls;
use ndweave_tests::golden::arguments::{Arguments, LAYOUTS};
use ndweave_tests::golden::case;
use ndweave_tests::golden::judge::{compare, golden_files, run};
use ndweave_tests::model::indices;

/// Its memory is a `Vec<u8>`. It computes in `f32`, where a `Bool` is 0 or 1.
struct Small;

impl Backend for Small {
    fn traits(&self) -> Traits {
        Traits { number: Some(99), starts_quickly: false, compiles: false, saturation: 1 << 20 }
    }

    fn capacity(&self) -> usize {
        1 << 30
    }

    fn allocate(&self, dtype: DType, len: usize) -> Result<Buffer, Fault> {
        let (bytes, total) = (len * dtype.itemsize(), self.capacity());
        if bytes > total {
            return Err(Fault::DeviceMemory { number: 99, bytes, free: total, total });
        }
        Ok(Buffer::on_device(dtype, len, vec![0u8; bytes]))
    }

    fn upload(&self, dtype: DType, bytes: &[u8]) -> Result<Buffer, Fault> {
        Ok(Buffer::on_device(dtype, bytes.len() / dtype.itemsize(), bytes.to_vec()))
    }

    fn download(&self, buffer: &Buffer, start: usize, out: &mut [u8]) -> Result<(), Fault> {
        out.copy_from_slice(
            &buffer.memory::<Vec<u8>>()[start * buffer.dtype().itemsize()..][..out.len()],
        );
        Ok(())
    }

    fn supports(&self, kernel: &Kernel<'_>, dtype: DType) -> bool {
        matches!(kernel, Kernel::Store | Kernel::Evaluate { .. } | Kernel::Dot)
            && matches!(dtype, DType::F32 | DType::Bool)
    }

    fn supports_program(&self, program: &Program) -> bool {
        use Op::*;
        let has = |(instr, dtype): &(Instr, DType)| match instr {
            Instr::Apply(Add | Subtract | Multiply | Negative, _) => *dtype == DType::F32,
            Instr::Apply(op, _) => matches!(op, Less | Select),
            Instr::Cast(_) => false,
            Instr::Load(_) | Instr::Const(_) => true,
        };
        program.inputs().len() <= 4 && program.instrs().iter().all(has)
    }

    fn run(
        &self,
        Launch { kernel, programs, arrays, target }: Launch<'_>,
    ) -> Result<Outputs, Fault> {
        match (kernel, target) {
            (Kernel::Store, Some((out, layout))) => {
                for index in indices(&layout.shape) {
                    let values = interpret(programs[0], &index, Some((out, layout)));
                    put(out, layout.position(&index), values[programs[0].program.result()]);
                }
                Ok(Outputs::new())
            }
            (Kernel::Evaluate { results, layout }, None) => {
                let store = |&result: &usize| {
                    let mut out =
                        self.allocate(programs[0].program.dtype_of(result), layout.size())?;
                    for index in indices(&layout.shape) {
                        put(
                            &mut out,
                            layout.position(&index),
                            interpret(programs[0], &index, None)[result],
                        );
                    }
                    Ok(Output::new(out))
                };
                results.iter().map(store).collect()
            }
            (Kernel::Dot, None) => {
                let products =
                    (0..arrays[0].1.size()).map(|k| get(arrays[0], &[k]) * get(arrays[1], &[k]));
                let sum: f32 = products.sum();
                Ok([Output::new(self.upload(DType::F32, &sum.to_ne_bytes())?)].into())
            }
            _ => panic!("the engine asked for a kernel that this back end lacks"),
        }
    }
}

/// The value of each instruction at `index`.
fn interpret(
    Values { program, inputs }: Values<'_>,
    index: &[usize],
    target: Option<Array<'_>>,
) -> Vec<f32> {
    let mut values: Vec<f32> = Vec::new();
    for (instr, _) in program.instrs() {
        let x: Vec<_> = instr.operands().iter().map(|&operand| values[operand]).collect();
        values.push(match instr {
            Instr::Load(k) => {
                let own = inputs[*k].map(|buffer| (buffer, &program.inputs()[*k].layout));
                get(own.or(target).unwrap(), index)
            }
            Instr::Const(scalar) => decode(scalar.bytes()),
            Instr::Apply(Op::Add, _) => x[0] + x[1],
            Instr::Apply(Op::Subtract, _) => x[0] - x[1],
            Instr::Apply(Op::Multiply, _) => x[0] * x[1],
            Instr::Apply(Op::Negative, _) => -x[0],
            Instr::Apply(Op::Less, _) => u8::from(x[0] < x[1]).into(),
            Instr::Apply(Op::Select, _) => x[if x[0] != 0.0 { 1 } else { 2 }],
            _ => panic!("the engine asked for an operation that this back end lacks"),
        });
    }
    values
}

fn decode(bytes: &[u8]) -> f32 {
    bytes.try_into().map_or(bytes[0].into(), f32::from_ne_bytes)
}

fn get((buffer, layout): (&Buffer, &Layout), index: &[usize]) -> f32 {
    let width = buffer.dtype().itemsize();
    decode(&buffer.memory::<Vec<u8>>()[layout.position(index) * width..][..width])
}

fn put(buffer: &mut Buffer, position: usize, value: f32) {
    match (buffer.dtype(), buffer.memory_mut::<Vec<u8>>()) {
        (DType::Bool, bytes) => bytes[position] = value as u8,
        (_, bytes) => bytes[4 * position..][..4].copy_from_slice(&value.to_ne_bytes()),
    }
}

#[test]
fn every_case_has_numpys_answer_on_it() {
    let (small, calls) =
        (Context::register(Small), calls::table().into_iter().collect::<HashMap<_, _>>());
    let mut failures = Vec::new();
    for (file, text) in golden_files() {
        for case in case::parse(&text) {
            let layout = LAYOUTS[case.line % LAYOUTS.len()];
            let (contexts, mut arguments) =
                ([small], Arguments::new(&case.arguments, layout, None));
            arguments.contexts = &contexts;
            let found =
                small.scope(|| run(&case, calls.get(case.operation).copied(), &mut arguments));
            assert!(
                found.iter().flatten().all(|result| result.context() == small),
                "{file}:{}",
                case.line
            );
            if let Err(fault) = compare(&case, found, None) {
                failures.push(format!("{file}:{}: {:.100}\n    {fault}", case.line, case.text));
            }
        }
    }
    assert!(failures.is_empty(), "{} cases fail:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn only_what_it_lacks_travels_to_the_cpu() -> Result<()> {
    type Job = fn(NdArray) -> Result<NdArray>;
    let own: [Job; 3] = [
        |x| ndweave::select(x.less(9.0)?, -&x, &x * &x - x.flip(0)?),
        |x| x.dot(&x * 2.0),
        |mut x| x.slice_mut(s![1..;2])?.try_mul_assign(3.0).map(|()| x),
    ];
    let lacking: [Job; 5] = [
        |x| Ok(x.cast(DType::F64) + 1.0),
        |x| Ok(x.sqrt() + &x),
        |x| x.flip(0)?.sort(0),
        |x| (1..6).try_fold(x.slice(..20)?, |sum, k| Ok(sum + x.slice(k..k + 20)?)),
        |mut x| x.put_add([3, 3], 1.0, 0).map(|()| x),
    ];
    let (small, here) = (Context::register(Small), ndweave::arange(0, 40, 1, DType::F32)?);
    for (job, travels) in
        own.map(|job| (job, false)).into_iter().chain(lacking.map(|job| (job, true)))
    {
        let there = here.to(small)?;
        let (result, work) =
            profile(|| job(there).and_then(|result| result.eval().map(|()| result)));
        let result = result?;
        assert_eq!((result.context(), work.transfers() > 0), (small, travels));
        assert_eq!(result.to(Context::cpu())?, job(here.clone())?);
    }
    Ok(())
}
