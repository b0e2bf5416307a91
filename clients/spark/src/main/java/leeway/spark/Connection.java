package leeway.spark;

import java.io.ByteArrayInputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.apache.arrow.flight.CallOption;
import org.apache.arrow.flight.CloseSessionRequest;
import org.apache.arrow.flight.FlightCallHeaders;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightRuntimeException;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.HeaderCallOption;
import org.apache.arrow.flight.Location;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.flight.sql.FlightSqlClient;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.util.AutoCloseables;
import org.apache.arrow.vector.types.pojo.Schema;

/** One session with the server. */
final class Connection implements AutoCloseable {
  private final BufferAllocator memory = new RootAllocator();
  private final FlightCallHeaders headers = new FlightCallHeaders();
  private final List<CallOption> credentials = new ArrayList<>();
  private final FlightSqlClient client;

  Connection(Options options) {
    FlightClient.Builder builder = FlightClient.builder(memory, new Location(URI.create(options.server())));
    if (options.certificates() != null) {
      builder.trustedCertificates(new ByteArrayInputStream(options.certificates().getBytes(StandardCharsets.UTF_8)));
    }
    FlightClient flight = builder.build();
    client = new FlightSqlClient(flight);
    options.settings().forEach(headers::insert);
    try {
      if (options.user() != null) {
        flight.authenticateBasicToken(options.user(), options.password()).ifPresent(credentials::add);
      }
    } catch (FlightRuntimeException refusal) {
      close();
      throw refusal;
    }
  }

  Schema schema(String sql) {
    return client.getExecuteSchema(sql, call()).getSchema();
  }

  /** At most so many tickets. Each pins its files, and can be read again if its task is retried. */
  List<byte[]> tickets(String sql, int most) {
    headers.insert("leeway-endpoints", Integer.toString(most));
    return client.execute(sql, call()).getEndpoints().stream().map(part -> part.getTicket().getBytes()).toList();
  }

  FlightStream read(byte[] ticket) {
    return client.getStream(new Ticket(ticket), call());
  }

  private CallOption[] call() {
    List<CallOption> all = new ArrayList<>(credentials);
    all.add(new HeaderCallOption(headers));
    return all.toArray(CallOption[]::new);
  }

  @Override
  public void close() {
    try {
      if (!credentials.isEmpty()) {
        client.closeSession(new CloseSessionRequest(), call());
      }
    } catch (FlightRuntimeException unreachable) {
      // The session then ends with its token.
    } finally {
      AutoCloseables.closeNoChecked(() -> AutoCloseables.close(client, memory));
    }
  }
}
