package io.evenkeel.proxy;

import com.google.common.collect.Lists;
import io.evenkeel.api.Address;
import io.evenkeel.api.Endpoint;
import io.evenkeel.api.Limits;
import io.evenkeel.api.OverLimitException;
import io.evenkeel.api.Report;
import io.evenkeel.api.RoutingTable;
import io.evenkeel.db.Changes;
import io.evenkeel.db.Stored;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The published tables as this process last saw them: what the HTTP API shows, and what limits are judged by. */
public final class TableCache {
    private final Map<String, Stored<RoutingTable>> tables = new ConcurrentHashMap<>();
    private volatile boolean loaded;
    /** No table has ever had more endpoints. */
    private final AtomicInteger largest = new AtomicInteger();

    private final RaisedRows raised;

    public TableCache(RaisedRows raised) {
        this.raised = raised;
    }

    public void apply(Changes<RoutingTable> changes) {
        changes.put().values().forEach(table -> raised.written(table.value()));
        changes.removed().forEach(raised::removed);
        changes.put()
                .values()
                .forEach(table ->
                        largest.accumulateAndGet(table.value().endpoints().size(), Math::max));
        tables.putAll(changes.put());
        tables.keySet().removeAll(changes.removed());
        loaded = true;
    }

    /** Until then, a table that is missing here may well exist. */
    public boolean isLoaded() {
        return loaded;
    }

    public Optional<Stored<RoutingTable>> get(String service) {
        return Optional.ofNullable(tables.get(service)).map(raised::shown);
    }

    /** In order of name. */
    public List<Stored<RoutingTable>> all() {
        return tables.values().stream()
                .map(raised::shown)
                .sorted(Comparator.comparing(table -> table.value().service()))
                .toList();
    }

    /**
     * Passes the reports on. If they would register a service or an endpoint too many, it passes only those of known endpoints,
     * so that one runaway request cannot use up the limit, and throws an {@link OverLimitException}. This view lags, so the
     * owner holds the same limits.
     */
    public void admit(List<Report> reports, Consumer<List<Report>> next) {
        if (tables.size() + reports.size() <= Limits.SERVICES
                && largest.get() + reports.size() <= Limits.ENDPOINTS_PER_SERVICE) {
            next.accept(reports);
            return;
        }
        Set<String> newServices = new HashSet<>();
        Map<String, Set<Address>> joining = new HashMap<>();
        Predicate<Report> fits = report -> {
            Stored<RoutingTable> table = tables.get(report.service());
            if (table == null) {
                return addWithin(newServices, report.service(), Limits.SERVICES - tables.size());
            }
            int room = Limits.ENDPOINTS_PER_SERVICE - table.value().endpoints().size();
            return room >= reports.size()
                    || isKnown(report)
                    || addWithin(
                            joining.computeIfAbsent(report.service(), service -> new HashSet<>()),
                            report.address(),
                            room);
        };
        Optional<Report> tooMany = reports.stream().filter(fits.negate()).findFirst();
        Admission.pass(
                reports,
                report -> tooMany.isEmpty() || isKnown(report),
                next,
                first -> whyRefused(tooMany.orElseThrow()));
    }

    private boolean isKnown(Report report) {
        Stored<RoutingTable> table = tables.get(report.service());
        return table != null
                && Collections.binarySearch(
                                Lists.transform(table.value().endpoints(), Endpoint::address), report.address())
                        >= 0;
    }

    private static <T> boolean addWithin(Set<T> set, T item, int limit) {
        return set.contains(item) || (set.size() < limit && set.add(item));
    }

    private String whyRefused(Report report) {
        return tables.containsKey(report.service())
                ? report.address() + " would give " + report.service() + " more than the limit of "
                        + Limits.ENDPOINTS_PER_SERVICE + " endpoints; split the service"
                : report.service() + " would be a service more than the limit of " + Limits.SERVICES
                        + "; remove unused ones with DELETE /v1/services/NAME";
    }
}
