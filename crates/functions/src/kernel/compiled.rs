use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::{Argument, Call};

type Compile<T> = Box<dyn Fn(&str) -> Result<T, String> + Send + Sync>;

/// A text argument that is compiled before use, such as a pattern or a format: once if it is a constant, and otherwise
/// once for each distinct text in a batch.
pub struct Compiled<T> {
    index: usize,
    constant: Option<T>,
    compile: Compile<T>,
}

pub enum CompiledRows<'a, T> {
    Constant(&'a T),
    Varying { distinct: Vec<T>, by_row: Vec<Option<usize>> },
}

impl<T> Compiled<T> {
    pub fn new(
        arguments: &[Argument],
        index: usize,
        compile: impl Fn(&str) -> Result<T, String> + Send + Sync + 'static,
    ) -> Result<Compiled<T>, String> {
        let constant = arguments.get(index).and_then(Argument::constant_text).map(&compile).transpose()?;
        Ok(Compiled { index, constant, compile: Box::new(compile) })
    }

    pub fn read(&self, call: &Call) -> Result<CompiledRows<'_, T>, String> {
        if let Some(constant) = &self.constant {
            return Ok(CompiledRows::Constant(constant));
        }
        let texts = call.text(self.index)?;
        let (mut distinct, mut seen) = (Vec::new(), HashMap::new());
        let mut position = |text| match seen.entry(text) {
            Entry::Occupied(known) => Ok(*known.get()),
            Entry::Vacant(new) => {
                distinct.push((self.compile)(text)?);
                Ok(*new.insert(distinct.len() - 1))
            }
        };
        let by_row = (0..call.rows).map(|row| texts.get(row).map(&mut position).transpose());
        let by_row = by_row.collect::<Result<_, String>>()?;
        Ok(CompiledRows::Varying { distinct, by_row })
    }
}

impl<T> CompiledRows<'_, T> {
    #[inline]
    pub fn get(&self, row: usize) -> Option<&T> {
        match self {
            CompiledRows::Constant(constant) => Some(constant),
            CompiledRows::Varying { distinct, by_row } => distinct.get((*by_row.get(row)?)?),
        }
    }
}
