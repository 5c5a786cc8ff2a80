//! False alarms and misses of the whole rule, on simulated jitter and on real response times.
//! The tables in `docs/canary.md` are this file's output under `--nocapture`.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, LogNormal};

use coalmine::internals::monitors::canary::alerts::Alerts;
use coalmine::internals::monitors::canary::anomaly::{AnomalyState, Status};
use coalmine::internals::monitors::canary::measurement::Measurement;
use coalmine::internals::monitors::canary::pace::wanted_in_baseline;
use coalmine::internals::monitors::canary::recent::{
    BASELINE_SAMPLES, CYCLE_SAMPLES, RecentCycles,
};
use coalmine::internals::monitors::canary::sample::{Mode, PageSample};

const RUNS: usize = 2000;

fn answered(milliseconds: f64) -> PageSample {
    PageSample {
        http_status: Some(200),
        response_ms: Some(milliseconds),
        ..PageSample::default()
    }
}

/// Whether a watch alerted at all, and whether it would exit 1. `cycle` gives each cycle's samples.
fn watch(
    baseline: &[PageSample],
    cycles: usize,
    mut cycle: impl FnMut(usize, &RecentCycles) -> Vec<PageSample>,
) -> [bool; 2] {
    let mut recent = RecentCycles::new(Mode::Http, &Measurement::of_baseline(baseline));
    let (mut alerts, mut has_alerted) = (Alerts::new(false), false);
    for number in 0..cycles {
        let samples = cycle(number, &recent);
        let (_, seen) = recent.judge(&samples, &alerts);
        has_alerted |= alerts
            .advance(seen)
            .iter()
            .any(|anomaly| anomaly.state == AnomalyState::Alert);
    }
    let has_failed = alerts.confirmed_status() >= Some(Status::Degraded);
    [has_alerted, has_failed]
}

/// A 200 ms page with log-normal jitter, 5% spikes of two to six times, and a wander of 5% that a
/// whole batch shares.
#[derive(Clone, Copy)]
struct Site {
    jitter: f64,
    factor: f64,
    failing: f64,
    /// The share of requests that take 100 times as long.
    stalling: f64,
}

impl Site {
    fn healthy(jitter: f64) -> Self {
        Self {
            jitter,
            factor: 1.0,
            failing: 0.005,
            stalling: 0.0,
        }
    }

    fn batch(
        self,
        random: &mut ChaCha8Rng,
        wanted: impl Fn(&[PageSample]) -> usize,
    ) -> Vec<PageSample> {
        let level = 200.0 * self.factor * LogNormal::new(0.0, 0.05).unwrap().sample(random);
        let (noise, mut samples) = (LogNormal::new(0.0, self.jitter).unwrap(), Vec::new());
        while samples.len() < wanted(&samples) {
            let spike = if random.random_bool(self.stalling) {
                100.0
            } else if random.random_bool(0.05) {
                random.random_range(2.0..6.0)
            } else {
                1.0
            };
            samples.push(PageSample {
                http_status: Some(if random.random_bool(self.failing) {
                    503
                } else {
                    200
                }),
                ..answered(level * spike * noise.sample(random))
            });
        }
        samples
    }

    /// The shares of runs that alert and that exit 1, when it becomes `after`.
    fn rates(self, after: Self, cycles: usize) -> [f64; 2] {
        let (mut random, mut counts) = (ChaCha8Rng::seed_from_u64(1), [0.0; 2]);
        for _ in 0..RUNS {
            let baseline = self.batch(&mut random, wanted_in_baseline);
            let cycle = |_, recent: &RecentCycles| {
                after.batch(&mut random, |samples| recent.wanted(samples))
            };
            let conclusion = watch(&baseline, cycles, cycle);
            counts = [0, 1].map(|at| counts[at] + f64::from(u8::from(conclusion[at])));
        }
        counts.map(|count| count / RUNS as f64)
    }
}

#[test]
fn an_unchanged_site_seldom_alerts_and_a_doubling_nearly_always_does() {
    for jitter in [0.1, 0.2, 0.3, 0.5] {
        let site = Site::healthy(jitter);
        let [unchanged, _] = site.rates(site, 10);
        let [doubled, _] = site.rates(
            Site {
                factor: 2.0,
                ..site
            },
            3,
        );
        println!("jitter {jitter}: unchanged over 10 cycles {unchanged}, doubled {doubled}");
        assert!(unchanged <= 0.01);
        // On a noisier site the rule stays quiet at the price of misses.
        assert!(doubled >= 0.95 || jitter > 0.2);
    }
}

#[test]
fn trouble_in_some_requests_fails_the_gate_within_three_cycles() {
    let site = Site::healthy(0.2);
    let flaky = Site {
        failing: 0.2,
        ..site
    };
    for (what, before, after, range) in [
        ("one in five fails", site, flaky, 0.95..=1.0),
        (
            "one in ten fails",
            site,
            Site {
                failing: 0.1,
                ..site
            },
            0.5..=1.0,
        ),
        ("one in five failed before too", flaky, flaky, 0.0..=0.02),
        (
            "seven in ten stall",
            site,
            Site {
                stalling: 0.7,
                ..site
            },
            0.95..=1.0,
        ),
        (
            "three in ten stall",
            site,
            Site {
                stalling: 0.3,
                ..site
            },
            0.3..=1.0,
        ),
    ] {
        let [_, failed] = before.rates(after, 3);
        println!("{what}: {failed}");
        assert!(range.contains(&failed), "{what}");
    }
}

#[test]
#[ignore = "needs real probe history in PROBE_HISTORY; run by .ci/run"]
fn real_response_times_seldom_alert() {
    let folder = std::env::var("PROBE_HISTORY").expect("PROBE_HISTORY names a folder of *.jsonl");
    let (in_baseline, in_cycle) = (BASELINE_SAMPLES, CYCLE_SAMPLES);
    let (mut all_runs, mut all_alerts) = (0, 0);
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let times: Vec<f64> = (std::fs::read_to_string(&path).unwrap().lines())
            .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap())
            .filter(|record| record["ok"] == true)
            .filter_map(|record| record["response_ms"].as_f64())
            .collect();
        let runs = times.chunks_exact(in_baseline + 3 * in_cycle);
        let alerting = |factor: f64| {
            let samples = |times: &[f64], factor: f64| -> Vec<_> {
                times.iter().map(|time| answered(time * factor)).collect()
            };
            let alerted = runs.clone().filter(|run| {
                let cycle = |number, _: &RecentCycles| {
                    samples(&run[in_baseline + number * in_cycle..][..in_cycle], factor)
                };
                watch(&samples(&run[..in_baseline], 1.0), 3, cycle)[0]
            });
            alerted.count()
        };
        let [unchanged, doubled, tripled] = [1.0, 2.0, 3.0].map(alerting);
        println!(
            "{}: {} runs, as recorded {unchanged}, doubled {doubled}, tripled {tripled}",
            path.display(),
            runs.len()
        );
        all_runs += runs.len();
        all_alerts += unchanged;
    }
    assert!(all_runs > 400, "only {all_runs} runs");
    assert!(all_alerts * 100 <= all_runs, "{all_alerts} of {all_runs}");
}
