//! From a statement's text to its IR: parse, survey the sources, analyze.

use std::sync::Arc;

use arrow::array::AsArray;
use arrow::datatypes::Int64Type;
use futures::TryStreamExt;
use leeway_export::substrait;
use leeway_plan::{Context, Reports, Settings, Source, Table, UnmappedFields, analyze, demands, ir, note_uses};
use leeway_storage::Index;
use leeway_syntax::ast::{CommandKind, ExplainMode, Query, Statement};
use leeway_syntax::{Diagnostic, DiagnosticKind, Name, Span};
use leeway_values::{Demand, Drift, IndexSchema, Value, Warning};

use crate::sources::Sources;
use crate::split::Share;
use crate::views::Expansion;
use crate::{Engine, Error, ErrorKind, Prepared, Result, Session};

pub enum Action {
    /// Names and values for the session.
    Set(Vec<(String, String)>),
    Query(Box<Analyzed>),
}

#[derive(Clone)]
pub struct Analyzed {
    /// Its warnings include the survey's.
    pub plan: ir::Plan,
    pub sources: Arc<Sources>,
    pub settings: Settings,
    pub explain: Option<ExplainMode>,
    /// It lists the last query's warnings, so it must not replace them.
    pub shows_warnings: bool,
    /// Some parameter has no value, so the plan only describes the query.
    pub unbound: bool,
    /// It is one part of a query.
    pub share: Option<Arc<Share>>,
}

#[derive(Default)]
struct Surveyed {
    schemas: Vec<Vec<IndexSchema>>,
    sources: Sources,
    drift: Vec<Drift>,
    tables: Vec<Table>,
    answers: Vec<(Span, Vec<i64>)>,
    warnings: Vec<Warning>,
}

struct Preparation<'a> {
    engine: &'a Engine,
    session: &'a Session,
    expansion: Expansion,
    settings: Settings,
    parameters: &'a [Value],
    now: i64,
}

pub async fn prepare(engine: &Engine, text: &str, session: &Session, parameters: &[Value]) -> Result<Prepared> {
    let script = leeway_sql::parse(text).map_err(|mistake| Error::in_query(&mistake, text))?;
    let mut settings = session.settings();
    for setting in &script.settings {
        let outcome = settings.set(&setting.name.text, &setting.value);
        outcome.map_err(|message| Error::in_query(&Diagnostic::invalid(setting.span, message), text))?;
    }
    let action = match &script.statement {
        None => Action::Set(script.settings.into_iter().map(|setting| (setting.name.text, setting.value)).collect()),
        Some(statement) => {
            let now = chrono::Utc::now().timestamp_micros();
            let preparation =
                Preparation { engine, session, expansion: Expansion::new(text), settings, parameters, now };
            Action::Query(Box::new(preparation.analyze(statement).await?))
        }
    };
    Ok(Prepared::new(engine.clone(), session.clone(), action))
}

pub async fn prepare_substrait(engine: &Engine, bytes: &[u8], session: &Session) -> Result<Prepared> {
    let (plan, settings) = (substrait::from_bytes(bytes)?, session.settings());
    let (_, tables) = substrait::import(&plan, &[], settings.permissive)?;
    let source = |table: substrait::Table| Source {
        patterns: vec![Name::new(table.patterns, Span::default())],
        demand: table.demand,
        drift: false,
    };
    let preparation = Preparation {
        engine,
        session,
        expansion: Expansion::new(""),
        settings: settings.clone(),
        parameters: &[],
        now: 0,
    };
    let surveyed = preparation.survey(&tables.into_iter().map(source).collect::<Vec<_>>()).await?;
    if let Some(table) = surveyed.tables.first() {
        return Err(Error::new(ErrorKind::Unsupported, format!("a Substrait plan cannot read `{}`", table.name)));
    }
    let indices: Vec<_> =
        surveyed.schemas.iter().map(|indices| indices.iter().map(|index| index.name.clone()).collect()).collect();
    let plan = ir::Plan { warnings: surveyed.warnings, ..substrait::import(&plan, &indices, settings.permissive)?.0 };
    let query = Analyzed {
        plan,
        sources: Arc::new(surveyed.sources),
        settings,
        explain: None,
        shows_warnings: false,
        unbound: false,
        share: None,
    };
    let mut prepared = Prepared::new(engine.clone(), session.clone(), Action::Query(Box::new(query)));
    prepared.foreign = true;
    Ok(prepared)
}

