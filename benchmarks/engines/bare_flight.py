"""A Flight server that only sends batches from memory: the rate that the wire and the client allow."""

import argparse
from typing import Any

import pyarrow as pa
from pyarrow import flight


class BareServer(flight.FlightServerBase):  # type: ignore[misc]
    def __init__(self, address: str, table: pa.Table) -> None:
        super().__init__(f"grpc://{address}")
        self.table = table

    def get_flight_info(self, _context: Any, descriptor: flight.FlightDescriptor) -> flight.FlightInfo:
        if b"CommandStatementQuery" not in descriptor.command:
            raise NotImplementedError
        return flight.FlightInfo(self.table.schema, descriptor, [flight.FlightEndpoint(b"all", [])])

    def do_get(self, _context: Any, _ticket: flight.Ticket) -> flight.RecordBatchStream:
        return flight.RecordBatchStream(self.table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("batches", help="an Arrow IPC stream")
    parser.add_argument("--listen", required=True)
    arguments = parser.parse_args()
    BareServer(arguments.listen, pa.ipc.open_stream(pa.OSFile(arguments.batches)).read_all()).serve()
