//! Every encoding, in every register, against what `iced-x86` reads in it.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};

use super::X86;
use crate::assembler::{Address, Assembler, Elements, Fill, Operand, Operation, Register};
use crate::op::{Element, Op, Rounding, Width};

/// The instructions that `emit` adds to a kernel whose streams are 0 to 11, and whose one literal is at 0.
fn listing(is_avx512: bool, emit: impl FnOnce(&mut X86)) -> String {
    let mut x86 = X86 { is_avx512, ..X86::avx2() };
    x86.begin(vec![0; 64], &Vec::from_iter(0..12));
    let start = x86.code.0.len();
    emit(&mut x86);
    disassemble(&x86.code.0, start)
}

fn disassemble(code: &[u8], start: usize) -> String {
    let (mut formatter, mut text) = (IntelFormatter::new(), String::new());
    formatter.options_mut().set_number_base(iced_x86::NumberBase::Decimal);
    formatter.options_mut().set_memory_size_options(iced_x86::MemorySizeOptions::Never);
    formatter.options_mut().set_branch_leading_zeros(false);
    for instruction in Decoder::with_ip(64, &code[start..], start as u64, DecoderOptions::NONE) {
        formatter.format(&instruction, &mut text);
        text += "; ";
    }
    text.trim_end_matches("; ").to_owned()
}

/// Fills in a template. `D`, `A`, `B`, `C` and the scratch `S` are registers, after `V` for a whole
/// vector, `H` for a half, or `X` for 128 bits.
fn fill_in(template: &str, is_avx512: bool, [d, a, b, c]: [Register; 4]) -> String {
    let (whole, half, scratch) = if is_avx512 { ("zmm", "ymm", 31) } else { ("ymm", "xmm", 15) };
    let mut text = template.replace('V', whole).replace('H', half).replace('X', "xmm");
    for (name, number) in [('D', d), ('A', a), ('B', b), ('C', c), ('S', scratch)] {
        text = text.replace(name, &number.to_string());
    }
    text
}

/// Four different registers, so that each takes every number in turn.
fn registers(is_avx512: bool) -> impl Iterator<Item = [Register; 4]> {
    let count = if is_avx512 { 31 } else { 15 };
    (0..count).map(move |first| [0, 4, 7, 13].map(|step| (first + step) % count))
}

