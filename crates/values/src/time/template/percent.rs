//! The two dialects of `%` codes.

use super::{Digits, Field, Item, Length, Template};
use crate::time::WeekMode;

/// What a code stands for.
enum Code {
    Item(Item),
    /// Other codes of its dialect, or plain text.
    Alias(&'static str),
    Ordinal,
}

/// The code that opens a text, and its length.
type Dialect = fn(&[u8]) -> Option<(Code, usize)>;

impl Template {
    /// As in `date_format`. The `%` of an unknown code is dropped.
    pub fn mysql(format: &str) -> Template {
        Template { items: compile(format, mysql) }
    }

    /// As in `strftime`. An unknown code stays as it is.
    pub fn posix(format: &str) -> Template {
        Template { items: compile(format, posix) }
    }

    /// As in `time_format`: the numbers of a date are zeros. None if there is a name or a week, which has no zero.
    pub fn clock(format: &str) -> Option<Template> {
        // `%c` is one zero here, as `%e` is.
        let parts: Vec<_> = format.split("%%").map(|part| part.replace("%c", "%e")).collect();
        let mut items = Vec::new();
        for item in Template::mysql(&parts.join("%%")).items {
            match item {
                Item::Number(Field::Year | Field::YearOfCentury | Field::Month | Field::Day, digits) => {
                    items.extend(std::iter::repeat_n(Item::Literal('0'), digits.padding.map_or(1, |_| digits.most)));
                }
                _ if item.is_date() => return None,
                _ => items.push(item),
            }
        }
        Some(Template { items })
    }
}

fn compile(format: &str, dialect: Dialect) -> Vec<Item> {
    let mut items = Vec::new();
    let mut letters = format.chars();
    while let Some(letter) = letters.next() {
        let rest = letters.as_str();
        let Some((code, length)) = (letter == '%').then(|| dialect(rest.as_bytes())).flatten() else {
            items.push(Item::Literal(letter));
            continue;
        };
        letters = rest[length..].chars();
        match code {
            Code::Item(item) => items.push(item),
            Code::Alias(codes) => items.extend(compile(codes, dialect)),
            Code::Ordinal => items.extend([number(Field::Day, 2, None), Item::DaySuffix]),
        }
    }
    items
}

fn mysql(text: &[u8]) -> Option<(Code, usize)> {
    let item = match text.first()? {
        // OpenSearch departs from MySQL here: it pads `%c`, pads no week, and counts Sunday as 7.
        b'c' => zeroed(Field::Month, 2),
        b'w' => zeroed(Field::IsoWeekday, 1),
        b'U' => number(Field::Week(WeekMode::FROM_SUNDAY), 2, None),
        b'D' => return Some((Code::Ordinal, 1)),
        b'e' => number(Field::Day, 2, None),
        b'h' => zeroed(Field::Hour12, 2),
        b'i' => zeroed(Field::Minute, 2),
        b'k' => number(Field::Hour, 2, None),
        b'l' => number(Field::Hour12, 2, None),
        b'M' => Item::MonthName(Length::Full),
        b'r' => return Some((Code::Alias("%h:%i:%s %p"), 1)),
        b's' => zeroed(Field::Second, 2),
        b'T' => return Some((Code::Alias("%H:%i:%s"), 1)),
        b'u' => number(Field::Week(WeekMode::FROM_MONDAY), 2, None),
        b'V' => number(Field::Week(WeekMode::SUNDAY_YEARS), 2, None),
        b'v' => number(Field::Week(WeekMode::ISO), 2, None),
        b'W' => Item::WeekdayName(Length::Full),
        b'X' => zeroed(Field::WeekYear(WeekMode::SUNDAY_YEARS), 4),
        b'x' => zeroed(Field::WeekYear(WeekMode::ISO), 4),
        code => return Some(shared(*code).map_or((Code::Alias(""), 0), |item| (Code::Item(item), 1))),
    };
    Some((Code::Item(item), 1))
}

fn posix(text: &[u8]) -> Option<(Code, usize)> {
    let (item, length) = match text {
        [digits @ b'1'..=b'9', b'N', ..] | [digits @ (b'6' | b'9'), b'Q', ..] => (fraction((digits - b'0').into()), 2),
        [b'0'..=b'9', b'Q', ..] => (fraction(3), 2),
        [b'E', b'z', ..] => (Item::Zone("+0"), 2),
        [b':', b'z', ..] => (Item::Zone("+00:00"), 2),
        [b':', b':', b'z', ..] => (Item::Zone("+00:00:00"), 3),
        [b':', b':', b':', b'z', ..] => (Item::Zone("+00"), 4),
        _ => return Some((posix_letter(*text.first()?)?, 1)),
    };
    Some((Code::Item(item), length))
}

fn posix_letter(code: u8) -> Option<Code> {
    Some(Code::Item(match code {
        // OpenSearch writes these in Java's root locale, which has only the short names.
        b'A' => Item::WeekdayName(Length::Short),
        b'B' | b'h' => Item::MonthName(Length::Short),
        b'c' => return Some(Code::Alias("%a %b %d %T %Y")),
        b'+' => return Some(Code::Alias("%a %b %d %T %Z %Y")),
        b'C' => zeroed(Field::Century, 2),
        b'D' => return Some(Code::Alias("%m/%d/%y")),
        b'e' => number(Field::Day, 2, Some(' ')),
        b'F' => return Some(Code::Alias("%Y-%m-%d")),
        b'g' => zeroed(Field::WeekYearOfCentury, 2),
        b'G' => zeroed(Field::WeekYear(WeekMode::ISO), 4),
        b'k' => number(Field::Hour, 2, Some(' ')),
        b'l' => number(Field::Hour12, 2, Some(' ')),
        b'M' => zeroed(Field::Minute, 2),
        b'N' => fraction(9),
        b'Q' => fraction(3),
        b'R' => return Some(Code::Alias("%H:%M")),
        b's' => number(Field::EpochSecond, 12, None),
        b'T' | b'X' => return Some(Code::Alias("%H:%M:%S")),
        b'u' => zeroed(Field::IsoWeekday, 1),
        b'V' => zeroed(Field::Week(WeekMode::ISO), 2),
        b'U' => zeroed(Field::Week(WeekMode::FROM_SUNDAY), 2),
        b'w' => zeroed(Field::Weekday, 1),
        b'W' => zeroed(Field::Week(WeekMode::FIRST_MONDAY), 2),
        b'x' => return Some(Code::Alias("%m/%d/%Y")),
        b'z' => Item::Zone("+0000"),
        b'Z' => Item::Zone("UTC"),
        _ => shared(code)?,
    }))
}

/// The codes on which the dialects agree.
fn shared(code: u8) -> Option<Item> {
    Some(match code {
        b'a' => Item::WeekdayName(Length::Short),
        b'b' => Item::MonthName(Length::Short),
        b'd' => zeroed(Field::Day, 2),
        b'f' => fraction(6),
        b'H' => zeroed(Field::Hour, 2),
        b'I' => zeroed(Field::Hour12, 2),
        b'j' => zeroed(Field::DayOfYear, 3),
        b'm' => zeroed(Field::Month, 2),
        b'p' => Item::Meridiem,
        b'S' => zeroed(Field::Second, 2),
        b'Y' => zeroed(Field::Year, 4),
        b'y' => zeroed(Field::YearOfCentury, 2),
        b'%' => Item::Literal('%'),
        _ => return None,
    })
}

fn number(field: Field, most: usize, padding: Option<char>) -> Item {
    Item::Number(field, Digits { fewest: 1, most, padding })
}

fn zeroed(field: Field, most: usize) -> Item {
    number(field, most, Some('0'))
}

fn fraction(most: usize) -> Item {
    Item::Fraction(Digits { fewest: 1, most, padding: Some('0') })
}
