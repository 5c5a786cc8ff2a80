//! Each signal's story: all its steps, its days, and its state. The first screen, the overview, the
//! charts and the table all read it from here, in this order, so that they cannot disagree.

use chrono::NaiveDate;
use serde::Serialize;

use super::numbers;
use crate::answers::daily::SignalDays;
use crate::answers::drift::Report;
use crate::answers::findings::{Finding, Mark, Metric};
use crate::answers::gist::Gist;
use crate::answers::leads::WithLeads;
use crate::judge::result::{Change, Class, State};
use crate::signals::{self, Area, Definition, HEALTH, Worse};

/// It is of one part of a signal where that has several, and in a team of one person's work.
pub(super) struct Story<'a> {
    pub signal: &'static Definition,
    pub part: Option<&'static str>,
    pub member: Option<&'a str>,
    /// The one that speaks for the rest comes first.
    pub steps: Vec<&'a WithLeads>,
    /// It moved at the report's split.
    pub finding: Option<&'a Finding>,
    /// The finding is graver than any of its steps.
    is_led_by_finding: bool,
    /// It may have a line on the first screen.
    pub is_news: bool,
    pub days: Option<&'a SignalDays>,
    pub metric: Option<&'a Metric>,
}

#[derive(Clone, Copy)]
pub(super) enum Lead<'a> {
    Step(&'a WithLeads),
    Finding(&'a Finding),
}

#[derive(Serialize)]
pub(super) struct Standing {
    pub word: &'static str,
    pub mark: Mark,
    /// Since when, or how large a change would have shown.
    pub remark: String,
}

pub(super) fn mark(change: &Change, signal: &Definition) -> Mark {
    match (change.is_worse, change.class) {
        _ if signal.worse == Worse::Neither || change.state != State::Standing => Mark::Untested,
        (false, _) => Mark::Green,
        (true, Class::ModelSide)
            if signal.area.judged_as() == Area::Behaviour || change.is_regression =>
        {
            Mark::Red
        }
        _ => Mark::Yellow,
    }
}

impl<'a> Story<'a> {
    pub(super) fn lead(&self) -> Option<Lead<'a>> {
        match self.finding.filter(|_| self.is_led_by_finding) {
            Some(finding) => Some(Lead::Finding(finding)),
            None => self.steps.first().map(|told| Lead::Step(told)),
        }
    }

    /// The steps other than the lead, in order of date.
    pub(super) fn other_steps(&self) -> Vec<&'a WithLeads> {
        let others = self.steps.iter().skip(usize::from(!self.is_led_by_finding));
        let mut others = Vec::from_iter(others.copied());
        others.sort_by_key(|told| told.change.since);
        others
    }

    pub(super) fn label(&self) -> String {
        let whose = self
            .member
            .map(|name| format!(", for {}", numbers::name(name)));
        numbers::label(self.signal, self.part) + &whose.unwrap_or_default()
    }

    /// The two levels that the lead's sentence gives.
    pub(super) fn levels(&self) -> Option<[f64; 2]> {
        match self.lead()? {
            Lead::Step(told) => Some(Gist::from(&told.change).levels()),
            Lead::Finding(_) => Some([self.metric?.before?, self.metric?.after?]),
        }
    }

    /// The lead's first changed day, and its last if it has ended.
    pub(super) fn changed_days(&self, report: &Report) -> Option<(NaiveDate, Option<NaiveDate>)> {
        Some(match self.lead()? {
            Lead::Step(told) => (told.change.since, told.change.until),
            // A finding has no days of its own, so it ends with the change whose date it shares.
            Lead::Finding(_) => (
                report.split.as_ref()?.date,
                report.headline.as_ref().and_then(|change| change.until),
            ),
        })
    }

    pub(super) fn standing(&self, report: &Report) -> Standing {
        let day = |day| numbers::day(day, report.coverage.last_day.unwrap_or(day));
        let is_context = self.signal.worse == Worse::Neither;
        let moved = |is_worse, until: Option<_>, since, mark| {
            let word = match (is_worse, until.is_some()) {
                _ if is_context => "moved",
                (true, false) => "worse",
                (true, true) => "was worse",
                (false, false) => "better",
                (false, true) => "was better",
            };
            let remark = match until {
                Some(until) => format!("{} to {}", day(since), day(until)),
                None => format!("since {}", day(since)),
            };
            Standing { word, mark, remark }
        };
        let plain = |word, mark, remark: &str| Standing {
            word,
            mark,
            remark: remark.into(),
        };
        let reach = self.days.and_then(|days| days.could_have_shown);
        let is_never = self
            .days
            .is_some_and(|all| all.days.iter().all(|of| of.value == 0.0));
        match (self.lead().zip(self.changed_days(report)), reach) {
            (Some((Lead::Step(WithLeads { change, .. }), (since, until))), _) => {
                moved(change.is_worse, until, since, mark(change, self.signal))
            }
            (Some((Lead::Finding(found), (since, until))), _) => {
                let standing = self.metric.filter(|_| until.is_none());
                let mark = standing.map_or(Mark::Untested, |metric| metric.mark);
                moved(found.is_worse, until, since, mark)
            }
            _ if self.signal.id == HEALTH.id => match report.breaks.last() {
                Some(at) => {
                    let word = if at.is_worse { "fell" } else { "rose" };
                    plain(word, Mark::Untested, &format!("around {}", day(at.date)))
                }
                None => plain("no clear change", Mark::Untested, ""),
            },
            _ if is_never => plain("none seen", Mark::Untested, ""),
            _ if is_context => plain("context", Mark::Untested, "not judged"),
            (_, Some(size)) => {
                let remark = format!("{} would have shown", numbers::change(size));
                plain("no clear change", Mark::Green, &remark)
            }
            _ => plain("could not tell", Mark::Untested, "too little to go on"),
        }
    }
}

