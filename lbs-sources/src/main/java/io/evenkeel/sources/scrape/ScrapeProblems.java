package io.evenkeel.sources.scrape;

import io.evenkeel.api.memory.NoRoomException;
import io.evenkeel.sources.EndpointProblems.EndpointProblem;
import io.evenkeel.sources.dial.Destination;
import io.evenkeel.sources.dial.EndpointClient;
import io.evenkeel.sources.prometheus.MalformedLineException;
import io.evenkeel.sources.prometheus.PageRequests;
import io.evenkeel.sources.scrape.PageFetch.UnusablePageException;

/** What can go wrong with a page, and what to do about it. None quotes the page, which those who read status may not be meant to see. */
final class ScrapeProblems {
    private static final String WHERE = "set `scrape.port` and `scrape.path` to where its metrics are";

    static final EndpointProblem OVER_LIMIT =
            new EndpointProblem("this worker is at its --max-polled-endpoints", "raise that, or add workers");

    static final EndpointProblem TOO_BUSY =
            new EndpointProblem("this worker cannot keep up with its pages", "lengthen `interval`, or add workers");

    static final EndpointProblem SEVERAL_PROCESSES = new EndpointProblem(
            "its page comes from several processes in turn, or from one that keeps restarting",
            "have the page sum up all of its processes, or run `evenkeel agent` beside it");

    static final EndpointProblem NOTHING_KNOWN = new EndpointProblem(
            "its page has none of the metrics that are recognised",
            WHERE + ", or write a query in `scrape.cpu`, `scrape.utilization` or `scrape.inflight`");

    private ScrapeProblems() {}

    static EndpointProblem noSuchPort(String name) {
        return new EndpointProblem(
                "it has no port named " + name, "add that port to the Service, or give `scrape.port` a number");
    }

    static EndpointProblem lacks(String reason) {
        return new EndpointProblem(reason, "give all endpoints the same metrics, or mend the queries under `scrape`");
    }

    static EndpointProblem of(Throwable failure, Destination destination, String path) {
        String page = destination.url(path) + ": ";
        if (failure instanceof NoRoomException) {
            return new EndpointProblem(
                    "the worker has no memory for its series", "narrow the queries under `scrape`, or raise -Xmx");
        }
        if (failure instanceof UnusablePageException && failure.getCause() != null) {
            boolean malformed = failure.getCause() instanceof MalformedLineException;
            return new EndpointProblem(
                    page
                            + (malformed
                                    ? "it is not in Prometheus's format"
                                    : failure.getCause().getMessage()),
                    WHERE);
        }
        return new EndpointProblem(
                page + EndpointClient.explain(failure, PageRequests.TIMEOUT),
                EndpointClient.isTls(failure)
                        ? "check `scrape.tls`, `cluster.tls.server_name` and the worker's --endpoint-tls-ca"
                        : "see that it runs and that workers can reach it, or " + WHERE);
    }
}