impl Preparation<'_> {
    async fn analyze(mut self, statement: &Statement) -> Result<Analyzed> {
        let query = statement.query();
        let mut wanted = self.demands(query).await?;
        if let [source] = &mut wanted[..]
            && self.expansion.views.is_empty()
        {
            note_uses(query, self.session.last_statement, &mut source.demand);
        }
        let mut surveyed = self.survey(&wanted).await?;
        let mut outcome = self.plan(query, &surveyed);
        // Only the names in the query were typed, so the name that was meant is not known yet.
        if outcome.as_ref().is_err_and(|mistake| mistake.kind == DiagnosticKind::NotFound)
            && wanted.iter().any(|source| !source.demand.all)
        {
            wanted.iter_mut().for_each(|source| source.demand = Demand { all: true, ..source.demand.clone() });
            if let Ok(whole) = self.survey(&wanted).await {
                (outcome, surveyed) = (self.plan(query, &whole), whole);
            }
        }
        let sources = Arc::new(std::mem::take(&mut surveyed.sources));
        loop {
            let mut plan = outcome.map_err(|mistake| Error::in_query(&mistake, &self.expansion.text))?;
            plan.warnings.extend_from_slice(&surveyed.warnings);
            let analyzed = Analyzed {
                unbound: plan.parameters.len() > self.parameters.len(),
                share: None,
                plan,
                sources: sources.clone(),
                settings: self.settings.clone(),
                explain: if let Statement::Explain { mode, .. } = statement { Some(*mode) } else { None },
                shows_warnings: query.commands.first().is_some_and(|first| first.kind == CommandKind::ShowWarnings),
            };
            let Some(asker) = analyzed.plan.probe else { return Ok(analyzed) };
            surveyed.answers.push((asker, self.answer(analyzed).await?));
            outcome = self.plan(query, &surveyed);
        }
    }

    /// Runs a probe, which leaves the session's warnings as they are.
    async fn answer(&self, probe: Analyzed) -> Result<Vec<i64>> {
        if probe.unbound {
            return Ok(Vec::new());
        }
        let action = Action::Query(Box::new(Analyzed { explain: None, shows_warnings: true, ..probe }));
        let batches: Vec<_> =
            Prepared::new(self.engine.clone(), self.session.clone(), action).execute()?.try_collect().await?;
        let columns = batches.iter().filter_map(|batch| batch.columns().first()?.as_primitive_opt::<Int64Type>());
        Ok(columns.flatten().flatten().collect())
    }

    /// What the query needs of its sources, once the views among them are read.
    async fn demands(&mut self, query: &Query) -> Result<Vec<Source>> {
        let (store, mut names) = (&self.engine.store, self.engine.store.view_names().await?);
        if !names.is_empty() {
            let indices = store.index_names().await?;
            names.retain(|name| self.session.may_read(name) && !indices.contains(name));
        }
        loop {
            let wanted = demands(query, &self.expansion.views);
            let is_wanted = |view: &String| {
                wanted.iter().any(|source| matches!(&source.patterns[..], [name] if name.text == *view))
            };
            let Some(name) = names.iter().position(is_wanted).map(|found| names.swap_remove(found)) else {
                return Ok(wanted);
            };
            if let Some(text) = store.view(&name).await? {
                self.expansion
                    .add(query, &name, &text)
                    .map_err(|mistake| Error::in_query(&mistake, &self.expansion.text))?;
            }
        }
    }

    async fn table(&self, patterns: &[Name]) -> Result<Option<Table>> {
        let [name] = patterns else { return Ok(None) };
        Ok(self.engine.information_schema(&name.text, self.session).await?.or_else(|| self.session.table(&name.text)))
    }

    fn plan(&self, query: &Query, surveyed: &Surveyed) -> Result<ir::Plan, Diagnostic> {
        let context = Context {
            sources: &surveyed.schemas,
            views: &self.expansion.views,
            settings: &self.settings,
            now: self.now,
            parameters: self.parameters,
            reports: Reports {
                warnings: &self.session.warnings(),
                drift: &surveyed.drift,
                tables: &surveyed.tables,
                answers: &surveyed.answers,
            },
        };
        analyze(query, &context)
    }

    async fn survey(&self, wanted: &[Source]) -> Result<Surveyed> {
        let (store, mut surveyed) = (&self.engine.store, Surveyed::default());
        for source in wanted {
            let table = self.table(&source.patterns).await?;
            let indices = if table.is_some() { Vec::new() } else { self.resolve(&source.patterns).await? };
            surveyed.tables.extend(table);
            if source.drift {
                surveyed.drift.extend(store.drift(&indices).await?);
            }
            let loads_hidden = self.settings.unmapped_fields() == UnmappedFields::Load;
            let demand = Demand { loads_hidden, ..source.demand.clone() };
            let survey = store.survey(&indices, &demand, self.settings.permissive).await?;
            surveyed.schemas.push(surveyed.sources.push(survey.indices));
            for warning in survey.warnings {
                // An index that is named twice has its bad records once.
                if !surveyed.warnings.contains(&warning) {
                    surveyed.warnings.push(warning);
                }
            }
        }
        Ok(surveyed)
    }

    async fn resolve(&self, patterns: &[Name]) -> Result<Vec<Index>> {
        let mut names = patterns.iter().flat_map(|pattern| pattern.text.split(',')).map(str::trim);
        if let Some(name) = names.find(|name| !name.contains('*') && !self.session.may_read(name)) {
            return Err(Error::new(ErrorKind::Denied, format!("you may not read the index `{name}`")));
        }
        let texts: Vec<_> = patterns.iter().map(|pattern| pattern.text.as_str()).collect();
        let (name, known) = match self.engine.store.resolve(&texts).await {
            Ok(mut indices) => {
                let matched = indices.len();
                indices.retain(|index| self.session.may_read(index.name()));
                if matched == 0 || !indices.is_empty() {
                    return Ok(indices);
                }
                (texts.join(","), Vec::new())
            }
            Err(leeway_storage::Error::NoIndex { name, known }) => (name, known),
            Err(other) => return Err(other.into()),
        };
        let pattern = patterns.iter().find(|pattern| pattern.text.contains(&name)).or(patterns.first());
        let span = pattern.map(|pattern| pattern.span).unwrap_or_default();
        let readable = known.iter().map(String::as_str).filter(|index| self.session.may_read(index));
        let mistake = Diagnostic::not_found(span, format!("no such index: `{name}`")).suggest(&name, readable);
        Err(Error::in_query(&mistake, &self.expansion.text))
    }
}
