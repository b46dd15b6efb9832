//! The workloads under criterion. `PRIMS_BACKEND` names the backend, and `PRIMS_TEXT` a text file.

use criterion::Criterion;
use prims::{BackendChoice, Primitives, with_backend};
use std::env;

fn main() -> anyhow::Result<()> {
    let choice = env::var("PRIMS_BACKEND").map_or(Ok(BackendChoice::Best), |name| name.parse())?;
    let text = env::var("PRIMS_TEXT").map_or(Ok(Vec::new()), std::fs::read)?;
    with_backend!(choice.open()?, backend => run(&backend, &text));
    Ok(())
}

fn run(backend: &impl Primitives, text: &[u8]) {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    println!("{}", backend.name());
    for workload in prims_benches::workloads(backend, text) {
        let mut job = None;
        criterion.bench_function(&workload.id, |bencher| {
            let job = job.get_or_insert_with(|| workload.prepare().expect("the inputs fit"));
            let mut sample = || workload.sample(backend, &mut **job).expect("the call works");
            bencher.iter_custom(|samples| (0..samples).map(|_| sample()).sum());
        });
    }
    criterion.final_summary();
}
