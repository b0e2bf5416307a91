//! One value, read as each of the types that are not text.

use std::net::Ipv6Addr;
use std::time::{SystemTime, UNIX_EPOCH};

use arrow::array::{Array, ArrayAccessor, ArrayRef, AsArray};
use arrow::datatypes::{DataType, Date32Type, Float64Type, Int64Type, Time64MicrosecondType, TimestampMicrosecondType};
use leeway_values::any::STRING_MARK;
use leeway_values::ip::parse_address;
use leeway_values::number::{Number, is_missing};
use leeway_values::time::{self, MICROS_PER_DAY};
use leeway_values::time_format::TimeFormat;

use super::Rule;
use crate::kernel::{Call, Date, Failure, Output, Time, Timestamp};

#[derive(Clone, Copy)]
pub enum Scalar<'a> {
    Boolean(bool),
    Integer(i64),
    Double(f64),
    /// A JSON number, as it was written.
    Numeral(&'a [u8]),
    Text(&'a [u8]),
    Date(i32),
    Time(i64),
    Timestamp(i64),
    Ip(Ipv6Addr),
    /// An object or an array.
    Nested,
}

/// Runs `$body` with `$values` as the array in its own type, and `$wrap` as the function from its items to scalars.
macro_rules! with_scalars {
    ($array:expr, |$values:ident, $wrap:ident| $body:expr, $otherwise:expr) => {
        with_scalars!(@arms $array, $values, $wrap, $body, $otherwise,
            DataType::Boolean => $array.as_boolean(), Scalar::Boolean;
            DataType::Int64 => $array.as_primitive::<Int64Type>(), Scalar::Integer;
            DataType::Float64 => $array.as_primitive::<Float64Type>(), Scalar::Double;
            DataType::Utf8View => $array.as_string_view(), Scalar::of_text;
            DataType::BinaryView => $array.as_binary_view(), Scalar::of_any;
            DataType::Date32 => $array.as_primitive::<Date32Type>(), Scalar::Date;
            DataType::Time64(MICROS) => $array.as_primitive::<Time64MicrosecondType>(), Scalar::Time;
            DataType::Timestamp(MICROS, _) => $array.as_primitive::<TimestampMicrosecondType>(), Scalar::Timestamp;
            DataType::FixedSizeBinary(16) => $array.as_fixed_size_binary(), Scalar::of_ip;
        )
    };
    (@arms $array:expr, $values:ident, $wrap:ident, $body:expr, $otherwise:expr, $($ty:pat => $typed:expr, $of:expr;)*) => {
        match $array.data_type() {
            $($ty => {
                let ($values, $wrap) = ($typed, $of);
                $body
            })*
            _ => $otherwise,
        }
    };
}

const MICROS: arrow::datatypes::TimeUnit = arrow::datatypes::TimeUnit::Microsecond;

/// Reads every value of the call's argument, in a loop made for its type. A value that `read` refuses is a failure,
/// unless it is a text that means "missing".
pub fn each<T: Output>(call: &mut Call, read: impl Fn(Scalar) -> Option<T>) -> Result<ArrayRef, String> {
    fn all<'a, A: ArrayAccessor, T: Output>(
        call: &mut Call,
        values: A,
        wrap: impl Fn(A::Item) -> Scalar<'a>,
        read: impl Fn(Scalar) -> Option<T>,
    ) -> Result<ArrayRef, String> {
        call.try_map(|row| match values.is_valid(row).then(|| wrap(values.value(row)))? {
            Scalar::Text(text) if is_missing(text) => None,
            value => Some(read(value).ok_or(Failure::Unfit)),
        })
    }
    let array = call.array(0)?;
    with_scalars!(
        array,
        |values, wrap| all(call, values, wrap, read),
        call.try_map::<T>(|row| array.is_valid(row).then_some(Err(Failure::Unfit)))
    )
}

