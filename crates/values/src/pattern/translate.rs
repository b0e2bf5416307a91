//! From Java's syntax to that of the `regex` and `fancy-regex` crates.

use std::fmt::Write;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Linear,
    Backtracking,
    /// Backtracking, for texts that end in a line break.
    FinalBreak,
}

#[derive(Default)]
pub struct Translation {
    /// Its groups have only numbers, so a name may hold anything.
    pub regex: String,
    pub names: Vec<(String, usize)>,
    pub groups: usize,
    pub backtracks: bool,
    pub has_dollar: bool,
    pub has_strict_end: bool,
}

pub fn translate(java: &str, dialect: Dialect) -> Result<Translation, String> {
    let mut translator = Translator { rest: java, dialect, out: Translation::default() };
    while let Some(next) = translator.next() {
        translator.item(next)?;
    }
    Ok(translator.out)
}

/// Java's POSIX classes, which hold only ASCII.
const POSIX: [&str; 13] = [
    "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "XDigit",
    "Space",
];

struct Translator<'a> {
    rest: &'a str,
    dialect: Dialect,
    out: Translation,
}

impl<'a> Translator<'a> {
    fn item(&mut self, first: char) -> Result<(), String> {
        match first {
            '\\' => return self.escape(),
            '[' => return self.class(),
            '(' => return self.group(),
            '$' => self.end("$"),
            '*' | '+' | '?' | '}' => {
                self.out.backtracks |= self.rest.starts_with('+');
                self.out.regex.push(first);
            }
            _ => self.out.regex.push(first),
        }
        Ok(())
    }

    fn end(&mut self, anchor: &str) {
        self.out.has_dollar = true;
        match self.dialect {
            Dialect::FinalBreak => self.emit(&format!(r"(?={anchor}|\r?\n?\z)")),
            _ => self.emit(anchor),
        }
    }

    fn group(&mut self) -> Result<(), String> {
        if let Some(opening) = ["?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|opening| self.eat(opening)) {
            self.out.backtracks = true;
            self.emit(&format!("({opening}"));
            return Ok(());
        }
        if self.eat("?<") || self.eat("?P<") {
            let name = self.until(">")?;
            if name.is_empty() || self.out.names.iter().any(|(taken, _)| taken == name) {
                return Err(format!("the group name `{name}` is empty or used twice"));
            }
            self.out.names.push((name.to_owned(), self.out.groups + 1));
        } else if self.eat("?") {
            // These three choose between ASCII and Unicode, and mean something else or nothing to the crates.
            let flags =
                self.take(usize::MAX, |flag| flag.is_ascii_alphabetic() || flag == '-').replace(['u', 'U', 'd'], "");
            let flags = flags.trim_end_matches('-');
            if !(flags.is_empty() && self.eat(")")) {
                self.emit(&format!("(?{flags}"));
            }
            return Ok(());
        }
        self.out.groups += 1;
        self.emit("(");
        Ok(())
    }

    fn escape(&mut self) -> Result<(), String> {
        let letter = self.next().ok_or("it ends in a backslash")?;
        self.out.has_strict_end |= letter == 'z';
        match letter {
            'b' | 'B' if self.dialect == Dialect::Linear => self.emit(&format!(r"(?-u:\{letter})")),
            'b' | 'B' | 'A' | 'z' => self.emit(&format!(r"\{letter}")),
            'Z' => self.end(r"\z"),
            'R' => self.emit(r"(?:\r\n|[\n-\r\x{85}\x{2028}\x{2029}])"),
            '1'..='9' => self.back_reference(letter as usize - '0' as usize),
            'k' if self.eat("<") => {
                let name = self.until(">")?;
                let group = self.out.names.iter().find(|(known, _)| known == name);
                self.back_reference(group.ok_or_else(|| format!("no group is named `{name}`"))?.1);
            }
            _ => return self.characters(letter).map(drop),
        }
        Ok(())
    }

    fn back_reference(&mut self, group: usize) {
        self.out.backtracks = true;
        self.emit(&format!(r"(?:\{group})"));
    }

