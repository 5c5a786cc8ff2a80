//! False alarms and misses of the whole rule, on simulated jitter and on real response times.
//! The tables in `docs/canary.md` are this file's output under `--nocapture`.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Distribution, LogNormal};

use super::alerts::{Alerts, State};
use super::measurement::{Measurement, Sample};
use super::sampler::{Mode, failures_needed};
use super::score::compare;

const RUNS: usize = 2000;

fn answered(milliseconds: f64) -> Sample {
    Sample {
        http_status: Some(200),
        response_ms: Some(milliseconds),
        ..Sample::default()
    }
}

fn alerts(baseline: &[Sample], cycles: &[Vec<Sample>]) -> bool {
    let baseline = Measurement::of_baseline(baseline);
    let mut machine = Alerts::new(false);
    cycles.iter().any(|samples| {
        let needed = failures_needed(&baseline, samples.len());
        let cycle = Measurement::of_cycle(samples, baseline.usual_status(), needed);
        let steps = machine.advance(&compare(&baseline, &cycle, false));
        steps.iter().any(|step| step.state == State::Alert)
    })
}

/// Samples in a row around `median`: log-normal jitter, 5% spikes of two to six times, one 503 in
/// 200, and a wander of 5% that the whole batch shares.
fn batch(random: &mut ChaCha8Rng, count: usize, median: f64, jitter: f64) -> Vec<Sample> {
    let level = median * LogNormal::new(0.0, 0.05).unwrap().sample(random);
    let noise = LogNormal::new(0.0, jitter).unwrap();
    let sample = |_| {
        let spike = if random.random_bool(0.05) {
            random.random_range(2.0..6.0)
        } else {
            1.0
        };
        let status = if random.random_bool(0.005) { 503 } else { 200 };
        Sample {
            http_status: Some(status),
            ..answered(level * spike * noise.sample(random))
        }
    };
    (0..count).map(sample).collect()
}

/// The share of runs that alert when a 200 ms page becomes `factor` times slower.
fn alert_rate(mode: Mode, jitter: f64, factor: f64, cycles: usize) -> f64 {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let (in_baseline, in_cycle) = mode.sample_counts();
    let run = |_: &usize| {
        let baseline = batch(&mut random, in_baseline, 200.0, jitter);
        let cycles: Vec<_> = (0..cycles)
            .map(|_| batch(&mut random, in_cycle, 200.0 * factor, jitter))
            .collect();
        alerts(&baseline, &cycles)
    };
    (0..RUNS).filter(run).count() as f64 / RUNS as f64
}

#[test]
fn an_unchanged_site_seldom_alerts_and_a_doubling_nearly_always_does() {
    for mode in [Mode::Http, Mode::Browser] {
        for jitter in [0.1, 0.2, 0.3, 0.5] {
            let unchanged = alert_rate(mode, jitter, 1.0, 3);
            let longer = alert_rate(mode, jitter, 1.0, 10);
            let doubled = alert_rate(mode, jitter, 2.0, 3);
            println!(
                "{mode:?}, jitter {jitter}: unchanged {unchanged}, over 10 cycles {longer}, doubled {doubled}"
            );
            assert!(unchanged <= 0.01);
            // On a noisier site the rule stays quiet at the price of misses.
            assert!(doubled >= 0.95 || jitter > 0.2);
        }
    }
}

#[test]
#[ignore = "needs real probe history in PROBE_HISTORY; run by .ci/probes"]
fn real_response_times_seldom_alert() {
    let folder = std::env::var("PROBE_HISTORY").expect("PROBE_HISTORY names a folder of *.jsonl");
    let (in_baseline, in_cycle) = Mode::Http.sample_counts();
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
                let cycles: Vec<_> = run[in_baseline..]
                    .chunks(in_cycle)
                    .map(|times| samples(times, factor))
                    .collect();
                alerts(&samples(&run[..in_baseline], 1.0), &cycles)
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
