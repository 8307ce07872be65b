package io.evenkeel.agent;

import static io.evenkeel.sources.prometheus.PageRequests.TIMEOUT;

import com.google.common.io.CountingInputStream;
import io.evenkeel.api.Durations;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.sources.prometheus.PageParser;
import io.evenkeel.sources.prometheus.PageRequests;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.MalformedURLException;
import java.net.Proxy;
import java.net.URL;
import java.util.function.Supplier;
import java.util.zip.GZIPInputStream;

/** Fetches a Prometheus page. It uses the JDK's older client, which has no threads and needs far less memory than the newer. */
final class MetricsPage {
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
        for (int redirects = 0; ; redirects++) {
            HttpURLConnection connection = open(next, deadline);
            try {
                int status = connection.getResponseCode();
                if (status == HttpURLConnection.HTTP_OK) {
                    T listener = listeners.get();
                    parse(connection, deadline, listener);
                    return listener;
                }
                next = PageRequests.redirect(next, status, connection.getHeaderField("Location"), redirects);
                connection.getInputStream().close();
            } catch (IOException e) {
                connection.disconnect();
                throw e;
            }
        }
    }

    private static HttpURLConnection open(URL url, long deadline) throws IOException {
        requireTimeLeft(deadline);
        HttpURLConnection connection = (HttpURLConnection) url.openConnection(Proxy.NO_PROXY);
        connection.setConnectTimeout((int) TIMEOUT.toMillis());
        connection.setReadTimeout((int) TIMEOUT.toMillis());
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty("Accept", PageRequests.ACCEPT);
        return connection;
    }

    private static void parse(HttpURLConnection connection, long deadline, PageParser.Listener listener)
            throws IOException {
        boolean openMetrics = PageRequests.isOpenMetrics(connection.getContentType());
        // Compression is not asked for, since the page is near. Some servers use it regardless.
        boolean zipped = "gzip".equalsIgnoreCase(connection.getContentEncoding());
        try (CountingInputStream sent = new CountingInputStream(until(deadline, connection.getInputStream()));
                InputStream page = zipped ? new GZIPInputStream(sent) : sent) {
            PageParser.read(page, openMetrics, listener);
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
