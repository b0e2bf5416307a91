//! A scan's columns and filters, compiled. Each value has a slot, and reads only slots before its own.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use arrow::array::ArrayRef;
use datafusion::common::{Result, ScalarValue, internal_datafusion_err};
use foldhash::HashMap;
use itertools::Itertools;
use leeway_plan::ir::{CastRule, Column, Expr, ExprKind, Read};
use leeway_storage::Form;
use leeway_values::time_format::TimeFormat;
use leeway_values::{Type, Value};

use super::measure::Measure;
use super::prune::Test;
use super::{ScanSpec, Shape};
use crate::dynamic::DynamicFilter;
use crate::expr::{Compiler, Layout, Physical, constant, inspect};
use crate::run::Run;
use crate::sources::Part;

#[derive(Debug, Default)]
pub struct Program {
    pub slots: Vec<Slot>,
    pub filters: Vec<Filter>,
    /// One for each of the spec's subscriptions.
    pub dynamic: Vec<Dynamic>,
    pub outputs: Vec<usize>,
    /// What the shape groups by.
    pub keys: Vec<usize>,
}

#[derive(Debug)]
pub struct Slot {
    pub source: Source,
    measure: Option<Arc<Measure>>,
    /// All the rows that came from one file have one value.
    pub uniform: bool,
    pub coding: Coding,
}

/// When it pays to have a value as a dictionary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coding {
    /// It is only passed on.
    Never,
    /// Something is computed from it.
    IfText,
    /// It is grouped by.
    Always,
}

#[derive(Debug)]
pub enum Source {
    Stored(Stored),
    Row,
    Index,
    File,
    /// A `case` of constants, as a dictionary: the value of the first test that is true, or else the last.
    Choice {
        tests: Vec<usize>,
        values: ArrayRef,
    },
    Computed {
        inputs: Vec<usize>,
        value: Physical,
        /// The one input that the value depends on, if the others are only row ids to blame.
        sole_input: Option<usize>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stored {
    /// For each of the scan's indices.
    paths: Arc<[Option<String>]>,
    form: Form,
    /// Numbers count by value, however they were written.
    ranked: bool,
}

#[derive(Debug)]
pub struct Filter {
    pub slot: usize,
    pub test: Test,
    /// It passes only rows whose stored value is one of these.
    pub lookup: Option<(Stored, Vec<Value>)>,
    pub shown: String,
}

#[derive(Debug)]
pub struct Dynamic {
    pub id: u32,
    pub filter: Arc<DynamicFilter>,
    pub keys: Vec<usize>,
    /// How many chunks it has been tried on without dropping enough rows to pay.
    pub misses: AtomicUsize,
}

impl Source {
    pub fn inputs(&self) -> &[usize] {
        match self {
            Source::Computed { inputs, .. } | Source::Choice { tests: inputs, .. } => inputs,
            Source::Stored(_) | Source::Row | Source::Index | Source::File => &[],
        }
    }
}

impl Stored {
    pub fn path(&self, part: &Part) -> Option<&str> {
        self.paths.get(part.index)?.as_deref()
    }

    pub fn request(&self, part: &Part) -> Option<(String, Form)> {
        let path = self.path(part)?;
        let doubles = || matches!(part.chunk.bounds(path).and_then(|bounds| bounds.range), Some((Value::Double(_), _)));
        Some((path.to_owned(), if self.ranked && doubles() { Form::Native } else { self.form }))
    }
}

impl Program {
    pub fn new(spec: &ScanSpec, run: &Run) -> Result<Program> {
        let mut builder = Builder {
            run,
            program: Program::default(),
            slots: HashMap::default(),
            untyped: HashMap::default(),
            stored: HashMap::default(),
            names: HashMap::default(),
        };
        for (column, read) in &spec.scan.columns {
            let slot = builder.read(column, read, spec.scan.indices.len())?;
            builder.slots.insert(column.id, slot);
        }
        let first_computed = builder.program.slots.len();
        for (column, value) in &spec.definitions {
            let value = builder.skip_any(value.clone());
            let slot = builder.compute(&value, &column.ty)?;
            builder.slots.insert(column.id, slot);
        }
        for predicate in &spec.filters {
            let predicate = builder.skip_any(predicate.clone());
            let slot = builder.compute(&predicate, &Type::Boolean)?;
            let shown = match &builder.program.slots[slot].source {
                Source::Computed { value, .. } => value.to_string(),
                other => format!("{other:?}"),
            };
            let test = Test::new(&predicate, &|operand| builder.measure(operand));
            builder.program.filters.push(Filter { slot, lookup: test.lookup(), test, shown });
        }
        for subscription in &spec.subscriptions {
            let keys = subscription.keys.iter().map(|key| builder.slot(&key.column)).try_collect()?;
            let (id, misses) = (subscription.filter, AtomicUsize::new(0));
            builder.program.dynamic.push(Dynamic { id, filter: run.filter(id), keys, misses });
        }
        builder.program.outputs = spec.outputs.iter().map(|column| builder.slot(column)).try_collect()?;
        if let Shape::Groups { keys, .. } | Shape::Firsts { keys, .. } = &spec.shape {
            builder.program.keys = keys.iter().map(|column| builder.slot(column)).try_collect()?;
        }
        builder.program.choose_codings(first_computed);
        Ok(builder.program)
    }

    /// Slots before `first_computed` only give the stored values their types.
    fn choose_codings(&mut self, first_computed: usize) {
        for key in &self.keys {
            self.slots[*key].coding = Coding::Always;
        }
        for slot in (0..self.slots.len()).rev() {
            let (earlier, later) = self.slots.split_at_mut(slot);
            let (inputs, coding) = (later[0].source.inputs(), &later[0].coding);
            let coding = if slot < first_computed { *coding } else { Coding::IfText.max(*coding) };
            inputs.iter().for_each(|input| earlier[*input].coding = coding.max(earlier[*input].coding));
        }
    }

    pub fn measure(&self, slot: usize) -> Option<&Measure> {
        self.slots[slot].measure.as_deref()
    }
}

struct Builder<'a> {
    run: &'a Run,
    program: Program,
    /// By column id.
    slots: HashMap<u32, usize>,
    /// The paths of the slots that hold a stored field as `any`.
    untyped: HashMap<usize, Arc<[Option<String>]>>,
    stored: HashMap<Stored, usize>,
    /// What `explain` calls the slots that come from storage.
    names: HashMap<usize, String>,
}

impl Builder<'_> {
    fn slot(&self, column: &Column) -> Result<usize> {
        self.slots.get(&column.id).copied().ok_or_else(|| internal_datafusion_err!("a scan lacks {column:?}"))
    }

