package leeway.spark;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.expressions.aggregate.AggregateFunc;
import org.apache.spark.sql.connector.expressions.aggregate.Aggregation;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownAggregates;
import org.apache.spark.sql.connector.read.SupportsPushDownLimit;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.read.SupportsPushDownTopN;
import org.apache.spark.sql.connector.read.SupportsPushDownV2Filters;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Gathers what Spark hands down into one SQL statement. */
final class Pushdown
    implements SupportsPushDownRequiredColumns,
        SupportsPushDownV2Filters,
        SupportsPushDownAggregates,
        SupportsPushDownLimit,
        SupportsPushDownTopN {

  private final Options options;
  private final Sql sql;
  private final List<Predicate> filters = new ArrayList<>();
  private StructType schema;
  /** The result's columns if it is aggregated, the keys first. */
  private List<Sql.Value> aggregated;
  private String grouping = "";
  private String ending = "";

  Pushdown(Options options, StructType table) {
    this.options = options;
    this.sql = new Sql(table);
    this.schema = table;
  }

  /** Spark may ask for part of a struct, and is given the whole of it. */
  @Override
  public void pruneColumns(StructType required) {
    if (aggregated == null) {
      schema = new StructType(Arrays.stream(required.fieldNames()).map(sql.table()::apply).toArray(StructField[]::new));
    }
  }

  @Override
  public Predicate[] pushPredicates(Predicate[] predicates) {
    List<Predicate> kept = new ArrayList<>();
    for (Predicate predicate : predicates) {
      (options.pushdown() && sql.predicate(predicate).isPresent() ? filters : kept).add(predicate);
    }
    return kept.toArray(Predicate[]::new);
  }

  @Override
  public Predicate[] pushedPredicates() {
    return filters.toArray(Predicate[]::new);
  }

  @Override
  public boolean supportCompletePushDown(Aggregation aggregation) {
    return true;
  }

  @Override
  public boolean pushAggregation(Aggregation aggregation) {
    Optional<List<Sql.Value>> keys = each(aggregation.groupByExpressions(), sql::field);
    Optional<List<Sql.Value>> measures = each(aggregation.aggregateExpressions(), sql::aggregate);
    if (keys.isEmpty() || measures.isEmpty()) {
      return false;
    }
    aggregated = new ArrayList<>(keys.get());
    aggregated.addAll(measures.get());
    grouping = clause(" GROUP BY ", keys.get().stream().map(Sql.Value::sql).toList(), ", ");
    schema = new StructType();
    aggregated.forEach(value -> schema = schema.add("c" + schema.size(), value.type()));
    return true;
  }

  @Override
  public boolean pushLimit(int limit) {
    return pushTopN(new SortOrder[0], limit);
  }

  @Override
  public boolean pushTopN(SortOrder[] orders, int limit) {
    Optional<List<String>> keys = each(orders, this::sortKey);
    keys.ifPresent(sorted -> ending = clause(" ORDER BY ", sorted, ", ") + " LIMIT " + limit);
    return keys.isPresent();
  }

  private Optional<String> sortKey(SortOrder order) {
    Optional<Sql.Value> key =
        order.expression() instanceof AggregateFunc function
            ? sql.aggregate(function)
            : sql.field(order.expression());
    return key.map(value -> value.sql() + " " + order.direction() + " " + order.nullOrdering());
  }

  @Override
  public boolean isPartiallyPushed() {
    return true;
  }

  @Override
  public Scan build() {
    List<String> values =
        aggregated != null
            ? aggregated.stream().map(Sql.Value::sql).toList()
            : Arrays.stream(schema.fields()).map(field -> Sql.column(field.name(), field.dataType())).toList();
    List<String> conditions = filters.stream().map(filter -> sql.predicate(filter).orElseThrow()).toList();
    String select = "SELECT " + (values.isEmpty() ? "TRUE" : String.join(", ", values)) + " FROM " + options.table();
    return new LeewayScan(options, select + clause(" WHERE ", conditions, " AND ") + grouping + ending, schema);
  }

  /** The translation of every item, if each has one. */
  private <T, R> Optional<List<R>> each(T[] items, Function<T, Optional<R>> translate) {
    List<R> translated = Arrays.stream(items).flatMap(item -> translate.apply(item).stream()).toList();
    return Optional.of(translated).filter(all -> options.pushdown() && all.size() == items.length);
  }

  private static String clause(String keyword, List<String> items, String separator) {
    return items.isEmpty() ? "" : items.stream().collect(Collectors.joining(separator, keyword, ""));
  }
}
