package io.evenkeel.core.xds;

import com.google.protobuf.Parser;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DeltaDiscoveryResponse;
import io.evenkeel.api.InvalidValueException;
import java.util.Map;
import java.util.Optional;

/**
 * The incremental protocol: requests and responses carry only what changed. A resource's version is
 * {@code IDENTITY/REVISION/DIGEST}, so any worker can tell both whether it is behind and whether the client has the bytes.
 */
final class DeltaProtocol implements XdsProtocol<DeltaDiscoveryRequest> {
    static final SkimmedRequest.Skimmer SKIMMER = new SkimmedRequest.Skimmer(
            DeltaDiscoveryRequest.NODE_FIELD_NUMBER,
            DeltaDiscoveryRequest.TYPE_URL_FIELD_NUMBER,
            DeltaDiscoveryRequest.RESPONSE_NONCE_FIELD_NUMBER,
            0,
            DeltaDiscoveryRequest.ERROR_DETAIL_FIELD_NUMBER);

    @Override
    public Parser<DeltaDiscoveryRequest> parser() {
        return DeltaDiscoveryRequest.parser();
    }

    @Override
    public boolean isDelta() {
        return true;
    }

    @Override
    public Header header(DeltaDiscoveryRequest request) {
        return new Header(
                request.getNode(),
                request.getTypeUrl(),
                request.hasErrorDetail() ? request.getErrorDetail().getMessage() : null);
    }

    @Override
    public void read(DeltaDiscoveryRequest request, Subscription subscription, boolean first) {
        if (first
                && request.getResourceNamesSubscribeCount() == 0
                && subscription.type().isRoot()) {
            subscription.subscribe(Subscription.WILDCARD);
        }
        for (String name : request.getResourceNamesUnsubscribeList()) {
            boolean named = subscription.hasName(name);
            subscription.unsubscribe(name);
            if (named && subscription.isWildcard()) {
                // The client cannot know whether its wildcard covers the name, so it is told either way.
                subscription.requireAnswer(name);
            }
        }
        request.getResourceNamesSubscribeList().forEach(subscription::subscribe);
        if (first) {
            resume(request.getInitialResourceVersionsMap(), subscription);
        }
    }

    private static void resume(Map<String, String> held, Subscription subscription) {
        if (held.size() > Subscription.MAX_NAMES) {
            throw new InvalidValueException(
                    "initial_resource_versions", held.size() + " names", "at most " + Subscription.MAX_NAMES);
        }
        held.forEach((name, version) -> {
            subscription.holds(name, XdsVersion.digestIn(version));
            subscription.acks().resumesFrom(XdsVersion.parse(version));
        });
    }

    @Override
    public Optional<EncodedResponse> write(
            Subscription subscription, Subscription.Difference difference, Catalog catalog, long nonce) {
        if (difference.changed().isEmpty() && difference.missing().isEmpty() && !difference.answersWildcard()) {
            return Optional.empty();
        }
        XdsVersion version = subscription.sent(nonce, difference.changed(), difference.deletes(), catalog);
        EncodedResponse response = subscription.type().newResponse(nonce).add(version.field());
        difference.changed().forEach(resource -> resource.addTo(response, true));
        difference
                .missing()
                .forEach(name -> response.add(
                        EncodedResponse.field(DeltaDiscoveryResponse.REMOVED_RESOURCES_FIELD_NUMBER, name)));
        return Optional.of(response);
    }
}
