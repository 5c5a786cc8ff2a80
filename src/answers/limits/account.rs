//! One person's subscription to one agent: the windows of its limits, and the responses that drew on each.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use anyhow::Result;
use chrono::{DateTime, Datelike, Days, NaiveDate, NaiveTime, TimeZone, Utc};
use chrono_tz::Tz;

use crate::answers::billing::{Bill, Moment, Timeline};
use crate::base::columns::{Name, Timestamp, result_row};
use crate::logs::agents::{self, Agent};
use crate::logs::records::Tier;
use crate::logs::records::notes::{HOUR_MS, LIMITS, MODEL_LIMIT};
use crate::store::load::Dataset;

/// A logged reset moves a little from one reading to the next, and a response can be logged just
/// before the window that it opened. Newer blocks also end on marks this far apart.
pub const SLACK_MS: i64 = 10 * 60_000;
/// A late reading is a little low. One under half of the fullest, and by this much, is a reset.
const RESET_FALL: i64 = 1000;
pub const BLOCK: usize = 0;
pub const WEEK: usize = 1;

result_row! {
    /// A reading of a limit, or a request that one refused.
    pub struct LimitNote {
        timestamp: Timestamp,
        day: NaiveDate,
        agent: Name,
        member: Name,
        session_id: Name,
        is_refusal: bool,
        name: Name,
        size: i64,
        wait_ms: Option<i64>,
        plan: Option<Name>,
    }
}

impl LimitNote {
    pub fn resets_at(&self) -> Option<i64> {
        Some(self.timestamp.0 + self.wait_ms?)
    }

    /// Among [`LIMITS`]. A refusal that names none is of the shortest that its wait fits in.
    pub fn kind(&self) -> Option<usize> {
        let named = LIMITS.iter().position(|(name, _)| **name == *self.name);
        let wait = self.wait_ms.filter(|_| self.is_refusal);
        named.or([BLOCK, WEEK]
            .into_iter()
            .find(|kind| wait.is_some_and(|wait| wait <= LIMITS[*kind].1 + SLACK_MS)))
    }
}

#[derive(Default)]
pub struct Window<'a> {
    pub times: Range<i64>,
    /// The readings and refusals that state it, in order. One that is inferred has none.
    pub notes: Vec<&'a LimitNote>,
    pub fullest: Option<i64>,
    /// Into the account's.
    pub responses: Vec<usize>,
}

impl Window<'_> {
    pub fn plan(&self) -> Option<&Name> {
        self.notes.iter().find_map(|note| note.plan.as_ref())
    }

    /// Where windows are read, those of another session may be another account's.
    pub fn has(&self, hit: &LimitNote) -> bool {
        let is_own = self.fullest.is_none()
            || self
                .notes
                .iter()
                .any(|own| own.session_id == hit.session_id);
        is_own && self.times.contains(&hit.timestamp.0)
    }

    pub fn holds(&self, at: i64) -> bool {
        (self.times.start - SLACK_MS..self.times.end).contains(&at)
    }
}

pub struct Account<'a> {
    pub agent: &'static dyn Agent,
    /// Only in a team.
    pub member: Option<String>,
    /// Both are in order of time.
    pub responses: Vec<(Moment, Bill<'a>)>,
    pub notes: Vec<LimitNote>,
}

pub fn time(ms: i64) -> DateTime<Utc> {
    DateTime::from_timestamp_millis(ms).unwrap_or_default()
}

impl<'a> Account<'a> {
    pub fn all(dataset: &'a Dataset) -> Result<Vec<Self>> {
        let mut owned = BTreeMap::<_, (Vec<_>, Vec<LimitNote>)>::new();
        for (moment, bill) in Timeline::responses(dataset)? {
            let owner = (moment.agent.clone(), moment.member.clone());
            owned.entry(owner).or_default().0.push((moment, bill));
        }
        let mut notes = dataset.engine.rows::<LimitNote>("limit_notes")?;
        if dataset.filter.is_set() {
            let kept = owned
                .values()
                .flat_map(|own: &(Vec<(Moment, _)>, _)| &own.0);
            let kept = BTreeSet::from_iter(kept.map(|(moment, _)| &moment.session_id));
            notes.retain(|note| kept.contains(&note.session_id));
        }
        for note in notes {
            let owner = (note.agent.clone(), note.member.clone());
            owned.entry(owner).or_default().1.push(note);
        }
        let is_team = BTreeSet::from_iter(owned.keys().map(|(_, member)| member)).len() > 1;
        let all = owned
            .into_iter()
            .filter_map(|((id, member), (mut responses, notes))| {
                let agent = agents::named(&id)?;
                let is_on_credits = agent.conventions().is_fast_on_credits;
                responses.retain(|(_, bill)| !(is_on_credits && bill.terms().tier == Tier::Fast));
                let member = is_team.then(|| member.to_string());
                Some(Self {
                    agent,
                    member,
                    responses,
                    notes,
                })
            });
        Ok(all.collect())
    }