    fn push(&mut self, source: Source, measure: Option<Arc<Measure>>, uniform: bool) -> usize {
        self.program.slots.push(Slot { source, measure, uniform, coding: Coding::Never });
        self.program.slots.len() - 1
    }

    fn read(&mut self, column: &Column, read: &Read, indices: usize) -> Result<usize> {
        let (path, form) = match read {
            Read::Row => return Ok(self.push(Source::Row, Some(Arc::new(Measure::Row)), false)),
            Read::Index => return Ok(self.push(Source::Index, Some(Arc::new(Measure::Index)), true)),
            Read::File => return Ok(self.push(Source::File, Some(Arc::new(Measure::File)), true)),
            Read::Value(paths) => return self.value(paths[..].into(), &column.ty),
            Read::HasObject(path) => (path.clone(), Form::HasObject),
            Read::Object(path) => (path.clone(), Form::Object),
            Read::Source => (String::new(), Form::Source),
        };
        let stored = Stored { paths: vec![Some(path); indices].into(), form, ranked: false };
        let value = self.stored(stored, None);
        self.typed(value, &column.ty)
    }

    fn value(&mut self, paths: Arc<[Option<String>]>, ty: &Type) -> Result<usize> {
        // The values are known to fit, so their width needs no check.
        let wide = if ty.is_whole() { &Type::BigInt } else { ty };
        let value = self.raw(paths.clone(), wide, &CastRule::Keep);
        let slot = self.typed(value, wide)?;
        if *ty == Type::Any {
            self.untyped.insert(slot, paths);
        }
        Ok(slot)
    }

    fn typed(&mut self, stored: Expr, ty: &Type) -> Result<usize> {
        let name = stored.as_column().and_then(|column| self.names.get(self.slots.get(&column.id)?)).cloned();
        let cast = ExprKind::Cast { value: Box::new(stored), rule: CastRule::Keep, blame: None };
        let slot = self.compute(&Expr::new(cast, ty.clone()), ty)?;
        self.names.extend(name.map(|name| (slot, name)));
        Ok(slot)
    }

    /// The values at a path, in the cheapest form that a cast to `needed` can take.
    fn raw(&mut self, paths: Arc<[Option<String>]>, needed: &Type, rule: &CastRule) -> Expr {
        let form = if needs_text(needed, rule) { Form::Verbatim } else { Form::Native };
        let stored = Stored { paths, form, ranked: *needed == Type::Rank };
        self.stored(stored.clone(), Some(Arc::new(Measure::Stored(stored))))
    }

