package io.evenkeel.db.zookeeper;

import com.google.common.collect.Lists;
import io.evenkeel.db.store.StoreKey;
import io.evenkeel.db.store.StoreUnavailableException;
import io.evenkeel.db.store.StoreWarnings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.zookeeper.ZooDefs.Ids;
import org.apache.zookeeper.data.ACL;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Closes our nodes to strangers, for a process that has a login or a certificate. In a new deployment, each node is closed to
 * all but the identities of its creator, and of whoever made {@code meta}.
 *
 * <p>A deployment whose nodes are open may have processes that lack this one's identity, and must go on working. So its nodes
 * stay open while each process adds its identity to the ACLs of {@code meta} and of its registrations. Once those have shown
 * for a while that all share one, {@code meta} is closed, which tells every process. Then the rest is, and the prefix last.
 */
final class NodeAccess {
    private static final Logger log = LoggerFactory.getLogger(NodeAccess.class);

    static final Duration PERIOD = Duration.ofSeconds(3);
    /** Time for processes that were started together to show themselves. */
    private static final int PERIODS_OF_AGREEMENT = 10;

    /** Other nodes under the prefix are not ours. */
    private static final List<String> DIRECTORIES = List.of("folders", "chunks", "groups", "meta");

    private final String prefix;
    private final String meta;
    private final String scheme;
    private final StoreWarnings warnings;

    /** As last seen. A wipe does not change it, since the processes that refill the store are the same. */
    private volatile boolean open;
    /** Whether ZooKeeper takes our credentials for an identity. It need not ask for a certificate. */
    private volatile boolean identified = true;

    /** The ACL of {@code meta} once it is closed. Every node gets it, so a process with fewer identities shuts no other out. */
    private volatile List<ACL> shared = List.of();

    private volatile boolean enrolled;
    private volatile boolean closed;

    // The reviewing thread's own.
    private int agreedPeriods;
    private boolean disagreed;
    private boolean swept;

    /** {@code scheme} is that of the identity which all processes should share. */
    NodeAccess(String prefix, String scheme, StoreWarnings warnings) {
        this.prefix = prefix;
        this.meta = prefix + "/meta";
        this.scheme = scheme;
        this.warnings = warnings;
    }

    /** The ACL of a node that is made now. It asks the store until the deployment is known to be closed. */
    List<ACL> forNewNode(Session session) {
        if (!closed) {
            look(session).filter(found -> open && !enrolled).ifPresent(found -> enrol(session, found));
        }
        return !open ? signed(shared) : identified ? signed(Ids.OPEN_ACL_UNSAFE) : Ids.OPEN_ACL_UNSAFE;
    }

    /** Call it once a period, from one thread. */
    void review(Supplier<Session> sessions) {
        try {
            // A period after it was seen closed, no process is still making an open node.
            if (closed && !swept) {
                sweep(sessions.get());
                swept = true;
            } else if (!closed) {
                Session session = sessions.get();
                look(session).filter(NodeAccess::isOpen).ifPresent(found -> closeIfAgreed(session, found));
            }
        } catch (StoreUnavailableException e) {
            agreedPeriods = 0;
            log.debug("Cannot look after the ACLs under {}", prefix, e);
        }
        warnings.set(
                StoreWarnings.Kind.OPEN_TO_ALL,
                open && disagreed,
                "Whoever can reach ZooKeeper can change " + prefix + ", because Evenkeel's processes are not seen to"
                        + " share an identity there. Upgrade them all. If this stays, give them all one --store-user.");
    }

    /** The ACL of {@code meta}, which says whether the deployment is open. Empty if the store is new. */
    private Optional<Session.Permissions> look(Session session) {
        Session.Permissions found = session.permissions(List.of(meta)).get(meta);
        if (found != null) {
            shared = isOpen(found) ? List.of() : found.acl();
            open = isOpen(found);
            closed = !open;
        }
        return Optional.ofNullable(found);
    }

    private void closeIfAgreed(Session session, Session.Permissions found) {
        disagreed = enrolled && !allShareOurIdentity(session, found);
        agreedPeriods = enrolled && !disagreed ? agreedPeriods + 1 : 0;
        if (agreedPeriods > PERIODS_OF_AGREEMENT) {
            session.permit(Map.of(meta, new Session.Permissions(Ids.CREATOR_ALL_ACL, found.version())));
        } else {
            // Each time, since the store may have been wiped, or another process may have got in first.
            enrol(session, found);
        }
    }

    private void enrol(Session session, Session.Permissions found) {
        identified = session.permitIfIdentified(meta, new Session.Permissions(signed(found.acl()), found.version()));
        enrolled = true;
    }

    /** ZooKeeper puts the session's identities in place of the entry that this adds. */
    private static List<ACL> signed(List<ACL> acl) {
        return Stream.concat(acl.stream(), Ids.CREATOR_ALL_ACL.stream())
                .distinct()
                .toList();
    }

    private boolean allShareOurIdentity(Session session, Session.Permissions found) {
        List<String> registrations = children(session, children(session, List.of(prefix + "/groups"))).stream()
                .filter(path -> !path.endsWith("/" + StoreKey.CLOCK))
                .toList();
        return identified
                && identities(found) == 1
                && session.permissions(registrations).values().stream().allMatch(node -> identities(node) > 0);
    }

    private long identities(Session.Permissions node) {
        return node.acl().stream()
                .filter(entry -> entry.getId().getScheme().equals(scheme))
                .distinct()
                .count();
    }

    private void sweep(Session session) {
        if (session.permissions(List.of(prefix)).values().stream().noneMatch(NodeAccess::isOpen)) {
            return;
        }
        List<String> level = Lists.transform(DIRECTORIES, directory -> prefix + "/" + directory);
        // Keys are two levels below these, as in folders/tables/NAME.
        for (int depth = 0; depth <= 2; depth++) {
            level = depth == 0 ? level : children(session, level);
            close(session, level);
        }
        close(session, List.of(prefix));
        log.info("Closed {} in ZooKeeper to all but this deployment", prefix);
    }

    private void close(Session session, List<String> paths) {
        Map<String, Session.Permissions> nodes = session.permissions(paths);
        nodes.values().removeIf(node -> !isOpen(node));
        nodes.replaceAll((path, node) -> new Session.Permissions(signed(shared), node.version()));
        session.permit(nodes);
    }

    private static List<String> children(Session session, List<String> parents) {
        List<String> paths = new ArrayList<>();
        parents.forEach(parent -> session.children(parent).forEach(name -> paths.add(parent + "/" + name)));
        return paths;
    }

    /** An ACL that an operator has set is left alone. */
    private static boolean isOpen(Session.Permissions node) {
        return node.acl().containsAll(Ids.OPEN_ACL_UNSAFE);
    }
}
