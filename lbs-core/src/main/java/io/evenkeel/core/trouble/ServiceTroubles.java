package io.evenkeel.core.trouble;

import static io.evenkeel.api.trouble.Trouble.count;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.FleetReview;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.api.SourceStatus;
import io.evenkeel.api.trouble.Trouble;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.proto.v1.ServiceHealthOrBuilder;
import io.evenkeel.proto.v1.ServiceSummary;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Words what can be wrong with a service. Its owner asks all of these each round. Any process can ask those that need only the
 * routing DB or the owner's health, so they are shown while the owner is away or of an earlier release.
 */
public final class ServiceTroubles {
    /** A write takes milliseconds, and a change of owner a few seconds. */
    public static final int STALE_AFTER_SECONDS = 5;

    private ServiceTroubles() {}

    public static List<Trouble> ofTable(RoutingTable table) {
        if (table.endpoints().stream().anyMatch(endpoint -> endpoint.weight() > 0)) {
            return List.of();
        }
        Set<String> standbys = Maps.filterValues(table.remote(), endpoints -> !endpoints.isEmpty())
                .keySet();
        Map<Address, String> out = table.endpoints().stream()
                .collect(Collectors.toMap(
                        Endpoint::address,
                        endpoint -> table.drained().contains(endpoint.address())
                                ? "an operator drained it"
                                : table.notes().unhealthy().contains(endpoint.address())
                                        ? "it fails its health check"
                                        : "it said goodbye"));
        return List.of(Trouble.of(TroubleKind.SERVICE_EMPTY, "No endpoint is in rotation.")
                .affecting(out, why -> why)
                .meanwhile(
                        standbys.isEmpty()
                                ? "Clients have nowhere to send requests."
                                : "Clients call its endpoints in " + EventLog.list(standbys) + ".")
                .nextStep(
                        out.keySet().stream().anyMatch(table.drained()::contains)
                                ? "Put one back with `evenkeel undrain " + table.service() + " ADDRESS`."
                                : "Start its servers, or remove the service if it is retired."));
    }

    /** For a service that has settings, and no table. */
    public static Trouble neverFilled(boolean hasList) {
        return Trouble.of(
                        TroubleKind.SERVICE_EMPTY,
                        hasList ? "Its endpoints have not been found." : "No endpoint has reported.")
                .meanwhile("Clients have nowhere to send requests.")
                .nextStep(
                        hasList
                                ? "Check the names in its settings. Its owner's log says what was looked up."
                                : "Start its servers' reporters, or list its endpoints in its file.");
    }

    public static List<Trouble> ofFile(StoredService file) {
        List<Trouble> troubles = new ArrayList<>();
        file.error()
                .ifPresent(error -> troubles.add(Trouble.of(TroubleKind.FILE_REFUSED, "Its file was refused: " + error)
                        .meanwhile(file.accepted() == null ? "The defaults apply." : "The last good settings stay.")
                        .nextStep("Correct the file. `evenkeel check` tries it first.")
                        .in(file.service())));
        file.tombstonedUntil()
                .ifPresent(until -> troubles.add(Trouble.of(TroubleKind.FILE_GONE, "Its file is gone.")
                        .meanwhile("Its settings stay until " + until + ", and then the defaults apply.")
                        .nextStep("Put the file back, or if it was meant to go, run `evenkeel config purge "
                                + file.service() + "`.")
                        .in(file.service())));
        return troubles;
    }

