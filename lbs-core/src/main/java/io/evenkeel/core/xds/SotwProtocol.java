package io.evenkeel.core.xds;

import com.google.protobuf.Parser;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The state-of-the-world protocol: each request lists all that the client wants of its type. The version of a wildcard
 * is {@code IDENTITY/REVISION/DIGEST}, so any worker can tell whether a client that reconnects holds the whole set.
 */
final class SotwProtocol implements XdsProtocol<DiscoveryRequest> {
    static final SkimmedRequest.Skimmer SKIMMER = new SkimmedRequest.Skimmer(
            DiscoveryRequest.NODE_FIELD_NUMBER,
            DiscoveryRequest.TYPE_URL_FIELD_NUMBER,
            DiscoveryRequest.RESPONSE_NONCE_FIELD_NUMBER,
            DiscoveryRequest.VERSION_INFO_FIELD_NUMBER,
            DiscoveryRequest.ERROR_DETAIL_FIELD_NUMBER);

    @Override
    public Parser<DiscoveryRequest> parser() {
        return DiscoveryRequest.parser();
    }

    @Override
    public boolean isDelta() {
        return false;
    }

    @Override
    public Header header(DiscoveryRequest request) {
        return new Header(
                request.getNode(),
                request.getTypeUrl(),
                request.hasErrorDetail() ? request.getErrorDetail().getMessage() : null);
    }

    /**
     * Names count even when the nonce is stale, so that a name dropped and wanted again is sent again. Such a request
     * draws no response: that waits for the answer to the latest one.
     */
    @Override
    public void read(DiscoveryRequest request, Subscription subscription, boolean first) {
        if (first && !request.getVersionInfo().isEmpty()) {
            subscription.acks().resumesFrom(XdsVersion.parse(request.getVersionInfo()));
            subscription.acks().keptSet(XdsVersion.digestIn(request.getVersionInfo()));
        }
        Set<String> wanted = new HashSet<>(request.getResourceNamesList());
        // An empty list means the wildcard until a type's first name, and nothing from then on.
        boolean everNamed = subscription.noteNames(!wanted.isEmpty());
        boolean wildcard = subscription.type().isRoot() && (wanted.remove(Subscription.WILDCARD) || !everNamed);
        if (wildcard && !subscription.isWildcard()) {
            subscription.subscribe(Subscription.WILDCARD);
        }
        for (String name : subscription.names()) {
            if (!wanted.remove(name)) {
                subscription.unsubscribe(name);
            }
        }
        wanted.forEach(subscription::subscribe);
        if (first && !request.getVersionInfo().isEmpty() && subscription.type() == ResourceType.ASSIGNMENT) {
            // It does not say which of these it holds, and any may have been removed while it was away.
            wanted.forEach(name -> subscription.holds(name, 0));
        }
        if (!wildcard && subscription.isWildcard()) {
            subscription.unsubscribe(Subscription.WILDCARD);
        }
    }

    /** A name that does not exist draws no response by itself: this protocol can only say so by silence. */
    @Override
    public Optional<EncodedResponse> write(
            Subscription subscription, Subscription.Difference difference, Catalog catalog, long nonce) {
        boolean whole = subscription.type().isRoot();
        boolean deletes = whole && difference.deletes();
        if (difference.changed().isEmpty() && !deletes && !difference.answersWildcard()) {
            return Optional.empty();
        }
        List<EncodedResource> resources = whole ? subscription.everything(catalog) : difference.changed();
        // A client that names a resource waits for an answer about it, so only a bare wildcard can go without.
        if (subscription.isWildcard()
                && subscription.nameCount() == 0
                && subscription.acks().confirmsSet(EncodedResource.digest(resources), catalog)) {
            return Optional.empty();
        }
        XdsVersion sent = subscription.sent(nonce, resources, deletes, catalog);
        EncodedResponse response = subscription
                .type()
                .newResponse(nonce)
                .add(subscription.isWildcard() ? sent.fieldWith(EncodedResource.digest(resources)) : sent.field());
        resources.forEach(resource -> resource.addTo(response, false));
        return Optional.of(response);
    }
}