/// The instructions for `op` on registers: for single lanes, and for double ones.
fn expected(op: Op, is_avx512: bool, upper: bool) -> [String; 2] {
    let each =
        |template: &str, suffixes: [&str; 2]| suffixes.map(|suffix| template.replace('?', suffix));
    let (float, integer) =
        (|template: &str| each(template, ["s", "d"]), |template: &str| each(template, ["d", "q"]));
    let by_isa = |avx2: &'static str, avx512: &'static str| if is_avx512 { avx512 } else { avx2 };
    let compare = |names: [String; 2]| match is_avx512 {
        true => [0, 1].map(|k| format!("{} k1,VA,VB; vpmovm2{} VD,k1", names[k], ["d", "q"][k])),
        false => names.map(|name| format!("{name} VD,VA,VB")),
    };
    let bitwise = |name| float(&format!("{name}{} VD,VA,VB", by_isa("", "d")));
    let (extract, insert) =
        (by_isa("vextractf128", "vextractf32x8"), by_isa("vinsertf128", "vinsertf32x8"));
    let widen = |name| {
        float(&if upper {
            format!("{extract} HS,VA,1; {name} VD,HS")
        } else {
            format!("{name} VD,HA")
        })
    };
    let narrow = |name| float(&format!("{name} HS,VB; {name} HD,VA; {insert} VD,VD,HS,1"));
    match op {
        Op::Add => float("vaddp? VD,VA,VB"),
        Op::Sub => float("vsubp? VD,VA,VB"),
        Op::Mul => float("vmulp? VD,VA,VB"),
        Op::Div => float("vdivp? VD,VA,VB"),
        Op::MulAdd => float("vmovups VD,VC; vfmadd231p? VD,VA,VB"),
        Op::MulSub => float("vmovups VD,VC; vfmsub231p? VD,VA,VB"),
        Op::Sqrt => float("vsqrtp? VD,VA"),
        Op::Min => float("vminp? VD,VA,VB"),
        Op::Max => float("vmaxp? VD,VA,VB"),
        Op::Round(rounding) => {
            let mode = match rounding {
                Rounding::TiesToEven => 8,
                Rounding::Down => 9,
                Rounding::Up => 10,
                Rounding::TowardsZero => 11,
            };
            float(&format!("{}p? VD,VA,{mode}", by_isa("vround", "vrndscale")))
        }
        Op::RoundToHalf => float("vcvtps2ph HS,VA,0; vcvtph2ps VD,HS"),
        Op::Equal => compare(float("vcmpeqp?")),
        Op::Less => compare(float("vcmplt_oqp?")),
        Op::LessEqual => compare(float("vcmple_oqp?")),
        Op::IntAdd => integer("vpadd? VD,VA,VB"),
        Op::IntSub => integer("vpsub? VD,VA,VB"),
        Op::IntMul => each("vpmul? VD,VA,VB", ["ld", "udq"]),
        Op::IntEqual => compare(integer("vpcmpeq?")),
        Op::IntGreater => compare(integer("vpcmpgt?")),
        Op::ShiftLeft => integer("vpsllv? VD,VA,VB"),
        Op::ShiftRight => integer("vpsrlv? VD,VA,VB"),
        Op::And => bitwise("vpand"),
        Op::AndNot => bitwise("vpandn"),
        Op::Or => bitwise("vpor"),
        Op::Xor => bitwise("vpxor"),
        Op::Select => {
            float(by_isa("vblendvps VD,VC,VB,VA", "vmovups VD,VC; vpternlogd VD,VA,VB,184"))
        }
        Op::Permute => float("vpermd VD,VA,VB"),
        Op::IntToFloat => float("vcvtdq2ps VD,VA"),
        Op::FloatToInt => float("vcvttps2dq VD,VA"),
        Op::Widen => widen("vcvtps2pd"),
        Op::IntWiden => widen("vpmovsxdq"),
        Op::Narrow => narrow("vcvtpd2ps"),
        Op::IntNarrow if is_avx512 => narrow("vpmovqd"),
        Op::IntNarrow => float("vshufps VD,VA,VB,136; vpermpd VD,VD,216"),
    }
}

#[test]
fn operations() {
    for (is_avx512, operation, arity) in [false, true].into_iter().flat_map(|is_avx512| {
        Operation::all().map(move |(operation, arity)| (is_avx512, operation, arity))
    }) {
        let template =
            &expected(operation.op, is_avx512, operation.upper)[operation.width as usize];
        for numbers @ [to, sources @ ..] in registers(is_avx512) {
            let got = listing(is_avx512, |x86| {
                x86.apply(operation, to, &sources.map(Operand::Register)[..arity])
            });
            assert_eq!(got, fill_in(template, is_avx512, numbers));
        }
    }
}

#[test]
fn an_instruction_that_overwrites_an_operand_needs_no_move() {
    let operands = [1, 2, 3].map(Operand::Register);
    let with_spill = [operands[0], operands[1], Operand::Memory(Address::Spill(0))];
    for (op, to, operands, expected) in [
        (Op::MulAdd, 1, operands, "vfmadd213ps zmm1,zmm2,zmm3"),
        (Op::MulSub, 2, with_spill, "vfmsub213ps zmm2,zmm1,[rcx]"),
        (Op::MulAdd, 3, operands, "vfmadd231ps zmm3,zmm1,zmm2"),
        (Op::MulAdd, 2, [with_spill[2], operands[1], operands[2]], "vfmadd132ps zmm2,zmm3,[rcx]"),
        (Op::Select, 1, operands, "vpternlogd zmm1,zmm2,zmm3,202"),
        (Op::Select, 2, with_spill, "vpternlogd zmm2,zmm1,[rcx],226"),
    ] {
        let operation = Operation { op, width: Width::Single, upper: false };
        assert_eq!(listing(true, |x86| x86.apply(operation, to, &operands)), expected);
    }
}

