//! The facts that do not explain a change, which a bug report has to list.

use std::collections::BTreeSet;

use crate::judge::cause::Causes;
use crate::judge::change::{Change, Evidence, VersionKind};
use crate::judge::explain::epochs::Epochs;
use crate::judge::explain::refit::{Left, Refit};
use crate::judge::explanation::{Fact, Refutation, RuledOut};
use crate::judge::series::cells::{Cell, UNKNOWN};

/// A fact that is neither here nor among the change's explanations could not be told either way.
pub fn ruled_out(change: &Change, causes: &Causes) -> Vec<RuledOut> {
    let refit = Refit::new(change, causes);
    let entries = refit
        .track
        .entries
        .iter()
        .filter(|entry| entry.count.exposure > 0.0);
    let compared = entries.map(|entry| entry.sample.cell);
    let compared = Vec::from_iter(compared.filter(|cell| refit.side(cell).is_some()));
    let version = |kind: VersionKind| {
        let values = BTreeSet::from_iter(compared.iter().map(|cell| cell.version(kind)));
        if values.len() == 1 {
            return (!values.contains(UNKNOWN)).then_some(Refutation::Unchanged);
        }
        // A level that is not logged may hide any change.
        let label = |cell: &Cell| match cell.version(kind) {
            UNKNOWN => (String::new(), refit.side(cell)),
            known => (known.to_owned(), None),
        };
        let switch = change
            .coincides_with
            .iter()
            .find(|arrival| arrival.kind == kind);
        remains(refit.within_dated(label, switch.map(|switch| switch.date)))
    };
    let epochs = |epochs: Epochs| {
        let has_several = compared.iter().any(|cell| epochs.of(cell).is_some());
        remains(refit.within(|cell| epochs.of(cell), None)).filter(|_| has_several)
    };
    let has_bands = compared.iter().all(|cell| cell.context_band != UNKNOWN);
    let cells = &causes.samples.cells;
    let tried = [
        // The name is all that is known to be the same.
        (
            Fact::Model,
            version(VersionKind::Model).filter(|_| !change.is_of_style()),
        ),
        (Fact::CliVersion, version(VersionKind::CliVersion)),
        (Fact::Effort, version(VersionKind::Effort)),
        (Fact::Provider, version(VersionKind::Provider)),
        (
            Fact::Work,
            (change.evidence == Evidence::HoldsLikeForLike).then_some(Refutation::Remains),
        ),
        (
            Fact::ContextLength,
            remains(refit.within(|cell| &cell.context_band, None))
                .filter(|_| has_bands && !refit.track.signal.is_context_size),
        ),
        (Fact::Instructions, epochs(Epochs::of_instructions(cells))),
        (Fact::Setup, epochs(Epochs::of_setup(cells))),
    ];
    let unexplaining = tried
        .into_iter()
        .filter(|(kind, _)| change.explanations.iter().all(|found| found.kind != *kind));
    unexplaining
        .filter_map(|(kind, grounds)| grounds.map(|grounds| RuledOut { kind, grounds }))
        .collect()
}

fn remains(left: Left) -> Option<Refutation> {
    left.refutes().then_some(Refutation::Remains)
}
