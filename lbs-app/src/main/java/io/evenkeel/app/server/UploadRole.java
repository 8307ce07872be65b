package io.evenkeel.app.server;

import io.evenkeel.api.HostPort;
import io.evenkeel.db.GroupMember;
import io.evenkeel.transport.access.Credentials;
import io.evenkeel.transport.listen.Binding;
import io.evenkeel.transport.listen.Intake;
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

    private final Commons commons;
    private final boolean hasPeers;
    private final Intake intake;

    UploadRole(Commons commons, Plan plan, Credentials credentials) {
        this.commons = commons;
        hasPeers = plan.process().store.isGiven();
        if (plan.worker().isPresent() || plan.aggregator().isPresent()) {
            intake = new UploadServer(commons.meters());
        } else {
            UploadRelay relay = new UploadRelay(
                    credentials,
                    commons.lifetime().bounded("upload", RELAYS, WAITING),
                    FOR_SUCCESSOR,
                    commons.meters());
            commons.lifetime()
                    .own(commons.db()
                            .group(GROUP)
                            .watch(roster -> relay.use(roster.members().stream()
                                    .map(member -> new UploadTarget(member.name(), member.address()))
                                    .toList())));
            intake = relay;
        }
    }

    Intake intake() {
        return intake;
    }

    /** Call once the listener is open, so that uploads are handed back before it stops. */
    void open(Binding http, HostPort bound, GroupMember self) {
        if (hasPeers && intake instanceof UploadServer server) {
            commons.duties().own(server);
            (http.socket().getAddress().isAnyLocalAddress() ? ownHost(self) : Optional.of(bound.host()))
                    .map(host -> server.at(new HostPort(host, bound.port())))
                    .map(target -> commons.db()
                            .group(GROUP)
                            .join(new GroupMember(target.name(), target.address()), tenure -> {}))
                    .ifPresent(commons.duties()::own);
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
