//! The facts that are tried on a change.

use std::collections::BTreeSet;

use chrono::Days;

use crate::base::ranking::heaviest;
use crate::judge::cause::LEFT_UNEXPLAINED;
use crate::judge::change::{Change, Evidence, VersionChange, VersionKind};
use crate::judge::explain::epochs::{Epochs, Turnover};
use crate::judge::explain::incidents;
use crate::judge::explain::refit::{LEAST_PART, Left, Refit};
use crate::judge::explanation::{Explanation, Fact, Grounds};
use crate::judge::series::arrivals::Arrivals;
use crate::judge::series::cells::{self, Cell};
use crate::signals::{Area, HEALTH, THINKING_SHARE, Worse};

/// How often a fact's date may lie so near a change by chance: for it to be named, and for it to set the class.
const NAMED_CHANCE: f64 = 0.3;
const CLASS_CHANCE: f64 = 0.12;
const LATER_CAUSE: Days = Days::new(7);
/// With more than these in the interval of a date, CLI versions explain nothing.
const MOST_CLI_VERSIONS: usize = 3;
/// The share of the work that has to change its project or its kind for that to be a suspect.
const MOVED_WORK: f64 = 0.4;
/// Sizes of listings leave out the tools' own schemas, so a set-up is credited from this share of a change.
const LEAST_SETUP_SHARE: f64 = 0.2;
/// A second model with this many responses and no thought shows that thinking is off.
const UNTHINKING_RESPONSES: f64 = 30.0;

pub fn tried_on(refit: &Refit, arrivals: &Arrivals) -> Vec<Explanation> {
    let (signal, cells) = (refit.track.signal, &refit.causes.samples.cells);
    let Change {
        since,
        latest,
        compared: [first, _],
        ..
    } = *refit.change;
    let was_in_time = |arrival: &&VersionChange| {
        !arrival.is_model_after(since)
            && (arrival.date <= latest || was_in_use(refit, arrival.kind, &arrival.to))
    };
    let coinciding = |kind| {
        let mut all = refit.change.coincides_with.iter().filter(was_in_time);
        all.find(|arrival| arrival.kind == kind)
    };
    let arrived = arrivals.changes();
    // A provider is so seldom changed that a switch on any earlier day that is compared is a suspect.
    let provider = arrived.iter().filter(was_in_time);
    let provider =
        provider.filter(|arrival| arrival.kind == VersionKind::Provider && first < arrival.date);
    let provider = provider.min_by_key(|arrival| (arrival.date - since).abs());
    let found = [
        version(refit, Fact::Provider, VersionKind::Provider, provider),
        version(
            refit,
            Fact::Model,
            VersionKind::Model,
            coinciding(VersionKind::Model),
        ),
        cli_version(refit, coinciding(VersionKind::CliVersion)),
        effort(refit, coinciding(VersionKind::Effort)),
        thinking_off(refit),
        tool_search(refit),
        context_length(refit),
        mix_of_work(refit),
        match signal.area {
            Area::Cost => turnover(refit, Fact::Setup, &Epochs::of_setup(cells)),
            Area::Work | Area::Behaviour => {
                turnover(refit, Fact::Instructions, &Epochs::of_instructions(cells))
            }
            Area::Service => None,
        },
        output_style(refit),
    ];
    found.into_iter().flatten().collect()
}

/// By the first changed day. What came later is no cause.
fn was_in_use(refit: &Refit, kind: VersionKind, name: &str) -> bool {
    let mut cells = refit.causes.samples.cells.iter();
    cells.any(|cell| cell.day <= refit.change.since && cell.version(kind) == name)
}

/// As a stratum, or else by its date, if it `has_date` and the fit does not speak against it.
fn earned(kind: Fact, left: Left, has_date: bool) -> Option<Explanation> {
    match left {
        Left::Little(share) => Some(Explanation::new(kind, Grounds::Stratum, Some(share))),
        Left::Part(share) if share < LEFT_UNEXPLAINED || !has_date => {
            Some(Explanation::new(kind, Grounds::Part, Some(share)))
        }
        Left::Part(_) | Left::Unclear if has_date => {
            Some(Explanation::new(kind, Grounds::Timing, None))
        }
        _ => None,
    }
}

