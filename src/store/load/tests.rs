//! Unit tests have small batches, so a simulated history takes many.

use polars::prelude::DataFrame;

use super::{Detail, Request, load};
use crate::logs::simulate::{self, FIXED_LAST_DAY, Scenario, Simulation};
use crate::store::rows::part::BATCH_ROWS;

#[test]
fn batches_of_groups_give_the_tables_that_all_rows_at_once_give() {
    let folder = tempfile::tempdir().unwrap();
    let plan = Simulation {
        scenario: Scenario::Regression,
        seed: 1,
        last_day: FIXED_LAST_DAY,
        scale: 1.0,
        is_padded: false,
    };
    let logs = folder.path().join("logs");
    simulate::write(&logs, &plan).unwrap();
    let tables = |detail, archive: Option<&str>| -> [DataFrame; 7] {
        let mut request = Request::of_paths(vec![logs.clone()]);
        (request.detail, request.origin.member) = (detail, Some("ann".into()));
        request.origin.archive = archive.map(|name| folder.path().join(name));
        let engine = load(&request, &()).unwrap().engine;
        let names = [
            "metered_responses",
            "sums",
            "sessions",
            "spending",
            "tool_mix",
            "thinking_hours",
            "phrase_hits",
        ];
        names.map(|name| engine.table(name).unwrap())
    };
    let whole = tables(Detail::Copies, None);
    assert!(whole[0].height() > 2 * BATCH_ROWS);
    // The second run with an archive reads what the first one stored.
    for archive in [None, Some("a"), Some("a")] {
        assert_eq!(tables(Detail::Timeline, archive), whole);
    }
}