impl<'a> Scalar<'a> {
    /// The value at a row that is not null.
    pub fn at(array: &'a dyn Array, row: usize) -> Scalar<'a> {
        with_scalars!(array, |values, wrap| wrap(values.value(row)), Scalar::Nested)
    }

    #[inline]
    fn of_text(text: &'a str) -> Scalar<'a> {
        Scalar::Text(text.as_bytes())
    }

    #[inline]
    fn of_any(value: &'a [u8]) -> Scalar<'a> {
        match value {
            [STRING_MARK, text @ ..] => Scalar::Text(text),
            [b't', ..] => Scalar::Boolean(true),
            [b'f', ..] => Scalar::Boolean(false),
            [b'[' | b'{', ..] => Scalar::Nested,
            _ => Scalar::Numeral(value),
        }
    }

    fn of_ip(octets: &'a [u8]) -> Scalar<'a> {
        Scalar::Ip(<[u8; 16]>::try_from(octets).unwrap_or_default().into())
    }

    #[inline]
    pub fn number(self, explicit: bool) -> Option<Number> {
        match self {
            Scalar::Integer(integer) => Some(Number::Integer(integer)),
            Scalar::Double(double) => Some(Number::Fraction(double)),
            Scalar::Numeral(text) | Scalar::Text(text) => Number::parse(text),
            Scalar::Boolean(boolean) if explicit => Some(Number::Integer(boolean.into())),
            _ => None,
        }
    }

    #[inline]
    pub fn integer(self, explicit: bool) -> Option<i64> {
        match self.number(explicit)? {
            Number::Fraction(double) if explicit && !matches!(self, Scalar::Text(_)) => {
                Number::Fraction(double.trunc()).to_integer()
            }
            number => number.to_integer(),
        }
    }

    #[inline]
    pub fn double(self, explicit: bool) -> Option<f64> {
        let number = self.number(explicit)?;
        if explicit { Some(number.nearest_double()) } else { number.to_double() }
    }

    #[inline]
    pub fn boolean(self, explicit: bool) -> Option<bool> {
        match self {
            Scalar::Boolean(boolean) => Some(boolean),
            Scalar::Text(text) if text.eq_ignore_ascii_case(b"true") || explicit && text == b"1" => Some(true),
            Scalar::Text(text) if text.eq_ignore_ascii_case(b"false") || explicit && text == b"0" => Some(false),
            Scalar::Text(_) => None,
            _ => Some(self.number(false).filter(|_| explicit)?.nearest_double() != 0.0),
        }
    }

    #[inline]
    pub fn timestamp(self, rule: &Rule) -> Option<Timestamp> {
        let micros = match (self, rule) {
            (Scalar::Timestamp(micros), _) => Some(micros),
            (Scalar::Date(days), _) => i64::from(days).checked_mul(MICROS_PER_DAY),
            (Scalar::Time(micros), _) => today()?.checked_add(micros),
            (_, Rule::Format(format)) => self.formatted(format),
            (Scalar::Text(text), _) => time::parse_timestamp(text).or_else(|| self.epoch()),
            _ => self.epoch(),
        };
        micros.map(Timestamp)
    }

    pub fn date(self, rule: &Rule) -> Option<Date> {
        let Timestamp(micros) = self.timestamp(rule)?;
        let days = i32::try_from(micros.div_euclid(MICROS_PER_DAY)).ok();
        days.filter(|_| micros % MICROS_PER_DAY == 0 || *rule == Rule::Explicit).map(Date)
    }

    pub fn time(self, rule: &Rule) -> Option<Time> {
        let clock = match (self, rule) {
            (Scalar::Time(micros), _) => Some(micros),
            (_, Rule::Format(format)) => self.formatted(format),
            (Scalar::Text(text), _) => time::parse_time(text),
            _ => None,
        };
        let truncated = || Some(self.timestamp(rule).filter(|_| *rule == Rule::Explicit)?.0);
        Some(Time(clock.or_else(truncated)?.rem_euclid(MICROS_PER_DAY)))
    }

    pub fn ip(self) -> Option<Ipv6Addr> {
        match self {
            Scalar::Ip(address) => Some(address),
            Scalar::Text(text) => parse_address(str::from_utf8(text).ok()?),
            _ => None,
        }
    }

    /// A whole number reads the same whether or not its chunk held fractions too.
    #[inline]
    fn epoch(self) -> Option<i64> {
        let number = self.number(false)?;
        time::from_epoch(number.to_integer().map_or(number, Number::Integer))
    }

    #[inline]
    fn formatted(self, format: &TimeFormat) -> Option<i64> {
        match (self, self.integer_held()) {
            (Scalar::Numeral(text) | Scalar::Text(text), _) => format.read(text),
            (_, Some(integer)) => format.read(itoa::Buffer::new().format(integer).as_bytes()),
            (Scalar::Double(double), _) => format.read(ryu::Buffer::new().format(double).as_bytes()),
            _ => None,
        }
    }

    #[inline]
    fn integer_held(self) -> Option<i64> {
        matches!(self, Scalar::Integer(_) | Scalar::Double(_)).then(|| self.integer(false))?
    }
}

fn today() -> Option<i64> {
    let now = i64::try_from(SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_micros()).ok()?;
    Some(now - now % MICROS_PER_DAY)
}
