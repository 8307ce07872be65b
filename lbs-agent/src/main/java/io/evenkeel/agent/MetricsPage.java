package io.evenkeel.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.evenkeel.agent.query.Query;
import io.evenkeel.agent.query.Scrape;
import io.evenkeel.api.Durations;
import io.evenkeel.api.InvalidValueException;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Figures worked out from a Prometheus page. Not thread-safe. */
final class MetricsPage implements FigureSource {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    private final URI url;
    private final Map<Figure, Query> queries;
    private @Nullable Scrape before;

    MetricsPage(URI url, Map<Figure, Query> queries) {
        this.url = url;
        this.queries = Map.copyOf(queries);
    }

    static URI parseUrl(String field, String text) {
        String expected = "a URL with no user in it, such as http://127.0.0.1:9090/metrics";
        try {
            URI url = new URI(text);
            if (text.matches("https?://.*")
                    && url.getHost() != null
                    && url.getPort() <= 65_535
                    && url.getUserInfo() == null) {
                return url;
            }
            throw new InvalidValueException(field, text.replaceFirst("//.*@", "//***@"), expected);
        } catch (URISyntaxException e) {
            throw new InvalidValueException(field, text, expected);
        }
    }

    @Override
    public Map<Figure, Double> sample() throws IOException {
        // A rate across an outage would be the mean of a time that is long past.
        Scrape last = before;
        before = null;
        Scrape now = fetch();
        before = now;
        Map<Figure, Double> figures = new EnumMap<>(Figure.class);
        // Most libraries show a counter of failures only once there has been one.
        queries.forEach((figure, query) ->
                figures.put(figure, query.evaluate(last, now, figure == Figure.EPS ? 0 : Double.NaN)));
        return figures;
    }

    /** The JDK's older client has no threads of its own, and needs far less memory than the newer. */
    private Scrape fetch() throws IOException {
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        HttpURLConnection connection = (HttpURLConnection) url.toURL().openConnection(Proxy.NO_PROXY);
        connection.setConnectTimeout((int) TIMEOUT.toMillis());
        connection.setReadTimeout((int) TIMEOUT.toMillis());
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty("Accept", "text/plain");
        try {
            if (connection.getResponseCode() != HttpURLConnection.HTTP_OK) {
                throw new IOException("it answered " + connection.getResponseCode());
            }
            try (Reader page = new InputStreamReader(until(deadline, connection.getInputStream()), UTF_8)) {
                return Scrape.read(page, queries.values(), System.nanoTime());
            }
        } catch (IOException e) {
            connection.disconnect();
            throw e;
        }
    }

    private static InputStream until(long deadline, InputStream body) {
        return new FilterInputStream(body) {
            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                if (System.nanoTime() - deadline > 0) {
                    throw new IOException("it did not end within " + Durations.format(TIMEOUT));
                }
                return super.read(bytes, offset, length);
            }
        };
    }

    @Override
    public String toString() {
        return url.toString();
    }
}
