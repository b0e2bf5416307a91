//! Where statements and their commands begin and end, in text that is still being typed and so does not parse.

/// What is open at the end of a text.
#[derive(Default)]
pub struct Outline {
    /// The quote that is open, and its offset.
    pub quote: Option<(char, usize)>,
    in_comment: bool,
    /// The offsets of the open brackets.
    pub brackets: Vec<usize>,
    /// The offset of each `|` that is not within brackets that have closed.
    pub pipes: Vec<usize>,
    /// The last character that is neither a space nor in a comment.
    last: Option<char>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let mut outline = Self::default();
        outline.extend(text);
        outline
    }

    /// Reads on through more lines. Offsets count from the start of the text that held them.
    fn extend(&mut self, text: &str) {
        let mut characters = text.char_indices().peekable();
        while let Some((at, c)) = characters.next() {
            let next = characters.peek().map(|(_, next)| *next);
            // `logs/*` and `s3://` hold no comment.
            let after_space = text[..at].chars().next_back().is_none_or(char::is_whitespace);
            match (self.quote, c, next) {
                (_, '*', Some('/')) if self.in_comment => self.in_comment = characters.next().is_none(),
                _ if self.in_comment => {}
                (Some(_), '\\', _) => _ = characters.next(),
                (Some((quote, _)), ..) => self.quote = self.quote.filter(|_| c != quote),
                (_, '/', Some('*')) if after_space => self.in_comment = characters.next().is_some(),
                (_, '/', Some('/')) | (_, '-', Some('-')) if after_space => _ = characters.find(|(_, c)| *c == '\n'),
                _ if c.is_whitespace() => {}
                _ => self.take(at, c),
            }
        }
    }

    fn take(&mut self, at: usize, c: char) {
        self.last = Some(c);
        match c {
            '\'' | '"' | '`' => self.quote = Some((c, at)),
            '(' | '[' => self.brackets.push(at),
            ')' | ']' => {
                let opened = self.brackets.pop().unwrap_or(at);
                while self.pipes.pop_if(|pipe| *pipe > opened).is_some() {}
            }
            '|' => self.pipes.push(at),
            _ => {}
        }
    }

    pub fn is_unfinished(&self) -> bool {
        self.quote.is_some() || self.in_comment || !self.brackets.is_empty() || matches!(self.last, Some('|' | ','))
    }
}

/// A statement ends with its line, unless that is unfinished or the next one starts with `|` or is indented.
pub fn statements(script: &str) -> Vec<&str> {
    let (mut statements, mut outline) = (Vec::new(), Outline::default());
    let (mut start, mut end) = (0, 0);
    for line in script.split_inclusive('\n') {
        let goes_on = line.starts_with(|c: char| c == '|' || c.is_whitespace()) || Outline::of(line).last.is_none();
        if outline.last.is_some() && !outline.is_unfinished() && (outline.last == Some(';') || !goes_on) {
            statements.push(script[start..end].trim());
            (start, outline) = (end, Outline::default());
        }
        outline.extend(line);
        end += line.len();
    }
    statements.extend(outline.last.map(|_| script[start..].trim()));
    statements
}
