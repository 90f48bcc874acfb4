//! The elementary functions whose last digit the `libm` crate gives differently from V8.
//!
//! Both descend from fdlibm, but the crate has since regrouped some sums. These keep fdlibm's order of operations.

use std::f64::consts::{E, FRAC_2_PI, LN_2, LOG10_E};

use libm::expm1;

/// ln 2 as a sum, of which the first part has so few bits that its multiples are exact.
const LN_2_PARTS: [f64; 2] = doubles([0x3FE6_2E42_FEE0_0000, 0x3DEA_39EF_3579_3C76]);
/// The series of `(ln(1 + s) - ln(1 - s)) / s - 2` in `s²`.
const LOG_SERIES: [f64; 7] = doubles([
    0x3FE5_5555_5555_5593,
    0x3FD9_9999_9997_FA04,
    0x3FD2_4924_9422_9359,
    0x3FCC_71C5_1D8E_78AF,
    0x3FC7_4664_96CB_03DE,
    0x3FC3_9A09_D078_C69F,
    0x3FC2_F112_DF3E_5244,
]);
const FRACTION_MASK: u32 = 0xF_FFFF;
/// From here on, a square has no room for an added 1.
const HUGE: f64 = (1 << 28) as f64;

const fn doubles<const COUNT: usize>(bits: [u64; COUNT]) -> [f64; COUNT] {
    let (mut numbers, mut index) = ([0.0; COUNT], 0);
    while index < COUNT {
        numbers[index] = f64::from_bits(bits[index]);
        index += 1;
    }
    numbers
}

/// The coefficients start with the constant one.
#[inline(always)]
fn polynomial(x: f64, coefficients: &[f64]) -> f64 {
    coefficients.iter().rev().copied().reduce(|sum, coefficient| coefficient + x * sum).unwrap_or(0.0)
}

/// The upper half of the bits, without the sign.
fn high_word(x: f64) -> u32 {
    (x.abs().to_bits() >> 32) as u32
}

/// A positive finite number as a significand from 1 up to 2, and an exponent.
#[inline(always)]
fn split(x: f64) -> (f64, i32) {
    let (x, bias) = if x.is_normal() { (x, 1023) } else { (x * (1u64 << 54) as f64, 1023 + 54) };
    (f64::from_bits(x.to_bits() & ((1 << 52) - 1) | 1f64.to_bits()), (x.to_bits() >> 52) as i32 - bias)
}

/// The series misses `Math.E` by one in the last place.
pub fn exp(x: f64) -> f64 {
    if x == 1.0 { E } else { libm::exp(x) }
}

pub fn log(x: f64) -> f64 {
    if !(x > 0.0 && x.is_finite()) {
        return libm::log(x);
    }
    let (significand, exponent) = split(x);
    let fraction = high_word(significand) & FRACTION_MASK;
    let is_halved = fraction >= 0x6_A09C;
    let rest = significand * [1.0, 0.5][usize::from(is_halved)] - 1.0;
    let [high, low] = LN_2_PARTS.map(|part| part * f64::from(exponent + i32::from(is_halved)));
    if (fraction + 2) & FRACTION_MASK < 3 {
        return high - ((rest * rest * (0.5 - (1.0 / 3.0) * rest) - low) - rest);
    }
    let ratio = rest / (2.0 + rest);
    let (square, [c1, c2, c3, c4, c5, c6, c7]) = (ratio * ratio, LOG_SERIES);
    let fourth = square * square;
    let series = square * polynomial(fourth, &[c1, c3, c5, c7]) + fourth * polynomial(fourth, &[c2, c4, c6]);
    let correction = if (0x6_147A..=0x6_B851).contains(&fraction) {
        let half_square = 0.5 * rest * rest;
        half_square - (ratio * (half_square + series) + low)
    } else {
        ratio * (rest - series) - low
    };
    high - (correction - rest)
}

pub fn log10(x: f64) -> f64 {
    const LOG10_2_PARTS: [f64; 2] = doubles([0x3FD3_4413_509F_6000, 0x3D59_FEF3_11F1_2B36]);
    if !(x > 0.0 && x.is_finite()) {
        return libm::log(x);
    }
    let (significand, exponent) = split(x);
    let (significand, exponent) =
        if exponent < 0 { (significand / 2.0, exponent + 1) } else { (significand, exponent) };
    let [high, low] = LOG10_2_PARTS.map(|part| part * f64::from(exponent));
    (low + LOG10_E * log(significand)) + high
}

