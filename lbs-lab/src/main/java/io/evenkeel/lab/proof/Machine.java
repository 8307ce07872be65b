package io.evenkeel.lab.proof;

import io.evenkeel.api.HostPort;
import io.evenkeel.client.report.Reporter;
import io.evenkeel.client.report.RequestMeter;
import io.evenkeel.lab.harness.Ports;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** An HTTP/1 backend. A request's path is its work in nanoseconds. It tells its load in the way that its contender needs. */
final class Machine implements AutoCloseable {
    static final Duration INTERVAL = Duration.ofSeconds(1);

    /** Envoy does not smooth what it is told, so the longer this is, the better its weights. */
    private static final int ORCA_WINDOW_INTERVALS = 30;

    final HostPort address = Ports.free();
    final Slots slots;

    private final int orcaWindow;
    private final ChannelGroup open = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE, /* stayClosed= */ true);
    private volatile @Nullable Reporter reporter;
    private final Deque<Totals> window = new ArrayDeque<>();
    private @Nullable String orca;
    private long served;

    /** Belongs to the reporter's thread. */
    private Totals reported;

    private record Totals(long at, double busy, long served) {
        double utilizationSince(Totals before) {
            return (busy - before.busy) / (at - before.at);
        }
    }

    /** {@code orcaWindow} is in intervals; at 0, its answers say nothing of its load. */
    Machine(double speed, int orcaWindow, EventLoop loop) {
        slots = new Slots(speed, System.nanoTime());
        reported = totals(0);
        this.orcaWindow = orcaWindow;
        Channel listener = new ServerBootstrap()
                .group(loop)
                .channel(NioServerSocketChannel.class)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        open.add(channel);
                        channel.pipeline().addLast(new HttpServerCodec(), new Requests());
                    }
                })
                .bind(address.host(), address.port())
                .syncUninterruptibly()
                .channel();
        open.add(listener);
        if (orcaWindow > 0) {
            var unusedTimer = loop.scheduleAtFixedRate(this::updateOrca, 0, INTERVAL.toNanos(), TimeUnit.NANOSECONDS);
        }
    }

    static Machine of(Contender contender, double speed, HostPort reports, EventLoop loop) {
        Machine machine =
                new Machine(speed, contender == Contender.CLIENT_SIDE_WEIGHTS ? ORCA_WINDOW_INTERVALS : 0, loop);
        if (!contender.isPeer) {
            machine.reporter = Reporter.builder(reports.toString(), contender.service(), machine.address.toString())
                    .interval(INTERVAL)
                    .withoutCpu()
                    .utilization(machine::utilization)
                    .build();
        }
        return machine;
    }

    /** Its port and its connections close, with no goodbye. */
    void die() {
        var unused = open.close();
    }

    void startReporting() {
        if (reporter != null) {
            reporter.start();
        }
    }

    @Override
    public void close() {
        if (reporter != null) {
            reporter.close();
        }
    }

    private Totals totals(long requests) {
        long now = System.nanoTime();
        return new Totals(now, slots.busy(now), requests);
    }

    private double utilization() {
        Totals before = reported;
        reported = totals(0);
        return Math.max(0, reported.utilizationSince(before));
    }

    private void updateOrca() {
        Totals now = totals(served);
        window.add(now);
        Totals before = window.size() > orcaWindow ? window.remove() : window.element();
        if (now.served > before.served) {
            orca = String.format(
                    Locale.ROOT,
                    "TEXT cpu_utilization=%.5f, rps_fractional=%.3f",
                    now.utilizationSince(before),
                    1e9 * (now.served - before.served) / (now.at - before.at));
        }
    }

    private final class Requests extends SimpleChannelInboundHandler<HttpRequest> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
            RequestMeter.Request metered =
                    reporter == null ? null : reporter.requests().begin();
            long now = System.nanoTime();
            OptionalLong done = slots.book(Long.parseLong(request.uri().substring(1)), now);
            var unused = context.executor()
                    .schedule(
                            () -> answer(context, done.isPresent(), metered),
                            done.orElse(now) - now,
                            TimeUnit.NANOSECONDS);
        }

        private void answer(ChannelHandlerContext context, boolean ok, RequestMeter.@Nullable Request metered) {
            served += ok ? 1 : 0;
            if (metered != null && ok) {
                metered.close();
            } else if (metered != null) {
                metered.fail();
            }
            HttpResponse response = new DefaultFullHttpResponse(
                    HttpVersion.HTTP_1_1, ok ? HttpResponseStatus.OK : HttpResponseStatus.TOO_MANY_REQUESTS);
            HttpUtil.setContentLength(response, 0);
            if (orca != null) {
                response.headers().set("endpoint-load-metrics", orca);
            }
            var unused = context.writeAndFlush(response);
        }

        /** Envoys are killed with their connections open. A request that is lost counts as failed where it was sent. */
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            var unused = context.close();
        }
    }
}
