//! Every encoding, in every register, against what `yaxpeax-arm` reads in it.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::InstDecoder;

use super::Arm;
use crate::assembler::{Address, Assembler, Elements, Fill, Operand, Operation, Register};
use crate::op::{Element, Op, Rounding, Width};

/// The instructions that `emit` adds to a kernel whose streams are 0 to 11, and which has two literals.
fn listing(emit: impl FnOnce(&mut Arm)) -> String {
    let mut arm = Arm::default();
    arm.begin(vec![0; 32], &Vec::from_iter(0..12));
    let start = arm.code.len();
    emit(&mut arm);
    disassemble(&arm.code[start..])
}

fn disassemble(code: &[u8]) -> String {
    let read = |word| InstDecoder::default().decode(&mut U8Reader::new(word)).unwrap().to_string();
    code.chunks(4).map(read).collect::<Vec<_>>().join("; ").replace(", ", ",")
}

/// Fills in the numbers of the registers `D`, `A`, `B` and `C`.
fn fill_in(template: &str, numbers: [Register; 4]) -> String {
    let names = ['D', 'A', 'B', 'C'].into_iter().zip(numbers);
    names.fold(template.into(), |text, (name, number)| text.replace(name, &number.to_string()))
}

/// Four different registers, so that each takes every number in turn.
fn registers() -> impl Iterator<Item = [Register; 4]> {
    (0..30).map(|first| [0, 4, 7, 13].map(|step| (first + step) % 30))
}

/// The instructions for an operation on registers. `?` stands for its lanes.
fn expected(Operation { op, width, upper }: Operation) -> String {
    let (unary, binary) =
        (|name| format!("{name} vD.?,vA.?"), |name| format!("{name} vD.?,vA.?,vB.?"));
    let choose = "mov vD.16b,v31.16b; bsl vD.16b,vA.16b,vB.16b";
    let widen = |name, shift| {
        if upper {
            format!("{name}2 vD.2d,vA.4s{shift}")
        } else {
            format!("{name} vD.2d,vA.2s{shift}")
        }
    };
    match op {
        Op::Add => binary("fadd"),
        Op::Sub => binary("fsub"),
        Op::Mul => binary("fmul"),
        Op::Div => binary("fdiv"),
        Op::MulAdd => "mov vD.16b,vC.16b; fmla vD.?,vA.?,vB.?".into(),
        Op::MulSub => "fneg vD.?,vC.?; fmla vD.?,vA.?,vB.?".into(),
        Op::Sqrt => unary("fsqrt"),
        Op::Min => format!("fcmgt v31.?,vB.?,vA.?; {choose}"),
        Op::Max => format!("fcmgt v31.?,vA.?,vB.?; {choose}"),
        Op::Round(Rounding::TiesToEven) => unary("frintn"),
        Op::Round(Rounding::Down) => unary("frintm"),
        Op::Round(Rounding::Up) => unary("frintp"),
        Op::Round(Rounding::TowardsZero) => unary("frintz"),
        Op::RoundToHalf => "fcvtn vD.4h,vA.4s; fcvtl vD.4s,vD.4h".into(),
        Op::Equal => binary("fcmeq"),
        Op::Less => "fcmgt vD.?,vB.?,vA.?".into(),
        Op::LessEqual => "fcmge vD.?,vB.?,vA.?".into(),
        Op::IntAdd => binary("add"),
        Op::IntSub => binary("sub"),
        Op::IntMul if width == Width::Single => binary("mul"),
        Op::IntMul => "xtn v31.2s,vB.2d; xtn vD.2s,vA.2d; umull vD.2d,vD.2s,v31.2s".into(),
        Op::IntEqual => binary("cmeq"),
        Op::IntGreater => binary("cmgt"),
        Op::ShiftLeft => binary("ushl"),
        Op::ShiftRight => "neg v31.?,vB.?; ushl vD.?,vA.?,v31.?".into(),
        Op::And => "and vD.16b,vA.16b,vB.16b".into(),
        Op::AndNot => "bic vD.16b,vB.16b,vA.16b".into(),
        Op::Or => "orr vD.16b,vA.16b,vB.16b".into(),
        Op::Xor => "eor vD.16b,vA.16b,vB.16b".into(),
        Op::Select => "mov vD.16b,vA.16b; bsl vD.16b,vB.16b,vC.16b".into(),
        Op::Permute => "tbl vD.16b,{vB.16b},vA.16b".into(),
        Op::IntToFloat => unary("scvtf"),
        Op::FloatToInt => unary("fcvtzs"),
        Op::Widen => widen("fcvtl", ""),
        Op::IntWiden => widen("sshll", ",#0x0"),
        Op::Narrow => "fcvtn vD.2s,vA.2d; fcvtn2 vD.4s,vB.2d".into(),
        Op::IntNarrow => binary("uzp1"),
    }
}

#[test]
fn operations() {
    for (operation, arity) in Operation::all() {
        let template = expected(operation).replace('?', ["4s", "2d"][operation.width as usize]);
        for numbers @ [to, sources @ ..] in registers() {
            let got =
                listing(|arm| arm.apply(operation, to, &sources.map(Operand::Register)[..arity]));
            assert_eq!(got, fill_in(&template, numbers));
        }
    }
}

