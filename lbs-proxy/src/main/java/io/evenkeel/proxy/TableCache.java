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
import java.util.Collection;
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

/** The published tables as this process last saw them: what the HTTP API shows, and what limits are judged by. */
public final class TableCache {
    private final Map<String, Stored<RoutingTable>> tables = new ConcurrentHashMap<>();
    private volatile boolean loaded;
    /** No table has ever had more endpoints. */
    private final AtomicInteger largest = new AtomicInteger();

    public void apply(Changes<RoutingTable> changes) {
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
        return Optional.ofNullable(tables.get(service));
    }

    /** In order of name. */
    public List<Stored<RoutingTable>> all() {
        return tables.values().stream()
                .sorted(Comparator.comparing(table -> table.value().service()))
                .toList();
    }

    /**
     * Refuses reports that would register a service or an endpoint too many, so that the reporter hears of it. This view
     * lags, so the owner holds the same limits.
     */
    public void admit(Collection<Report> reports) {
        if (tables.size() + reports.size() <= Limits.SERVICES
                && largest.get() + reports.size() <= Limits.ENDPOINTS_PER_SERVICE) {
            return;
        }
        Set<String> newServices = new HashSet<>();
        Map<String, Set<Address>> crowded = new HashMap<>();
        for (Report report : reports) {
            Stored<RoutingTable> table = tables.get(report.service());
            if (table == null) {
                if (newServices.add(report.service()) && tables.size() + newServices.size() > Limits.SERVICES) {
                    throw new OverLimitException(report.service() + " would be a service more than the limit of "
                            + Limits.SERVICES + "; remove unused ones with DELETE /v1/services/NAME");
                }
            } else if (table.value().endpoints().size() + reports.size() > Limits.ENDPOINTS_PER_SERVICE) {
                List<Endpoint> known = table.value().endpoints();
                Set<Address> joining = crowded.computeIfAbsent(report.service(), service -> new HashSet<>());
                if (Collections.binarySearch(Lists.transform(known, Endpoint::address), report.address()) < 0
                        && joining.add(report.address())
                        && known.size() + joining.size() > Limits.ENDPOINTS_PER_SERVICE) {
                    throw new OverLimitException(
                            report.address() + " would give " + report.service() + " more than the limit of "
                                    + Limits.ENDPOINTS_PER_SERVICE + " endpoints; split the service");
                }
            }
        }
    }
}
