package io.evenkeel.sources.scrape;

import static java.util.Objects.requireNonNull;

import io.evenkeel.api.memory.Reservation;
import io.evenkeel.sources.dial.BodyReader;
import io.evenkeel.sources.dial.Destination;
import io.evenkeel.sources.dial.EndpointClient;
import io.evenkeel.sources.prometheus.PageParser;
import io.evenkeel.sources.prometheus.PageRequests;
import io.evenkeel.sources.prometheus.Scrape;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.ReadOnlyHttpHeaders;
import java.io.IOException;
import java.net.URL;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** One reading of a page. It is parsed as it arrives, so only the series that are wanted take memory. */
final class PageFetch {
    /** After decompression. */
    static final int MAX_BYTES = 16 << 20;

    /** A series is held twice while the next page is read. */
    private static final int SERIES_BYTES = 256;

    private static final HttpHeaders HEADERS = new ReadOnlyHttpHeaders(
            true, HttpHeaderNames.ACCEPT, PageRequests.ACCEPT, HttpHeaderNames.ACCEPT_ENCODING, HttpHeaderValues.GZIP);

    private static final ThreadLocal<byte[]> BUFFER = ThreadLocal.withInitial(() -> new byte[8192]);

    /** The endpoint answered, but not with a page that can be used. */
    static final class UnusablePageException extends Exception {
        final int status;

        UnusablePageException(int status, IOException cause) {
            super(cause);
            this.status = status;
        }
    }

    private final EndpointClient client;
    private final Destination destination;
    private final Reservation memory;
    private final Supplier<Scrape> blank;
    private int redirects;

    /** {@code blank} is called when the answer begins, the best guess at the page's time. */
    PageFetch(EndpointClient client, Destination destination, Reservation memory, Supplier<Scrape> blank) {
        this.client = client;
        this.destination = destination;
        this.memory = memory;
        this.blank = blank;
    }

    /** Whatever a redirect says, only its path is used. */
    Mono<Scrape> get(String path) {
        PageReader reader = new PageReader();
        return client.get(destination, path, HEADERS, reader)
                .flatMap(
                        response -> reader.page == null ? redirect(path, response) : Mono.fromCallable(reader::finish));
    }

    private Mono<Scrape> redirect(String path, HttpResponse response) {
        int status = response.status().code();
        try {
            URL from = new URL(destination.url(path));
            URL to = PageRequests.redirect(from, status, relative(response), redirects++);
            return get(to.getFile().replaceFirst("^/*", "/"));
        } catch (IOException e) {
            return Mono.error(new UnusablePageException(status, e));
        }
    }

    /** Over TLS, a server knows itself by the name that it was asked for. */
    private @Nullable String relative(HttpResponse response) {
        String location = response.headers().get(HttpHeaderNames.LOCATION);
        String named = "https://" + destination.serverName().orElse("") + "/";
        return location != null && destination.serverName().isPresent() && location.startsWith(named)
                ? location.substring(named.length() - 1)
                : location;
    }

    /** Wants only the body of a 200. */
    private final class PageReader implements BodyReader {
        private @Nullable Scrape page;
        private @Nullable PageParser parser;
        private long bytes;

        @Override
        public boolean begin(HttpResponse head) {
            if (head.status().code() != 200) {
                return false;
            }
            page = blank.get();
            parser = new PageParser(PageRequests.isOpenMetrics(head.headers().get(HttpHeaderNames.CONTENT_TYPE)), page);
            return true;
        }

        @Override
        public void read(ByteBuf part) throws UnusablePageException {
            try {
                bytes += part.readableBytes();
                if (bytes > MAX_BYTES) {
                    throw new IOException("its page is larger than " + (MAX_BYTES >> 20) + " MiB");
                }
                byte[] buffer = BUFFER.get();
                while (part.isReadable()) {
                    int count = Math.min(buffer.length, part.readableBytes());
                    part.readBytes(buffer, 0, count);
                    requireNonNull(parser).feed(buffer, count);
                    long lacking = (long) requireNonNull(page).size() * SERIES_BYTES - memory.bytes();
                    if (lacking > 0) {
                        memory.grow(lacking);
                    }
                }
            } catch (IOException e) {
                throw new UnusablePageException(200, e);
            }
        }

        Scrape finish() throws UnusablePageException {
            try {
                requireNonNull(parser).finish();
                return requireNonNull(page);
            } catch (IOException e) {
                throw new UnusablePageException(200, e);
            }
        }
    }
}