struct Stories<'a> {
    report: &'a Report,
    all: Vec<Story<'a>>,
}

impl<'a> Stories<'a> {
    /// A new one goes last.
    fn of(
        &mut self,
        id: &str,
        part: Option<&'static str>,
        member: Option<&'a str>,
    ) -> Option<&mut Story<'a>> {
        let (signal, report) = (signals::find(id)?, self.report);
        let is_same = |of: &Story| (of.signal.id, of.part, of.member) == (id, part, member);
        let known = self.all.iter().position(is_same);
        if known.is_none() {
            let mut days = report.signal_days.iter();
            self.all.push(Story {
                signal,
                part,
                member,
                steps: Vec::new(),
                finding: None,
                is_led_by_finding: false,
                is_news: false,
                days: days
                    .find(|of| (of.signal.id, of.part, of.member.as_deref()) == (id, part, member)),
                metric: report.metrics.iter().find(|metric| metric.id == id),
            });
        }
        let index = known.unwrap_or(self.all.len() - 1);
        self.all.get_mut(index)
    }

    fn add_steps(&mut self, steps: &[&'a WithLeads], is_news: bool) {
        for told in steps {
            let change = &told.change;
            if let Some(story) = self.of(change.signal, change.part, change.member.as_deref()) {
                story.steps.push(told);
                story.is_news |= is_news;
            }
        }
    }

    fn add_findings(&mut self, findings: &[&'a Finding], is_news: bool) {
        let report = self.report;
        let member = report.split.as_ref().and_then(|of| of.member.as_deref());
        for found in findings {
            // One that has a step of its own is told with that.
            let is_own = |story: &&mut Story| {
                let mut steps = story.steps.iter();
                story.signal.id == found.metric
                    && steps.any(|of| of.change.is_worse == found.is_worse)
            };
            if let Some(story) = self.all.iter_mut().find(is_own) {
                story.finding = Some(found);
                continue;
            }
            let metric = report.metrics.iter().find(|of| of.id == found.metric);
            if let Some(story) = self.of(found.metric, metric.and_then(|of| of.basis.0), member) {
                story.finding = Some(found);
                story.is_led_by_finding = story.steps.is_empty();
                story.is_news |= is_news;
            }
        }
    }
}

/// The gravest first, and those that did not change last.
pub(super) fn all(report: &Report) -> Vec<Story<'_>> {
    let is_news = |told: &&WithLeads| {
        let change = &told.change;
        change.same_evidence_as.is_none() && (change.is_worse || change.is_better())
    };
    let is_headline = |change: &Change| {
        let headline = report.headline.as_ref();
        headline.is_some_and(|own| (own.signal, own.since) == (change.signal, change.since))
    };
    let (news, asides): (Vec<_>, Vec<_>) = report.changes.iter().partition(is_news);
    // What the verdict is about comes first, even if it has passed.
    let (mut grave, mut rest): (Vec<_>, Vec<_>) = news
        .into_iter()
        .partition(|told| told.change.is_regression || is_headline(&told.change));
    grave.sort_by_key(|told| !is_headline(&told.change));
    // A step that gives today's level speaks for those that it overtook.
    rest.sort_by_key(|told| {
        (
            !told.change.is_standing_for_worse(),
            told.change.is_overtaken,
        )
    });
    let (untold, others): (Vec<_>, Vec<_>) = report.findings.iter().partition(|found| {
        let mut changes = report.changes.iter().map(|told| &told.change);
        found.is_worse && !changes.any(|change| change.signal == found.metric && change.is_worse)
    });
    let all = Vec::new();
    let mut stories = Stories { report, all };
    stories.add_steps(&grave, true);
    stories.add_findings(&untold, true);
    stories.add_steps(&rest, true);
    stories.add_steps(&asides, false);
    stories.add_findings(&others, false);
    let mut steady = Vec::from_iter(&report.signal_days);
    steady.sort_by_key(|of| {
        (
            of.signal.worse == Worse::Neither,
            of.could_have_shown.is_none(),
            of.signal.area,
        )
    });
    for of in steady {
        stories.of(of.signal.id, of.part, of.member.as_deref());
    }
    if report.health.len() > 1 {
        stories.of(HEALTH.id, None, None);
    }
    stories.all
}
