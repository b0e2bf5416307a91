package leeway.spark;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.types.StructType;

/** One statement, with a partition for each of its tickets. */
record LeewayScan(Options options, String statement, StructType readSchema)
    implements Scan, Batch, PartitionReaderFactory {

  private record Part(byte[] ticket) implements InputPartition {}

  @Override
  public String description() {
    return statement;
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public InputPartition[] planInputPartitions() {
    try (Connection connection = new Connection(options)) {
      return connection.tickets(statement, options.partitions()).stream().map(Part::new).toArray(InputPartition[]::new);
    }
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return this;
  }

  @Override
  public PartitionReader<InternalRow> createReader(InputPartition partition) {
    return new Rows(options, ((Part) partition).ticket(), readSchema);
  }
}
