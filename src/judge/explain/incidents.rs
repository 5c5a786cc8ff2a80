//! The incidents that an agent's makers have confirmed, and the changes that they fit.

use std::sync::LazyLock;

use chrono::TimeDelta;
use semver::Version;

use crate::base::text::is_in;
use crate::judge::change::Change;
use crate::judge::explanation::ConfirmedIncident;
use crate::judge::series::cells::Cell;
use crate::logs::agents::model_key;
use crate::signals::Worse;

/// A fault and its fix each take about this long to reach everyone.
const ROLLOUT: TimeDelta = TimeDelta::days(7);
/// An incident has to cover this much of the changed work.
const LEAST_COVERED: f64 = 0.75;

static CONFIRMED: LazyLock<Vec<ConfirmedIncident>> = LazyLock::new(|| {
    let rows = csv::Reader::from_reader(&include_bytes!("../../../data/incidents.csv")[..]);
    rows.into_deserialize()
        .collect::<Result<_, _>>()
        .expect("a test reads the built-in list")
});

impl ConfirmedIncident {
    fn could_move(&self, change: &Change) -> bool {
        let has_fallen =
            change.definition().worse == Worse::Neither && change.after < change.before;
        let is_of_model = change.area.judged_as() == crate::signals::Area::Behaviour;
        let with_part = format!("{}/{}", change.signal, change.part.unwrap_or_default());
        let is_named = is_in(&self.signals, change.signal) || is_in(&self.signals, &with_part);
        (is_named && (change.is_worse || has_fallen))
            || (self.signals == "behaviour" && is_of_model && change.is_worse)
    }

    /// The change began during it or, where its start is not known, was still there near its end.
    fn has_days_of(&self, change: &Change) -> bool {
        match (self.first_day, self.last_day) {
            (Some(first), last) => change.may_begin_within(first, last.unwrap_or(first + ROLLOUT)),
            (None, last) => last
                .is_some_and(|last| change.since <= last && change.compared[1] >= last - ROLLOUT),
        }
    }

    fn covers(&self, cell: &Cell) -> bool {
        let [first, own, fixed] = [&self.first_cli, &cell.cli_version, &self.fixed_in]
            .map(|text| Version::parse(text).ok());
        let is_unfixed = match (&own, fixed) {
            (Some(own), Some(fixed)) => *own < fixed,
            _ => self.last_day.is_none_or(|last| cell.day <= last + ROLLOUT),
        };
        let mut models = self.models.split(' ');
        cell.agent == self.agent
            && is_unfixed
            && (own.is_none() || first <= own)
            && models.any(|model| model.is_empty() || model_key(model) == model_key(&cell.model))
            && (self.provider.is_empty() || self.provider == cell.provider)
    }
}

/// The one whose kind, days, models and versions fit a change. `changed` is the work that shows it.
pub fn fitting<'a>(
    change: &Change,
    changed: impl Iterator<Item = &'a Cell> + Clone,
) -> Option<&'static ConfirmedIncident> {
    CONFIRMED.iter().find(|incident| {
        let covered = changed.clone().filter(|cell| incident.covers(cell));
        let all = changed.clone().map(|cell| cell.responses as f64);
        incident.could_move(change)
            && incident.has_days_of(change)
            && covered.map(|cell| cell.responses as f64).sum::<f64>()
                > LEAST_COVERED * all.sum::<f64>()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::change::tests::{fall, march};

    #[test]
    fn an_incident_fits_only_its_signals_days_models_and_versions() {
        let fit = |signal, day, model: &str, cli: &str| {
            let (agent, model, cli_version) = ("claude".into(), model.into(), cli.into());
            let cell = Cell {
                day: march(day),
                agent,
                model,
                cli_version,
                responses: 9,
                ..Cell::default()
            };
            fitting(&fall(signal, day), [&cell].into_iter()).map(|incident| &*incident.what)
        };
        let opus = "claude-opus-4-6";
        assert_eq!(
            fit("thinking_share", 5, opus, "2.1.69"),
            Some("a lower default effort")
        );
        assert_eq!(fit("thinking_share", 5, "claude-opus-4-5", "2.1.69"), None);
        assert_eq!(fit("thinking_share", 2, opus, "2.1.69"), None);
        assert_eq!(fit("output_speed", 5, opus, "2.1.69"), None);
        assert!(fit("cache_miss_rate", 5, opus, "2.1.69").is_some());
        assert_eq!(fit("cache_miss_rate", 5, opus, "2.1.63"), None);
        for signal in CONFIRMED
            .iter()
            .flat_map(|own| own.signals.split_whitespace())
            .filter_map(|signal| signal.split('/').next())
        {
            assert!(
                signal == "behaviour" || crate::signals::find(signal).is_some(),
                "{signal}"
            );
        }
    }
}
