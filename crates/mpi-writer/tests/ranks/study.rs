//! The studies count their calls as the papers do.

use crate::{on_ranks, options};
use amric_mpi_writer::study::{self, Config, Method};

#[test]
fn the_studies_show_fewer_calls_and_better_balance() {
    const STRIPE: u64 = 512;
    on_ranks(&[5], |team, folder| {
        let mut config = Config::default();
        (config.bytes_per_rank, config.repeats) = (1 << 18, 1);
        config.two_phase = options(4, STRIPE, 1 << 20);
        let report = study::run(team, folder, &config).unwrap();
        let calls = |workload, method| {
            let row = report.rows.iter().find(|r| r.workload == workload && r.method == method);
            row.unwrap().statistics
        };

        let boxes = report.rows[0].extents as u64;
        assert_eq!(calls("grid", Method::Independent).calls, boxes);
        assert!(calls("grid", Method::Collective).calls > boxes);
        assert_eq!(calls("grid", Method::Aggregated).calls, 5 * 3);
        assert_eq!(calls("grid", Method::TwoPhase).calls, 4 * 3);

        let plain = calls("clustered", Method::FilePerRank);
        let balanced = calls("clustered", Method::TwoPhase);
        assert_eq!(plain, calls("random", Method::Independent));
        assert!(plain.imbalance > 1.5, "{plain:?}");
        assert_eq!((balanced.bytes, balanced.writers), (plain.bytes, 4));
        assert!(balanced.busiest_writer <= balanced.bytes / 4 + STRIPE, "{balanced:?}");

        let json = serde_json::to_value(&report).unwrap();
        assert_eq!(json["rows"][3]["method"], "two-phase");
        assert_eq!(json["rows"][3]["calls"], 12);
        assert_eq!(report.to_string().lines().count(), 2 + report.rows.len());

        // A second run uses the same names, so it gets this far only if the first left no file.
        let kept = folder.join("amric-bench-io.3");
        team.agree(if team.rank() == 3 { std::fs::write(&kept, "mine") } else { Ok(()) }).unwrap();
        let error = study::run(team, folder, &config).unwrap_err().to_string();
        assert!(error.starts_with("rank 3: cannot create"), "{error}");
        assert_eq!(std::fs::read(&kept).unwrap(), b"mine");
    });
}