#[test]
fn a_result_may_overwrite_any_operand() {
    for (op, to, expected) in [
        (Op::Select, 2, "bif v2.16b,v3.16b,v1.16b"),
        (Op::Select, 3, "bit v3.16b,v2.16b,v1.16b"),
        (Op::MulAdd, 3, "fmla v3.4s,v1.4s,v2.4s"),
        (Op::MulAdd, 1, "mov v31.16b,v3.16b; fmla v31.4s,v1.4s,v2.4s; mov v1.16b,v31.16b"),
        (Op::Narrow, 2, "fcvtn v31.2s,v1.2d; fcvtn2 v31.4s,v2.2d; mov v2.16b,v31.16b"),
    ] {
        let operation = Operation { op, width: Width::Single, upper: false };
        assert_eq!(
            listing(|arm| arm.apply(operation, to, &[1, 2, 3].map(Operand::Register))),
            expected
        );
    }
}

#[test]
fn addresses() {
    let load = |address| listing(|arm| arm.load(9, address, Fill::All));
    let elements = |stream| {
        Address::Stream(Elements {
            stream,
            element: Element::Lane(Width::Single),
            step: 1,
            offset: 12,
        })
    };
    let stepped = |step, offset| {
        Address::Stream(Elements { stream: 2, element: Element::Lane(Width::Single), step, offset })
    };
    assert_eq!(
        load(stepped(3, 5)),
        "mov x17,#0xc; madd x16,x1,x17,x6; add x17,x16,#0x14; ldr q9,[x17]"
    );
    assert_eq!(
        load(stepped(-1, -7)),
        "mov x17,#0x4; msub x16,x1,x17,x6; sub x17,x16,#0x1c; ldr q9,[x17]"
    );
    assert_eq!(load(Address::Literal(1)), "ldr q9,$-0x48");
    assert_eq!(load(Address::Spill(4095)), "ldr q9,[x3,#0xfff0]");
    assert_eq!(load(elements(11)), "add x16,x15,x1,lsl #2; ldr q9,[x16,#0x30]");
    assert_eq!(
        load(elements(300)),
        "ldr x16,[x0,#0x960]; add x16,x16,x1,lsl #2; ldr q9,[x16,#0x30]"
    );
}

#[test]
fn loads_and_stores() {
    let (bytes, words) =
        ("?shll vD.8h,vD.8b,#0x0; ?shll vD.4s,vD.4h,#0x0", "?shll vD.4s,vD.4h,#0x0");
    // The registers for a vector's elements and for one, the lanes of a broadcast, and the conversions.
    for (element, [all, one], lanes, extend, truncate) in [
        (
            Element::I8,
            ["s", "b"],
            "16b",
            bytes.replace('?', "s"),
            "xtn v31.4h,vD.4s; xtn v31.8b,v31.8h; ",
        ),
        (
            Element::U8,
            ["s", "b"],
            "16b",
            bytes.replace('?', "u"),
            "xtn v31.4h,vD.4s; xtn v31.8b,v31.8h; ",
        ),
        (Element::I16, ["d", "h"], "8h", words.replace('?', "s"), "xtn v31.4h,vD.4s; "),
        (Element::U16, ["d", "h"], "8h", words.replace('?', "u"), "xtn v31.4h,vD.4s; "),
        (Element::F16, ["d", "h"], "8h", "fcvtl vD.4s,vD.4h".into(), "fcvtn v31.4h,vD.4s; "),
        (Element::Lane(Width::Single), ["q", "s"], "4s", String::new(), ""),
        (Element::Lane(Width::Double), ["q", "d"], "2d", String::new(), ""),
    ] {
        let at = |offset| Address::Stream(Elements { stream: 0, element, step: 1, offset });
        let (shift, offset) = (element.bytes().ilog2(), 4 * element.bytes());
        let add = format!(
            "add x16,x4,x1{}",
            if shift > 0 { format!(",lsl #{shift}") } else { String::new() }
        );
        let stored = if truncate.is_empty() { "D" } else { "31" };
        for numbers @ [d, ..] in registers() {
            let check = |template: String, emit: &dyn Fn(&mut Arm)| {
                assert_eq!(listing(emit), fill_in(template.trim_end_matches("; "), numbers));
            };
            check(format!("ld1r {{vD.{lanes}}},[x4]; {extend}"), &|arm| {
                arm.parameter(d, 0, element)
            });
            check(format!("{add}; ld1r {{vD.{lanes}}},[x16]; {extend}"), &|arm| {
                arm.load(d, at(0), Fill::One)
            });
            check(format!("{add}; ldr {all}D,[x16,#{offset:#x}]; {extend}"), &|arm| {
                arm.load(d, at(4), Fill::All)
            });
            check(format!("{truncate}{add}; str {all}{stored},[x16,#{offset:#x}]"), &|arm| {
                arm.store(at(4), d, Fill::All)
            });
            check(format!("{truncate}{add}; str {one}{stored},[x16]"), &|arm| {
                arm.store(at(0), d, Fill::One)
            });
        }
    }
}

#[test]
fn the_frame() {
    let mut arm = Arm::default();
    assert_eq!(arm.begin(Vec::new(), &[5, 0]), 8);
    arm.repeat(16, Fill::All, |arm| arm.guard(20));
    arm.overlap(16);
    let expected = "mov x0,x1; ret; ldr x4,[x0,#0x28]; ldr x5,[x0]; add x16,x1,#0x10; cmp x16,x2; b.hi $+0x20; \
        uminv s31,v20.4s; fmov w16,s31; cbz w16,$-0x24; add x1,x1,#0x10; add x16,x1,#0x10; cmp x16,x2; \
        b.ls $-0x18; cmp x1,x2; b.hs $-0x3c; sub x16,x2,#0x10; cmp x16,x2; csel x1,x16,x1,ls; b.ls $-0x30; \
        b.al $-0x50";
    assert_eq!(disassemble(&arm.end()), expected);
}
