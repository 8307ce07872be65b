package io.evenkeel.sources.kubernetes;

import com.google.common.base.Throwables;
import com.google.common.collect.Sets;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.io.InterruptedIOException;
import java.security.cert.CertPathBuilderException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.jspecify.annotations.Nullable;

/**
 * A reduced copy of all objects of one kind, which knows whether it is current. A fresh list is applied whole, so that
 * nobody sees half of it. Everything but the reduction runs on one thread.
 *
 * <p>An informer resumes a broken watch by itself, but never says why it cannot, and does not notice a silent watch.
 * After a long break, the cluster may have been restored to an earlier version. In those cases it is replaced.
 */
final class ObjectCache<T extends HasMetadata, V> {
    /** A watch is routinely ended and resumed, in far less than this. */
    static final Duration MAX_BREAK = Duration.ofSeconds(5);

    /** A watch that is well is at least renewed in this time. */
    static final Duration MAX_SILENCE = WatchRenewal.PERIOD.plusMinutes(1);

    interface ChangeListener<V> {
        void changed(ObjectKey key, @Nullable V before, @Nullable V after);
    }

    private final Supplier<ApiServer.Feed<T>> feeds;
    private final Function<T, @Nullable V> reduce;
    private final ChangeListener<V> listener;
    private final Runnable onState;
    private final Executor thread;

    private Map<ObjectKey, V> objects = new HashMap<>();
    private @Nullable InformerRun run;
    private boolean current;
    private @Nullable String trouble;

    /**
     * @param reduce gives null for an object of no interest
     * @param onState run when {@link #isCurrent} or {@link #trouble} has changed
     */
    ObjectCache(
            Supplier<ApiServer.Feed<T>> feeds,
            Function<T, @Nullable V> reduce,
            ChangeListener<V> listener,
            Runnable onState,
            Executor thread) {
        this.feeds = feeds;
        this.reduce = reduce;
        this.listener = listener;
        this.onState = onState;
        this.thread = thread;
    }

    @Nullable
    V get(ObjectKey key) {
        return objects.get(key);
    }

    boolean isCurrent() {
        return current;
    }

    /** Why the last attempt failed, until a watch runs again. */
    @Nullable
    String trouble() {
        return trouble;
    }

    /** Starts the informer, or checks on it. Call it about once a second. */
    void supervise(long now) {
        if (run == null || !run.check(now)) {
            stop();
            run = new InformerRun(now);
            run.start();
        }
    }

    void stop() {
        if (run != null) {
            run.informer.stop();
            run = null;
        }
        become(false, trouble);
    }

    private void become(boolean nowCurrent, @Nullable String nowTrouble) {
        if (current != nowCurrent || !Objects.equals(trouble, nowTrouble)) {
            current = nowCurrent;
            trouble = nowTrouble;
            onState.run();
        }
    }

    private void report(ObjectKey key, @Nullable V before, @Nullable V after) {
        if (!Objects.equals(before, after)) {
            listener.changed(key, before, after);
        }
    }

    private static String describe(Throwable failure) {
        for (Throwable cause : Throwables.getCausalChain(failure)) {
            if (cause instanceof KubernetesClientException refusal && refusal.getCode() > 0) {
                return switch (refusal.getCode()) {
                    case 401 -> "it does not accept our credentials";
                    case 403 -> "list and watch are forbidden; apply deploy/kubernetes/rbac.yaml";
                    default -> "it answers with status " + refusal.getCode();
                };
            }
            if (cause instanceof InterruptedIOException) {
                return "it gives no answer";
            }
            if (cause instanceof SSLPeerUnverifiedException) {
                return "its certificate is for another name; give one that it has in tls-server-name";
            }
            if (cause instanceof CertPathBuilderException) {
                return "its certificate is not signed by the certificate-authority";
            }
        }
        Throwable root = Throwables.getRootCause(failure);
        return root.getMessage() == null ? "it cannot be reached" : root.getMessage();
    }

    /** One informer. What it says after it has been replaced is ignored. */
    private final class InformerRun implements ResourceEventHandler<T> {
        private final ApiServer.Feed<T> feed = feeds.get();
        private final SharedIndexInformer<T> informer = feed.informer();
        /** The list that is arriving. */
        private @Nullable Map<ObjectKey, V> staged = new HashMap<>();

        private boolean started;
        private @Nullable String version;
        private long watches;
        private boolean wasWatching;
        private long heardAt;
        private long watchedAt;

        InformerRun(long now) {
            heardAt = now;
            watchedAt = now;
        }

        void start() {
            informer.addEventHandler(this).exceptionHandler((wasStarted, failure) -> {
                post(() -> become(false, describe(failure)));
                return true;
            });
            var unused = informer.start().thenRun(() -> post(() -> started = true));
        }

        /** Returns false if the informer should be replaced. */
        boolean check(long now) {
            boolean watching = informer.isWatching();
            if (watching || !started) {
                watchedAt = now;
            }
            if (hasHeard()) {
                heardAt = now;
            }
            // One look may fall in the moment of a renewal.
            boolean live = (watching || (wasWatching && current)) && staged == null;
            wasWatching = watching;
            become(live, live ? null : trouble);
            return now - watchedAt < MAX_BREAK.toNanos() && now - heardAt < MAX_SILENCE.toNanos();
        }

        /**
         * Whether an event has come, or a watch has begun, since the last call. A bookmark reaches no handler, and on a quiet resource it repeats
         * the version. It shows only in that the informer holds another string, though an equal one.
         */
        @SuppressWarnings({"ReferenceEquality", "StringEquality"})
        private boolean hasHeard() {
            String lastVersion = version;
            long lastWatches = watches;
            version = informer.lastSyncResourceVersion();
            watches = feed.watches().getAsLong();
            return version != lastVersion || watches != lastWatches;
        }

        @Override
        public void onBeforeList(@Nullable String lastVersion) {
            post(() -> {
                // A later list comes as its differences from what the informer has.
                staged = staged == null ? new HashMap<>(objects) : staged;
                become(false, trouble);
            });
        }

        @Override
        public void onList(String listVersion, boolean remainedEmpty) {
            post(() -> {
                Map<ObjectKey, V> before = objects;
                objects = Objects.requireNonNullElse(staged, before);
                staged = null;
                Sets.union(before.keySet(), objects.keySet())
                        .forEach(key -> report(key, before.get(key), objects.get(key)));
                become(true, trouble);
            });
        }

        @Override
        public void onAdd(T object) {
            set(ObjectKey.of(object), reduce.apply(object));
        }

        @Override
        public void onUpdate(T before, T object) {
            onAdd(object);
        }

        @Override
        public void onDelete(T object, boolean finalStateUnknown) {
            set(ObjectKey.of(object), null);
        }

        private void set(ObjectKey key, @Nullable V value) {
            post(() -> {
                Map<ObjectKey, V> into = staged == null ? objects : staged;
                V before = value == null ? into.remove(key) : into.put(key, value);
                if (staged == null) {
                    report(key, before, value);
                    become(true, null);
                }
            });
        }

        private void post(Runnable task) {
            thread.execute(() -> {
                if (equals(run)) {
                    task.run();
                }
            });
        }
    }
}
