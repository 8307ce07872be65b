package io.evenkeel.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.io.CountingInputStream;
import io.evenkeel.api.Durations;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.sources.prometheus.PageParser;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.MalformedURLException;
import java.net.Proxy;
import java.net.URL;
import java.time.Duration;
import java.util.Set;
import java.util.function.Supplier;
import java.util.zip.GZIPInputStream;

/** Fetches a Prometheus page. It uses the JDK's older client, which has no threads and needs far less memory than the newer. */
final class MetricsPage {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final int MAX_REDIRECTS = 10;
    private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);
    private static final String OPEN_METRICS = "application/openmetrics-text";
    private static final String ACCEPT = "text/plain;version=0.0.4," + OPEN_METRICS + ";version=1.0.0;q=0.5,*/*;q=0.1";

    private final URL url;

    private MetricsPage(URL url) {
        this.url = url;
    }

    /** {@link java.net.URI} would refuse a host such as {@code my_app}, and a query such as {@code match[]={job="a"}}. */
    static MetricsPage at(String field, String text) {
        InvalidValueException refusal = new InvalidValueException(
                field,
                text.replaceFirst("//.*@", "//***@"),
                "a URL with no user in it, such as http://127.0.0.1:9090/metrics");
        URL url;
        try {
            url = new URL(text);
        } catch (MalformedURLException | IllegalArgumentException e) {
            throw refusal;
        }
        if (!text.matches("(?i)https?://[^\\s\\p{Cc}]+")
                || url.getHost().isEmpty()
                || url.getPort() > 65_535
                || url.getAuthority().contains("@")) {
            throw refusal;
        }
        return new MetricsPage(url);
    }

    /** Returns the listener, once it has had the whole page. It is made when the answer begins, the best guess at the page's time. */
    <T extends PageParser.Listener> T read(Supplier<T> listeners) throws IOException {
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        URL next = url;
        for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
            HttpURLConnection connection = open(next, deadline);
            try {
                int status = connection.getResponseCode();
                if (status == HttpURLConnection.HTTP_OK) {
                    T listener = listeners.get();
                    parse(connection, deadline, listener);
                    return listener;
                }
                String location = connection.getHeaderField("Location");
                if (!REDIRECTS.contains(status) || location == null) {
                    throw new IOException("it answered " + status);
                }
                next = onTheSameServer(new URL(next, location));
                connection.getInputStream().close();
            } catch (IOException e) {
                connection.disconnect();
                throw e;
            }
        }
        throw new IOException("it redirects more than " + MAX_REDIRECTS + " times");
    }

    private static HttpURLConnection open(URL url, long deadline) throws IOException {
        requireTimeLeft(deadline);
        HttpURLConnection connection = (HttpURLConnection) url.openConnection(Proxy.NO_PROXY);
        connection.setConnectTimeout((int) TIMEOUT.toMillis());
        connection.setReadTimeout((int) TIMEOUT.toMillis());
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty("Accept", ACCEPT);
        return connection;
    }

    /** Another server's load is not this endpoint's, and a page must not send the agent wherever it likes. */
    private URL onTheSameServer(URL target) throws IOException {
        if (!origin(target).equals(origin(url))) {
            throw new IOException("it redirects to another server, " + InvalidValueException.printable(origin(target))
                    + "; give that one's URL if it is meant");
        }
        return target;
    }

    private static String origin(URL url) {
        return url.getProtocol() + "://" + Ascii.toLowerCase(url.getHost()) + ":"
                + (url.getPort() < 0 ? url.getDefaultPort() : url.getPort());
    }

    private static void parse(HttpURLConnection connection, long deadline, PageParser.Listener listener)
            throws IOException {
        boolean openMetrics =
                Ascii.toLowerCase(String.valueOf(connection.getContentType())).startsWith(OPEN_METRICS);
        // Compression is not asked for, since the page is near. Some servers use it regardless.
        boolean zipped = "gzip".equalsIgnoreCase(connection.getContentEncoding());
        try (CountingInputStream sent = new CountingInputStream(until(deadline, connection.getInputStream()));
                InputStream page = zipped ? new GZIPInputStream(sent) : sent) {
            PageParser.read(new InputStreamReader(page, UTF_8), openMetrics, listener);
            // This client takes a connection that closes early for the end of the body.
            if (!zipped && sent.getCount() < connection.getContentLengthLong()) {
                throw new IOException("it is cut short of its Content-Length");
            }
        }
    }

    private static InputStream until(long deadline, InputStream body) {
        return new FilterInputStream(body) {
            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                requireTimeLeft(deadline);
                return super.read(bytes, offset, length);
            }
        };
    }

    private static void requireTimeLeft(long deadline) throws IOException {
        if (System.nanoTime() - deadline > 0) {
            throw new IOException("it did not end within " + Durations.format(TIMEOUT));
        }
    }

    @Override
    public String toString() {
        return url.toString();
    }
}
