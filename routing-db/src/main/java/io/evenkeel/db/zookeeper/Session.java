package io.evenkeel.db.zookeeper;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.base.Throwables;
import com.google.common.collect.Iterables;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.evenkeel.db.store.Entry;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreUnavailableException;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException.Code;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;

/**
 * Requests within one ZooKeeper session, pipelined and bounded in time. They are answered in order, and on the thread
 * that delivers watch events: when one returns, every event that the server sent before it has been delivered.
 */
final class Session {
    /** Requests in flight at once. A server throttles at 1,000 over all its clients. */
    private static final int WINDOW = 250;

    /** Answers about the data, as opposed to failures to get an answer. */
    private static final Set<Code> REFUSALS = Set.of(Code.NONODE, Code.NODEEXISTS, Code.BADVERSION);

    private final ZooKeeper zk;
    private final Function<Session, List<ACL>> newNodes;

    /** A node's ACL, and the version that a change of it must name. */
    record Permissions(List<ACL> acl, int version) {}

    /** {@code newNodes} gives the ACL of a node that is about to be made. */
    Session(ZooKeeper zk, Function<Session, List<ACL>> newNodes) {
        this.zk = zk;
        this.newNodes = newNodes;
    }

    Session(ZooKeeper zk, List<ACL> acl) {
        this(zk, session -> acl);
    }

    boolean isAlive() {
        return zk.getState().isAlive();
    }

    /** Brings our member up to date with the leader. */
    void sync() {
        Reply<Boolean> reply = new Reply<>();
        zk.sync("/", (code, path, context) -> reply.set(code, path, () -> true), null);
        reply.await();
    }

    Map<String, Entry> read(Collection<String> paths) {
        return each(
                paths,
                (path, reply) -> zk.getData(
                        path,
                        false,
                        (code, same, context, data, stat) -> reply.set(code, path, () -> entry(data, stat)),
                        null));
    }

    Map<String, Stat> stat(Collection<String> paths) {
        return each(
                paths,
                (path, reply) ->
                        zk.exists(path, false, (code, same, context, stat) -> reply.set(code, path, () -> stat), null));
    }

    Map<String, Permissions> permissions(Collection<String> paths) {
        return each(
                paths,
                (path, reply) -> zk.getACL(
                        path,
                        new Stat(),
                        (code, same, context, acl, stat) ->
                                reply.set(code, path, () -> new Permissions(acl, stat.getAversion())),
                        null));
    }

    /** Leaves a node alone if it is gone, or its ACL has changed since. */
    void permit(Map<String, Permissions> nodes) {
        var unused = Session.<Boolean>each(nodes.keySet(), (path, reply) -> {
            Permissions wanted = Objects.requireNonNull(nodes.get(path));
            zk.setACL(
                    path,
                    wanted.acl(),
                    wanted.version(),
                    (code, same, context, stat) -> reply.set(code, path, () -> true),
                    null);
        });
    }

    /** The same, for an ACL that names this session's identities. Returns false if ZooKeeper knows it by none. */
    boolean permitIfIdentified(String path, Permissions wanted) {
        Reply<Boolean> reply = new Reply<>();
        zk.setACL(
                path,
                wanted.acl(),
                wanted.version(),
                (code, same, context, stat) -> {
                    boolean anonymous = code == Code.INVALIDACL.intValue();
                    reply.set(anonymous ? Code.OK.intValue() : code, path, () -> !anonymous);
                },
                null);
        return reply.await().orElse(true);
    }

    List<String> children(String path) {
        Reply<List<String>> reply = new Reply<>();
        zk.getChildren(path, false, (code, same, context, names) -> reply.set(code, path, () -> names), null);
        return reply.await().orElse(List.of());
    }

    /** Empty if a node was missing, present or at another version, contrary to what an operation expected. */
    Optional<List<OpResult>> multi(List<Op> operations) {
        Reply<List<OpResult>> reply = new Reply<>();
        String path = operations.get(operations.size() - 1).getPath();
        zk.multi(operations, (code, none, context, results) -> reply.set(code, path, () -> results), null);
        return reply.await();
    }

    Op create(String path, ByteString value, CreateMode mode) {
        return Op.create(path, value.toByteArray(), newNodes.apply(this), mode);
    }

    /** Makes a node and those above it. It tries none that exists, since we may have no right to. */
    void makeDirectory(String path) {
        if (!path.isEmpty() && stat(List.of(path)).isEmpty()) {
            makeDirectory(path.substring(0, path.lastIndexOf('/')));
            multi(List.of(create(path, ByteString.EMPTY, CreateMode.PERSISTENT)));
        }
    }

    void watch(String path, Watcher watcher) {
        Reply<Boolean> reply = new Reply<>();
        zk.addWatch(
                path,
                watcher,
                AddWatchMode.PERSISTENT_RECURSIVE,
                (code, same, context) -> reply.set(code, path, () -> true),
                null);
        reply.await();
    }

    void unwatch(String path, Watcher watcher) {
        zk.removeWatches(path, watcher, Watcher.WatcherType.Any, true, (code, same, context) -> {}, null);
    }

    private static Entry entry(byte[] data, Stat stat) {
        return new Entry(data == null ? ByteString.EMPTY : UnsafeByteOperations.unsafeWrap(data), stat.getMzxid());
    }

    private static <T> Map<String, T> each(Collection<String> paths, BiConsumer<String, Reply<T>> request) {
        Map<String, T> found = new HashMap<>();
        for (List<String> window : Iterables.partition(paths, WINDOW)) {
            Map<String, Reply<T>> replies = new LinkedHashMap<>();
            for (String path : window) {
                Reply<T> reply = new Reply<>();
                replies.put(path, reply);
                request.accept(path, reply);
            }
            replies.forEach((path, reply) -> reply.await().ifPresent(value -> found.put(path, value)));
        }
        return found;
    }

    private static final class Reply<T> {
        private final CompletableFuture<Optional<T>> future = new CompletableFuture<>();

        void set(int number, String path, Supplier<T> value) {
            Code code = Code.get(number);
            if (code == Code.OK) {
                future.complete(Optional.of(value.get()));
            } else if (REFUSALS.contains(code)) {
                future.complete(Optional.empty());
            } else {
                future.completeExceptionally(new StoreUnavailableException(
                        switch (code) {
                            case NOAUTH, AUTHFAILED, SESSIONCLOSEDREQUIRESASLAUTH ->
                                "access to " + path
                                        + " is denied; every process needs the same --store-user and password,"
                                        + " or the same subject in its --store-cert";
                            case INVALIDACL ->
                                "ZooKeeper does not ask for our certificate, so our nodes could not be closed to"
                                        + " others; set its ssl.clientAuth to need, or give --store-user";
                            case CONNECTIONLOSS -> "the connection was lost";
                            case SESSIONEXPIRED -> "the session expired";
                            default -> "ZooKeeper answered " + code + " for " + path;
                        }));
            }
        }

        Optional<T> await() {
            try {
                return future.get(Store.TIMEOUT.toMillis(), MILLISECONDS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new StoreUnavailableException("interrupted", e);
            } catch (ExecutionException e) {
                throw new StoreUnavailableException(
                        String.valueOf(Throwables.getRootCause(e).getMessage()), e);
            } catch (TimeoutException e) {
                throw new StoreUnavailableException("no answer in " + Store.TIMEOUT.toSeconds() + " s", e);
            }
        }
    }
}
