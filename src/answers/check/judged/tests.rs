use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use chrono::Days;
use proptest::prelude::*;

use super::*;
use crate::logs::agents;
use crate::logs::simulate::{self, FIXED_LAST_DAY, Scenario, Simulation};
use crate::store::load::Detail;

/// A simulated history with an alert, whose lines reach the logs as time passes.
struct History {
    folder: tempfile::TempDir,
    logs: Vec<(PathBuf, String)>,
    today: NaiveDate,
}

impl History {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let plan = Simulation {
            scenario: Scenario::Regression,
            seed: 1,
            last_day: FIXED_LAST_DAY,
            scale: 0.5,
            is_padded: false,
        };
        simulate::write(folder.path(), &plan).unwrap();
        let files = agents::find(&[folder.path().into()]).files.into_iter();
        let whole = |path: PathBuf| (path.clone(), fs::read_to_string(path).unwrap());
        let history = Self {
            logs: files.map(|file| whole(file.path)).collect(),
            folder,
            today: FIXED_LAST_DAY - Days::new(8),
        };
        history.write_until(0);
        history
    }

    fn write_until(&self, hour: u32) {
        let now = format!("{}T{hour:02}", self.today);
        let is_past = |line: &&str| {
            let time = line.split_once(r#""timestamp":""#);
            time.is_none_or(|(_, time)| time < now.as_str())
        };
        for (path, text) in &self.logs {
            let past = String::from_iter(text.split_inclusive('\n').take_while(is_past));
            if fs::read_to_string(path).unwrap() != past {
                fs::write(path, past).unwrap();
            }
        }
    }

    fn judged(&self, state: &Path, min_user_words: u32, word: Word) -> Vec<Judged> {
        let mut request = Request::of_paths(vec![self.folder.path().join("projects")]);
        request.origin.archive = Some(self.folder.path().join("archive"));
        (request.detail, request.scope.min_user_words) = (Detail::Counts, min_user_words);
        each_agent(&request, &(), self.today, state, word).unwrap()
    }
}

#[derive(Clone, Debug)]
enum Event {
    Nothing,
    WorkUntil(u32),
    DaysPass(u64),
    /// A log of a finished day turns up.
    LateLog(prop::sample::Index),
    OtherScope,
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        Just(Event::Nothing),
        (9..24_u32).prop_map(Event::WorkUntil),
        (1..3_u64).prop_map(Event::DaysPass),
        any::<prop::sample::Index>().prop_map(Event::LateLog),
        Just(Event::OtherScope),
    ]
}

proptest! {
    #![proptest_config(crate::base::testing::seeded(3))]

    #[test]
    fn what_is_kept_equals_a_replay(events in prop::collection::vec(event(), 7)) {
        let (mut history, kept) = (History::new(), tempfile::tempdir().unwrap());
        for (index, event) in [Event::Nothing].into_iter().chain(events).enumerate() {
            let mut words = 10;
            match event {
                Event::Nothing => {}
                Event::WorkUntil(hour) => history.write_until(hour),
                Event::DaysPass(days) => history.today = history.today + Days::new(days),
                Event::LateLog(which) => {
                    let (path, text) = which.get(&history.logs);
                    let other = text.replace("msg_", &format!("msg_{index}"));
                    fs::write(path.with_extension(format!("{index}.jsonl")), other).unwrap();
                }
                Event::OtherScope => words = 60,
            }
            let fresh = tempfile::tempdir().unwrap();
            let [kept, replay] = [&kept, &fresh].map(|state| history.judged(state.path(), words, |_, _| Ok(())));
            prop_assert!(words > 10 || !replay[0].alerts().is_empty());
            prop_assert_eq!(kept, replay);
        }
    }
}

#[test]
fn the_judge_is_asked_again_only_when_a_day_of_work_has_ended() {
    static WORDED: AtomicUsize = AtomicUsize::new(0);
    let (mut history, state) = (History::new(), tempfile::tempdir().unwrap());
    let is_judged = |history: &History| {
        history.judged(state.path(), 10, |_, _| {
            WORDED.fetch_add(1, Ordering::Relaxed);
            Ok(())
        });
        WORDED.swap(0, Ordering::Relaxed) > 0
    };
    assert!(is_judged(&history) && !is_judged(&history));
    let is_active = |day: &NaiveDate| {
        history
            .logs
            .iter()
            .any(|log| log.1.contains(&format!("{day}T1")))
    };
    history.today = history.today.iter_days().find(is_active).unwrap();
    history.write_until(0);
    is_judged(&history);
    history.write_until(23);
    assert!(!is_judged(&history));
    history.today = history.today + Days::new(1);
    assert!(is_judged(&history));
}
