"""Speed, as ratios to a peer in the same run. Each `bench_*` module has a `measure()`."""
