//! The drift report: a judgement of sessions, and the evidence around it.

mod appendices;
mod coverage;
mod daily;
mod first_screen;
pub mod leads;
mod own_side;
mod present;
mod request_ids;
mod stories;
mod this_week;
pub mod view;
mod weeks;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::SCHEMA_VERSION;
use super::cost::month::MonthlyBill;
use super::cost::{self, ModelDay, Trend};
use super::crowd::{self, Others};
use super::disclosure::Disclosed;
use super::limits::{self, Limits};
use super::setup::{self, Setup};
use crate::base::threads::beside;
use crate::judge::cause::Causes;
use crate::judge::change::{Caveat, Change, VersionChange};
use crate::judge::explanation::ConfirmedIncident;
use crate::judge::judgement::{Asked, Focus, Judgement, StyleReach};
use crate::judge::review::Review;
use crate::judge::series::noise_table::BUILT_IN;
use crate::judge::series::samples::Observed;
use crate::judge::stats::FEWEST_DAYS;
use crate::judge::subject::Subject;
use crate::judge::verdict::{Reason, Verdict};
use crate::signals::{self, ALLOWANCE, HEALTH};
use crate::store::load::Dataset;
use crate::store::tables::settings;
use crate::store::window::Window;
use appendices::Appendices;
use coverage::Coverage;
use daily::SignalDays;
pub use leads::Extras;
use leads::WithLeads;
use own_side::{OwnSetting, WorkShift};
use present::Present;
use this_week::ThisWeek;
use weeks::Week;

#[derive(Serialize)]
pub struct DriftReport {
    pub schema_version: u32,
    pub agent: &'static str,
    #[serde(flatten)]
    pub review: Review,
    /// The verdict rests on one signal's change, and not on the health score.
    pub is_by_changes: bool,
    pub changes: Vec<WithLeads>,
    /// `None` until one model has six active days, and with a date to test.
    pub style: Option<StyleReach>,
    /// As `check` would count them.
    pub standing_alerts: usize,
    /// `None` for a report from a table of sums.
    pub cost: Option<Trend>,
    pub own_settings: Vec<OwnSetting>,
    #[serde(flatten)]
    pub present: Present,
    /// The confirmed ones that explain a change.
    pub incidents: Vec<&'static ConfirmedIncident>,
    pub crowd: Option<Others>,
    /// Set when only one model's work shows a regression. All but cost and sessions is then of it.
    pub one_model: Option<OneModel>,
    pub is_simulated: bool,
    pub is_anonymous: bool,
    pub work_shifts: Vec<WorkShift>,
    pub version_changes: Vec<VersionChange>,
    pub weeks: Vec<Week>,
    /// Only where there is too little for a verdict.
    pub this_week: Option<ThisWeek>,
    pub coverage: Coverage,
    pub appendices: Appendices,
    /// Every step in the health score, though most only repeat a signal's.
    #[serde(skip)]
    health_steps: Vec<Change>,
    #[serde(skip)]
    signal_days: Vec<SignalDays>,
    #[serde(skip)]
    pub surroundings: Option<Surroundings>,
}

#[derive(Debug, Serialize)]
pub struct OneModel {
    pub model: String,
    pub all_models_verdict: Verdict,
}

/// What only the dashboard has room for.
#[derive(Serialize)]
pub struct Surroundings {
    spending: Vec<ModelDay>,
    setup: Setup,
    pub limits: Limits,
}

impl DriftReport {
    pub fn has_standing_change(&self) -> bool {
        self.changes
            .iter()
            .any(|listed| listed.change.is_standing_for_worse())
    }
}

/// Worked out on the other cores while the judge runs.
const OF_LOGS: [&str; 7] = [
    "usage",
    "spending",
    "sessions",
    "left_out_work",
    "phrase_hits",
    "tool_mix",
    "thinking_hours",
];

