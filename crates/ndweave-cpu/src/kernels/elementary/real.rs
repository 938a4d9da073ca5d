//! The constants of each precision.
//!
//! The polynomials are minimax fits, lowest degree first, weighted for the relative error of the
//! final result.

use fearless_simd::prelude::*;
use fearless_simd::{SimdFloatElement, f32x4, f32x16, f64x2, f64x8};
use ndweave_core::Native;
use num_traits::{Float, FloatConst};

use super::lanes::Lanes;

/// What the functions need to know of a floating-point format.
pub(crate) trait Real: SimdFloatElement + Native + Float + FloatConst + 'static {
    /// 512 bits. Where that is several registers, their independent chains hide the latency.
    type Wide<S: Simd>: SimdFloat<S, Element = Self> + Lanes<Self, Mask: SimdMask<S>>;
    /// 128 bits.
    type Narrow<S: Simd>: SimdFloat<S, Element = Self> + Lanes<Self>;

    /// The number of bits below the exponent.
    const FRACTION_BITS: u32;
    /// What is added to an exponent to store it.
    const BIAS: Self;
    const HALF: Self;
    /// Adding this rounds a small number to an integer, left in the low bits in two's complement.
    const SHIFTER: Self;
    /// ln 2 as a sum, whose first term is short enough to multiply by any exponent exactly.
    const LN_2_PARTS: [Self; 2];

    /// π/2 as a sum.
    const HALF_PI_PARTS: [Self; 3];
    /// What rounding drops from log₂ e, log₁₀ e, log₁₀ 2 and ⅔.
    const LOG2_E_REST: Self;
    const LOG10_E_REST: Self;
    const LOG10_2_REST: Self;
    const TWO_THIRDS_REST: Self;

    /// Up to this magnitude, exp x is a normal number.
    const EXP_NORMAL: Self;
    /// Outside these, exp x rounds to zero or infinity.
    const EXP_LIMITS: [Self; 2];
    /// From here on, tanh x rounds to 1.
    const TANH_LIMIT: Self;
    /// From here on, erf x rounds to 1.
    const ERF_LIMIT: Self;
    /// Up to this magnitude, `HALF_PI_PARTS` has enough digits to reduce an angle.
    const ANGLE_LIMIT: Self;

    /// exp r ≈ 1 + r P(r) for |r| ≤ ln 2 / 2.
    const EXP: &[Self];
    /// 2 atanh s ≈ 2s + s³ P(s²) for |s| ≤ 3 - 2√2.
    const LOG: &[Self];
    /// tanh r ≈ r + r³ P(r²) for |r| ≤ ln 2 / 4.
    const TANH: &[Self];
    /// exp r ≈ 1 + r + r² P(r) for |r| ≤ ln 2 / 2.
    const EXPM1: &[Self];
    /// 2 atanh s ≈ 2s + ⅔ s³ + s⁵ P(s²) for |s| ≤ 3 - 2√2.
    const POW: &[Self];
    /// sin r ≈ r + r³ P(r²) for |r| up to a little over π/4.
    const SIN: &[Self];
    /// cos r ≈ 1 + r² P(r²) for |r| up to a little over π/4.
    const COS: &[Self];
    /// asin r ≈ r + r³ P(r²) for |r| ≤ ½.
    const ASIN: &[Self];
    /// atan r ≈ r + r³ P(r²) for |r| ≤ 1.
    const ATAN: &[Self];
    /// erf x ≈ 1 - exp(-x - x P(x)) for 0 ≤ x ≤ `ERF_LIMIT`.
    const ERF: &[Self];

    /// The two's complement of a small whole number, right in its low `FRACTION_BITS - 1` bits. On
    /// x86-64, `as` does not vectorise.
    fn low_bits(self) -> u32;
}

impl Real for f32 {
    type Wide<S: Simd> = f32x16<S>;
    type Narrow<S: Simd> = f32x4<S>;

