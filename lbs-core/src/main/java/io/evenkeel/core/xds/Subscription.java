package io.evenkeel.core.xds;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.core.routing.Selector;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one client wants of one resource type, and what it holds. Both protocol variants come down to this; they differ
 * in how a request states the wish and how a response states the difference. Guarded by its stream's lock.
 *
 * <p>At most one response is unanswered. Changes meanwhile only mark names as stale, which bounds memory and lets a slow
 * client skip versions. A refused resource counts as sent, so it goes out again only once it has changed.
 */
final class Subscription {
    static final String WILDCARD = "*";

    private final ResourceType type;
    private final Client client;
    private final Set<String> names = new HashSet<>();
    private final Map<String, Sent> sent = new HashMap<>();
    private final Set<String> stale = new HashSet<>();
    /** By service, the names with labels that are subscribed to, or that the wildcard stands for. */
    private final SetMultimap<String, String> shards = HashMultimap.create(0, 1);
    /** Names that get an answer even if it tells the client nothing new. */
    private final Set<String> owed = new HashSet<>();

    private boolean wildcard;
    /** A new wildcard is answered even when it matches nothing: Envoy does not start until then. */
    private boolean wildcardOwed;

    private boolean weightsPaused;
    /** Whether {@link #version} is the client's word, from another stream. */
    private boolean resuming;

    private @Nullable Version version;
    private @Nullable String unansweredNonce;
    private @Nullable Version acknowledged;
    private @Nullable String refusal;

    /** {@code here} is false for what the client kept from an earlier stream. */
    private record Sent(String digest, String outline, boolean here) {}

    /**
     * The difference between what the client holds and what it should.
     *
     * @param missing names that it asked for or holds, and that do not exist
     * @param deletes whether it holds any of those
     * @param answersWildcard whether it waits for a first answer to its wildcard
     */
    record Difference(List<Resource> changed, List<String> missing, boolean deletes, boolean answersWildcard) {}

    Subscription(ResourceType type, Client client) {
        this.type = type;
        this.client = client;
        if (client.wanted() != null && type == ResourceType.CLUSTER) {
            client.wanted().forEach(this::index);
        }
    }

    ResourceType type() {
        return type;
    }

    Set<String> names() {
        return names;
    }

    boolean isRefusing() {
        return refusal != null;
    }

    boolean isWildcard() {
        return wildcard;
    }

    void subscribe(String name) {
        if (name.equals(WILDCARD) && type.isRoot()) {
            wildcard = true;
            wildcardOwed = true;
        } else {
            names.add(name);
            index(name);
            owe(name);
        }
    }

    void unsubscribe(String name) {
        if (name.equals(WILDCARD) && type.isRoot()) {
            wildcard = false;
            wildcardOwed = false;
            sent.keySet().retainAll(names);
            stale.retainAll(names);
            owed.retainAll(names);
        } else if (names.remove(name) && !covers(name)) {
            if (type != ResourceType.CLUSTER || !client.wants(name)) {
                shards.remove(Selector.serviceOf(name), name);
            }
            sent.remove(name);
            stale.remove(name);
            owed.remove(name);
        }
    }

    /** Has the name answered, changed or not. */
    void owe(String name) {
        stale.add(name);
        owed.add(name);
    }

    /** Notes a resource that the client kept from an earlier stream. */
    void holds(String name, String digest) {
        if (names.contains(name) || wildcard) {
            sent.put(name, new Sent(digest, digest, false));
            stale.add(name);
            owed.remove(name);
        }
    }

    /** Notes a version that the client kept from an earlier stream. */
    void resumesFrom(Version held) {
        version = version == null ? held : version.orLater(held);
        resuming = true;
    }

    boolean wasSentHere(String name) {
        Sent held = sent.get(name);
        return held != null && held.here();
    }

    /** Whether any subscribed name is of this service. */
    boolean follows(String service) {
        return names.contains(service) || shards.containsKey(service);
    }

    void changed(String service) {
        if (covers(service)) {
            stale.add(service);
        }
        if (shards.containsKey(service)) {
            shards.get(service).stream().filter(this::covers).forEach(stale::add);
        }
    }

    /** Holds back changes of weights alone, or lets them through again. */
    void pauseWeights(boolean paused) {
        weightsPaused = paused;
    }

    boolean weightsPaused() {
        return weightsPaused;
    }