#[test]
fn addresses() {
    let bases = ["r8", "r9", "r10", "r11", "rbx", "rbp", "r12", "r13", "r14", "r15"];
    for (is_avx512, bytes) in [(false, 32), (true, 64)] {
        let check = |address, before: &str, place: String| {
            let expected = fill_in(&format!("{before}vmovups VD,[{place}]"), is_avx512, [9; 4]);
            assert_eq!(listing(is_avx512, |x86| x86.load(9, address, Fill::All)), expected);
        };
        check(Address::Literal(1), "", bytes.to_string());
        for number in [1, 3, 4, 127, 128, 4095] {
            check(Address::Spill(number), "", format!("rcx+{}", number * bytes));
        }
        let element = Element::Lane(Width::Single);
        let elements = |stream| Address::Stream(Elements { stream, element, step: 1, offset: 48 });
        for (stream, base) in bases.iter().enumerate() {
            check(elements(stream), "", format!("{base}+rsi*4+192"));
        }
        check(elements(300), "mov rax,[rdi+2400]; ", "rax+rsi*4+192".into());
        let got = listing(is_avx512, |x86| {
            x86.prefetch(Elements { stream: 6, element, step: 1, offset: 256 })
        });
        assert_eq!(got, "prefetcht0 [r12+rsi*4+1024]");
        let stepped = |step, offset| Address::Stream(Elements { stream: 2, element, step, offset });
        check(stepped(3, 5), "imul rax,rsi,12; add rax,[rdi+16]; ", "rax+20".into());
        check(
            stepped(-1, -32),
            &format!("imul rax,rsi,{}; add rax,[rdi+16]; ", -4i64 as u64),
            "rax-128".into(),
        );
        // An immediate moves the end of the instruction, from which a literal is counted.
        let round = Operation { op: Op::Round(Rounding::Up), width: Width::Single, upper: false };
        let got =
            listing(is_avx512, |x86| x86.apply(round, 0, &[Operand::Memory(Address::Literal(1))]));
        assert!(got.ends_with(&format!("[{bytes}],10")), "{got}");
    }
}

