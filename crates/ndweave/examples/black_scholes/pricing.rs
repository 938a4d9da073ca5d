//! The Black-Scholes prices of European options.

use std::f64::consts::FRAC_1_SQRT_2;

use ndweave::NdArray;

/// The yearly interest without risk.
pub const RATE: f64 = 0.02;
pub const VOLATILITY: f64 = 0.3;

/// The prices of calls and of puts, from arrays of one shape.
pub fn price(spot: &NdArray, strike: &NdArray, years: &NdArray) -> [NdArray; 2] {
    let spread = VOLATILITY * years.sqrt();
    let d1 = ((spot / strike).log() + (RATE + 0.5 * VOLATILITY * VOLATILITY) * years) / &spread;
    let d2 = &d1 - spread;
    let discounted = strike * (-RATE * years).exp();
    let call = spot * normal_cdf(d1) - &discounted * normal_cdf(d2);
    let put = &call - spot + discounted;
    [call, put]
}

fn normal_cdf(x: NdArray) -> NdArray {
    0.5 + 0.5 * (x * FRAC_1_SQRT_2).erf()
}
