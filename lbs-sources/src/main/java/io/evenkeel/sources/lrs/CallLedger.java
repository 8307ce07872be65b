package io.evenkeel.sources.lrs;

import io.evenkeel.api.Calls;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Follows one client's calls to one cluster from report to report, to find what no single report says.
 *
 * <p>Envoy counts a call that its caller gave up as neither a success nor an error, and a stream as open long after it was
 * answered. So calls that were issued and have no outcome are taken to be <em>waiting</em>, as far as that many are open, and the
 * rest to have failed.
 */
final class CallLedger {
    /** A client that makes few calls in a report is judged by as many of its earlier ones. */
    private static final double REMEMBERED_CALLS = 20;

    private Map<String, Double> waiting = Map.of();
    private double ended;
    private double failed;

    /** A TCP proxy counts its connections as requests, and none as a success. */
    private boolean countsSuccesses;

    /** Returns, row for row, what became of the calls. {@code seconds} is the report's length. */
    List<Calls> settle(long client, List<EndpointCounts> rows, double seconds) {
        countsSuccesses |= rows.stream().anyMatch(row -> row.succeeded() > 0);
        double kept = Math.min(1, REMEMBERED_CALLS / ended);
        ended *= kept;
        failed *= kept;
        Map<String, Double> next = new HashMap<>(2);
        List<Calls> outcomes = new ArrayList<>(rows.size());
        for (EndpointCounts row : rows) {
            double before = waiting.getOrDefault(row.address(), 0.0);
            double unsettled =
                    countsSuccesses ? Math.max(0, before + row.issued() - row.succeeded() - row.errors()) : 0;
            double now = Math.min(unsettled, row.open());
            if (now > 0) {
                next.put(row.address(), now);
            }
            double lasting = countsSuccesses ? 0 : Math.max(0, row.open() - row.issued());
            Calls calls = new Calls(
                    client,
                    row.succeeded(),
                    row.errors() + unsettled - now,
                    0,
                    now * seconds,
                    now - before,
                    lasting * seconds);
            ended += calls.ended();
            failed += calls.failed();
            outcomes.add(calls);
        }
        waiting = next;
        double ownRate = ended > 0 ? failed / ended : 0;
        outcomes.replaceAll(calls -> new Calls(
                client,
                calls.answered(),
                calls.failed(),
                ownRate * calls.ended(),
                calls.waiting(),
                calls.growth(),
                calls.lasting()));
        return outcomes;
    }

    /** How many endpoints it holds a figure for. */
    int size() {
        return waiting.size();
    }
}
