import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;

/** Reads every cell of a statement by JDBC, some number of times, and prints the rows and seconds of each. */
public class Drain {
    public static void main(String[] arguments) throws Exception {
        try (Connection connection = DriverManager.getConnection(arguments[0])) {
            for (int run = 0; run < Integer.parseInt(arguments[2]); run++) {
                long start = System.nanoTime(), count = 0;
                try (ResultSet rows = connection.createStatement().executeQuery(arguments[1])) {
                    for (int columns = rows.getMetaData().getColumnCount(); rows.next(); count++) {
                        for (int column = 1; column <= columns; column++) {
                            rows.getObject(column);
                        }
                    }
                }
                System.out.println(count + " " + (System.nanoTime() - start) / 1e9);
            }
        }
    }
}
