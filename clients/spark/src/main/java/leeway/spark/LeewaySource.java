package leeway.spark;

import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableProvider;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** {@code spark.read.format("leeway")}: an index or a PPL query as a table. */
public final class LeewaySource implements TableProvider, DataSourceRegister {
  @Override
  public String shortName() {
    return "leeway";
  }

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap given) {
    Options options = Options.of(given);
    try (Connection connection = new Connection(options)) {
      return Types.of(connection.schema("SELECT * FROM " + options.table()).getFields());
    }
  }

  /** A schema spares the server typing every field. The columns are then cast to its types. */
  @Override
  public boolean supportsExternalMetadata() {
    return true;
  }

  @Override
  public Table getTable(StructType schema, Transform[] partitioning, Map<String, String> properties) {
    return new LeewayTable(Options.of(new CaseInsensitiveStringMap(properties)), schema);
  }

  private record LeewayTable(Options options, StructType schema) implements SupportsRead {
    @Override
    public String name() {
      return options.table();
    }

    @Override
    public Set<TableCapability> capabilities() {
      return Set.of(TableCapability.BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap ignored) {
      return new Pushdown(options, schema);
    }
  }
}