pub fn analyse(mut data: Disclosed, extras: &Extras) -> Result<DriftReport> {
    let (has_logs, shown_from) = (data.logs.is_some(), data.window.first);
    // With a date to test, the window is the person's choice of what to compare. One with no
    // measured work has no present to judge.
    let has_present = extras.split.is_none() && data.engine.table("active_days")?.height() > 0;
    let mut known = match has_present {
        true => data.with_history()?,
        false => data.dataset.clone(),
    };
    let of_logs = |tables| if has_logs { tables } else { &[][..] };
    let observed = data
        .engine
        .preparing(of_logs(&OF_LOGS), || Observed::read(&known.engine))?;
    let all = observed.samples();
    let asked = Asked {
        split: extras.split,
        shown_from,
    };
    let judge = || Judgement::new(&Subject::sessions(), &all, &BUILT_IN, asked);
    let judge = || data.engine.preparing(&["inflection"], judge);
    let judgement = known.engine.preparing(of_logs(&present::TABLES), judge);
    let whole = known.clone();
    // A date with measured days on both sides may still have priced ones on one only.
    let trend = || cost::trend(&data, extras.split).or_else(|_| cost::trend(&data, None));
    let cost = has_logs.then(trend).transpose()?;
    let surroundings = (extras.is_for_dashboard && has_logs).then(|| surroundings(&data));
    let surroundings = surroundings.transpose()?;

    // Subagents often run on another model, so with them measured no model's work stands alone.
    let model = judgement
        .lone_model()
        .filter(|_| !data.scope.include_agents);
    if model.is_some() {
        data.dataset.engine = data.engine.with([settings::focus(model)?]);
        known.engine = known.engine.with([settings::focus(model)?]);
    }
    let is_narrower = model.is_some() || all.days.first() < shown_from.as_ref();
    let shown = is_narrower
        .then(|| Observed::read(&data.engine))
        .transpose()?;
    let shown = shown.as_ref().map(Observed::samples);
    let shown = shown.as_ref().unwrap_or(&all);
    // The tables are of all that was judged if they are a verdict's evidence, or the window is too short.
    let is_wider = judgement.conclusion.state.is_some() || shown.days.len() < 2 * FEWEST_DAYS;
    let evidence = if is_wider { &known } else { &data.dataset };
    let of_model = model
        .filter(|_| is_wider)
        .map(|_| Observed::read(&known.engine))
        .transpose()?;
    let of_model = of_model.as_ref().map(Observed::samples);
    let narrowed = of_model
        .as_ref()
        .or((is_narrower && !is_wider).then_some(shown));
    let narrowed = narrowed.map(|samples| Causes::new(samples, &BUILT_IN));
    let causes = narrowed.as_ref().unwrap_or(&judgement.causes);
    let review = || Review::new(&judgement, Focus { model, causes }, &evidence.engine);
    let (review, listed) = beside(review, || {
        Listed::new(&whole, (&observed, &judgement), data.window, extras)
    });
    let (mut review, listed) = (review?, listed?);
    for (metric, signal) in review.metrics.iter_mut().zip(signals::metrics()) {
        if !signal.is_given(|count| data.agent.gives(count)) {
            metric.caveat = Some(Caveat::NotLogged);
        }
    }

    let (samples, split, conclusion) = (causes.samples, review.split.as_ref(), &review.conclusion);
    let lead = conclusion.state.and(conclusion.headline.as_ref());
    let is_too_little = matches!(
        conclusion.reason,
        Reason::TooLittleData | Reason::TooLittleEvidence
    );
    let explanations = listed
        .changes
        .iter()
        .flat_map(|own| &own.change.explanations);
    let mut incidents = Vec::from_iter(explanations.filter_map(|found| found.incident));
    incidents.sort_by_key(|incident| &incident.what);
    incidents.dedup();
    let mut signal_days = daily::all(&judgement, &review.metrics, data.window.bounds().0);
    signal_days.extend(listed.allowance_days);
    let mut version_changes = judgement.arrivals.changes();
    version_changes.retain(|change| data.window.contains(change.date));
    Ok(DriftReport {
        schema_version: SCHEMA_VERSION,
        agent: data.agent.id(),
        is_by_changes: lead.is_some_and(|change| change.signal != HEALTH.id),
        changes: listed.changes,
        style: judgement.style.clone(),
        standing_alerts: listed.standing_alerts,
        cost,
        own_settings: own_side::settings(&shown.cells),
        present: listed.present,
        incidents,
        crowd: extras
            .crowd
            .as_ref()
            .and_then(|people| crowd::others(people, shown)),
        one_model: model.map(|model| OneModel {
            model: model.into(),
            all_models_verdict: judgement.pooled_verdict,
        }),
        is_simulated: false,
        is_anonymous: data.is_anonymous,
        work_shifts: own_side::shifts(&all.cells, &|cell| split?.side(cell)),
        version_changes,
        weeks: weeks::all(&data, shown)?,
        this_week: this_week::of(shown).filter(|_| is_too_little),
        coverage: coverage::coverage(&data, shown, judgement.days_needed)?,
        appendices: match split.filter(|_| judgement.days_needed == 0) {
            Some(split) => appendices::build([evidence, &data], samples, split)?,
            None => Appendices::default(),
        },
        health_steps: judgement
            .steps_of(HEALTH.id, model)
            .into_iter()
            .cloned()
            .collect(),
        signal_days,
        surroundings,
        review,
    })
}

/// The changes of sessions and of allowances, and what is said around them.
struct Listed {
    changes: Vec<WithLeads>,
    standing_alerts: usize,
    allowance_days: Vec<SignalDays>,
    present: Present,
}

impl Listed {
    fn new(
        known: &Dataset,
        (observed, judgement): (&Observed, &Judgement),
        shown: Window,
        extras: &Extras,
    ) -> Result<Self> {
        let standing = |judged: &Judgement| {
            let alerts = judged.alerts.iter();
            alerts.filter(|own| own.cleared_on.is_none()).count()
        };
        let asked = Asked {
            split: extras.split,
            shown_from: shown.first,
        };
        let is_billed = known.logs.is_some() && !judgement.causes.samples.days.is_empty();
        let bill = is_billed
            .then(|| MonthlyBill::read(known))
            .transpose()?
            .flatten();
        let (present, changes) = beside(
            || present::read(known, (observed, judgement), shown.first, bill.as_ref()),
            || leads::add(judgement, known, extras),
        );
        let mut changes = changes?;
        let (mut standing_alerts, mut allowance_days) = (standing(judgement), Vec::new());
        for own in limits::runs::measure(known)? {
            let samples = own.samples(NaiveDate::MAX);
            let judged = own.judge(&samples, asked);
            allowance_days.extend(daily::of_signal(
                &judged,
                &ALLOWANCE,
                None,
                shown.bounds().0,
            ));
            standing_alerts += standing(&judged);
            let own = judged.changes.into_iter();
            changes.extend(own.map(|change| leads::of_account(change, extras)));
        }
        if let Some(bill) = &bill {
            for listed in &mut changes {
                listed.toll = bill.toll(&listed.change);
            }
        }
        Ok(Self {
            present: present?,
            changes,
            standing_alerts,
            allowance_days,
        })
    }
}

fn surroundings(data: &Disclosed) -> Result<Surroundings> {
    Ok(Surroundings {
        spending: cost::by_day_and_model(data)?,
        setup: setup::analyse(data)?,
        limits: limits::analyse(data)?,
    })
}
