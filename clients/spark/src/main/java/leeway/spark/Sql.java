package leeway.spark;

import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.Literal;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.aggregate.AggregateFunc;
import org.apache.spark.sql.connector.expressions.aggregate.Avg;
import org.apache.spark.sql.connector.expressions.aggregate.Count;
import org.apache.spark.sql.connector.expressions.aggregate.CountStar;
import org.apache.spark.sql.connector.expressions.aggregate.Max;
import org.apache.spark.sql.connector.expressions.aggregate.Min;
import org.apache.spark.sql.connector.expressions.aggregate.Sum;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Spark's expressions as Leeway's SQL. One that would not mean the same there has none, and stays in Spark. */
record Sql(StructType table) {
  /** An expression, and the type that Spark takes it to have. */
  record Value(String sql, DataType type) {}

  private static final Map<DataType, String> CASTS =
      Map.of(
          DataTypes.BooleanType, "BOOLEAN",
          DataTypes.ByteType, "TINYINT",
          DataTypes.ShortType, "SMALLINT",
          DataTypes.IntegerType, "INT",
          DataTypes.LongType, "BIGINT",
          DataTypes.DoubleType, "DOUBLE",
          DataTypes.DateType, "DATE",
          DataTypes.TimestampType, "TIMESTAMP");

  static String name(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  static String text(String text) {
    return "'" + text.replace("'", "''") + "'";
  }

  /** A drifted field is text to Spark, so the server must compare and sort it as text too. */
  static String column(String path, DataType type) {
    if (type.equals(DataTypes.StringType)) {
      return "as_text(" + name(path) + ")";
    }
    return CASTS.containsKey(type) ? "CAST(" + name(path) + " AS " + CASTS.get(type) + ")" : name(path);
  }

  /** A scalar column, or such a member of a struct. */
  Optional<Value> field(Expression expression) {
    if (!(expression instanceof NamedReference reference)) {
      return Optional.empty();
    }
    DataType type = table;
    for (String part : reference.fieldNames()) {
      if (!(type instanceof StructType struct) || struct.getFieldIndex(part).isEmpty()) {
        return Optional.empty();
      }
      StructField member = struct.apply(part);
      type = member.dataType();
    }
    boolean scalar = CASTS.containsKey(type) || type.equals(DataTypes.StringType);
    return Optional.of(new Value(column(String.join(".", reference.fieldNames()), type), type)).filter(any -> scalar);
  }

  Optional<String> predicate(Predicate predicate) {
    List<String> operands = new ArrayList<>();
    for (Expression child : predicate.children()) {
      Optional<String> operand =
          child instanceof Literal<?> literal
              ? literal(literal)
              : child instanceof Predicate inner ? predicate(inner) : field(child).map(Value::sql);
      if (operand.isEmpty()) {
        return operand;
      }
      operands.add(operand.get());
    }
    String name = predicate.name();
    return Optional.ofNullable(
            switch (name) {
              case "=", "<>", "<", "<=", ">", ">=", "AND", "OR" -> String.join(" " + name + " ", operands);
              case "<=>" -> String.join(" IS NOT DISTINCT FROM ", operands);
              case "NOT" -> "NOT " + operands.get(0);
              case "IS_NULL" -> operands.get(0) + " IS NULL";
              case "IS_NOT_NULL" -> operands.get(0) + " IS NOT NULL";
              case "IN" ->
                  operands.size() < 2
                      ? null
                      : operands.get(0) + " IN (" + String.join(", ", operands.subList(1, operands.size())) + ")";
              case "STARTS_WITH" -> like(operands.get(0), "", predicate.children()[1], "%");
              case "ENDS_WITH" -> like(operands.get(0), "%", predicate.children()[1], "");
              case "CONTAINS" -> like(operands.get(0), "%", predicate.children()[1], "%");
              default -> null;
            })
        .map(sql -> "(" + sql + ")");
  }

  private static String like(String operand, String before, Expression sought, String after) {
    if (!(sought instanceof Literal<?> literal) || literal.value() == null) {
      return null;
    }
    return operand + " LIKE " + text(before + literal.value().toString().replaceAll("[\\\\%_]", "\\\\$0") + after);
  }

  private static Optional<String> literal(Literal<?> literal) {
    DataType type = literal.dataType();
    Object value = literal.value();
    if (value == null) {
      return Optional.of("NULL");
    } else if (type.equals(DataTypes.StringType)) {
      return Optional.of(text(value.toString()));
    } else if (type.equals(DataTypes.DateType)) {
      return time("DATE", LocalDate.ofEpochDay((Integer) value).toString());
    } else if (type.equals(DataTypes.TimestampType)) {
      return time("TIMESTAMP", Instant.EPOCH.plus((Long) value, ChronoUnit.MICROS).toString());
    }
    boolean finite = !(value instanceof Double number) || Double.isFinite(number);
    return Optional.of(value.toString()).filter(any -> finite && CASTS.containsKey(type));
  }

  /** Java gives a year outside 0 to 9999 a sign. */
  private static Optional<String> time(String type, String iso) {
    return Optional.of(type + " " + text(iso)).filter(any -> Character.isDigit(iso.charAt(0)));
  }

  Optional<Value> aggregate(AggregateFunc function) {
    if (function instanceof CountStar) {
      return Optional.of(new Value("count(*)", DataTypes.LongType));
    } else if (function instanceof Count count) {
      String call = count.isDistinct() ? "count(DISTINCT " : "count(";
      return field(count.column()).map(value -> new Value(call + value.sql() + ")", DataTypes.LongType));
    } else if (function instanceof Min min) {
      return field(min.column()).map(value -> new Value("min(" + value.sql() + ")", value.type()));
    } else if (function instanceof Max max) {
      return field(max.column()).map(value -> new Value("max(" + value.sql() + ")", value.type()));
    } else if (function instanceof Avg avg && !avg.isDistinct()) {
      return field(avg.column()).map(value -> new Value("avg(" + value.sql() + ")", DataTypes.DoubleType));
    } else if (function instanceof Sum sum && !sum.isDistinct()) {
      return field(sum.column()).map(value -> new Value("sum(" + value.sql() + ")", widened(value.type())));
    }
    return Optional.empty();
  }

  private static DataType widened(DataType number) {
    return number.equals(DataTypes.DoubleType) ? number : DataTypes.LongType;
  }
}
