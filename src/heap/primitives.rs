//! Symbols and BigInts.

use num_bigint::{BigInt, Sign};

use super::{BigIntCell, CellKind, Gc, Heap, JsString, Key, Symbol, SymbolKind};

const DIGITS_OFFSET: u32 = size_of::<BigIntCell>() as u32;

impl Heap {
    /// A new symbol. A private name's description includes its `#`.
    pub fn new_symbol(&mut self, description: Option<Gc<JsString>>, kind: SymbolKind) -> Gc<Symbol> {
        let symbol: Gc<Symbol> = self.allocate_fixed(CellKind::Symbol);
        (self[symbol].description, self[symbol].kind) = (description, kind);
        self.pin(symbol)
    }

    /// Whether `key` is a private or internal name: never inherited, listed, frozen or shown to a proxy.
    #[inline]
    pub fn is_private(&self, key: Key) -> bool {
        key.as_symbol().is_some_and(|symbol| matches!(self[symbol].kind, SymbolKind::Private | SymbolKind::Internal))
    }

    pub fn new_bigint(&mut self, number: &BigInt) -> Gc<BigIntCell> {
        self.new_bigint_from_digits(number.sign() == Sign::Minus, number.iter_u64_digits())
    }

    #[inline(always)]
    pub fn new_small_bigint(&mut self, number: i128) -> Gc<BigIntCell> {
        let magnitude = number.unsigned_abs();
        match (magnitude as u64, (magnitude >> 64) as u64) {
            (0, 0) => self.new_bigint_from_digits(false, [].into_iter()),
            (low, 0) => self.new_bigint_from_digits(number < 0, [low].into_iter()),
            (low, high) => self.new_bigint_from_digits(number < 0, [low, high].into_iter()),
        }
    }

    /// The last of the digits may be 0.
    pub fn new_bigint_of(&mut self, is_negative: bool, digits: &[u64]) -> Gc<BigIntCell> {
        let count = digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1);
        self.new_bigint_from_digits(is_negative && count > 0, digits[..count].iter().copied())
    }

    /// Whether it is negative, and its magnitude.
    #[inline]
    pub fn signed_digits(&self, bigint: Gc<BigIntCell>) -> (bool, &[u64]) {
        (self[bigint].is_negative, self.bigint_digits(bigint))
    }

    #[inline(always)]
    fn new_bigint_from_digits(
        &mut self,
        is_negative: bool,
        digits: impl ExactSizeIterator<Item = u64>,
    ) -> Gc<BigIntCell> {
        let count = digits.len() as u32;
        let bigint: Gc<BigIntCell> = Gc::at(self.allocate(CellKind::BigInt, count, DIGITS_OFFSET + 8 * count));
        self.fresh(bigint).is_negative = is_negative;
        self.slice_mut(bigint.offset() + DIGITS_OFFSET, count)
            .iter_mut()
            .zip(digits)
            .for_each(|(slot, digit)| *slot = digit);
        self.pin(bigint)
    }

    /// The magnitude, least digit first. Zero has no digits.
    #[inline]
    pub fn bigint_digits(&self, bigint: Gc<BigIntCell>) -> &[u64] {
        self.slice(bigint.offset() + DIGITS_OFFSET, self[bigint].header.word)
    }

    pub fn bigint(&self, bigint: Gc<BigIntCell>) -> BigInt {
        let sign = if self[bigint].is_negative { Sign::Minus } else { Sign::Plus };
        BigInt::from_slice(sign, bytemuck::cast_slice(self.bigint_digits(bigint)))
    }

    /// The number, if its magnitude fits 127 bits.
    #[inline]
    pub fn small_bigint(&self, bigint: Gc<BigIntCell>) -> Option<i128> {
        let magnitude = match *self.bigint_digits(bigint) {
            [] => 0,
            [digit] => digit.into(),
            [low, high] => i128::try_from(u128::from(high) << 64 | u128::from(low)).ok()?,
            _ => return None,
        };
        Some(if self[bigint].is_negative { -magnitude } else { magnitude })
    }

    /// The number modulo 2^64.
    pub fn bigint_low_bits(&self, bigint: Gc<BigIntCell>) -> u64 {
        let digit = self.bigint_digits(bigint).first().copied().unwrap_or(0);
        if self[bigint].is_negative { digit.wrapping_neg() } else { digit }
    }

    pub fn bigints_equal(&self, left: Gc<BigIntCell>, right: Gc<BigIntCell>) -> bool {
        self[left].is_negative == self[right].is_negative && self.bigint_digits(left) == self.bigint_digits(right)
    }
}