fn with_switch(found: Explanation, switch: Option<&VersionChange>) -> Explanation {
    Explanation {
        date: switch.map(|arrival| arrival.date),
        from: switch.map(|arrival| arrival.from.clone()),
        to: switch.map(|arrival| arrival.to.clone()),
        ..found
    }
}

fn version(
    refit: &Refit,
    fact: Fact,
    kind: VersionKind,
    switch: Option<&VersionChange>,
) -> Option<Explanation> {
    let date = switch.map(|arrival| arrival.date);
    // To call a provider's doing a regression is the worse mistake.
    let left = match fact {
        Fact::Provider => refit.within(|cell| cell.version(kind), date),
        _ => refit.within_dated(|cell| cell.version(kind), date),
    };
    let found = earned(fact, left, switch.is_some())?;
    // Where two took turns all along, it is the one that gained.
    let gainer =
        || gainer(refit, |cell| cell.version(kind)).filter(|name| was_in_use(refit, kind, name));
    let found = with_switch(found, switch);
    Some(Explanation {
        is_user_side: fact == Fact::Provider,
        to: found
            .to
            .clone()
            .or_else(gainer)
            .filter(|name| name != cells::UNKNOWN)
            .map(Some)?,
        ..found
    })
}

/// The value whose share of the responses grew most, if any grew.
fn gainer(refit: &Refit, label: impl Fn(&Cell) -> &str) -> Option<String> {
    let cells = refit.causes.samples.cells.iter().copied();
    let shares = cells::shares(cells, &|cell| refit.side(cell), label).into_iter();
    let (name, ..) = shares
        .filter(|(_, before, after)| after > before)
        .max_by(|a, b| (a.2 - a.1).total_cmp(&(b.2 - b.1)))?;
    Some(name.to_owned())
}

/// Those that arrived within the interval of a change's date, or coincide with it.
pub fn count_cli_versions(change: &Change, arrivals: &Arrivals) -> usize {
    let (arrived, is_cli) = (arrivals.changes(), |arrival: &&VersionChange| {
        arrival.kind == VersionKind::CliVersion
    });
    let within = arrived
        .iter()
        .filter(|arrival| (change.earliest..=change.latest).contains(&arrival.date));
    let nearest = change.coincides_with.iter().find(is_cli);
    BTreeSet::from_iter(
        within
            .filter(is_cli)
            .chain(nearest)
            .map(|arrival| &arrival.to),
    )
    .len()
}

/// Versions follow each other so closely that only their dates can speak for them.
fn cli_version(refit: &Refit, nearest: Option<&VersionChange>) -> Option<Explanation> {
    let (versions, nearest) = refit.change.cli_versions.zip(nearest)?;
    let mut found = with_switch(
        Explanation::new(Fact::CliVersion, Grounds::Timing, None),
        Some(nearest),
    );
    if versions > 1 {
        (found.date, found.from, found.to) = (None, None, None);
    }
    let left = refit.within_dated(|cell| &cell.cli_version, Some(nearest.date));
    (versions <= MOST_CLI_VERSIONS && !left.refutes()).then_some(found)
}

fn effort(refit: &Refit, switch: Option<&VersionChange>) -> Option<Explanation> {
    let (signal, is_own) = (
        refit.track.signal,
        refit.change.evidence == Evidence::OwnEffort,
    );
    let left = refit.within(
        |cell| refit.causes.choices.effort(cell),
        switch.map(|arrival| arrival.date),
    );
    let by_command = || is_own.then(|| Explanation::new(Fact::Effort, Grounds::Timing, None));
    let found = earned(Fact::Effort, left, switch.is_some()).filter(|_| is_own || switch.is_some());
    let found = with_switch(found.or_else(by_command)?, switch);
    (signal.area.judged_as() == Area::Behaviour).then_some(Explanation {
        is_user_side: is_own,
        ..found
    })
}

