//! Paths such as `a{0}.b`, `a{}` and `['a.b']`.

const MAX_STEPS: usize = 200;

#[derive(Debug, PartialEq)]
pub enum Step {
    Key(String),
    Index(usize),
    Every,
}

/// The error is a message for the user.
pub fn parse(path: &str) -> Result<Vec<Step>, String> {
    let rooted = path.strip_prefix('$').filter(|rest| rest.is_empty() || rest.starts_with(['.', '[', '{']));
    let (mut steps, mut rest) = (Vec::new(), rooted.unwrap_or(path));
    while !rest.is_empty() {
        let (step, after) = first_step(rest).ok_or_else(|| format!("the JSON path `{path}` is wrong at `{rest}`"))?;
        steps.push(step);
        rest = after;
    }
    if steps.len() > MAX_STEPS {
        return Err(format!("a JSON path may have at most {MAX_STEPS} steps"));
    }
    Ok(steps)
}

fn first_step(path: &str) -> Option<(Step, &str)> {
    let path = path.strip_prefix('.').unwrap_or(path);
    for (opening, closing) in [("['", "']"), ("[\"", "\"]")] {
        if let Some(quoted) = path.strip_prefix(opening) {
            return quoted.split_once(closing).map(|(key, rest)| (Step::Key(key.to_owned()), rest));
        }
    }
    if let Some(inside) = path.strip_prefix(['{', '[']) {
        return match inside.split_once(['}', ']'])? {
            ("" | "*", rest) => Some((Step::Every, rest)),
            (index, rest) => Some((Step::Index(index.trim().parse().ok()?), rest)),
        };
    }
    let (key, rest) = path.split_at(path.find(['.', '{', '[']).unwrap_or(path.len()));
    (!key.is_empty()).then(|| (Step::Key(key.to_owned()), rest))
}
