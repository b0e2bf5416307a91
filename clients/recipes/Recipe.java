import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/**
 * Apache Arrow's Flight SQL driver:
 *
 * <pre>
 * java --add-opens=java.base/java.nio=ALL-UNNAMED -cp 'target/dependency/*' Recipe.java \
 *     'jdbc:arrow-flight-sql://127.0.0.1:50051?useEncryption=false'
 * </pre>
 */
public class Recipe {
    public static void main(String[] arguments) throws SQLException {
        String query = "source=web-* | where status >= ? | stats count() as errors by service | sort service";
        try (Connection connection = DriverManager.getConnection(arguments[0]);
                Statement statement = connection.createStatement()) {
            statement.execute("SET ppl.query.permissive=true");

            try (PreparedStatement prepared = connection.prepareStatement(query)) {
                prepared.setInt(1, 400);
                for (ResultSet rows = prepared.executeQuery(); rows.next(); ) {
                    System.out.println(rows.getString("service") + " " + rows.getLong("errors"));
                }
            }
            for (ResultSet rows = statement.executeQuery("SHOW WARNINGS"); rows.next(); ) {
                System.out.println(rows.getString("type") + " " + rows.getString("field") + " " + rows.getLong("count"));
            }
        }
    }
}
