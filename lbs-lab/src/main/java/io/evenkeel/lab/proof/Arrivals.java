package io.evenkeel.lab.proof;

import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.SynchronizedHistogram;

/**
 * Open-loop load: Poisson arrivals of log-normal work, each sent to every contender. A latency runs from when its request
 * was due, so a generator that runs late hides nothing.
 */
final class Arrivals {
    private static final double WORK_SIGMA = 0.5;

    /** Twenty for each backend. Real clients hold fewer, and fewer spread worse. */
    private static final int CONNECTIONS = 240;

    /** Past either, the host is the bottleneck, and more load would only use up its sockets. */
    private static final long MOST_LATENESS = 1_000_000_000L;

    private static final int MOST_UNANSWERED = 2500;

    /** Gains a permit whenever requests are left out for either reason. */
    final Semaphore overruns = new Semaphore(0);

    /** How late requests were sent, in microseconds. */
    final Histogram lateness = new SynchronizedHistogram(2);

    private final List<Caller> callers;
    private final EventLoop loop;
    private final long meanWork;
    private final Random random;
    private volatile Offer offer = new Offer(100, Map.of());
    private int unanswered;

    private record Offer(double perSecond, Map<Contender, Measurement> to) {}

    Arrivals(List<Caller> callers, EventLoop loop, Duration meanWork, long seed) {
        this.meanWork = meanWork.toNanos();
        this.callers = callers;
        this.loop = loop;
        this.random = new Random(seed);
    }

    void start() {
        loop.execute(() -> arrive(System.nanoTime()));
    }

    /** From now on, sends this rate to these contenders. */
    void offer(double perSecond, Map<Contender, Measurement> to) {
        offer = new Offer(perSecond, Map.copyOf(to));
    }

    private void arrive(long firstDue) {
        long began = System.nanoTime();
        long due = firstDue;
        while (due <= began) {
            Offer now = offer;
            if (began - firstDue > MOST_LATENESS || unanswered > MOST_UNANSWERED) {
                overruns.release();
            } else {
                send(due, now.to);
            }
            due += Math.round(1e9 * random.nextExponential() / now.perSecond);
        }
        long next = due;
        var unused = loop.schedule(() -> arrive(next), next - System.nanoTime(), TimeUnit.NANOSECONDS);
    }

    private void send(long due, Map<Contender, Measurement> to) {
        long work = Math.round(meanWork * Math.exp(WORK_SIGMA * (random.nextGaussian() - WORK_SIGMA / 2)));
        Caller caller = callers.get(random.nextInt(callers.size()));
        int connection = random.nextInt(CONNECTIONS);
        var order = new ArrayList<>(to.entrySet());
        Collections.rotate(order, random.nextInt());
        for (var entry : order) {
            Measurement measurement = entry.getValue();
            HttpRequest request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, "/" + work);
            request.headers()
                    .set(HttpHeaderNames.HOST, entry.getKey().service())
                    .set(Envoys.CONNECTION_HEADER, connection);
            measurement.sent();
            unanswered++;
            caller.call(request, served -> {
                unanswered--;
                measurement.answered(served, System.nanoTime() - due);
            });
            lateness.recordValue((System.nanoTime() - due) / 1000);
        }
    }
}
