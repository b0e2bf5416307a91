"""pandas on the stock ADBC driver: python with_pandas.py grpc://127.0.0.1:50051"""

import sys

import pandas as pd
from adbc_driver_flightsql import dbapi

with dbapi.connect(sys.argv[1], autocommit=True) as connection:
    frame = pd.read_sql_query("source=web-* | stats count() as requests by service | sort service", connection)
print(frame.to_csv(index=False))
