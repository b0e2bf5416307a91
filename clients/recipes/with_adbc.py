"""The stock ADBC driver: python with_adbc.py grpc://127.0.0.1:50051"""

import sys

from adbc_driver_flightsql import dbapi

with dbapi.connect(sys.argv[1], autocommit=True) as connection, connection.cursor() as cursor:
    cursor.execute("SET ppl.query.permissive=true")
    cursor.execute("source=web-* | where status >= ? | stats count() as errors by service | sort service", [400])
    print(cursor.fetch_arrow_table().to_pylist())

    cursor.execute("SHOW WARNINGS")
    for warning in cursor.fetch_arrow_table().to_pylist():
        print(warning["type"], warning["field"], warning["count"])
