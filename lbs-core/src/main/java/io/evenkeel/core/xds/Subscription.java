package io.evenkeel.core.xds;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.ImmutableSetMultimap;
import com.google.common.collect.SetMultimap;
import com.google.common.collect.Sets;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.control.routing.Selector;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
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

    /** Most subscriptions have none, and share this. */
    private static final SetMultimap<String, String> NO_SHARDS = ImmutableSetMultimap.of();

    private final ResourceType type;
    private final Client client;
    private final Progress progress = new Progress();
    private final Map<String, Slot> slots = new HashMap<>(2);
    /** Every stale slot, and some that were dropped since. */
    private final List<Slot> stale = new ArrayList<>(1);
    /** By service, the names with labels that are subscribed to, or that the wildcard stands for. */
    private SetMultimap<String, String> shards = NO_SHARDS;

    private int nameCount;
    private long standing = Request.NO_WISHES;
    private boolean wildcard;
    /** A new wildcard is answered even when it matches nothing: Envoy does not start until then. */
    private boolean wildcardOwed;

    private boolean weightsPaused;

    private long nonce;
    private boolean unanswered;
    /** It stands until no slot is refused: accepting other names says nothing about those. */
    private @Nullable String refusal;

    private int refusedSlots;

    /** All that is known of one name. It exists while the client asks for the name, holds it, or may be due it. */
    private static final class Slot {
        final String name;
        /** Asked for by name, and not only by the wildcard. */
        boolean named;

        boolean stale;
        /** It gets an answer even if that tells the client nothing new. */
        boolean owed;
        /** False for what the client kept from an earlier stream. */
        boolean sentHere;
        /** Whether the client has a resource of this name. The digests are of that. */
        boolean held;

        long digest;
        long outline;
        /** The nonce of the last response that carried it. */
        long sentIn;
        /** The catalog's revision when it was last brought up to date. */
        long currentAt;
        /** The previous {@link #currentAt}, which stands while its response is unanswered. */
        long earlierAt;
        /** Whether the client refused it, and has accepted no later version. */
        boolean refused;

        Slot(String name) {
            this.name = name;
        }

        void hold(long digest, long outline, boolean sentHere) {
            held = true;
            this.digest = digest;
            this.outline = outline;
            this.sentHere = sentHere;
        }
    }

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

    Progress progress() {
        return progress;
    }

    /** A copy. */
    List<String> names() {
        return slots.values().stream()
                .filter(slot -> slot.named)
                .map(slot -> slot.name)
                .toList();
    }

    int nameCount() {
        return nameCount;
    }

    boolean hasName(String name) {
        Slot slot = slots.get(name);
        return slot != null && slot.named;
    }

    /** The {@link Request#wishes} of a request that would change nothing. */
    long standing() {
        return standing;
    }

    void stand(long wishes) {
        standing = wishes;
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
            Slot slot = slots.computeIfAbsent(name, Slot::new);
            nameCount += slot.named ? 0 : 1;
            slot.named = true;
            index(name);
            owe(name);
        }
    }

    void unsubscribe(String name) {
        if (name.equals(WILDCARD) && type.isRoot()) {
            wildcard = false;
            wildcardOwed = false;
            List.copyOf(slots.values()).stream().filter(slot -> !slot.named).forEach(this::drop);
            return;
        }
        Slot slot = slots.get(name);
        if (slot == null || !slot.named) {
            return;
        }
        slot.named = false;
        nameCount--;
        if (!wildcardCovers(name)) {
            if (!shards.isEmpty() && (type != ResourceType.CLUSTER || !client.wants(name))) {
                shards.remove(Selector.serviceOf(name), name);
            }
            drop(slot);
        }
    }

    /** Has the name answered, changed or not. */
    void owe(String name) {
        makeStale(slots.computeIfAbsent(name, Slot::new)).owed = true;
    }

    /** Notes a resource that the client kept from an earlier stream. */
    void holds(String name, long digest) {
        if (hasName(name) || wildcard) {
            Slot slot = makeStale(slots.computeIfAbsent(name, Slot::new));
            slot.hold(digest, digest, false);
            slot.owed = false;
        }
    }

    boolean wasSentHere(String name) {
        Slot slot = slots.get(name);
        return slot != null && slot.sentHere;
    }

    /** Whether any subscribed name is of this service. */
    boolean follows(String service) {
        return hasName(service) || shards.containsKey(service);
    }

    /** Walks the shorter list, since a restore reshapes every service and a stream follows few. */
    void changed(Set<String> services) {
        if ((wildcard && type == ResourceType.CLUSTER) || services.size() <= slots.size()) {
            services.forEach(this::changed);
        } else {
            slots.values().stream()
                    .filter(slot -> slot.named && services.contains(Selector.serviceOf(slot.name)))
                    .forEach(this::makeStale);
        }
    }

    void changed(String service) {
        touch(service);
        if (shards.containsKey(service)) {
            shards.get(service).forEach(this::touch);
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
    boolean answered(long answers, @Nullable String reason) {
        if (!unanswered || answers != nonce) {
            return false;
        }
        unanswered = false;
        if (reason != null || refusedSlots > 0) {
            slots.values().stream()
                    .filter(slot -> slot.sentIn == nonce)
                    .forEach(slot -> setRefused(slot, reason != null));
        }
        if (reason != null) {
            refusal = reason;
        } else if (refusedSlots == 0) {
            refusal = null;
            progress.accept();
        }
        return true;
    }

    /** Whether the client has the endpoints of the service's table of this revision, or of a later one. */
    boolean hasAccepted(String service, long revision, Catalog catalog) {
        if (catalog.version().revision() < revision) {
            return false;
        }
        List<Slot> named = Stream.concat(Stream.of(service), shards.get(service).stream())
                .filter(this::hasName)
                .map(name -> Objects.requireNonNull(slots.get(name)))
                .toList();
        // The version alone may be that of another service's later table, which overtook the news of this one.
        if (progress.hasAccepted(revision, catalog)
                && named.stream().allMatch(slot -> !slot.refused && answeredAt(slot) >= revision)) {
            return true;
        }
        // A client is sent nothing when its own assignment is the same, so its version stays where it was.
        return !unanswered && named.stream().allMatch(slot -> hasCurrentEndpoints(slot, catalog));
    }

    private long answeredAt(Slot slot) {
        return unanswered && slot.sentIn == nonce ? slot.earlierAt : slot.currentAt;
    }

    private boolean hasCurrentEndpoints(Slot slot, Catalog catalog) {
        Resource current = catalog.find(type, slot.name, client);
        return current == null
                ? !slot.held && refusal == null
                : slot.held && !slot.refused && (current.digest() == slot.digest || current.outline() == slot.outline);
    }

    /** Whether there may be news, and the client may have it now. */
    boolean mayAnswer(Catalog catalog) {
        return !unanswered
                && (!stale.isEmpty() || wildcardOwed)
                && !progress.isAheadOf(catalog)
                && !couldDeleteTooSoon(catalog)
                && !couldDeleteUnknown(catalog);
    }

    /** Call only if {@link #mayAnswer}. The caller must send what it has to, and then call {@link #sent}. */
    Difference difference(Catalog catalog) {
        if (wildcardOwed) {
            changed(catalog.names());
        }
        if (progress.isFromAnotherStore(catalog)) {
            slots.values().forEach(slot -> slot.currentAt = 0);
        }
        List<Resource> changed = new ArrayList<>(stale.size());
        List<String> missing = new ArrayList<>();
        boolean deletes = false;
        int kept = 0;
        for (int i = 0; i < stale.size(); i++) {
            Slot slot = stale.get(i);
            if (!slot.stale) {
                continue;
            }
            Resource resource = slot.named || wildcardCovers(slot.name) ? catalog.find(type, slot.name, client) : null;
            slot.stale = isHeldBack(slot, resource, catalog);
            if (!slot.stale) {
                slot.earlierAt = slot.currentAt;
                slot.currentAt = Math.max(
                        catalog.version().revision(),
                        resource == null ? 0 : resource.version().revision());
            }
            if (slot.stale) {
                stale.set(kept++, slot);
            } else if (resource == null) {
                if (slot.held || slot.owed) {
                    missing.add(slot.name);
                }
                deletes |= slot.held;
                slot.held = false;
                setRefused(slot, false);
                slot.sentHere = false;
                if (!slot.named) {
                    slots.remove(slot.name);
                }
            } else if (slot.owed || !slot.held || resource.digest() != slot.digest) {
                changed.add(resource);
                slot.hold(resource.digest(), resource.outline(), true);
            }
            slot.owed &= slot.stale;
        }
        (kept == 0 ? stale : stale.subList(kept, stale.size())).clear();
        Difference difference = new Difference(changed, missing, deletes, wildcardOwed);
        wildcardOwed = false;
        return difference;
    }

    /** Whether a change has to wait: a removal until it is certain, or new weights until their pause ends. */
    private boolean isHeldBack(Slot slot, @Nullable Resource resource, Catalog catalog) {
        if (resource == null) {
            return catalog.isUnknown(slot.name) || (slot.held && catalog.young() && !type.isRoot());
        }
        return weightsPaused
                && !slot.owed
                && slot.held
                && resource.digest() != slot.digest
                && resource.outline() == slot.outline;
    }

    /** Every subscribed resource that exists. */
    List<Resource> everything(Catalog catalog) {
        List<Resource> resources = new ArrayList<>();
        Set<String> names = new HashSet<>(names());
        for (String name :
                wildcard ? Sets.union(names, Objects.requireNonNullElse(client.wanted(), catalog.names())) : names) {
            Resource resource = names.contains(name) || wildcardCovers(name) ? catalog.find(type, name, client) : null;
            if (resource != null) {
                resources.add(resource);
            }
        }
        return resources;
    }

    /** Records a response, and returns its version. */
    Version sent(long nonce, List<Resource> resources, boolean deletes, Catalog catalog) {
        Version newest = null;
        for (Resource resource : resources) {
            newest = newest == null ? resource.version() : newest.orLater(resource.version());
            Slot slot = slots.get(resource.name());
            if (slot != null) {
                slot.sentIn = nonce;
            }
        }
        if (deletes) {
            newest = newest == null ? catalog.version() : newest.orLater(catalog.version());
        }
        this.nonce = nonce;
        unanswered = true;
        return progress.sent(newest, catalog);
    }

    ClientStatus.Holding status() {
        return new ClientStatus.Holding(
                type,
                wildcard,
                names().stream().map(InvalidValueException::printable).sorted().toList(),
                Objects.toString(progress.accepted(), null),
                unanswered,
                refusal);
    }

    private void touch(String name) {
        Slot slot = slots.get(name);
        if (slot != null && slot.named) {
            makeStale(slot);
        } else if (wildcardCovers(name)) {
            makeStale(slots.computeIfAbsent(name, Slot::new));
        }
    }

    @CanIgnoreReturnValue
    private Slot makeStale(Slot slot) {
        if (!slot.stale) {
            slot.stale = true;
            stale.add(slot);
        }
        return slot;
    }

    private void setRefused(Slot slot, boolean refused) {
        if (slot.refused != refused) {
            slot.refused = refused;
            refusedSlots += refused ? 1 : -1;
            refusal = refusedSlots == 0 ? null : refusal;
        }
    }

    private void drop(Slot slot) {
        setRefused(slot, false);
        slots.remove(slot.name);
        slot.stale = false;
        // Not each time, which would be quadratic; but a client that never answers must not grow the list.
        if (stale.size() > 2 * slots.size()) {
            stale.removeIf(listed -> !listed.stale);
        }
    }

    private void index(String name) {
        String service = Selector.serviceOf(name);
        if (!service.equals(name)) {
            shards = shards.isEmpty() ? HashMultimap.create() : shards;
            shards.put(service, name);
        }
    }

    /** A wildcard never covers listeners: ours are for gRPC, and Envoy would refuse them. */
    private boolean wildcardCovers(String name) {
        return wildcard && type == ResourceType.CLUSTER && client.wants(name);
    }

    /**
     * After a store is wiped or replaced, services come back one by one as they report. A client from the old store
     * keeps its clusters and listeners meanwhile, since an answer would delete those that are not back yet.
     */
    private boolean couldDeleteTooSoon(Catalog catalog) {
        if (!catalog.young() || !progress.isFromAnotherStore(catalog)) {
            return false;
        }
        return type.isRoot() && (wildcard || !names().stream().allMatch(catalog::has));
    }

    /** A state-of-the-world answer deletes what it leaves out, and the client may have read a table that we cannot. */
    private boolean couldDeleteUnknown(Catalog catalog) {
        if (!progress.hasKeptSet() || !type.isRoot() || catalog.unknown().isEmpty()) {
            return false;
        }
        Set<String> covered = wildcard && type == ResourceType.CLUSTER
                ? Objects.requireNonNullElse(client.wanted(), catalog.unknown())
                : Set.of();
        return Stream.concat(names().stream(), covered.stream()).anyMatch(catalog::isUnknown);
    }
}