/// Models do not all stop thinking at once by themselves. It moves the health score too.
fn thinking_off(refit: &Refit) -> Option<Explanation> {
    let (change, all) = (refit.change, refit.causes.samples.of(THINKING_SHARE));
    let on = |is_after| {
        all.iter()
            .filter(move |own| refit.side(own.cell) == Some(is_after))
    };
    // Its first day may have begun as usual.
    let later = on(true).filter(|own| own.cell.day > change.since);
    let models = heaviest(later.clone().map(|own| (&own.cell.model, own.exposure)));
    let is_off =
        models.get(1)?.1 >= UNTHINKING_RESPONSES && later.map(|own| own.events).sum::<f64>() == 0.0;
    let is_moved = change.is_worse && [THINKING_SHARE, HEALTH.id].contains(&change.signal);
    (is_moved && is_off && on(false).any(|own| own.events > 0.0)).then(|| Explanation {
        is_user_side: true,
        to: Some(models.len().to_string()),
        ..Explanation::new(Fact::ThinkingOff, Grounds::Timing, Some(1.0))
    })
}

pub fn incident(refit: &Refit) -> Option<Explanation> {
    let cells = refit.track.entries.iter().map(|entry| entry.sample.cell);
    let incident = incidents::fitting(
        refit.change,
        cells.filter(|cell| refit.side(cell) == Some(true)),
    );
    incident.is_some().then(|| Explanation {
        incident,
        ..Explanation::new(Fact::Incident, Grounds::Timing, None)
    })
}

fn breakdown(kind: Fact, share: f64, value: Option<&str>) -> Explanation {
    Explanation {
        to: value.map(str::to_owned),
        ..Explanation::new(kind, Grounds::Breakdown, Some(share))
    }
}

fn tool_search(refit: &Refit) -> Option<Explanation> {
    let (follows, share) = refit.lies_in(|cell| cell.follows_tool_search)?;
    follows.then(|| breakdown(Fact::ToolSearch, share, None))
}

fn context_length(refit: &Refit) -> Option<Explanation> {
    if refit.track.signal.is_context_size {
        return None;
    }
    let left = refit.within(|cell| &cell.context_band, None);
    let by_mix = earned(Fact::ContextLength, left, false).map(|found| Explanation {
        is_user_side: found.grounds != Grounds::Part,
        to: gainer(refit, |cell| &cell.context_band),
        ..found
    });
    let known = |found: &Explanation| {
        found
            .to
            .as_deref()
            .is_some_and(|band| band != cells::UNKNOWN)
    };
    by_mix
        .or_else(|| lies_in(refit, Fact::ContextLength, |cell| &cell.context_band))
        .filter(known)
}

fn lies_in(refit: &Refit, kind: Fact, label: fn(&Cell) -> &String) -> Option<Explanation> {
    let values = BTreeSet::from_iter(refit.causes.samples.cells.iter().map(|cell| label(cell)));
    let (value, share) = refit.lies_in(|cell| values.get(label(cell)).copied())?;
    Some(breakdown(kind, share, value.map(|value| &**value)))
}