    /** In an outage, silence and low load are only its symptoms. */
    public static List<Trouble> ofHealth(String service, ServiceHealthOrBuilder health, boolean outage) {
        List<Trouble> troubles = new ArrayList<>();
        if (health.getTableDelaySeconds() > STALE_AFTER_SECONDS) {
            troubles.add(Trouble.of(
                            TroubleKind.TABLE_NOT_STORED,
                            "The routing table is stale: a newer one cannot be stored"
                                    + (health.hasWriteTrouble() ? " (" + health.getWriteTrouble() + ")." : "."))
                    .meanwhile("Clients keep the last one.")
                    .nextStep("Check the routing DB's quorum and space."));
        }
        if (outage) {
            return troubles;
        }
        if (health.getFrozen()) {
            troubles.add(frozen(service, health));
        } else if (health.getSilent() > 0) {
            troubles.add(Trouble.of(
                            TroubleKind.ENDPOINTS_SILENT,
                            count(health.getSilent(), "endpoint is", "endpoints are") + " silent.")
                    .meanwhile("A silent endpoint keeps its weight.")
                    .nextStep("`evenkeel status " + service
                            + "` shows which. See whether the server or only its reporter has stopped."));
        }
        if (health.getSummary().getSuspects() > 0) {
            troubles.add(suspects(health));
        }
        return troubles;
    }

    public static List<Trouble> ofCalls(String service, FleetReview review) {
        FleetReview.Failures failures = review.failures();
        List<Trouble> troubles = new ArrayList<>();
        if (failures.extent() == FleetReview.Extent.NEARLY_ALL) {
            troubles.add(Trouble.of(TroubleKind.OUTAGE, "Outage: " + percent(failures.rate()) + " of its calls fail.")
                    .meanwhile("Clients' calls fail. Weights can help only if some endpoint is well.")
                    .nextStep(
                            "See whether its servers run, and what they depend on. Roll back if a release went out."));
        } else if (failures.extent() == FleetReview.Extent.MANY) {
            troubles.add(Trouble.of(
                            TroubleKind.REQUESTS_FAILING,
                            percent(failures.rate()) + " of its calls fail, and even its better endpoints fail many.")
                    .meanwhile("Errors that the whole fleet has move no traffic.")
                    .nextStep("Look at what its servers depend on, and at what callers send."));
        }
        if (failures.extent() != FleetReview.Extent.NEARLY_ALL
                && !failures.endpoints().isEmpty()) {
            troubles.add(Trouble.of(
                            TroubleKind.ENDPOINTS_FAILING,
                            count(failures.endpoints().size(), "endpoint is", "endpoints are") + " failing.")
                    .affecting(failures.endpoints(), rate -> percent(rate) + " of its requests fail")
                    .meanwhile(
                            "Calls that reach a failing endpoint still fail. `pid` lowers its weight, unless over three quarters fail.")
                    .nextStep("Read its log. `evenkeel drain " + service + " ADDRESS` takes it out of rotation."));
        }
        if (!review.stalling().isEmpty()) {
            troubles.add(Trouble.of(
                            TroubleKind.ENDPOINTS_STALLING,
                            count(review.stalling().size(), "endpoint leaves", "endpoints leave")
                                    + " clients' calls waiting.")
                    .affecting(review.stalling(), left -> "it has " + percent(left) + " of its weight")
                    .meanwhile("Clients send it less, and it gets its weight back as it answers.")
                    .nextStep("Look for a hung process or dependency. `evenkeel drain " + service
                            + " ADDRESS` takes it out of rotation."));
        }
        if (!review.heldByConnections().isEmpty()) {
            troubles.add(Trouble.of(
                            TroubleKind.LONG_CONNECTIONS,
                            "Old connections keep "
                                    + count(review.heldByConnections().size(), "endpoint", "endpoints")
                                    + " busier than the rest.")
                    .affecting(
                            review.heldByConnections(),
                            its -> "it has " + Math.round(its.open()) + ", and its weight would bring "
                                    + Math.round(its.due()))
                    .meanwhile("Weights steer only new connections, and wait for the old ones to end.")
                    .nextStep("Have callers open more connections, and renew each every few minutes."));
        }
        return troubles;
    }

