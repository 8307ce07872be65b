package io.evenkeel.core.xds;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.ImmutableSetMultimap;
import com.google.common.collect.SetMultimap;
import com.google.errorprone.annotations.CanIgnoreReturnValue;
import com.google.protobuf.StringValue;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Limits;
import io.evenkeel.control.routing.Selector;
import io.evenkeel.proto.v1.ClientStatus;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one client wants of one resource type, and what it holds. Both protocol variants come down to this; they differ
 * in how a request states what it wants and how a response states the difference. Guarded by its stream's lock.
 *
 * <p>At most one response is unanswered. Changes meanwhile only mark names as stale, which bounds memory and lets a slow
 * client skip versions. A refused resource counts as sent, so it goes out again only once it has changed.
 */
final class Subscription {
    static final String WILDCARD = "*";
    static final int MAX_NAMES = Limits.SERVICES;
    static final int MAX_NAME_LENGTH = 1024;

    /** Assignments beyond this wait for the next response, unless one is larger by itself. gRPC refuses 4 MiB. */
    static final int RESPONSE_BYTES = 1 << 20;

    /** Likewise beyond this many, changed or not. The other streams of a thread wait while it looks at them. */
    static final int NAMES_AT_A_TIME = 2_000;

    /** Most subscriptions have none, and share this. */
    private static final SetMultimap<String, String> NO_SHARDS = ImmutableSetMultimap.of();

    private final ResourceType type;
    private final ClientNode client;
    private final AssignmentListener listener;
    private final AckState acks = new AckState();
    private final Map<String, ResourceState> resources = new HashMap<>(2);
    /** Those that are stale, and some that were dropped since. */
    private final List<ResourceState> stale = new ArrayList<>(1);
    /** By service, the names with labels that are subscribed to, or that the wildcard stands for. */
    private SetMultimap<String, String> shards = NO_SHARDS;

    private int nameCount;
    private long namesDigest = SkimmedRequest.NO_NAMES;
    private boolean wildcard;
    private boolean everNamed;
    /** A new wildcard is answered even when it matches nothing: Envoy does not start until then. */
    private boolean mustAnswerWildcard;

    private boolean weightsPaused;

    /**
     * The difference between what the client holds and what it should.
     *
     * @param missing names that it asked for or holds, and that do not exist
     * @param deletes whether it holds any of those
     * @param answersWildcard whether it waits for a first answer to its wildcard
     * @param partial whether there are names left to look at
     */
    record Difference(
            List<EncodedResource> changed,
            List<String> missing,
            boolean deletes,
            boolean answersWildcard,
            boolean partial) {}

    /** Is told which assignments the client asks for. */
    interface AssignmentListener {
        void subscribed(String name);

        /** With {@code lastOfService}, the client now asks for no name of that service. */
        void unsubscribed(String name, boolean lastOfService);
    }

    Subscription(ResourceType type, ClientNode client, AssignmentListener listener) {
        this.type = type;
        this.client = client;
        this.listener = listener;
        if (client.wanted() != null && type == ResourceType.CLUSTER) {
            client.wanted().forEach(this::index);
        }
    }

    ResourceType type() {
        return type;
    }

    AckState acks() {
        return acks;
    }

    /** A copy. */
    List<String> names() {
        return resources.values().stream()
                .filter(state -> state.named)
                .map(state -> state.name)
                .toList();
    }

    /** How many resources it keeps track of, or will once its wildcard is answered. */
    int size(@Nullable Catalog catalog) {
        if (catalog == null || !mustAnswerWildcard || type != ResourceType.CLUSTER) {
            return resources.size();
        }
        return Math.max(
                resources.size(),
                Objects.requireNonNullElse(client.wanted(), catalog.names()).size());
    }

    int nameCount() {
        return nameCount;
    }

    boolean hasName(String name) {
        ResourceState state = resources.get(name);
        return state != null && state.named;
    }

    /** The {@link SkimmedRequest#namesDigest} of a request that would change nothing. */
    long namesDigest() {
        return namesDigest;
    }

    void setNamesDigest(long digest) {
        namesDigest = digest;
    }

    boolean isWildcard() {
        return wildcard;
    }

    /** Notes whether a request lists any name, and returns whether any has. */
    boolean noteNames(boolean any) {
        everNamed |= any;
        return everNamed;
    }

    void subscribe(String name) {
        if (name.equals(WILDCARD) && type.isRoot()) {
            wildcard = true;
            mustAnswerWildcard = true;
            return;
        }
        if (!hasName(name)) {
            add(XdsStream.TEXTS.intern(name));
        }
        requireAnswer(name);
    }

    void unsubscribe(String name) {
        if (name.equals(WILDCARD) && type.isRoot()) {
            wildcard = false;
            mustAnswerWildcard = false;
            List.copyOf(resources.values()).stream()
                    .filter(state -> !state.named)
                    .forEach(this::drop);
            return;
        }
        ResourceState state = resources.get(name);
        if (state == null || !state.named) {
            return;
        }
        state.named = false;
        nameCount--;
        if (!wildcardCovers(name)) {
            if (!shards.isEmpty() && (type != ResourceType.CLUSTER || !client.wants(name))) {
                shards.remove(Selector.serviceOf(name), name);
            }
            drop(state);
        }
        if (type == ResourceType.ASSIGNMENT) {
            listener.unsubscribed(name, !follows(Selector.serviceOf(name)));
        }
    }

