"""Times Leeway beside DuckDB, ClickHouse and DataFusion. `python -m benchmarks --help` lists the suites."""