pub fn log1p(x: f64) -> f64 {
    if !(x > -1.0 && x < HUGE * HUGE / 8.0) || x.abs() < 0.5 / HUGE {
        return libm::log1p(x);
    }
    let (mut rest, mut exponent, mut lost) = (x, 0, 0.0);
    if high_word(x) >= if x > 0.0 { 0x3FDA_827A } else { 0x3FD2_BEC5 } {
        let sum = 1.0 + x;
        (rest, exponent) = split(sum);
        lost = if exponent > 0 { 1.0 - (sum - x) } else { x - (sum - 1.0) } / sum;
        if high_word(rest) & FRACTION_MASK >= 0x6_A09E {
            (rest, exponent) = (rest / 2.0, exponent + 1);
        }
        rest -= 1.0;
    }
    let [high, low] = LN_2_PARTS.map(|part| part * f64::from(exponent));
    let (half_square, ratio) = (0.5 * rest * rest, rest / (2.0 + rest));
    let series = ratio * ratio * polynomial(ratio * ratio, &LOG_SERIES);
    high - ((half_square - (ratio * (half_square + series) + if exponent == 0 { 0.0 } else { low + lost })) - rest)
}

/// An angle as a count of quarter turns, and what is left as the sum of two doubles. It declines a very large one.
#[inline(always)]
fn quarter_turns(x: f64) -> Option<(i32, f64, f64)> {
    /// π/2 in ever finer parts, each with all that it leaves over.
    const PARTS: [[f64; 2]; 3] = [
        doubles([0x3FF9_21FB_5440_0000, 0x3DD0_B461_1A62_6331]),
        doubles([0x3DD0_B461_1A60_0000, 0x3BA3_198A_2E03_7073]),
        doubles([0x3BA3_198A_2E00_0000, 0x397B_839A_2520_49C1]),
    ];
    match high_word(x) {
        ..=0x3FE9_21FB => return Some((0, x, 0.0)),
        0x4139_21FC.. => return None,
        _ => {}
    }
    let turns = (x * FRAC_2_PI + 0.5f64.copysign(x)) as i32;
    let count = f64::from(turns);
    let (mut rest, mut tail) = (x - count * PARTS[0][0], count * PARTS[0][1]);
    for ([part, left_over], cancelled_bits) in [(PARTS[1], 16), (PARTS[2], 49)] {
        if high_word(x) >> 20 <= (high_word(rest - tail) >> 20) + cancelled_bits {
            break;
        }
        let closer = rest - count * part;
        (rest, tail) = (closer, count * left_over - ((rest - closer) - count * part));
    }
    Some((turns, rest - tail, (rest - (rest - tail)) - tail))
}

/// The sine of `x + tail`, which is within an eighth of a turn.
#[inline(always)]
fn small_sine(x: f64, tail: Option<f64>) -> f64 {
    const SERIES: [f64; 6] = doubles([
        0xBFC5_5555_5555_5549,
        0x3F81_1111_1110_F8A6,
        0xBF2A_01A0_19C1_61D5,
        0x3EC7_1DE3_57B1_FE7D,
        0xBE5A_E5E6_8A2B_9CEB,
        0x3DE5_D93A_5ACF_D57C,
    ]);
    let square = x * x;
    let (cube, series) = (square * x, polynomial(square, &SERIES[1..]));
    match tail {
        None => (x + cube * (SERIES[0] + square * series)).copysign(x),
        Some(tail) => x - ((square * (0.5 * tail - cube * series) - tail) - cube * SERIES[0]),
    }
}

#[inline(always)]
fn small_cosine(x: f64, tail: f64) -> f64 {
    const SERIES: [f64; 6] = doubles([
        0x3FA5_5555_5555_554C,
        0xBF56_C16C_16C1_5177,
        0x3EFA_01A0_19CB_1590,
        0xBE92_7E4F_809C_52AD,
        0x3E21_EE9E_BDB4_B1C4,
        0xBDA8_FAE9_BE88_38D4,
    ]);
    // Taking this from both sides makes the first subtraction exact.
    let share = match high_word(x) {
        ..0x3FD3_3333 => 0.0,
        0x3FE9_0001.. => 0.28125,
        word => f64::from_bits(u64::from(word - 0x20_0000) << 32),
    };
    let square = x * x;
    (1.0 - share) - ((0.5 * square - share) - (square * (square * polynomial(square, &SERIES)) - x * tail))
}

