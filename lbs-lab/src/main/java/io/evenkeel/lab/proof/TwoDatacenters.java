package io.evenkeel.lab.proof;

import com.google.common.collect.Maps;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One contender's machines at home and away, and what became of the calls to them. The monitor guards the counts. */
final class TwoDatacenters {
    static final int HOME = 8;
    static final int AWAY = 12;

    final String service;
    final List<Machine> home;
    final List<Machine> away;

    private long ownCallsAway;
    private int aliveAtHome = HOME;
    private long sent;
    private long failed;

    /** Totals at one moment. */
    record Reading(long at, Map<Machine, Double> busy, Map<Machine, Long> calls, long sent, long failed, long left) {
        double load(Machine machine, Reading before) {
            return (busy.getOrDefault(machine, 0.0) - before.busy.getOrDefault(machine, 0.0)) / (at - before.at);
        }

        double load(List<Machine> machines, Reading before) {
            return machines.stream()
                    .mapToDouble(machine -> load(machine, before))
                    .average()
                    .orElseThrow();
        }

        double rps(Machine machine, Reading before) {
            return 1e9 * (calls.getOrDefault(machine, 0L) - before.calls.getOrDefault(machine, 0L)) / (at - before.at);
        }

        double leaving(Reading before) {
            return (double) (left - before.left) / (sent - before.sent);
        }
    }

    TwoDatacenters(String service, boolean orca, EventLoop loop) {
        this.service = service;
        home = Stream.generate(() -> new Machine(1, orca ? 1 : 0, loop))
                .limit(HOME)
                .toList();
        away = Stream.generate(() -> new Machine(1, orca ? 1 : 0, loop))
                .limit(AWAY)
                .toList();
    }

    /** Call on the event loop. */
    synchronized void call(Caller envoy, long work) {
        HttpRequest request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.GET, "/" + work);
        request.headers().set(HttpHeaderNames.HOST, service);
        sent++;
        envoy.call(request, this::answered);
    }

    /** The other datacenter's own traffic, which passes through no proxy here. */
    synchronized void callAway(int machine, long work) {
        var unused = away.get(machine).slots.book(work, System.nanoTime());
        ownCallsAway++;
    }

    synchronized void loseHalfOfHome() {
        aliveAtHome = HOME / 2;
        home.subList(aliveAtHome, HOME).forEach(Machine::die);
    }

    synchronized List<Machine> alive() {
        return home.subList(0, aliveAtHome);
    }

    synchronized Reading read() {
        long now = System.nanoTime();
        List<Machine> all = Stream.concat(home.stream(), away.stream()).toList();

        return new Reading(
                now,
                Maps.toMap(all, machine -> machine.slots.busy(now)),
                Maps.toMap(all, machine -> machine.slots.requests()),
                sent,
                failed,
                away.stream().mapToLong(machine -> machine.slots.requests()).sum() - ownCallsAway);
    }

    private synchronized void answered(boolean served) {
        failed += served ? 0 : 1;
    }
}