    /** Takes an ACK or, with a reason, a NACK. Returns false if the nonce is not that of the unanswered response. */
    boolean answered(String nonce, @Nullable String reason) {
        if (!nonce.equals(unansweredNonce)) {
            return false;
        }
        unansweredNonce = null;
        refusal = reason;
        acknowledged = reason == null ? version : acknowledged;
        return true;
    }

    /** Whether the client has seen tables that this worker has not. Nothing is sent until it has. */
    boolean isAheadOf(Catalog catalog) {
        return resuming && version != null && catalog.isBehind(version);
    }

    /** Forgets a version that the store has lost, as when it was restored from a backup. */
    void rewind(long storeRevision) {
        if (resuming && version != null && version.revision() > storeRevision) {
            version = null;
        }
    }

    /** Empty if nothing may be sent now. Otherwise the caller must send what it has to, and then call {@link #sent}. */
    Optional<Difference> difference(Catalog catalog) {
        if (unansweredNonce != null
                || (stale.isEmpty() && !wildcardOwed)
                || isAheadOf(catalog)
                || couldDeleteTooSoon(catalog)) {
            return Optional.empty();
        }
        if (wildcardOwed) {
            catalog.names().forEach(this::changed);
        }
        List<Resource> changed = new ArrayList<>();
        List<String> missing = new ArrayList<>();
        boolean deletes = false;
        for (String name : List.copyOf(stale)) {
            Resource resource = covers(name) ? catalog.find(type, name, client) : null;
            Sent held = sent.get(name);
            if (resource == null) {
                if (held != null && catalog.young() && !type.isRoot()) {
                    continue;
                }
                if (held != null || owed.contains(name)) {
                    missing.add(name);
                }
                deletes |= sent.remove(name) != null;
            } else if (held == null || owed.contains(name)) {
                changed.add(resource);
            } else if (!held.digest().equals(resource.digest())) {
                if (weightsPaused && held.outline().equals(resource.outline())) {
                    continue;
                }
                changed.add(resource);
            }
            stale.remove(name);
        }
        changed.forEach(resource -> sent.put(resource.name(), new Sent(resource.digest(), resource.outline(), true)));
        Difference difference = new Difference(changed, missing, deletes, wildcardOwed);
        owed.clear();
        wildcardOwed = false;
        return Optional.of(difference);
    }

    /** Every subscribed resource that exists. */
    List<Resource> everything(Catalog catalog) {
        List<Resource> resources = new ArrayList<>();
        for (String name :
                wildcard ? Sets.union(names, Objects.requireNonNullElse(client.wanted(), catalog.names())) : names) {
            Resource resource = covers(name) ? catalog.find(type, name, client) : null;
            if (resource != null) {
                resources.add(resource);
            }
        }
        return resources;
    }

    /**
     * Records a response, and returns its version: that of the newest table the client then holds. The catalog's own
     * version would make a client look ahead of another worker over changes that it never saw.
     */
    Version sent(String nonce, Collection<Resource> resources, boolean deletes, Catalog catalog) {
        Version next = version == null || catalog.isForeign(version)
                ? new Version(catalog.version().identity(), 0)
                : version;
        for (Resource resource : resources) {
            next = next.orLater(resource.version());
        }
        version = deletes ? next.orLater(catalog.version()) : next;
        unansweredNonce = nonce;
        resuming = false;
        return version;
    }

    ClientStatus.Holding status() {
        return new ClientStatus.Holding(
                type,
                wildcard,
                names.stream().map(InvalidValueException::printable).sorted().toList(),
                acknowledged == null ? null : acknowledged.toString(),
                unansweredNonce != null,
                refusal);
    }

    private void index(String name) {
        String service = Selector.serviceOf(name);
        if (!service.equals(name)) {
            shards.put(service, name);
        }
    }

    /** A wildcard never covers listeners: ours are for gRPC, and Envoy would refuse them. */
    private boolean covers(String name) {
        return names.contains(name) || (wildcard && type == ResourceType.CLUSTER && client.wants(name));
    }

    /**
     * After a store is wiped or replaced, services come back one by one as they report. A client from the old store
     * keeps its clusters and listeners meanwhile, since an answer would delete those that are not back yet.
     */
    private boolean couldDeleteTooSoon(Catalog catalog) {
        if (!catalog.young() || version == null || !catalog.isForeign(version)) {
            return false;
        }
        return type.isRoot() && (wildcard || !names.stream().allMatch(catalog::has));
    }
}