/// The sine of `x` plus some quarter turns.
#[inline(always)]
fn turned_sine(x: f64, more_turns: i32) -> Option<f64> {
    let (turns, rest, tail) = quarter_turns(x)?;
    let quadrant = turns + more_turns;
    let size =
        if quadrant & 1 == 0 { small_sine(rest, (turns != 0).then_some(tail)) } else { small_cosine(rest, tail) };
    Some(if quadrant & 2 == 0 { size } else { -size })
}

pub fn sin(x: f64) -> f64 {
    turned_sine(x, 0).unwrap_or_else(|| libm::sin(x))
}

pub fn cos(x: f64) -> f64 {
    turned_sine(x, 1).unwrap_or_else(|| libm::cos(x))
}

/// Half of e to the `x`, even where the whole would overflow.
fn half_exp(x: f64) -> f64 {
    Some(0.5 * exp(x)).filter(|half| half.is_finite()).unwrap_or_else(|| 0.5 * exp(0.5 * x) * exp(0.5 * x))
}

pub fn sinh(x: f64) -> f64 {
    let grown = expm1(x.abs());
    let size = match x.abs() {
        size if size < 1.0 / HUGE => size,
        ..1.0 => 0.5 * (2.0 * grown - grown * grown / (grown + 1.0)),
        ..22.0 => 0.5 * (grown + grown / (grown + 1.0)),
        size => half_exp(size),
    };
    size.copysign(x)
}

pub fn cosh(x: f64) -> f64 {
    let size = x.abs();
    if high_word(x) < 0x3FD6_2E43 {
        let grown = expm1(size);
        1.0 + grown * grown / (2.0 * (1.0 + grown))
    } else if size < 22.0 {
        let power = exp(size);
        0.5 * power + 0.5 / power
    } else {
        half_exp(size)
    }
}

pub fn tanh(x: f64) -> f64 {
    let size = match x.abs() {
        size if size < 1.0 / HUGE => size,
        size @ ..1.0 => {
            let shrunk = expm1(-2.0 * size);
            -shrunk / (shrunk + 2.0)
        }
        size => 1.0 - 2.0 / (expm1(2.0 * size) + 2.0),
    };
    size.copysign(x)
}

pub fn asinh(x: f64) -> f64 {
    let size = match x.abs() {
        size if size < 1.0 / HUGE => size,
        size if high_word(x) > high_word(HUGE) => log(size) + LN_2,
        size if high_word(x) > high_word(2.0) => log(2.0 * size + 1.0 / ((x * x + 1.0).sqrt() + size)),
        size => log1p(size + x * x / (1.0 + (1.0 + x * x).sqrt())),
    };
    size.copysign(x)
}

pub fn acosh(x: f64) -> f64 {
    match x - 1.0 {
        ..0.0 => f64::NAN,
        _ if x >= HUGE => log(x) + LN_2,
        _ if high_word(x) > high_word(2.0) => log(2.0 * x - 1.0 / (x + (x * x - 1.0).sqrt())),
        excess => log1p(excess + (2.0 * excess + excess * excess).sqrt()),
    }
}

pub fn atanh(x: f64) -> f64 {
    let size = match x.abs() {
        size if size < 1.0 / HUGE => size,
        size @ ..0.5 => 0.5 * log1p(2.0 * size + 2.0 * size * size / (1.0 - size)),
        size => 0.5 * log1p(2.0 * size / (1.0 - size)),
    };
    size.copysign(x)
}

/// A guess from the bits, improved by a polynomial and then by one step of Halley's method.
pub fn cbrt(x: f64) -> f64 {
    const SERIES: [f64; 5] = doubles([
        0x3FFE_03E6_0F61_E692,
        0xBFFE_28E0_92F0_2420,
        0x3FF9_F160_4A49_D6C2,
        0xBFE8_44CB_BEE7_51D9,
        0x3FC2_B000_D4E4_EDD7,
    ]);
    if x == 0.0 || !x.is_finite() {
        return x;
    }
    let word = if x.is_normal() {
        high_word(x) / 3 + 715_094_163
    } else {
        high_word(x * (1u64 << 54) as f64) / 3 + 696_219_795
    };
    let guess = f64::from_bits(u64::from(word) << 32).copysign(x);
    let error = (guess * guess) * (guess / x);
    let better = guess * (polynomial(error, &SERIES[..3]) + error * error * error * polynomial(error, &SERIES[3..]));
    // With 23 bits, the square is exact.
    let root = f64::from_bits((better.to_bits() + 0x8000_0000) & !0x3FFF_FFFF);
    let quotient = x / (root * root);
    root + root * ((quotient - root) / (root + root + quotient))
}
