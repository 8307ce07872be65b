package io.evenkeel.app.server;

import io.evenkeel.api.HostPort;
import io.evenkeel.db.GroupMember;
import io.evenkeel.transport.access.Credentials;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.listen.BodyHandler;
import io.evenkeel.transport.upload.UploadRelay;
import io.evenkeel.transport.upload.UploadServer;
import io.evenkeel.transport.upload.UploadTarget;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Optional;

/** Wires large uploads: workers and aggregators take them, and a process that is only a proxy passes them on. */
final class UploadRole {
    private static final String GROUP = "uploads";
    private static final int RELAYS = 16;
    private static final int WAITING = 64;
    private static final Duration FOR_SUCCESSOR = Duration.ofSeconds(3);

    private final ProcessContext context;
    private final boolean hasPeers;
    private final BodyHandler bodyHandler;

    UploadRole(ProcessContext context, Roles plan, Credentials credentials) {
        this.context = context;
        hasPeers = plan.process().store.isGiven();
        if (plan.worker().isPresent() || plan.aggregator().isPresent()) {
            bodyHandler = new UploadServer(context.meters());
        } else {
            UploadRelay relay = new UploadRelay(
                    credentials,
                    context.lifetime().bounded("upload", RELAYS, WAITING),
                    FOR_SUCCESSOR,
                    context.meters());
            context.lifetime()
                    .own(context.db()
                            .group(GROUP)
                            .watch(roster -> relay.use(roster.members().stream()
                                    .map(member -> new UploadTarget(member.name(), member.address()))
                                    .toList())));
            bodyHandler = relay;
        }
    }

    BodyHandler bodyHandler() {
        return bodyHandler;
    }

    /** Call once the listener is open, so that uploads are handed back before it stops. */
    void open(ListenAddress http, HostPort bound, GroupMember self) {
        if (hasPeers && bodyHandler instanceof UploadServer server) {
            context.duties().own(server);
            (http.socket().getAddress().isAnyLocalAddress() ? ownHost(self) : Optional.of(bound.host()))
                    .map(host -> server.at(new HostPort(host, bound.port())))
                    .map(target -> context.db()
                            .group(GROUP)
                            .join(new GroupMember(target.name(), target.address()), tenure -> {}))
                    .ifPresent(context.duties()::own);
        }
    }

    private static Optional<String> ownHost(GroupMember self) {
        try {
            return Optional.of(
                    self.address().isEmpty()
                            ? InetAddress.getLocalHost().getHostAddress()
                            : HostPort.parse("--advertise", self.address()).host());
        } catch (UnknownHostException e) {
            return Optional.empty();
        }
    }
}
