//! Printing a program as a C++ struct.
//!
//! For `exp(a * 2.0)` on `F16`, with `a` in column 0, that is:
//!
//! ```text
//! struct Program0 {
//! typedef f16 Type;
//! const f16* input0;
//! Given<f16> constant1;
//! template <int V> struct Loaded { Pack<f16, V> input0; };
//! template <class C> DEVICE Loaded<C::WIDTH> load(const C& cursor) const { return { cursor.read(input0, 0), }; }
//! template <int V> DEVICE Type at(const Loaded<V>& loaded, int j) const {
//! const f16 v0 = loaded.input0[j];
//! const f16 v1 = constant1.value;
//! const f16 v2 = cast<f16>(op::multiply(widen(v0), widen(v1)));
//! const f16 v3 = cast<f16>(op::exp(widen(v2)));
//! return v3;
//! }
//! template <class C> DEVICE auto get(const C& cursor) const { return compute<C::WIDTH>(*this, load(cursor)); }
//! };
//! ```

use std::fmt::{self, Write};

use ndweave_core::{DType, Instr, Kind, Program};

use super::{Kernel, Values};

/// The name that `device/numbers.cuh` gives a dtype.
pub(crate) fn type_name(dtype: DType) -> &'static str {
    use DType::*;
    match dtype {
        Bool => "bool",
        I8 => "i8",
        I16 => "i16",
        I32 => "i32",
        I64 => "i64",
        U8 => "u8",
        U16 => "u16",
        U32 => "u32",
        U64 => "u64",
        F16 => "f16",
        BF16 => "bf16",
        F32 => "f32",
        F64 => "f64",
        C64 => "c64",
        C128 => "c128",
        other => unreachable!("{other} has no CUDA type"),
    }
}

impl Kernel {
    /// Adds a program as a field, with a column for each input, and gives its type.
    pub fn values(&mut self, values: &Values<'_>) -> String {
        let (program, first_column) = (&values.program, self.columns.len());
        assert_eq!(values.inputs.len(), program.inputs().len());
        for (&(buffer, layout), input) in values.inputs.iter().zip(program.inputs()) {
            assert_eq!(buffer.dtype(), input.dtype);
            self.array(buffer, layout);
        }
        for (instr, dtype) in program.instrs() {
            match instr {
                Instr::Const(scalar) => self.scalar(scalar),
                Instr::Apply(..) => self.complex |= Kind::of(*dtype) == Kind::Complex,
                Instr::Load(_) | Instr::Cast(_) => {}
            }
        }
        let name = format!("Program{}", self.programs);
        self.programs += 1;
        print(&mut self.declarations, &name, program, first_column)
            .expect("a String takes any text");
        name
    }
}

fn print(out: &mut String, name: &str, program: &Program, first_column: usize) -> fmt::Result {
    let inputs = || program.inputs().iter().map(|input| type_name(input.dtype)).enumerate();
    let instrs =
        || program.instrs().iter().map(|(instr, dtype)| (instr, type_name(*dtype))).enumerate();

    writeln!(out, "struct {name} {{\ntypedef {} Type;", type_name(program.dtype()))?;
    inputs().try_for_each(|(k, dtype)| writeln!(out, "const {dtype}* input{k};"))?;
    for (value, (instr, dtype)) in instrs() {
        if let Instr::Const(_) = instr {
            writeln!(out, "Given<{dtype}> constant{value};")?;
        }
    }

    out.push_str("template <int V> struct Loaded {");
    inputs().try_for_each(|(k, dtype)| write!(out, " Pack<{dtype}, V> input{k};"))?;
    out.push_str(
        " };\ntemplate <class C> DEVICE Loaded<C::WIDTH> load(const C& cursor) const { return {",
    );
    inputs().try_for_each(|(k, _)| write!(out, " cursor.read(input{k}, {}),", first_column + k))?;

    out.push_str(
        " }; }\ntemplate <int V> DEVICE Type at(const Loaded<V>& loaded, int j) const {\n",
    );
    for (value, (instr, dtype)) in instrs() {
        write!(out, "const {dtype} v{value} = ")?;
        match instr {
            Instr::Load(k) => write!(out, "loaded.input{k}[j]")?,
            Instr::Const(_) => write!(out, "constant{value}.value")?,
            Instr::Cast(source) => write!(out, "cast<{dtype}>(v{source})")?,
            Instr::Apply(op, operands) => {
                write!(out, "cast<{dtype}>(op::{}(widen(v{})", op.name(), operands[0])?;
                operands[1..].iter().try_for_each(|operand| write!(out, ", widen(v{operand})"))?;
                out.push_str("))");
            }
        }
        out.push_str(";\n");
    }
    writeln!(
        out,
        "return v{};\n}}\ntemplate <class C> DEVICE auto get(const C& cursor) const \
         {{ return compute<C::WIDTH>(*this, load(cursor)); }}\n}};",
        program.result()
    )
}