    /** {@code blind}: the service's weights need load, and it has no figure at all. */
    public static List<Trouble> ofSources(List<SourceStatus> sources, boolean blind) {
        return sources.stream()
                .filter(source -> !source.remedy().isEmpty())
                .map(source -> Trouble.of(
                                blind ? TroubleKind.NO_FIGURES : TroubleKind.SOURCE_DEGRADED,
                                Trouble.sentence("the source " + source.origin() + " says: " + source.detail()))
                        .about(source.origin())
                        .meanwhile(
                                blind
                                        ? "With no figures, its load is not levelled."
                                        : "Weights follow the figures that do come.")
                        .nextStep(Trouble.sentence(source.remedy())))
                .toList();
    }

    public static Trouble imbalanced(String service, ServiceSummary summary) {
        return Trouble.of(
                        TroubleKind.IMBALANCED,
                        String.format(
                                Locale.ROOT,
                                "Its busiest endpoint has %.2f times the mean load.",
                                summary.getMaxOverAvg()))
                .meanwhile("That endpoint will be the first to fill up.")
                .nextStep("Ask `evenkeel explain " + service + " " + summary.getBusiest() + "`.");
    }

    public static List<Trouble> ofHotKeys(Set<Address> endpoints) {
        return endpoints.isEmpty()
                ? List.of()
                : List.of(
                        Trouble.of(
                                        TroubleKind.HOT_KEY,
                                        count(endpoints.size(), "endpoint gets", "endpoints get")
                                                + " more requests for a hot key than a server can take.")
                                .affecting(
                                        Maps.asMap(
                                                endpoints,
                                                address ->
                                                        "far more requests come than its share of the keys would bring"),
                                        why -> why)
                                .meanwhile(
                                        "Envoy and lbs-client send what an endpoint has no room for to others. Stock gRPC clients cannot.")
                                .nextStep(
                                        "Find the key in that server's log. Limit its caller, or choose a key with more values."));
    }

    public static Trouble notRunning(String owner) {
        return Trouble.of(TroubleKind.NOT_RUNNING, "Its owner, " + owner + ", does not run it, so weights are frozen.")
                .meanwhile("Clients keep the last routing table.")
                .nextStep("If this lasts beyond a handover, that worker's log says why.");
    }

    private static Trouble frozen(String service, ServiceHealthOrBuilder health) {
        Trouble frozen = Trouble.of(
                        TroubleKind.WEIGHTS_FROZEN,
                        "Weights are frozen: " + health.getSummary().getHolding() + ".")
                .meanwhile("Clients keep the last weights. Endpoints still join and leave.");
        if (health.getSilent() == 0) {
            return frozen.nextStep(
                    "Its owner's log has more. `evenkeel config rollback " + service + "` undoes an edit.");
        }
        return frozen.nextStep(
                health.getSilent() < health.getInRotation()
                        ? "Read the log of a silent endpoint's reporter or agent."
                        : "See whether its servers are up: no client has said how its calls fare. If they are, read a reporter's log.");
    }

    private static Trouble suspects(ServiceHealthOrBuilder health) {
        int suspects = health.getSummary().getSuspects();
        Map<Address, String> named = new HashMap<>();
        for (String suspect : health.getFirstSuspectsList()) {
            List<String> parts = Splitter.on(": ").limit(2).splitToList(suspect);
            named.put(Address.parse(parts.get(0)), parts.get(1));
        }
        return Trouble.of(TroubleKind.ENDPOINTS_SUSPECT, count(suspects, "endpoint is", "endpoints are") + " suspect.")
                .affecting(named, reason -> reason)
                .outOf(suspects)
                .meanwhile("A suspect gains no traffic, but the calls that it gets may hang or fail.")
                .nextStep("Look at " + (suspects == 1 ? "that server" : "those servers")
                        + ". If all is well, report rps, eps and inflight too, so that a fall in CPU can be believed.");
    }

    private static String percent(double fraction) {
        return Math.round(100 * fraction) + "%";
    }
}