    /// Of one kind among [`LIMITS`], in order of their start.
    pub fn windows(&self, kind: usize, zone: Tz) -> Vec<Window<'_>> {
        let (mut all, sessions) = self.logged(kind);
        let ends = Vec::from_iter(all.iter().filter_map(|window| window.notes[0].resets_at()));
        let (mut next_times, mut later) = (Vec::new(), HashMap::new());
        for (moment, _) in self.responses.iter().rev() {
            next_times.push(
                later
                    .insert(&moment.session_id, moment.timestamp.0)
                    .unwrap_or(i64::MAX),
            );
        }
        let mut starts = Vec::from_iter(all.iter().map(|window| window.times.start).zip(0..));
        starts.sort_unstable();
        let may_infer = kind <= WEEK && self.agent.conventions().infers_windows;
        for (index, ((moment, _), next_time)) in self
            .responses
            .iter()
            .zip(next_times.into_iter().rev())
            .enumerate()
        {
            let at = moment.timestamp.0;
            let (begun, coming) =
                starts.split_at(starts.partition_point(|(start, _)| *start <= at));
            let open = |place: &usize| at < all[*place].times.end;
            let by_time = || begun.last().map(|(_, place)| *place).filter(open);
            // A session's own readings tell apart the accounts of one machine.
            let place = match sessions.get(&moment.session_id) {
                Some(own) if !own.is_empty() => {
                    let seen =
                        own[..own.partition_point(|(read_at, _)| *read_at < next_time)].iter();
                    let mut latest = seen.rev().take(2).map(|(_, place)| *place);
                    latest
                        .find(|place| place.is_none_or(|place| all[place].holds(at)))
                        .unwrap_or_else(by_time)
                }
                Some(_) if !may_infer => None,
                _ => by_time(),
            };
            let inferred = all
                .len()
                .checked_sub(1)
                .filter(|last| *last >= starts.len())
                .filter(open);
            match place.or(inferred) {
                Some(place) => all[place].responses.push(index),
                None if may_infer => {
                    let Range { start, end } = usual(kind, at, &ends, zone);
                    let closed = all
                        .iter()
                        .map(|window| window.times.end)
                        .filter(|end| *end <= at);
                    all.push(Window {
                        times: closed.fold(start, i64::max)
                            ..coming.first().map_or(end, |next| end.min(next.0)),
                        responses: vec![index],
                        ..Window::default()
                    });
                }
                None => {}
            }
        }
        // One model's week may overlap the account's, and only refusals state it.
        for own in all[..starts.len()]
            .iter_mut()
            .filter(|own| own.fullest.is_none())
        {
            let place = |at| {
                self.responses
                    .partition_point(|(moment, _)| moment.timestamp.0 < at)
            };
            own.responses = (place(own.times.start)..place(own.times.end)).collect();
        }
        all.sort_by_key(|window| window.times.start);
        all
    }

    /// The windows that notes state, and for each session with any reading, the time and window of
    /// those of this kind. A model's own bucket has no window.
    fn logged(&self, kind: usize) -> (Vec<Window<'_>>, Sessions<'_>) {
        let (mut all, mut sessions) = (Vec::<Window>::new(), Sessions::new());
        for note in &self.notes {
            let at = note.timestamp.0;
            let stated = note.resets_at().filter(|_| note.kind() == Some(kind));
            let place = stated.map(|end| {
                let is_it = |own: &Window| {
                    own.notes[0]
                        .resets_at()
                        .is_some_and(|known| known.abs_diff(end) <= SLACK_MS as u64)
                };
                let same = all.iter().rposition(is_it);
                // An early reset or a new plan may keep the time of the next reset.
                let goes_on = |place: &usize| {
                    let (known, fullest) = (all[*place].plan(), all[*place].fullest.unwrap_or(0));
                    note.is_refusal
                        || (known
                            .zip(note.plan.as_ref())
                            .is_none_or(|(known, own)| known == own)
                            && (2 * note.size >= fullest || fullest - note.size < RESET_FALL))
                };
                let place = same.filter(goes_on).unwrap_or_else(|| {
                    let last_read = same.and_then(|place| all[place].notes.last());
                    let start = last_read.map_or(end - LIMITS[kind].1, |last| last.timestamp.0 + 1);
                    all.push(Window {
                        times: start.min(at)..end,
                        ..Window::default()
                    });
                    all.len() - 1
                });
                all[place].notes.push(note);
                all[place].fullest = all[place]
                    .fullest
                    .max((!note.is_refusal).then_some(note.size));
                place
            });
            if !note.is_refusal {
                let own = sessions.entry(&note.session_id).or_default();
                own.extend((place.is_some() || *note.name == *MODEL_LIMIT).then_some((at, place)));
            }
        }
        // One that was never read again once another began was reset early.
        let starts = BTreeSet::from_iter(all.iter().map(|window| window.times.start));
        for Window { times, notes, .. } in &mut all {
            let last_read = notes[notes.len() - 1].timestamp.0;
            let next = starts
                .range((last_read - SLACK_MS).max(times.start + 1)..)
                .next();
            times.end = next.map_or(times.end, |next| {
                times.end.min(last_read.max(*next - 1) + 1)
            });
        }
        (all, sessions)
    }
}

type Sessions<'a> = HashMap<&'a Name, Vec<(i64, Option<usize>)>>;

/// The window that a response `at` that time would open. `ends` are those of the logged ones.
fn usual(kind: usize, at: i64, ends: &[i64], zone: Tz) -> Range<i64> {
    let length = LIMITS[kind].1;
    let start = match ends.iter().min_by_key(|end| end.abs_diff(at)) {
        // Each account has its own weekly time.
        Some(end) if kind == WEEK => at - (at - end).rem_euclid(length),
        // A change of the clocks can make a calendar week an hour longer.
        None if kind == WEEK => {
            return monday(at, zone)..monday(monday(at, zone) + length + HOUR_MS, zone);
        }
        _ if ends.iter().any(|end| end % HOUR_MS != 0) => at - at.rem_euclid(SLACK_MS),
        _ => at - at.rem_euclid(HOUR_MS),
    };
    start..start + length
}

fn monday(at: i64, zone: Tz) -> i64 {
    let day = time(at).with_timezone(&zone).date_naive();
    let monday = day.checked_sub_days(Days::new(day.weekday().num_days_from_monday().into()));
    let start = monday.and_then(|day| {
        zone.from_local_datetime(&day.and_time(NaiveTime::MIN))
            .earliest()
    });
    start.map_or(at, |start| start.timestamp_millis())
}
