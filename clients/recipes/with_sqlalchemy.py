"""SQLAlchemy on Leeway's dialect, which raises warnings: python with_sqlalchemy.py leeway://127.0.0.1:50051"""

import sys

import sqlalchemy

engine = sqlalchemy.create_engine(f"{sys.argv[1]}?permissive=true")
print(sqlalchemy.inspect(engine).get_table_names())

query = sqlalchemy.text("source=web-* | where status >= :least | stats count() as errors by service | sort service")
with engine.connect() as connection:
    print(connection.execute(query, {"least": 400}).all())
engine.dispose()
