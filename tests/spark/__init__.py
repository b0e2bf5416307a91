"""Compares Spark, running the SQL that Leeway compiles, with Leeway itself."""
