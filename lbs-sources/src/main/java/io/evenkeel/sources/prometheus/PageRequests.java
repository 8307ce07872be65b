package io.evenkeel.sources.prometheus;

import com.google.common.base.Ascii;
import io.evenkeel.api.InvalidValueException;
import java.io.IOException;
import java.net.URL;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rules for fetching a page, whichever HTTP client does it. */
public final class PageRequests {
    /** For the whole page, with its redirects. */
    public static final Duration TIMEOUT = Duration.ofSeconds(5);

    private static final String OPEN_METRICS = "application/openmetrics-text";
    public static final String ACCEPT = "text/plain;version=0.0.4," + OPEN_METRICS + ";version=1.0.0;q=0.5,*/*;q=0.1";

    private static final int MAX_REDIRECTS = 10;
    private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);

    private PageRequests() {}

    public static boolean isOpenMetrics(@Nullable String contentType) {
        return contentType != null && Ascii.toLowerCase(contentType).startsWith(OPEN_METRICS);
    }

    /**
     * Where to go after an answer other than 200. Throws unless that is a redirect within the server: another server's load is
     * not this endpoint's, and a page must not send its reader wherever it likes.
     *
     * @param followed how many redirects came before
     */
    public static URL redirect(URL from, int status, @Nullable String location, int followed) throws IOException {
        if (!REDIRECTS.contains(status) || location == null) {
            throw new IOException("it answered " + status);
        }
        URL target = new URL(from, location);
        if (!origin(target).equals(origin(from))) {
            throw new IOException("it redirects to another server, " + InvalidValueException.printable(origin(target)));
        }
        if (followed == MAX_REDIRECTS) {
            throw new IOException("it redirects more than " + MAX_REDIRECTS + " times");
        }
        return target;
    }

    private static String origin(URL url) {
        return url.getProtocol() + "://" + Ascii.toLowerCase(url.getHost()) + ":"
                + (url.getPort() < 0 ? url.getDefaultPort() : url.getPort());
    }
}
