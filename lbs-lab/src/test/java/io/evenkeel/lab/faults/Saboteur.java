package io.evenkeel.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.db.store.StoreKey;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.testkit.Relay;
import io.evenkeel.testkit.StoreCluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Brings faults about. */
record Saboteur(Datacenter datacenter, Ledger ledger) {
    /** Returns what mends it. */
    Runnable inflict(Fault fault) {
        if (fault.hitsStore()) {
            return inflictOnStore(fault);
        }
        if (fault.target().equals(Fault.CLIENTS)) {
            return cut(List.of(datacenter.front()), fault.kind() == Fault.Kind.SEVER);
        }
        Datacenter.Role role = datacenter.role(fault.target());
        Program program = role.server().program();
        return switch (fault.kind()) {
            case KILL -> {
                program.kill();
                yield program::restart;
            }
            case TERMINATE -> {
                assertThat(program.stop())
                        .as("the exit status of %s", role.name())
                        .isZero();
                yield program::restart;
            }
            case PAUSE -> {
                program.pause();
                yield program::resume;
            }
            case CUT -> cut(role.toStore(), false);
            case SEVER -> cut(role.toStore(), true);
            case CUT_REPORTS_TO -> cut(role.fromProxies(), false);
            case REVOKE -> revoke(role.name());
            case COMPACT_PAST -> compactPast(role);
        };
    }

    private Runnable inflictOnStore(Fault fault) {
        StoreCluster store = datacenter.store();
        int leader = store.leader();
        int follower = (leader + 1) % store.size();
        List<Integer> members = switch (fault.target()) {
            case Fault.LEADER -> List.of(leader);
            case Fault.FOLLOWER -> List.of(follower);
            default -> List.of(leader, follower);
        };
        if (fault.kind() == Fault.Kind.KILL) {
            members.forEach(store::kill);
            return () -> members.forEach(store::start);
        }
        members.forEach(store::pause);
        return () -> members.forEach(store::resume);
    }

    private static Runnable cut(List<Relay> links, boolean sever) {
        links.forEach(Relay::cut);
        return () -> {
            if (sever) {
                links.forEach(Relay::dropConnections);
            }
            links.forEach(Relay::mend);
        };
    }

    /** The worker must mend this itself, by registering again. */
    private Runnable revoke(String worker) {
        List<StoreKey> revoked = Lab.await(worker + " to be registered")
                .until(
                        () -> ledger.registrations().stream()
                                .filter(key -> Write.workerOf(key.name()).equals(worker))
                                .toList(),
                        keys -> !keys.isEmpty());
        revoked.forEach(key -> datacenter.kind().revoke(datacenter.store(), key));
        Lab.await("the registration of " + worker + " to go")
                .until(() -> revoked.stream().noneMatch(ledger.registrations()::contains));
        return () -> {};
    }

    /** The worker can learn of the deletion only by comparing what it has with the store. */
    private Runnable compactPast(Datacenter.Role worker) {
        String owner = datacenter.workers().stream()
                .filter(other -> !other.equals(worker.name()))
                .findFirst()
                .orElseThrow();
        String service = datacenter.serviceOf(owner, "doomed-" + UUID.randomUUID() + "-");
        Server proxy = datacenter.server(Datacenter.PROXIES.get(0));
        proxy.report(List.of(Map.of("service", service, "address", "127.0.0.1:1")));
        Lab.await(service + " to be served")
                .until(() -> worker.server().table(service).isPresent()
                        && proxy.table(service).isPresent());
        Runnable mend = cut(worker.toStore(), true);
        assertThat(delete("http://" + proxy.http() + "/v1/services/" + service + "?force"))
                .isEqualTo(200);
        datacenter.kind().compact(datacenter.store());
        return mend;
    }

    private static int delete(String url) {
        try {
            HttpURLConnection request =
                    (HttpURLConnection) URI.create(url).toURL().openConnection();
            request.setRequestMethod("DELETE");
            return request.getResponseCode();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
