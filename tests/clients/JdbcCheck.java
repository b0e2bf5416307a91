import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.Callable;

/** Uses the JDBC driver as tools do, and prints `name: outcome` for test_jdbc.py to judge. */
public class JdbcCheck {
    static Connection connection;

    public static void main(String[] arguments) throws Exception {
        String url = arguments[0], password = arguments[1], drifting = arguments[2], large = arguments[3];
        check("wrong password", () -> connect(url, "wrong"));
        connection = connect(url, password);
        DatabaseMetaData metadata = connection.getMetaData();
        check("product", metadata::getDatabaseProductName);
        check("failing getters", () -> failingGetters(metadata));
        check("catalogs", () -> rows(metadata.getCatalogs(), "TABLE_CAT"));
        check("tables", () -> rows(metadata.getTables(null, "public", "%y%", null), "TABLE_NAME", "TABLE_TYPE"));
        check("columns", () -> rows(metadata.getColumns(null, null, "web", "%"), "COLUMN_NAME", "TYPE_NAME"));
        check("keys", () -> rows(metadata.getPrimaryKeys(null, null, "web"), "COLUMN_NAME"));
        check("imported keys", () -> rows(metadata.getImportedKeys(null, null, "web"), "FK_NAME"));
        check("types", JdbcCheck::everyType);
        check("parameters", JdbcCheck::parameters);

        Statement statement = connection.createStatement();
        check("no rows", () -> rows(statement.executeQuery("source=web | where bytes < 0"), "path"));
        check("sql", () -> {
            String query = "SELECT path, count(*) AS n FROM web GROUP BY 1 ORDER BY 1";
            return rows(statement.executeQuery(query), "path", "n");
        });
        check("instant", () -> {
            ResultSet rows = statement.executeQuery("source=types | fields moment");
            return rows.next() ? rows.getObject(1, java.time.OffsetDateTime.class) : "no row";
        });
        check("strict", () -> rows(statement.executeQuery(drifting), "next"));
        check("set", () -> statement.execute("SET ppl.query.permissive=true"));
        check("permissive", () -> rows(statement.executeQuery(drifting), "next"));
        check("warnings", () -> rows(statement.executeQuery("SHOW WARNINGS"), "type", "field", "count"));
        check("cancel while reading", () -> {
            boolean started = statement.executeQuery(large).next();
            statement.cancel();
            statement.close();
            return started;
        });
        check("cancel while waiting", () -> {
            try (Connection other = connect(url, password); Statement silent = other.createStatement()) {
                new Thread(() -> check("cancel", () -> cancelOnceRunning(silent))).start();
                return silent.executeQuery(arguments[4]).next();
            }
        });
        check("catalog", () -> connect(url + "&catalog=leeway", password).getMetaData().getDatabaseProductName());
        check("header", () -> {
            try (Connection other = connect(url + "&ppl.query.permissive=true", password)) {
                return rows(other.createStatement().executeQuery("SHOW WARNINGS"), "type") + " "
                        + rows(other.createStatement().executeQuery(drifting), "next");
            }
        });
        check("close", () -> {
            connection.close();
            return connection.isClosed();
        });
        System.exit(0); // The driver cannot close a connection that names a catalog.
    }

    static Connection connect(String url, String password) throws SQLException {
        Properties properties = new Properties();
        properties.setProperty("user", "ben");
        properties.setProperty("password", password);
        return DriverManager.getConnection(url, properties);
    }

    static boolean cancelOnceRunning(Statement statement) throws Exception {
        String running = "source=system.queries | where state = 'running' and like(query, 'SELECT%')";
        while (rows(connection.createStatement().executeQuery(running), "id").isEmpty()) {
            Thread.sleep(20);
        }
        // The driver misses a cancel that comes while it is still opening the stream.
        while (!statement.isClosed()) {
            statement.cancel();
            Thread.sleep(100);
        }
        return true;
    }

    static List<String> failingGetters(DatabaseMetaData metadata) throws Exception {
        List<String> failing = new ArrayList<>();
        for (Method method : DatabaseMetaData.class.getMethods()) {
            try {
                if (method.getParameterCount() == 0 && method.invoke(metadata) instanceof ResultSet rows) {
                    rows.close();
                }
            } catch (InvocationTargetException failure) {
                if (!(failure.getCause() instanceof java.sql.SQLFeatureNotSupportedException)) {
                    failing.add(method.getName() + " " + failure.getCause());
                }
            }
        }
        return failing;
    }

    static List<String> everyType() throws SQLException {
        List<String> cells = new ArrayList<>();
        try (Statement statement = connection.createStatement()) {
            ResultSet rows = statement.executeQuery("source=types | eval day = date(moment), clock = time(moment)");
            while (rows.next()) {
                for (int column = 1; column <= rows.getMetaData().getColumnCount(); column++) {
                    cells.add(rows.getMetaData().getColumnLabel(column) + "=" + rows.getObject(column));
                }
            }
        }
        return cells;
    }

    static List<String> parameters() throws SQLException {
        String query = "source=types | where flag = ? and medium in (?, 7) and big = ? and real between 1 and ?"
                + " and like(text, ?) and ? < moment and date(moment) = ? and time(moment) > ? | fields tiny";
        try (PreparedStatement statement = connection.prepareStatement(query)) {
            statement.setBoolean(1, true);
            statement.setInt(2, 3);
            statement.setLong(3, (1L << 53) + 1);
            statement.setDouble(4, 2.3);
            statement.setString(5, "h%");
            statement.setTimestamp(6, java.sql.Timestamp.valueOf("2025-03-01 10:00:00.123"));
            statement.setDate(7, java.sql.Date.valueOf("2025-03-01"));
            statement.setTime(8, java.sql.Time.valueOf("10:00:00"));
            List<String> found = rows(statement.executeQuery(), "tiny");
            statement.setTimestamp(6, java.sql.Timestamp.valueOf("2025-03-01 10:00:00.124"));
            found.addAll(rows(statement.executeQuery(), "tiny"));
            return found;
        }
    }

    static List<String> rows(ResultSet rows, String... columns) throws SQLException {
        try (rows) {
            List<String> cells = new ArrayList<>();
            while (rows.next()) {
                for (String column : columns) {
                    cells.add(rows.getString(column));
                }
            }
            return cells;
        }
    }

    static void check(String name, Callable<Object> check) {
        Object outcome;
        try {
            outcome = check.call();
        } catch (Exception failure) {
            outcome = "failed, " + failure + ", " + failure.getCause();
        }
        System.out.println(name + ": " + String.valueOf(outcome).replace('\n', ' '));
    }
}