    /// A made-up column for what storage hands over. Only a cast can read it, since its type varies by chunk.
    fn stored(&mut self, stored: Stored, measure: Option<Arc<Measure>>) -> Expr {
        let slot = match self.stored.get(&stored) {
            Some(slot) => *slot,
            None => self.push(Source::Stored(stored.clone()), measure, false),
        };
        self.names.extend(stored.paths.iter().flatten().next().map(|path| (slot, path.clone())));
        self.stored.insert(stored, slot);
        let column = Column { id: u32::MAX - slot as u32, ty: Type::Any };
        self.slots.insert(column.id, slot);
        Expr::from(&column)
    }

    /// Gives each cast of a stored `any` the chunk's own array, so that a clean chunk passes through untouched.
    fn skip_any(&mut self, mut expr: Expr) -> Expr {
        inspect::rewrite(&mut expr, &mut |part| {
            if let ExprKind::Cast { value, rule, .. } = &mut part.kind
                && let Some(paths) = value.as_column().and_then(|column| self.untyped.get(self.slots.get(&column.id)?))
            {
                **value = self.raw(paths.clone(), &part.ty, rule);
            }
        });
        expr
    }

    fn compute(&mut self, expr: &Expr, ty: &Type) -> Result<usize> {
        if let Some(column) = expr.as_column().filter(|column| column.ty == *ty) {
            return self.slot(column);
        }
        if let Some(choice) = self.choice(expr, ty)? {
            return Ok(self.push(choice, None, false));
        }
        let columns = expr.columns().into_iter().unique_by(|column| column.id).cloned().collect_vec();
        let inputs: Vec<_> = columns.iter().map(|column| self.slot(column)).try_collect()?;
        let layout = Layout::named(columns, |position| self.names.get(&inputs[position]).cloned());
        let value = Compiler::new(&layout, &self.run.ledger).compile_as(expr, ty)?;
        if let Some(folded) = constant(&value) {
            let measure = Arc::new(Measure::Constant(folded.clone()));
            return Ok(self.push(
                Source::Computed { inputs: Vec::new(), value, sole_input: None },
                Some(measure),
                true,
            ));
        }
        let uniform = inputs.iter().all(|input| self.program.slots[*input].uniform);
        let uniform = uniform && !inspect::is_volatile(expr) && !expr.can_fail();
        let measure = self.measure(expr).filter(|_| expr.ty == *ty);
        let sole_input = inspect::sole_input(expr).map(|column| self.slot(&column)).transpose()?;
        Ok(self.push(Source::Computed { inputs, value, sole_input }, measure, uniform))
    }

    /// Every test is run on every row, so there must be few, and only the first may fail.
    fn choice(&mut self, expr: &Expr, ty: &Type) -> Result<Option<Source>> {
        const MOST_ARMS: usize = 16;
        let ExprKind::Case { arms, otherwise } = &expr.kind else { return Ok(None) };
        if arms.len() > MOST_ARMS || arms.iter().skip(1).any(|(test, _)| test.can_fail()) {
            return Ok(None);
        }
        let values = arms.iter().map(|(_, value)| value).chain([&**otherwise]);
        let Some(values) = values.map(|value| self.folded(value, ty)).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let tests = arms.iter().map(|(test, _)| self.compute(test, &Type::Boolean)).try_collect()?;
        Ok(Some(Source::Choice { tests, values: ScalarValue::iter_to_array(values)? }))
    }

    fn folded(&self, expr: &Expr, ty: &Type) -> Option<ScalarValue> {
        let layout = inspect::is_constant(expr).then(|| Layout::new(expr.columns().into_iter().cloned().collect()))?;
        constant(&Compiler::new(&layout, &self.run.ledger).compile_as(expr, ty).ok()?).cloned()
    }

    fn measure(&self, expr: &Expr) -> Option<Arc<Measure>> {
        if let Some(value) = self.folded(expr, &expr.ty) {
            return Some(Arc::new(Measure::Constant(value)));
        }
        match &expr.kind {
            ExprKind::Column(column) => self.program.slots[self.slot(column).ok()?].measure.clone(),
            ExprKind::Cast { value, rule, .. } => Some(Measure::cast(self.measure(value)?, &expr.ty, rule)),
            _ => None,
        }
    }
}

/// Whether a cast may give another result for a number or a time as it was written than for its value.
pub fn needs_text(needed: &Type, rule: &CastRule) -> bool {
    match needed {
        Type::String | Type::Any | Type::Rank | Type::Map | Type::Struct(_) => true,
        Type::Array(element) => needs_text(element, rule),
        _ => {
            matches!(rule, CastRule::Format(format) if !TimeFormat::parse(format).is_ok_and(|format| format.reads_iso()))
        }
    }
}
