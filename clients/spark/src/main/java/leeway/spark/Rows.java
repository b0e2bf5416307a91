package leeway.spark;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.util.AutoCloseables;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.types.StructType;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The rows of one ticket. What the server gave up on the way goes to Spark's log. */
final class Rows implements PartitionReader<InternalRow> {
  private static final Logger LOG = LoggerFactory.getLogger("leeway");

  private final Connection connection;
  private final FlightStream stream;
  private final StructType schema;
  private int row;
  private int rows;

  Rows(Options options, byte[] ticket, StructType schema) {
    this.connection = new Connection(options);
    this.stream = connection.read(ticket);
    this.schema = schema;
  }

  @Override
  public boolean next() throws IOException {
    for (row++; row >= rows; row = 0) {
      if (!stream.next()) {
        return false;
      }
      rows = stream.getRoot().getRowCount();
      warn(stream.getLatestMetadata());
    }
    return true;
  }

  private static void warn(ArrowBuf metadata) throws IOException {
    if (metadata != null && metadata.readableBytes() > 0) {
      byte[] json = new byte[(int) metadata.readableBytes()];
      metadata.getBytes(metadata.readerIndex(), json);
      new ObjectMapper().readTree(json).path("warnings").forEach(warning -> LOG.warn("{}", warning));
    }
  }

  @Override
  public InternalRow get() {
    return Types.row(stream.getRoot().getFieldVectors(), schema, row);
  }

  @Override
  public void close() {
    AutoCloseables.closeNoChecked(() -> AutoCloseables.close(stream, connection));
  }
}
