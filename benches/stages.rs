//! Each stage of a report, on a simulated history with the byte mix of real logs.

use coalmine_dev::stages::{self, Loaded};
use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn report(criterion: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    let bytes = stages::simulate(folder.path()).unwrap();
    let load = || Loaded::new(folder.path()).unwrap();

    let mut reading = criterion.benchmark_group("read");
    reading.sample_size(20).throughput(Throughput::Bytes(bytes));
    reading.bench_function("parse", |bench| {
        bench.iter(|| stages::parse(folder.path()).unwrap())
    });
    reading.bench_function("parse and build frames", |bench| bench.iter(load));
    reading.finish();

    let mut analysis = criterion.benchmark_group("analyse");
    analysis.sample_size(20);
    let loaded = load();
    analysis.bench_function("dedupe and sum", |bench| {
        bench.iter(|| loaded.sums().unwrap())
    });
    analysis.bench_function("every query and test", |bench| {
        bench.iter_batched(
            load,
            |loaded| loaded.analyse().unwrap(),
            BatchSize::PerIteration,
        );
    });
    let judge = load().judge().unwrap();
    analysis.bench_function("judge 60 days", |bench| bench.iter(&judge));
    let analysed = load().analyse().unwrap();
    analysis.bench_function("render", |bench| bench.iter(|| analysed.render().unwrap()));
    analysis.finish();
}

criterion_group!(benches, report);
criterion_main!(benches);
