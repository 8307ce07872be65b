package io.evenkeel.app.server;

import io.evenkeel.api.HostPort;
import io.evenkeel.transport.listen.ListenAddress;
import io.evenkeel.transport.listen.Listener;
import io.evenkeel.transport.process.Lifetime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A process's open listeners, by their flags. */
final class Listeners {
    private final Lifetime lifetime;
    private final Map<String, Listener> byFlag = new LinkedHashMap<>();

    Listeners(Lifetime lifetime) {
        this.lifetime = lifetime;
    }

    void open(ListenAddress binding, Function<ListenAddress, Listener> listen) {
        byFlag.put(binding.flag(), lifetime.own(listen.apply(binding)));
    }

    HostPort address(String flag) {
        return Objects.requireNonNull(byFlag.get(flag), flag).address();
    }

    /** Drains them all at once, so that the period is spent once. */
    void drain(Listener.Drain drain) throws InterruptedException {
        List<Callable<Void>> drains = new ArrayList<>();
        for (Listener listener : byFlag.values()) {
            drains.add(() -> {
                listener.drain(drain);
                return null;
            });
        }
        if (!drains.isEmpty()) {
            var unused = lifetime.scheduler("drain", drains.size()).invokeAll(drains);
        }
    }

    @Override
    public String toString() {
        return byFlag.keySet().stream().map(flag -> flag + " " + address(flag)).collect(Collectors.joining(" "));
    }
}
