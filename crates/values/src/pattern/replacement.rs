//! The text that takes the place of a match.

use super::Pattern;

pub enum Piece<'a> {
    Text(&'a str),
    Group(usize),
}

impl Pattern {
    /// `$1`, `\1` and `${name}` stand for groups, and a backslash before anything else for that character.
    #[inline]
    pub fn read_replacement(&self, replacement: &str, mut visit: impl FnMut(Piece)) -> Result<(), String> {
        let mut rest = replacement;
        while let Some(mark) = rest.bytes().position(|byte| byte == b'$' || byte == b'\\') {
            let (is_dollar, after) = (rest[mark..].starts_with('$'), &rest[mark + 1..]);
            visit(Piece::Text(&rest[..mark]));
            let (number, length) = match after.as_bytes() {
                [b'0'..=b'9', ..] => group_number(after, self.groups()),
                [b'{', ..] if is_dollar && let Some((name, _)) = after.split_once('}') => {
                    (self.group_number(&name[1..]), name.len() + 1)
                }
                _ => {
                    let escaped = after.chars().next().filter(|_| !is_dollar).map_or(0, char::len_utf8);
                    visit(Piece::Text(if escaped == 0 { &rest[mark..=mark] } else { &after[..escaped] }));
                    rest = &after[escaped..];
                    continue;
                }
            };
            let missing = || format!("the replacement `{replacement}` names a group that the pattern lacks");
            visit(Piece::Group(number.ok_or_else(missing)?));
            rest = &after[length..];
        }
        visit(Piece::Text(rest));
        Ok(())
    }
}

/// The group that the most leading digits name, and how many those are.
fn group_number(digits: &str, last: usize) -> (Option<usize>, usize) {
    let numbers = digits.bytes().take_while(u8::is_ascii_digit).scan(0, |number, digit| {
        *number = *number * 10 + usize::from(digit - b'0');
        (*number <= last).then_some(*number)
    });
    numbers.fold((None, 0), |(_, length), number| (Some(number), length + 1))
}
