package io.evenkeel.sources.scrape;

import io.evenkeel.api.memory.Reservation;
import io.evenkeel.sources.dial.Destination;
import io.evenkeel.sources.dial.EndpointClient;
import io.evenkeel.sources.prometheus.PageParser;
import io.evenkeel.sources.prometheus.PageRequests;
import io.evenkeel.sources.prometheus.Scrape;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaderNames;
import java.io.IOException;
import java.net.URL;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;
import reactor.netty.ByteBufFlux;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.client.HttpClientResponse;

/** One reading of a page. It is parsed as it arrives, so only the series that are wanted take memory. */
final class PageFetch {
    /** After decompression. */
    static final int MAX_BYTES = 16 << 20;

    /** A series is held twice while the next page is read. */
    private static final int SERIES_BYTES = 256;

    private static final ThreadLocal<byte[]> BUFFER = ThreadLocal.withInitial(() -> new byte[8192]);

    /** The endpoint answered, but not with a page that can be used. */
    static final class UnusablePageException extends Exception {
        final int status;

        UnusablePageException(int status, IOException cause) {
            super(cause);
            this.status = status;
        }
    }

    private final HttpClient client;
    private final Destination destination;
    private final Reservation memory;
    private final Supplier<Scrape> blank;
    private int redirects;
    private long bytes;

    /** {@code blank} is called when the answer begins, the best guess at the page's time. */
    PageFetch(EndpointClient client, Destination destination, Reservation memory, Supplier<Scrape> blank) {
        this.client = client.http(destination)
                .compress(true)
                .headers(headers -> headers.set(HttpHeaderNames.ACCEPT, PageRequests.ACCEPT));
        this.destination = destination;
        this.memory = memory;
        this.blank = blank;
    }

    /** Whatever a redirect says, only its path is used. */
    Mono<Scrape> get(String path) {
        return client.get()
                .uri(path)
                .response((response, body) ->
                        response.status().code() == 200 ? parse(response, body) : redirect(path, response))
                .single();
    }

    private Mono<Scrape> redirect(String path, HttpClientResponse response) {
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
    private @Nullable String relative(HttpClientResponse response) {
        String location = response.responseHeaders().get(HttpHeaderNames.LOCATION);
        String named = "https://" + destination.serverName().orElse("") + "/";
        return location != null && destination.serverName().isPresent() && location.startsWith(named)
                ? location.substring(named.length() - 1)
                : location;
    }

    private Mono<Scrape> parse(HttpClientResponse response, ByteBufFlux body) {
        Scrape page = blank.get();
        PageParser parser = new PageParser(
                PageRequests.isOpenMetrics(response.responseHeaders().get(HttpHeaderNames.CONTENT_TYPE)), page);
        return body.doOnNext(part -> feed(parser, page, part)).then(Mono.fromCallable(() -> {
            try {
                parser.finish();
                return page;
            } catch (IOException e) {
                throw new UnusablePageException(200, e);
            }
        }));
    }

    private void feed(PageParser parser, Scrape page, ByteBuf part) {
        try {
            bytes += part.readableBytes();
            if (bytes > MAX_BYTES) {
                throw new IOException("its page is larger than " + (MAX_BYTES >> 20) + " MiB");
            }
            byte[] buffer = BUFFER.get();
            while (part.isReadable()) {
                int count = Math.min(buffer.length, part.readableBytes());
                part.readBytes(buffer, 0, count);
                parser.feed(buffer, count);
                long lacking = (long) page.size() * SERIES_BYTES - memory.bytes();
                if (lacking > 0) {
                    memory.grow(lacking);
                }
            }
        } catch (IOException e) {
            throw Exceptions.propagate(new UnusablePageException(200, e));
        }
    }
}
