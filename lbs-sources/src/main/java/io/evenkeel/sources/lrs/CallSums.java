package io.evenkeel.sources.lrs;

import io.evenkeel.api.Calls;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Load;
import io.evenkeel.proto.v1.CalledEndpoint;
import io.evenkeel.proto.v1.ClientCalls;
import io.evenkeel.proto.v1.ServiceCalls;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * The sum of some reports on one service. Its size does not depend on the number of clients. Requests that are open or waiting
 * are multiplied by the seconds that they stand for, so that they can be added. Not thread-safe.
 */
final class CallSums {
    private static final int MAX_IGNORED = 3;

    /** By address, as clients wrote it. */
    final Map<String, EndpointSums> endpoints = new HashMap<>();

    final Set<String> ignored = new TreeSet<>();
    double clientSeconds;
    double longestSeconds;

    /** Whether some clients count by bands of endpoints, and so are left out. */
    boolean banded;

    static final class EndpointSums {
        /** More are merged into {@linkplain Calls#grouped groups}. */
        private static final int MAX_CLIENTS = 8;

        final List<Calls> clients = new ArrayList<>(2);
        double openSeconds;
        private boolean grouped;

        void add(Calls calls) {
            Calls next = grouped ? calls.grouped() : calls;
            for (int i = 0; i < clients.size(); i++) {
                if (clients.get(i).client() == next.client()) {
                    clients.set(i, clients.get(i).plus(next));
                    return;
                }
            }
            clients.add(next);
            if (clients.size() > MAX_CLIENTS) {
                grouped = true;
                List<Calls> apart = List.copyOf(clients);
                clients.clear();
                apart.forEach(this::add);
            }
        }
    }

    void cover(double seconds, double longest) {
        clientSeconds += seconds;
        longestSeconds = Math.max(longestSeconds, longest);
    }

    void ignore(String caller) {
        if (ignored.size() < MAX_IGNORED) {
            ignored.add(caller);
        }
    }

    /** Leaves out addresses beyond what a service can have. */
    void add(String address, double openSeconds, Calls calls) {
        if (endpoints.size() < Limits.ENDPOINTS_PER_SERVICE || endpoints.containsKey(address)) {
            EndpointSums sums = endpoints.computeIfAbsent(address, first -> new EndpointSums());
            sums.openSeconds += openSeconds;
            sums.add(calls);
        }
    }

    void add(ServiceCalls more) {
        cover(count(more.getClientSeconds()), count(more.getLongestSeconds()));
        banded |= more.getBanded();
        more.getIgnoredList().forEach(this::ignore);
        for (CalledEndpoint endpoint : more.getEndpointsList()) {
            double open = count(endpoint.getOpenSeconds()) / endpoint.getClientsCount();
            for (ClientCalls calls : endpoint.getClientsList()) {
                add(
                        endpoint.getAddress(),
                        open,
                        new Calls(
                                calls.getClient(),
                                count(calls.getAnswered()),
                                count(calls.getFailed()),
                                count(calls.getExcused()),
                                count(calls.getWaitingSeconds()),
                                Math.copySign(count(Math.abs(calls.getGrowth())), calls.getGrowth()),
                                count(calls.getLastingSeconds())));
            }
        }
    }

    ServiceCalls.Builder toProto() {
        ServiceCalls.Builder service = ServiceCalls.newBuilder()
                .setClientSeconds((float) clientSeconds)
                .setLongestSeconds((float) longestSeconds)
                .setBanded(banded)
                .addAllIgnored(ignored);
        endpoints.forEach((address, sums) -> {
            CalledEndpoint.Builder endpoint =
                    CalledEndpoint.newBuilder().setAddress(address).setOpenSeconds((float) sums.openSeconds);
            sums.clients.forEach(calls -> endpoint.addClients(ClientCalls.newBuilder()
                    .setClient(calls.client())
                    .setAnswered((float) calls.answered())
                    .setFailed((float) calls.failed())
                    .setExcused((float) calls.excused())
                    .setWaitingSeconds((float) calls.waiting())
                    .setGrowth((float) calls.growth())
                    .setLastingSeconds((float) calls.lasting())));
            service.addEndpoints(endpoint);
        });
        return service;
    }

    /** Whatever another process sent, the law gets a finite number that is not negative. */
    static double count(double figure) {
        return figure > 0 ? Math.min(figure, Load.MAX_FIGURE) : 0;
    }
}
