"""Run a benchmark from the checkout as `python -m benchmarks.NAME`. They read the data in `../shared`."""
