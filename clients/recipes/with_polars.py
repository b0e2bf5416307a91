"""Polars on the stock ADBC driver: python with_polars.py grpc://127.0.0.1:50051"""

import sys

import polars as pl
from adbc_driver_flightsql import dbapi

with dbapi.connect(sys.argv[1], autocommit=True) as connection:
    frame = pl.read_database("source=web-* | stats count() as requests by service | sort service", connection)
print(frame.write_csv())
