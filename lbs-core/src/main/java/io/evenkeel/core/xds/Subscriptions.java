package io.evenkeel.core.xds;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.ObjectArrays;
import io.evenkeel.api.InvalidValueException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads one stream's requests, and keeps what they come to: who the client is, and its {@link Subscription} to each type.
 * Guarded by its stream's lock.
 */
final class Subscriptions {
    private static final int MAX_REASON_LENGTH = 1024;

    /** Is also told of each answer to a response. */
    interface RequestListener extends Subscription.AssignmentListener {
        /** {@code refusal} is null for an acknowledgement. */
        void answered(ResourceType type, @Nullable String refusal);
    }

    private final @Nullable ResourceType onlyType;
    private final String datacenter;
    private final RequestListener listener;
    /** In the order of their types. A push is bound by cache misses, and a map would add several. */
    private Subscription[] all = {};

    private @Nullable ClientNode client;

    /** {@code onlyType} is null for ADS. */
    Subscriptions(@Nullable ResourceType onlyType, String datacenter, RequestListener listener) {
        this.onlyType = onlyType;
        this.datacenter = datacenter;
        this.listener = listener;
    }

    /** Null until the client has said who it is. */
    @Nullable
    ClientNode client() {
        return client;
    }

    List<Subscription> all() {
        return Arrays.asList(all);
    }

    @Nullable
    Subscription of(ResourceType type) {
        for (Subscription subscription : all) {
            if (subscription.type() == type) {
                return subscription;
            }
        }
        return null;
    }

    /** Throws an {@link InvalidValueException} for a request that must end the stream. */
    void read(SkimmedRequest request, XdsProtocol<?> protocol) {
        for (Subscription subscription : all) {
            if (subscription.type().hasUrl(request.typeUrl())
                    && !request.refuses()
                    && subscription.namesDigest() == request.namesDigest()) {
                // It only acknowledges, and need not be parsed.
                answered(subscription, request.nonce(), null);
                return;
            }
        }
        parse(request, protocol);
    }

    /** An edited cluster stays warming in Envoy until its assignment comes again, changed or not. */
    void clustersSent(List<String> names) {
        Subscription assignments = of(ResourceType.ASSIGNMENT);
        if (assignments != null) {
            names.stream().filter(assignments::hasName).forEach(assignments::requireAnswer);
        }
    }

    void clear() {
        Subscription assignments = of(ResourceType.ASSIGNMENT);
        if (assignments != null) {
            assignments.names().forEach(name -> listener.unsubscribed(name, true));
        }
        all = new Subscription[0];
    }

    private <Q> void parse(SkimmedRequest skimmed, XdsProtocol<Q> protocol) {
        Q request = skimmed.parse(protocol.parser());
        XdsProtocol.Header header = protocol.header(request);
        if (client == null) {
            // Python and Node send their node in a stream's first request only.
            client = ClientNode.of(header.node(), onlyType == null, protocol.isDelta(), datacenter);
        }
        Optional<ResourceType> type = type(header.typeUrl());
        if (type.isEmpty()) {
            return;
        }
        Subscription subscription = of(type.get());
        boolean first = subscription == null;
        if (subscription == null) {
            subscription = new Subscription(type.get(), client, listener);
            all = ObjectArrays.concat(all, subscription);
            Arrays.sort(all, Comparator.comparing(Subscription::type));
        }
        answered(subscription, skimmed.nonce(), header.refusal() == null ? null : oneLine(header.refusal()));
        protocol.read(request, subscription, first);
        if (!protocol.isDelta()) {
            subscription.setNamesDigest(skimmed.namesDigest());
        }
        Subscription clusters = of(ResourceType.CLUSTER);
        if (first && type.get() == ResourceType.ASSIGNMENT && clusters != null) {
            // These were edited while the client was away.
            clustersSent(
                    subscription.names().stream().filter(clusters::wasSentHere).toList());
        }
    }

    private void answered(Subscription subscription, long nonce, @Nullable String refusal) {
        if (subscription.answered(nonce, refusal)) {
            listener.answered(subscription.type(), refusal);
        }
    }

    /** Empty for a type that we do not serve. An ADS client may ask for any, and then waits as for a missing name. */
    private Optional<ResourceType> type(String url) {
        if (onlyType == null && url.isEmpty()) {
            throw new InvalidValueException("type_url", url, "a resource type in every ADS request");
        }
        if (onlyType != null && !url.isEmpty() && !url.equals(onlyType.url())) {
            throw new InvalidValueException("type_url", url, onlyType.url() + " on this service");
        }
        return onlyType == null ? ResourceType.of(url) : Optional.of(onlyType);
    }

    private static String oneLine(String reason) {
        return CharMatcher.javaIsoControl().collapseFrom(Ascii.truncate(reason, MAX_REASON_LENGTH, "..."), ' ');
    }
}