    /// Every literal is written as an escape, since the crates give meanings to `--` and `~~` that Java does not.
    fn class(&mut self) -> Result<(), String> {
        self.open_class();
        let (mut depth, mut after_literal) = (1, false);
        while depth > 0 {
            let next = self.next().ok_or("unclosed character class")?;
            let starts_range = next == '-' && after_literal && !self.rest.starts_with([']', '[']);
            let next = if starts_range { self.range_start()? } else { next };
            after_literal = false;
            match next {
                '[' => {
                    depth += 1;
                    self.open_class();
                }
                ']' => {
                    depth -= 1;
                    self.emit("]");
                }
                '&' if self.eat("&") => self.emit("&&"),
                '\\' => {
                    let letter = self.next().ok_or("unclosed character class")?;
                    after_literal = self.characters(letter)? && !starts_range;
                }
                _ => {
                    self.literal(next);
                    after_literal = !starts_range;
                }
            }
        }
        Ok(())
    }

    /// Writes a range's dash, and takes the character after it.
    fn range_start(&mut self) -> Result<char, String> {
        let before_class = [r"\d", r"\w", r"\s"].iter().any(|class| self.rest.starts_with(class));
        self.emit(if before_class { r"\-" } else { "-" });
        Ok(self.next().ok_or("unclosed character class")?)
    }

    fn open_class(&mut self) {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.emit(opening);
        if self.eat("]") {
            self.literal(']');
        }
    }

    /// An escape that means the same inside and outside a class. True if it is a literal.
    fn characters(&mut self, letter: char) -> Result<bool, String> {
        if let Some(members) = self.class_members(letter)? {
            self.emit(&format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" }));
            return Ok(false);
        }
        if letter == 'Q' {
            let quoted = self.until(r"\E").unwrap_or_else(|_| std::mem::take(&mut self.rest));
            quoted.chars().for_each(|character| self.literal(character));
            return Ok(true);
        }
        let character = self.character(letter).ok_or_else(|| format!(r"`\{letter}` starts no valid escape"))?;
        self.literal(character);
        Ok(true)
    }

    fn class_members(&mut self, letter: char) -> Result<Option<String>, String> {
        Ok(Some(match letter.to_ascii_lowercase() {
            'd' => "0-9".into(),
            'w' => "0-9A-Za-z_".into(),
            's' => r"\t-\r\x20".into(),
            'h' => r"\t\p{Zs}".into(),
            'v' => r"\n-\r\x{85}\x{2028}\x{2029}".into(),
            'p' => match if self.eat("{") { self.until("}")? } else { self.take(1, char::is_alphabetic) } {
                name if POSIX.contains(&name) => format!("[:{}:]", name.to_ascii_lowercase()),
                name => format!(r"\p{{{}}}", name.trim_start_matches("java").trim_start_matches("Is")),
            },
            _ => return Ok(None),
        }))
    }

    fn character(&mut self, letter: char) -> Option<char> {
        let code = |digits: &str, radix| u32::from_str_radix(digits, radix).ok();
        let hex = |digit: char| digit.is_ascii_hexdigit();
        char::from_u32(match letter {
            't' => 0x09,
            'n' => 0x0a,
            'f' => 0x0c,
            'r' => 0x0d,
            'a' => 0x07,
            'e' => 0x1b,
            'c' => u32::from(self.next()?) ^ 0x40,
            '0' => code(self.take(3, |digit| digit.is_digit(8)), 8)?,
            'x' if self.eat("{") => code(self.until("}").ok()?, 16)?,
            'x' => code(self.take(2, hex), 16)?,
            'u' => match code(self.take(4, hex), 16)? {
                high @ 0xd800..0xdc00 if self.eat(r"\u") => {
                    0x10000 + ((high - 0xd800) << 10) + code(self.take(4, hex), 16)?.checked_sub(0xdc00)?
                }
                unit => unit,
            },
            _ if letter.is_ascii_alphanumeric() => return None,
            _ => letter.into(),
        })
    }

    fn literal(&mut self, character: char) {
        let _ = write!(self.out.regex, r"\x{{{:x}}}", u32::from(character));
    }

    fn emit(&mut self, regex: &str) {
        self.out.regex.push_str(regex);
    }

    fn next(&mut self) -> Option<char> {
        self.take(1, |_| true).chars().next()
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, most: usize, wanted: impl Fn(char) -> bool) -> &'a str {
        let bytes = self.rest.chars().take(most).take_while(|next| wanted(*next)).map(char::len_utf8).sum();
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    fn until(&mut self, closing: &str) -> Result<&'a str, String> {
        let (taken, rest) = self.rest.split_once(closing).ok_or_else(|| format!("a `{closing}` is missing"))?;
        self.rest = rest;
        Ok(taken)
    }
}
