package io.evenkeel.client.report;

import java.util.function.LongSupplier;
import java.util.stream.Stream;

/**
 * Counts requests, failures, and the exact mean number in flight.
 *
 * <p>The area under the in-flight curve is (sum of end times) - (sum of start times) + (number in flight) x (now). So a
 * request only adds to sums, and one that outlasts a report is counted in each report that it spans. The sums wrap
 * around, which their differences do not mind.
 */
public final class RequestMeter {
    private static final int STRIPES =
            Integer.highestOneBit(4 * Runtime.getRuntime().availableProcessors());

    private final LongSupplier clock;
    private final Stripe[] stripes = Stream.generate(Stripe::new).limit(STRIPES).toArray(Stripe[]::new);

    /** Running totals at one moment. {@code area} is in request-nanoseconds. */
    record Totals(long at, long inflight, long area, long ended, long failed) {
        long begun() {
            return inflight + ended;
        }
    }

    RequestMeter(LongSupplier clock) {
        this.clock = clock;
    }

    /** Answers one request. */
    public interface Handler<E extends Exception> {
        void handle(Request request) throws E;
    }

    /** Counts a request for as long as the handler runs. It has failed if the handler throws, or calls {@link Request#fail}. */
    public <E extends Exception> void handle(Handler<E> handler) throws E {
        Request request = begin();
        try {
            handler.handle(request);
            request.close();
        } finally {
            request.fail();
        }
    }

    /** For a request that moves between threads. Call this as it arrives, before it queues, and end the result when it is answered. */
    public Request begin() {
        Stripe stripe = stripes[(int) Thread.currentThread().getId() & (STRIPES - 1)];
        long now = clock.getAsLong();
        synchronized (stripe) {
            stripe.inflight++;
            stripe.times -= now;
        }
        return new Request(stripe);
    }

    Totals totals() {
        long now = clock.getAsLong();
        Totals sum = new Totals(now, 0, 0, 0, 0);
        for (Stripe stripe : stripes) {
            synchronized (stripe) {
                sum = new Totals(
                        now,
                        sum.inflight + stripe.inflight,
                        sum.area + stripe.times + stripe.inflight * now,
                        sum.ended + stripe.ended,
                        sum.failed + stripe.failed);
            }
        }
        return sum;
    }

    /** A request in flight. Any thread may end it, and only the first end counts. */
    public final class Request implements AutoCloseable {
        private final Stripe stripe;
        private volatile boolean ended;

        private Request(Stripe stripe) {
            this.stripe = stripe;
        }

        /** Ends it as the server's failure. A refusal that every server would give, such as a 404, is not one. */
        public void fail() {
            end(true);
        }

        /** Ends it as a success. */
        @Override
        public void close() {
            end(false);
        }

        void end(boolean failed) {
            if (ended) {
                return;
            }
            long now = clock.getAsLong();
            synchronized (stripe) {
                if (!ended) {
                    ended = true;
                    stripe.inflight--;
                    stripe.times += now;
                    stripe.ended++;
                    stripe.failed += failed ? 1 : 0;
                }
            }
        }
    }

    /** Some threads' share of the sums. Its monitor guards them, and is held for a few additions. */
    private static final class Stripe {
        long inflight;
        long times;
        long ended;
        long failed;
    }
}