    /** Has the name answered, changed or not. */
    void requireAnswer(String name) {
        makeStale(resources.computeIfAbsent(name, ResourceState::new)).mustAnswer = true;
    }

    /** Notes a resource that the client kept from an earlier stream. */
    void holds(String name, long digest) {
        if (hasName(name) || wildcard) {
            makeStale(resources.computeIfAbsent(name, ResourceState::new)).keptFromEarlierStream(digest);
        }
    }

    boolean wasSentHere(String name) {
        ResourceState state = resources.get(name);
        return state != null && state.wasSentHere();
    }

    /** Whether any subscribed name is of this service. */
    private boolean follows(String service) {
        return hasName(service) || shards.containsKey(service);
    }

    /** Walks the shorter list, since a restore reshapes every service and a stream follows few. */
    void changed(Set<String> services) {
        if ((wildcard && type == ResourceType.CLUSTER) || services.size() <= resources.size()) {
            services.forEach(this::changed);
        } else {
            resources.values().stream()
                    .filter(state -> state.named && services.contains(Selector.serviceOf(state.name)))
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

    boolean answered(long nonce, @Nullable String refusal) {
        return acks.answered(nonce, refusal, resources.values());
    }

    /** Whether the client has the endpoints of the service's table of this revision, or of a later one. */
    boolean hasAccepted(String service, long revision, Catalog catalog) {
        if (catalog.version().revision() < revision) {
            return false;
        }
        List<ResourceState> named = Stream.concat(Stream.of(service), shards.get(service).stream())
                .filter(this::hasName)
                .map(name -> Objects.requireNonNull(resources.get(name)))
                .toList();
        // The version alone may be that of another service's later table, which overtook the news of this one.
        if (acks.hasAccepted(revision, catalog)
                && named.stream().allMatch(state -> !state.refused && state.answeredAt(acks) >= revision)) {
            return true;
        }
        // A client is sent nothing when its own assignment is the same, so its version stays where it was.
        return !acks.isUnanswered() && named.stream().allMatch(state -> hasCurrentEndpoints(state, catalog));
    }

    private boolean hasCurrentEndpoints(ResourceState state, Catalog catalog) {
        EncodedResource current = catalog.find(type, state.name, client);
        return current == null
                ? !state.isHeld() && acks.refusal() == null
                : !state.refused && (state.holds(current) || state.differsOnlyInWeights(current));
    }

    /** Whether there may be news, and the client may have it now. */
    boolean mayAnswer(Catalog catalog) {
        return !acks.isUnanswered()
                && (!stale.isEmpty() || mustAnswerWildcard)
                && !acks.isAheadOf(catalog)
                && !couldDeleteWhatExists(catalog);
    }

    /**
     * Call only if {@link #mayAnswer}. The caller must send what it has to, and then call {@link #sent}.
     *
     * <p>An assignment is emptied before it is removed. State-of-the-world cannot remove one, and Envoy keeps its endpoints
     * when delta does.
     */
    Difference difference(Catalog catalog) {
        if (mustAnswerWildcard) {
            changed(catalog.names());
        }
        if (acks.isFromAnotherStore(catalog)) {
            resources.values().forEach(ResourceState::forgetRevision);
        }
        List<EncodedResource> changed = new ArrayList<>(stale.size());
        List<String> missing = new ArrayList<>();
        boolean deletes = false;
        long bytes = 0;
        int looked = 0;
        boolean partial = false;
        for (ResourceState state : stale) {
            EncodedResource resource = state.stale && (state.named || wildcardCovers(state.name))
                    ? catalog.find(type, state.name, client)
                    : null;
            if (!state.stale || isHeldBack(state, resource, catalog)) {
                continue;
            }
            EncodedResource news = resource == null
                    ? emptied(state, catalog)
                    : state.mustAnswer || !state.holds(resource) ? resource : null;
            bytes += news == null ? 0 : news.size();
            partial = type == ResourceType.ASSIGNMENT
                    && (++looked > NAMES_AT_A_TIME || (bytes > RESPONSE_BYTES && !changed.isEmpty()));
            if (partial) {
                break;
            }
            if (news != null) {
                changed.add(news);
                state.sent(news);
            }
            if (resource == null && news != null) {
                // The name stays stale, so that its removal follows once this is answered.
                continue;
            }
            if (resource == null) {
                if (state.isHeld() || state.mustAnswer) {
                    missing.add(state.name);
                }
                deletes |= state.isHeld();
                delete(state);
            }
            state.upToDateAt(Math.max(
                    catalog.version().revision(),
                    resource == null ? 0 : resource.version().revision()));
        }
        stale.removeIf(state -> !state.stale);
        Difference difference = new Difference(changed, missing, deletes, mustAnswerWildcard, partial);
        mustAnswerWildcard = false;
        return difference;
    }

    /** What a client is sent before an assignment that it holds is removed; null if it has that already. */
    private @Nullable EncodedResource emptied(ResourceState state, Catalog catalog) {
        if (type != ResourceType.ASSIGNMENT || !state.isHeld()) {
            return null;
        }
        EncodedResource empty =
                EncodedResource.of(state.name, catalog.version(), Assignments.empty(state.name, client.kind()));
        return state.holds(empty) ? null : empty;
    }

    /** Whether a change has to wait: a removal until it is certain, or new weights until their pause ends. */
    private boolean isHeldBack(ResourceState state, @Nullable EncodedResource resource, Catalog catalog) {
        if (resource == null) {
            boolean mayBeOfAnotherStore = state.isHeld() && !state.wasSentHere();
            return catalog.isUnknown(state.name) || (mayBeOfAnotherStore && catalog.inGracePeriod() && !type.isRoot());
        }
        return weightsPaused && !state.mustAnswer && state.differsOnlyInWeights(resource);
    }

    /** Every subscribed resource that exists. */
    List<EncodedResource> everything(Catalog catalog) {
        Set<String> names = new HashSet<>(names());
        if (wildcard) {
            names.addAll(Objects.requireNonNullElse(client.wanted(), catalog.names()));
        }
        return names.stream()
                .filter(name -> hasName(name) || wildcardCovers(name))
                .flatMap(name -> Stream.ofNullable(catalog.find(type, name, client)))
                .toList();
    }

    /** Records a response, and returns its version. */
    XdsVersion sent(long nonce, List<EncodedResource> carried, boolean deletes, Catalog catalog) {
        XdsVersion newest = null;
        for (EncodedResource resource : carried) {
            newest = newest == null ? resource.version() : newest.orLater(resource.version());
            ResourceState state = resources.get(resource.name());
            if (state != null) {
                state.sentIn = nonce;
            }
        }
        if (deletes) {
            newest = newest == null ? catalog.version() : newest.orLater(catalog.version());
        }
        return acks.sent(nonce, newest, catalog);
    }

    /** Gives each resource that the client has refused, with its reason. */
    void refusals(BiConsumer<String, String> listener) {
        String reason = acks.refusal();
        if (reason != null) {
            Refusals.blamed(reason, resources).forEach(name -> listener.accept(name, reason));
        }
    }

    ClientStatus.Holding status(int maxNames) {
        ClientStatus.Holding.Builder holding = ClientStatus.Holding.newBuilder()
                .setType(type.name())
                .setWildcard(wildcard)
                .setPending(acks.isUnanswered())
                .setNameCount(nameCount);
        names().stream()
                .map(InvalidValueException::printable)
                .sorted()
                .limit(maxNames)
                .forEach(holding::addNames);
        Optional.ofNullable(acks.accepted())
                .map(XdsVersion::toString)
                .map(StringValue::of)
                .ifPresent(holding::setVersion);
        Optional.ofNullable(acks.refusal()).map(StringValue::of).ifPresent(holding::setRefusal);
        return holding.build();
    }

    private void add(String name) {
        if (name.length() > MAX_NAME_LENGTH) {
            throw new InvalidValueException("resource_names", name, "at most " + MAX_NAME_LENGTH + " characters");
        }
        if (nameCount >= MAX_NAMES) {
            throw new InvalidValueException(
                    "resource_names", name, "at most " + MAX_NAMES + " names of a type on one stream");
        }
        resources.computeIfAbsent(name, ResourceState::new).named = true;
        nameCount++;
        index(name);
        if (type == ResourceType.ASSIGNMENT) {
            listener.subscribed(name);
        }
    }

    private void delete(ResourceState state) {
        state.deleted();
        acks.setRefused(state, false);
        if (!state.named) {
            resources.remove(state.name);
        }
    }

    private void touch(String name) {
        ResourceState state = resources.get(name);
        if (state != null && state.named) {
            makeStale(state);
        } else if (wildcardCovers(name)) {
            makeStale(resources.computeIfAbsent(name, ResourceState::new));
        }
    }

    @CanIgnoreReturnValue
    private ResourceState makeStale(ResourceState state) {
        if (!state.stale) {
            state.stale = true;
            stale.add(state);
        }
        return state;
    }

    private void drop(ResourceState state) {
        acks.setRefused(state, false);
        resources.remove(state.name);
        state.stale = false;
        // Not each time, which would be quadratic; but a client that never answers must not grow the list.
        if (stale.size() > 2 * resources.size()) {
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
     * An answer about clusters or listeners deletes what the client brought from another stream and the catalog lacks. So it
     * waits while any of those may exist after all: services come back one by one to a store that was wiped or replaced, and
     * the client may have read a table that this worker cannot.
     */
    private boolean couldDeleteWhatExists(Catalog catalog) {
        if (!type.isRoot()) {
            return false;
        }
        if (catalog.inGracePeriod() && acks.isFromAnotherStore(catalog)) {
            return wildcard || !names().stream().allMatch(catalog::has);
        }
        return acks.hasKeptSet()
                && catalog.unknown().stream().anyMatch(service -> follows(service) || wildcardCovers(service));
    }
}