/// The judge has already compared like with like.
fn mix_of_work(refit: &Refit) -> Option<Explanation> {
    let change = refit.change;
    let left = change
        .like_for_like
        .map(|like| like.change.ln_1p() / refit.raw);
    let cells = || refit.causes.samples.cells.iter().copied();
    let moved = |label: fn(&Cell) -> &str| {
        cells::moved(&cells::shares(cells(), &|cell| refit.side(cell), label))
    };
    let has_moved = moved(|cell| &cell.project).max(moved(|cell| &cell.task)) >= MOVED_WORK;
    let (found, is_user_side) = match change.evidence {
        Evidence::GoneLikeForLike | Evidence::MostlyMix => (
            Explanation::new(Fact::Work, Grounds::Stratum, left.map(|left| 1.0 - left)),
            change.evidence == Evidence::GoneLikeForLike,
        ),
        Evidence::NoSharedWork | Evidence::UnclearLikeForLike if has_moved => {
            (Explanation::new(Fact::Work, Grounds::Timing, None), false)
        }
        Evidence::HoldsLikeForLike
            if has_moved && left.is_some_and(|left| 1.0 - left >= LEAST_PART) =>
        {
            (
                Explanation::new(Fact::Work, Grounds::Part, left.map(|left| 1.0 - left)),
                false,
            )
        }
        Evidence::PromptsChanged | Evidence::SessionsChanged => {
            let found = Explanation::new(Fact::Work, Grounds::Timing, None);
            return Some(Explanation {
                is_user_side: true,
                ..found
            });
        }
        _ => {
            let found = lies_in(refit, Fact::Work, |cell| &cell.project)?;
            return Some(Explanation {
                project: found.to.clone(),
                to: None,
                ..found
            });
        }
    };
    let is_of_projects = moved(|cell| &cell.project) >= moved(|cell| &cell.task);
    Some(Explanation {
        is_user_side,
        project: gainer(refit, |cell| &cell.project).filter(|_| is_of_projects),
        to: gainer(refit, |cell| &cell.task).filter(|_| !is_of_projects),
        ..found
    })
}

/// It is chosen in order to change how the model writes, so its date is enough to make that the
/// person's doing. It is no excuse for worse work.
fn output_style(refit: &Refit) -> Option<Explanation> {
    (refit.track.signal.worse == Worse::Neither).then_some(())?;
    let found = turnover(
        refit,
        Fact::OutputStyle,
        &Epochs::of_output_style(&refit.causes.samples.cells),
    )?;
    Some(Explanation {
        is_user_side: true,
        ..found
    })
}

fn turnover(refit: &Refit, kind: Fact, epochs: &Epochs) -> Option<Explanation> {
    let (change, samples, signal) = (refit.change, refit.causes.samples, refit.track.signal);
    let cells = refit.track.entries.iter().map(|entry| entry.sample.cell);
    let changed = cells.filter(|cell| refit.side(cell) == Some(true));
    let projects = BTreeSet::from_iter(changed.map(|cell| (&*cell.member, &*cell.project)));
    // Only a larger set-up can cost more.
    let is_of_change = |turn: &&Turnover| {
        projects.contains(&(turn.member, turn.project))
            && turn
                .sizes
                .is_none_or(|[before, after]| (after > before) == change.is_worse)
    };
    let own = Vec::from_iter(epochs.0.iter().filter(is_of_change));
    let distance = |turn: &Turnover| {
        samples
            .index_of(turn.day)
            .abs_diff(samples.index_of(change.since))
    };
    let nearest = **own.iter().min_by_key(|turn| distance(turn))?;
    let days = BTreeSet::from_iter(own.iter().map(|turn| turn.day)).len();
    let chance = (days * (2 * distance(&nearest) + 1)) as f64 / samples.days.len() as f64;
    // In tokens the two can be set against each other, which says more than a date.
    let sized = nearest.sizes.filter(|_| signal.is_context_size);
    let share = sized.map(|[before, after]| (after - before) / (change.after - change.before));
    // However unsure a date is, what came well after it is no cause.
    let latest = change.latest.min(change.since + LATER_CAUSE);
    let is_in_interval =
        (change.earliest..=latest).contains(&nearest.day) || distance(&nearest) <= 1;
    let has_date =
        is_in_interval && share.map_or(chance <= NAMED_CHANCE, |share| share >= LEAST_SETUP_SHARE);
    if !has_date {
        return None;
    }
    let left = refit.within_dated(|cell| epochs.of(cell), Some(nearest.day));
    let found = earned(kind, left, has_date)?;
    let [from, to] = [0, 1].map(|side| Some(format!("{:.0}", nearest.sizes?[side])));
    Some(Explanation {
        is_user_side: share.or(found.share).is_some() || chance <= CLASS_CHANCE,
        date: Some(nearest.day),
        project: Some(nearest.project.to_owned()),
        from,
        to,
        tokens: nearest.sizes,
        ..Explanation::new(kind, found.grounds, share.or(found.share))
    })
}
