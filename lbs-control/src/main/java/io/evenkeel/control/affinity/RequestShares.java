package io.evenkeel.control.affinity;

import io.evenkeel.api.Figure;
import io.evenkeel.api.Load;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.signals.Signal;
import io.evenkeel.control.statistics.Sample;
import java.util.List;
import java.util.function.Function;

/** Compares one round's requests with the shares of the keys, for the endpoints of one pool. */
final class RequestShares {
    /** With fewer in a round, an endpoint's count is too noisy to show how popular its keys are. */
    private static final double ENOUGH_REQUESTS = 50;

    /** Unpopular keys explain no larger shortfall of requests. Beyond it, the law must see a fall in load, as from a hung server. */
    private static final double MOST_SHORTFALL = 0.35;

    /** A pool whose busiest endpoint is below this is better off keeping its keys than levelling them. */
    private static final double LIGHT = 0.15;

    private static final double BUSY = 0.7;
    private static final double BUSY_INFLIGHT = 4;

    private final List<KeyShare> endpoints;
    private final ServiceConfig config;

    /** By endpoint, in units of an equal share; NaN where requests are not known. */
    private final double[] shares;

    /** Those that an equal share is in a round. */
    private final double requests;

    /** The median logarithm of requests over keys. Popular keys elsewhere make it negative. */
    private final double usualSkew;

    private final boolean ownFigures;
    private final boolean light;

    /** Clients' reports may cover only some keys, so they serve only to find a hot one, and only if endpoints count nothing. */
    RequestShares(List<KeyShare> endpoints, ServiceConfig config) {
        this.endpoints = endpoints;
        this.config = config;
        ownFigures = endpoints.stream()
                .anyMatch(endpoint -> endpoint.member.reading().figures().has(Figure.RPS));
        Function<Member, Load> figures = member -> ownFigures
                ? member.reading().figures()
                : member.evidence().calls().figures();
        shares = endpoints.stream()
                .mapToDouble(endpoint -> figures.apply(endpoint.member).value(Figure.RPS))
                .toArray();
        double rate = 0;
        double keys = 0;
        for (int i = 0; i < shares.length; i++) {
            shares[i] = Double.isNaN(endpoints.get(i).share) ? Double.NaN : shares[i];
            if (!Double.isNaN(shares[i])) {
                rate += shares[i];
                keys += Math.exp(endpoints.get(i).share);
            }
        }
        Sample skews = new Sample(shares.length);
        for (int i = 0; i < shares.length; i++) {
            shares[i] *= keys / rate;
            skews.add(skew(i));
        }
        light = Sample.of(endpoints, this::fraction).quantile(1) < LIGHT;
        usualSkew = skews.median();
        requests = rate / keys * config.interval().toNanos() / 1e9;
    }

    /** {@code under} is the share of the keys that its clients are thought to be using. */
    void findHotKey(int i, double under) {
        KeyShare endpoint = endpoints.get(i);
        if (Double.isNaN(shares[i]) || shares.length == 1) {
            // With no requests at all, a key that was hot is so no more.
            endpoint.hotKey.observe(0, 1, 0, 1, false, false);
            return;
        }
        double keys = Math.exp(Math.max(under, endpoint.share));
        double sure = shares[i] - 3 * Math.sqrt(shares[i] / requests);
        double due = Math.exp(endpoint.due);
        endpoint.hotKey.observe(
                shares[i],
                Math.exp(endpoint.share),
                endpoint.limited ? 0 : (sure - keys) / (1 - keys / shares.length),
                due,
                endpoint.isCornered(),
                fraction(endpoint) >= BUSY
                        || (Double.isNaN(fraction(endpoint)) && inflight(endpoint.member) >= BUSY_INFLIGHT));
    }

    /** Learns an endpoint's surplus, and returns its signal as if weights had set its share of the requests. */
    Signal learn(int i, Signal signal) {
        KeyShare endpoint = endpoints.get(i);
        if (!ownFigures
                || !(requests >= ENOUGH_REQUESTS)
                || Double.isNaN(shares[i])
                || !Double.isFinite(usualSkew)
                || !signal.isMeasured()) {
            endpoint.surplus.forget();
            endpoint.requestsOverKeys = 0;
            return signal;
        }
        boolean unexplained = !(skew(i) > usualSkew - MOST_SHORTFALL);
        double usual = Math.exp(usualSkew);
        if (unexplained || endpoint.limited || (signal.isInTrouble() && skew(i) < usualSkew)) {
            endpoint.surplus.forget();
        } else if (signal.isFresh() && !light) {
            endpoint.observe(shares[i] / usual - Math.exp(endpoint.share), shares[i] / requests / (usual * usual));
        }
        double least = Math.min(signal.under(), endpoint.share) - MOST_SHORTFALL;
        double under = Math.max(least, Math.log(shares[i]) - usualSkew);
        endpoint.requestsOverKeys = under - endpoint.share;
        return signal.measuredUnder(under);
    }

    private double skew(int i) {
        return Math.log(shares[i]) - endpoints.get(i).share;
    }

    private double fraction(KeyShare endpoint) {
        return endpoint.member.reading().figures().greatestFraction(config.metrics());
    }

    private static double inflight(Member member) {
        Load own = member.reading().figures();
        return (own.has(Figure.INFLIGHT) ? own : member.evidence().calls().figures()).value(Figure.INFLIGHT);
    }
}
