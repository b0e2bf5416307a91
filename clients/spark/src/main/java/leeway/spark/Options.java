package leeway.spark;

import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** A reader's options. They travel to the executors, so the certificates are held as text rather than as a path. */
record Options(
    String server,
    String table,
    String user,
    String password,
    String certificates,
    Map<String, String> settings,
    int partitions,
    boolean pushdown)
    implements Serializable {

  private static final String SETTING = "set.";

  static Options of(CaseInsensitiveStringMap given) {
    String index = given.getOrDefault("index", given.get("path"));
    String query = given.get("query");
    if ((index == null) == (query == null)) {
      throw new IllegalArgumentException("Leeway needs one of the options `index` and `query`");
    }
    Map<String, String> settings = new HashMap<>();
    given.forEach(
        (name, value) -> {
          if (name.startsWith(SETTING)) {
            settings.put(name.substring(SETTING.length()), value);
          }
        });
    return new Options(
        given.getOrDefault("server", "grpc://127.0.0.1:50051"),
        index != null ? Sql.name(index) : "ppl(" + Sql.text(query) + ")",
        given.get("user"),
        given.getOrDefault("password", ""),
        given.containsKey("tls_ca") ? read(given.get("tls_ca")) : null,
        settings,
        given.getInt("partitions", 8),
        given.getBoolean("pushdown", true));
  }

  private static String read(String path) {
    try {
      return Files.readString(Path.of(path));
    } catch (IOException error) {
      throw new UncheckedIOException("cannot read the certificates in " + path, error);
    }
  }

  /** Spark shows this in plans and logs, so it leaves out the password. */
  @Override
  public String toString() {
    return table + " at " + server;
  }
}