    const FRACTION_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    const BIAS: f32 = 127.0;
    const HALF: f32 = 0.5;
    const SHIFTER: f32 = 1.5 / f32::EPSILON;
    const LN_2_PARTS: [f32; 2] = [0.69314575, 1.4286068e-6];

    const HALF_PI_PARTS: [f32; 3] = [std::f32::consts::FRAC_PI_2, -4.371139e-8, -1.7151245e-15];
    const LOG2_E_REST: f32 = 1.925963e-8;
    const LOG10_E_REST: f32 = -1.010305e-8;
    const LOG10_2_REST: f32 = -1.4320989e-8;
    const TWO_THIRDS_REST: f32 = -1.9868216e-8;

    const EXP_NORMAL: f32 = 87.0;
    const EXP_LIMITS: [f32; 2] = [-104.0, 89.0];
    const TANH_LIMIT: f32 = 10.0;
    const ERF_LIMIT: f32 = 4.0;
    const ANGLE_LIMIT: f32 = (1u64 << 20) as f32;

    // Relative errors: 2^-23.3, 2^-30.2 and 2^-24.1.
    const EXP: &[f32] = &[0.9999997, 0.49999145, 0.1666764, 0.04189839, 0.00829023];
    const LOG: &[f32] = &[0.66666776, 0.39977527, 0.29872152];
    const TANH: &[f32] = &[-0.33331266, 0.13110234];
    // Relative errors: 2^-26.1, 2^-36.8, 2^-27.4, 2^-32.3, 2^-27.6, 2^-25.8 and 2^-26.3.
    const EXPM1: &[f32] = &[0.49999997, 0.16666545, 0.041667454, 0.0083664125, 0.0013869023];
    const POW: &[f32] = &[0.40000153, 0.28547087, 0.23419763];
    const SIN: &[f32] = &[-0.16666651, 0.00833193, -0.00019485265];
    const COS: &[f32] = &[-0.5, 0.04166664, -0.0013887113, 2.4408895e-5];
    const ASIN: &[f32] = &[0.16666752, 0.0749531, 0.04546902, 0.024185503, 0.042157013];
    const ATAN: &[f32] = &[
        -0.33333153,
        0.19993769,
        -0.14211023,
        0.10665881,
        -0.07551957,
        0.043208886,
        -0.016366132,
        0.00292025,
    ];
    const ERF: &[f32] = &[
        0.12837918,
        0.6366186,
        0.10278771,
        -0.019199412,
        -5.793447e-5,
        0.0015486225,
        -0.00055966893,
        9.486172e-5,
        -6.4629107e-6,
    ];

    #[inline(always)]
    fn low_bits(self) -> u32 {
        (self + Self::SHIFTER).to_bits()
    }
}

impl Real for f64 {
    type Wide<S: Simd> = f64x8<S>;
    type Narrow<S: Simd> = f64x2<S>;

    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    const BIAS: f64 = 1023.0;
    const HALF: f64 = 0.5;
    const SHIFTER: f64 = 1.5 / f64::EPSILON;
    const LN_2_PARTS: [f64; 2] = [0.6931471805601177, -1.7239444525614835e-13];

    const HALF_PI_PARTS: [f64; 3] =
        [std::f64::consts::FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];
    const LOG2_E_REST: f64 = 2.0355273740931033e-17;
    const LOG10_E_REST: f64 = 1.098319650216765e-17;
    const LOG10_2_REST: f64 = -2.8037281277851704e-18;
    const TWO_THIRDS_REST: f64 = 3.700743415417188e-17;

    const EXP_NORMAL: f64 = 708.0;
    const EXP_LIMITS: [f64; 2] = [-746.0, 710.0];
    const TANH_LIMIT: f64 = 20.0;
    const ERF_LIMIT: f64 = 6.0;
    const ANGLE_LIMIT: f64 = (1u64 << 36) as f64;

