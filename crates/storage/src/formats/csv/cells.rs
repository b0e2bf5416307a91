//! Cells have no types, so a column is typed by what all of them spell.

use leeway_values::number::Number;

/// The sorts of cell that a column has. Text hides all the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cells(u8);

impl Cells {
    const EMPTY: Cells = Cells(0);
    const DASH: Cells = Cells(1);
    const BOOLEAN: Cells = Cells(1 << 1);
    const WHOLE: Cells = Cells(1 << 2);
    const DECIMAL_POINT: Cells = Cells(1 << 3);
    const DECIMAL_COMMA: Cells = Cells(1 << 4);
    /// Such as `1,234`, which is a fraction only if other cells show that commas are decimal.
    const UNSURE_COMMA: Cells = Cells(1 << 5);
    pub(super) const TEXT: Cells = Cells(u8::MAX);

    pub(super) fn of(cell: &[u8], delimiter: u8) -> Cells {
        let cell = cell.trim_ascii();
        let digits = cell.iter().take_while(|byte| byte.is_ascii_digit()).count();
        match cell {
            // Most numbers are plain, and their values do not matter here.
            [b'1'..=b'9', ..] if digits == cell.len() && digits < 19 => Cells::WHOLE,
            [] => Cells::EMPTY,
            b"-" => Cells::DASH,
            [b'-' | b'0'..=b'9', ..] => match Number::spelled(cell) {
                Some(Number::Fraction(_)) if cell.contains(&b'.') => Cells::DECIMAL_POINT,
                Some(_) => Cells::WHOLE,
                None if delimiter == b',' || Number::spelled(&pointed(cell).collect::<Vec<_>>()).is_none() => {
                    Cells::TEXT
                }
                // Semicolons are what those who write decimal commas use.
                None => match cell.strip_prefix(b"-").unwrap_or(cell) {
                    [b'1'..=b'9', more @ .., b',', _, _, _] if more.len() < 3 && delimiter != b';' => {
                        Cells::UNSURE_COMMA
                    }
                    _ => Cells::DECIMAL_COMMA,
                },
            },
            _ if cell.eq_ignore_ascii_case(b"true") || cell.eq_ignore_ascii_case(b"false") => Cells::BOOLEAN,
            _ => Cells::TEXT,
        }
    }

    pub fn with(self, others: Cells) -> Cells {
        Cells(self.0 | others.0)
    }

    fn has(self, sort: Cells) -> bool {
        self.0 & sort.0 != 0
    }

    pub(super) fn are_text(self) -> bool {
        self == Cells::DASH
            || self.has(Cells::BOOLEAN) && self.have_numbers()
            || self.has(Cells::UNSURE_COMMA) && !self.has(Cells::DECIMAL_COMMA)
            || self.has(Cells::DECIMAL_POINT) && self.has(Cells::DECIMAL_COMMA)
    }

    pub(super) fn are_numbers(self) -> bool {
        self.have_numbers() && !self.are_text()
    }

    fn have_numbers(self) -> bool {
        self.has(Cells::WHOLE.with(Cells::DECIMAL_POINT).with(Cells::DECIMAL_COMMA))
    }

    /// Appends a cell of this one sort as a JSON number, boolean or null.
    pub(super) fn write_bare(self, cell: &[u8], out: &mut Vec<u8>) {
        let cell = cell.trim_ascii();
        match self {
            Cells::EMPTY | Cells::DASH => out.extend(b"null"),
            Cells::BOOLEAN => out.extend(cell.iter().map(u8::to_ascii_lowercase)),
            Cells::DECIMAL_COMMA | Cells::UNSURE_COMMA => out.extend(pointed(cell)),
            _ => out.extend(cell),
        }
    }
}

fn pointed(cell: &[u8]) -> impl Iterator<Item = u8> {
    cell.iter().map(|&byte| if byte == b',' { b'.' } else { byte })
}
