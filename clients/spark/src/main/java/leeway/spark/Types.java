package leeway.spark;

import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.TimeMicroVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayBasedMapData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** From Arrow's types and values to Spark's. Spark's own bridge takes only its own, unrelocated Arrow. */
final class Types {
  private Types() {}

  static StructType of(List<Field> fields) {
    return DataTypes.createStructType(
        fields.stream().map(field -> DataTypes.createStructField(field.getName(), of(field), true)).toList());
  }

  private static DataType of(Field field) {
    return switch (field.getType().getTypeID()) {
      case Bool -> DataTypes.BooleanType;
      case Int ->
          switch (((ArrowType.Int) field.getType()).getBitWidth()) {
            case 8 -> DataTypes.ByteType;
            case 16 -> DataTypes.ShortType;
            case 32 -> DataTypes.IntegerType;
            default -> DataTypes.LongType;
          };
      case FloatingPoint -> DataTypes.DoubleType;
      case Date -> DataTypes.DateType;
      case Timestamp -> DataTypes.TimestampType;
      case List -> DataTypes.createArrayType(of(field.getChildren().get(0)));
      case Struct -> of(field.getChildren());
      case Map -> DataTypes.createMapType(DataTypes.StringType, DataTypes.StringType);
      // Spark 4.0 has no type for a time of day.
      default -> DataTypes.StringType;
    };
  }

  /** Columns go by position. */
  static InternalRow row(List<FieldVector> columns, StructType schema, int row) {
    StructField[] fields = schema.fields();
    Object[] values = new Object[fields.length];
    for (int column = 0; column < fields.length; column++) {
      values[column] = value(columns.get(column), fields[column].dataType(), row);
    }
    return new GenericInternalRow(values);
  }

  private static Object value(FieldVector vector, DataType type, int row) {
    if (vector == null || vector.isNull(row)) {
      return null;
    } else if (vector instanceof StructVector members && type instanceof StructType struct) {
      // Members go by name, since newer files may have brought others.
      List<FieldVector> named = Arrays.stream(struct.fieldNames()).map(members::getChild).toList();
      return row(named, struct, row);
    } else if (vector instanceof ListVector list && type instanceof ArrayType array) {
      return elements(list, list.getDataVector(), array.elementType(), row);
    } else if (vector instanceof ListVector list && type instanceof MapType map) {
      List<FieldVector> entries = list.getDataVector().getChildrenFromFields();
      return new ArrayBasedMapData(
          elements(list, entries.get(0), map.keyType(), row), elements(list, entries.get(1), map.valueType(), row));
    } else if (!of(vector.getField()).equals(type)) {
      throw new IllegalStateException(
          vector.getField() + " is not the " + type.simpleString() + " of the table's schema; load the table again");
    } else if (vector instanceof VarCharVector texts) {
      return UTF8String.fromBytes(texts.get(row));
    } else if (vector instanceof TimeMicroVector times) {
      return UTF8String.fromString(DateTimeFormatter.ISO_LOCAL_TIME.format(LocalTime.ofNanoOfDay(times.get(row) * 1000)));
    }
    return vector.getObject(row);
  }

  private static ArrayData elements(ListVector list, FieldVector values, DataType type, int row) {
    IntStream positions = IntStream.range(list.getElementStartIndex(row), list.getElementEndIndex(row));
    return new GenericArrayData(positions.mapToObj(position -> value(values, type, position)).toArray());
  }
}