    // Relative errors: 2^-58.0, 2^-59.4 and 2^-57.7.
    const EXP: &[f64] = &[
        1.0,
        0.5000000000000012,
        0.16666666666666213,
        0.04166666666651664,
        0.008333333333551412,
        0.0013888888946696702,
        0.00019841269434390838,
        2.4801490250787247e-5,
        2.7557627908809226e-6,
        2.763118109225461e-7,
        2.4991316934018754e-8,
    ];
    const LOG: &[f64] = &[
        0.6666666666666734,
        0.39999999999413544,
        0.2857142874266419,
        0.2222219854246227,
        0.18183566037616045,
        0.15314003970387166,
        0.1479644252572325,
    ];
    const TANH: &[f64] = &[
        -0.33333333333332477,
        0.13333333332778824,
        -0.05396825277353186,
        0.021869370085023473,
        -0.008857287765265828,
        0.003444579281300017,
    ];
    // Relative errors: 2^-61.6, 2^-66.3, 2^-57.9, 2^-63.9, 2^-55.9, 2^-57.6 and 2^-56.1.
    const EXPM1: &[f64] = &[
        0.5,
        0.16666666666666677,
        0.041666666666666685,
        0.00833333333332179,
        0.001388888888889369,
        0.00019841269885373416,
        2.4801587279035473e-5,
        2.7557245103251246e-6,
        2.755732939447584e-7,
        2.5108709885939447e-8,
        2.089399523492782e-9,
    ];
    const POW: &[f64] = &[
        0.4000000000000227,
        0.2857142857009136,
        0.22222222521436547,
        0.18181784230611878,
        0.15386763799501696,
        0.13256663128239052,
        0.13197799122686743,
    ];
    const SIN: &[f64] = &[
        -0.1666666666666663,
        0.008333333333321884,
        -0.00019841269829415234,
        2.7557313563682344e-6,
        -2.5050738998993774e-8,
        1.5895732197671947e-10,
    ];
    const COS: &[f64] = &[
        -0.5,
        0.041666666666666595,
        -0.0013888888888873307,
        2.4801587288965247e-5,
        -2.7557314203089954e-7,
        2.087570314167658e-9,
        -1.1358617144626517e-11,
    ];
    const ASIN: &[f64] = &[
        0.16666666666665408,
        0.07500000000337091,
        0.044642856828284255,
        0.030381959138276574,
        0.0223717580274564,
        0.017359705016623764,
        0.013885233671554505,
        0.012169219755766018,
        0.006527952806927363,
        0.01952829902180879,
        -0.016224270911716663,
        0.03191226277097102,
    ];
    const ATAN: &[f64] = &[
        -0.3333333333333307,
        0.1999999999995175,
        -0.14285714282588113,
        0.11111111007340754,
        -0.09090907007743268,
        0.07692279887936837,
        -0.0666640441316024,
        0.05880529737309702,
        -0.05253526432020618,
        0.04722347094065952,
        -0.04219240107117306,
        0.03664308734490678,
        -0.029905630271117378,
        0.021986931914978042,
        -0.013902437943596593,
        0.007197783480265267,
        -0.002885555213547991,
        0.0008315397484828079,
        -0.00015220671535616352,
        1.3229546009739268e-5,
    ];
    const ERF: &[f64] = &[
        0.12837916709551256,
        0.6366197723675874,
        0.10277260330154706,
        -0.019128446998963513,
        -0.00020919477589621116,
        0.001696207039666966,
        -0.0005901290534839542,
        2.5891779029867206e-5,
        6.445556230549732e-5,
        -2.964865990137644e-5,
        3.28667309041041e-6,
        2.986110449671357e-6,
        -1.8911780255402006e-6,
        4.5470914097688826e-7,
        6.213591299809584e-8,
        -1.0354107471690693e-7,
        5.0121765953238774e-8,
        -1.5873373780553142e-8,
        3.6856429372464816e-9,
        -6.446275296085274e-10,
        8.450968121264225e-11,
        -8.078112332779845e-12,
        5.322353393378518e-13,
        -2.1606932614253633e-14,
        4.070137378897588e-16,
    ];

    #[inline(always)]
    fn low_bits(self) -> u32 {
        (self + Self::SHIFTER).to_bits() as u32
    }
}
