//! The patterns of Java's `DateTimeFormatter`, which mappings use.

use super::{Digits, Field, Item, Length, Template};
use crate::time::WeekMode;

const MAX_OPEN_SECTIONS: usize = 16;

impl Template {
    /// The error is a message for the user.
    pub fn java(pattern: &str) -> Result<Template, String> {
        let (mut items, mut open_sections) = (Vec::new(), Vec::new());
        let mut quoted = false;
        let mut letters = pattern.chars().peekable();
        while let Some(letter) = letters.next() {
            match letter {
                '\'' if letters.next_if_eq(&'\'').is_some() => items.push(Item::Literal('\'')),
                '\'' => quoted = !quoted,
                _ if quoted => items.push(Item::Literal(letter)),
                '[' if open_sections.len() == MAX_OPEN_SECTIONS => {
                    return Err(format!("it nests `[` more than {MAX_OPEN_SECTIONS} deep"));
                }
                '[' => {
                    open_sections.push(items.len());
                    items.push(Item::Optional(0));
                }
                ']' => close(open_sections.pop().ok_or("a `]` closes nothing")?, &mut items),
                // Pads the next field with spaces, which a number may always start with.
                'p' => {}
                'a'..='z' | 'A'..='Z' => {
                    let count = 1 + std::iter::from_fn(|| letters.next_if_eq(&letter)).count();
                    items.push(item(letter, count).ok_or_else(|| format!("`{letter}` is no pattern letter"))?);
                }
                _ => items.push(Item::Literal(letter)),
            }
        }
        if quoted {
            return Err("a quote is not closed".to_owned());
        }
        open_sections.into_iter().for_each(|start| close(start, &mut items));
        Ok(Template { items })
    }
}

fn close(start: usize, items: &mut [Item]) {
    items[start] = Item::Optional(items.len() - start - 1);
}

fn item(letter: char, count: usize) -> Option<Item> {
    let digits = |most: usize| Digits { fewest: count.min(most), most, padding: (count > 1).then_some('0') };
    let number = |field, most| Item::Number(field, digits(most));
    let length = if count == 4 { Length::Full } else { Length::Short };
    Some(match (letter, count) {
        ('y' | 'u', 2) => number(Field::YearOfCentury, 2),
        ('y' | 'u', _) => number(Field::Year, 4),
        ('Y', 2) => number(Field::WeekYearOfCentury, 2),
        ('Y', _) => number(Field::WeekYear(WeekMode::ISO), 4),
        ('Q' | 'q', ..=2) => number(Field::Quarter, count),
        ('M' | 'L', ..=2) => number(Field::Month, 2),
        ('M' | 'L', _) => Item::MonthName(length),
        ('w', _) => number(Field::Week(WeekMode::ISO), 2),
        ('d', _) => number(Field::Day, 2),
        ('D', _) => number(Field::DayOfYear, 3),
        ('e' | 'c', ..=2) => number(Field::IsoWeekday, count),
        ('E' | 'e' | 'c', _) => Item::WeekdayName(length),
        ('a', _) => Item::Meridiem,
        ('H', _) => number(Field::Hour, 2),
        ('k', _) => number(Field::ClockHour, 2),
        ('h' | 'K', _) => number(Field::Hour12, 2),
        ('m', _) => number(Field::Minute, 2),
        ('s', _) => number(Field::Second, 2),
        ('S' | 'n', _) => Item::Fraction(Digits { fewest: 1, ..digits(9) }),
        ('X' | 'x' | 'Z' | 'z' | 'O' | 'V' | 'v', _) => Item::Zone("Z"),
        _ => return None,
    })
}
