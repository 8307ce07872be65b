package io.evenkeel.core.xds;

import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.grpc.stub.ServerCallStreamObserver;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The state-of-the-world protocol: each request lists all that the client wants of its type. */
final class SotwStream extends XdsStream<DiscoveryRequest, DiscoveryResponse> {
    /** An empty list means the wildcard until a type's first name, and nothing from then on. */
    private final Set<ResourceType> everNamed = EnumSet.noneOf(ResourceType.class);

    SotwStream(
            Hub hub, ServerCallStreamObserver<DiscoveryResponse> call, @Nullable ResourceType onlyType, String peer) {
        super(hub, call, onlyType, peer);
    }

    @Override
    boolean isDelta() {
        return false;
    }

    @Override
    Header header(DiscoveryRequest request) {
        return new Header(
                request.getNode(),
                request.getTypeUrl(),
                request.getResponseNonce(),
                request.hasErrorDetail() ? request.getErrorDetail().getMessage() : null);
    }

    /**
     * Names count even when the nonce is stale, so that a name dropped and wanted again is sent again. Such a request
     * draws no response: that waits for the answer to the latest one.
     */
    @Override
    void read(DiscoveryRequest request, Subscription subscription, boolean first) {
        if (first && !request.getVersionInfo().isEmpty()) {
            subscription.resumesFrom(Version.parse(request.getVersionInfo()));
        }
        Set<String> wanted = new HashSet<>(request.getResourceNamesList());
        if (!wanted.isEmpty()) {
            everNamed.add(subscription.type());
        }
        boolean wildcard = subscription.type().isRoot()
                && (wanted.remove(Subscription.WILDCARD) || !everNamed.contains(subscription.type()));
        if (wildcard && !subscription.isWildcard()) {
            subscription.subscribe(Subscription.WILDCARD);
        }
        for (String name : List.copyOf(subscription.names())) {
            if (!wanted.remove(name)) {
                unsubscribe(subscription, name);
            }
        }
        wanted.forEach(name -> subscribe(subscription, name));
        if (!wildcard && subscription.isWildcard()) {
            subscription.unsubscribe(Subscription.WILDCARD);
        }
    }

    /** A name that does not exist draws no response by itself: this protocol can only say so by silence. */
    @Override
    Optional<DiscoveryResponse> write(
            Subscription subscription, Subscription.Difference difference, Catalog catalog, String nonce) {
        boolean whole = subscription.type().isRoot();
        boolean deletes = whole && difference.deletes();
        if (difference.changed().isEmpty() && !deletes && !difference.answersWildcard()) {
            return Optional.empty();
        }
        List<Resource> resources = whole ? subscription.everything(catalog) : difference.changed();
        DiscoveryResponse.Builder response = DiscoveryResponse.newBuilder()
                .setTypeUrl(subscription.type().url())
                .setNonce(nonce)
                .setVersionInfo(
                        subscription.sent(nonce, resources, deletes, catalog).toString());
        resources.forEach(resource -> response.addResources(resource.body()));
        return Optional.of(response.build());
    }
}