#[test]
fn loads_and_stores() {
    const PACK: &str = "vextractf128 XS,VD,1; vpackusdw XS,XD,XS";
    // Each element's load, its broadcast, and its stores: with AVX-512, with AVX2, and of one element.
    for (element, load, broadcast, [masked, whole, one]) in [
        (Element::I8, "vpmovsxbd", "vpbroadcastb VD,@; vpmovsxbd VD,XD", [""; 3]),
        (Element::I16, "vpmovsxwd", "vpbroadcastw VD,@; vpmovsxwd VD,HD", [""; 3]),
        (
            Element::U8,
            "vpmovzxbd",
            "vpbroadcastb VD,@; vpmovzxbd VD,XD",
            ["vpmovdb @,VD", &format!("{PACK}; vpackuswb XS,XS,XS; vmovq @,XS"), "vpextrb @,XD,0"],
        ),
        (
            Element::U16,
            "vpmovzxwd",
            "vpbroadcastw VD,@; vpmovzxwd VD,HD",
            ["vpmovdw @,VD", &format!("{PACK}; vmovups @,XS"), "vpextrw @,XD,0"],
        ),
        (
            Element::F16,
            "vcvtph2ps",
            "vpbroadcastw VD,@; vcvtph2ps VD,HD",
            ["vcvtps2ph @,VD,0", "vcvtps2ph @,VD,0", "vcvtps2ph HS,VD,0; vpextrw @,XS,0"],
        ),
        (
            Element::Lane(Width::Single),
            "vmovups",
            "vpbroadcastd VD,@",
            ["vmovups @,VD", "vmovups @,VD", "vpextrd @,XD,0"],
        ),
        (
            Element::Lane(Width::Double),
            "vmovupd",
            "vpbroadcastq VD,@",
            ["vmovupd @,VD", "vmovupd @,VD", "vpextrq @,XD,0"],
        ),
    ] {
        let size = element.bytes();
        let at = |offset| Address::Stream(Elements { stream: 0, element, step: 1, offset });
        let first =
            format!("[r8+rsi{}]", if size > 1 { format!("*{size}") } else { String::new() });
        let later = first.replace(']', &format!("+{}]", 16 * size));
        for (is_avx512, numbers @ [d, ..]) in
            [false, true].into_iter().flat_map(|is| registers(is).map(move |all| (is, all)))
        {
            let check = |template: &str, place: &str, emit: &dyn Fn(&mut X86)| {
                if !template.is_empty() {
                    assert_eq!(
                        listing(is_avx512, emit),
                        fill_in(&template.replace('@', place), is_avx512, numbers)
                    );
                }
            };
            check(broadcast, "[r8]", &|x86| x86.parameter(d, 0, element));
            check(&format!("{load} VD,@"), &later, &|x86| x86.load(d, at(16), Fill::All));
            check(if is_avx512 { masked } else { whole }, &later, &|x86| {
                x86.store(at(16), d, Fill::All)
            });
            if is_avx512 {
                check(&format!("{broadcast}; {load} VD{{k2}},@"), &first, &|x86| {
                    x86.load(d, at(0), Fill::Masked)
                });
                check(masked, &format!("{first}{{k2}}"), &|x86| x86.store(at(0), d, Fill::Masked));
            } else {
                check(broadcast, &first, &|x86| x86.load(d, at(0), Fill::One));
                check(one, &first, &|x86| x86.store(at(0), d, Fill::One));
            }
        }
    }
}

#[test]
fn the_tail() {
    let expected = "cmp rsi,rdx; jae 128; lea rax,[rdx-8]; cmp rax,rdx; cmovbe rsi,rax; jbe 0";
    assert_eq!(listing(false, |x86| x86.overlap(8)), expected);
    let singly = listing(true, |x86| x86.repeat(1, Fill::One, |_| ()));
    assert!(singly.starts_with("mov eax,1; vpbroadcastd zmm31,eax; vpcmpgtd k2,"), "{singly}");
}

#[test]
fn the_frame() {
    let frame = |mut x86: X86| {
        assert_eq!(x86.begin(Vec::new(), &[5, 4, 3, 2, 1, 0, 20]), 75);
        x86.repeat(128, if x86.has_masks() { Fill::Masked } else { Fill::One }, |x86| x86.guard(9));
        disassemble(&x86.end(), 64)
    };
    let start = "mov rax,rsi; pop r12; pop rbp; pop rbx; vzeroupper; ret; push rbx; push rbp; push r12; \
        mov r8,[rdi+40]; mov r9,[rdi+32]; mov r10,[rdi+24]; mov r11,[rdi+16]; mov rbx,[rdi+8]; \
        mov rbp,[rdi]; mov r12,[rdi+160]";
    let avx2 = "lea rax,[rsi+128]; cmp rax,rdx; ja 172; vpmovmskb eax,ymm9; inc eax; jne 64; \
        lea rsi,[rsi+128]; lea rax,[rsi+128]; cmp rax,rdx; jbe 134; jmp 64";
    let avx512 = "cmp rsi,rdx; jae 64; mov rax,rdx; sub rax,rsi; vpbroadcastd zmm31,eax; \
        vpcmpgtd k2,zmm31,[0]; kshiftrw k3,k2,8; vpmovd2m k1,zmm9; kortestw k1,k1; jae 64; mov rsi,rdx; jmp 64";
    assert_eq!(frame(X86::avx2()), format!("{start}; {avx2}"));
    assert_eq!(frame(X86::avx512()), format!("{start}; {avx512}"));
}
