package io.evenkeel.api.memory;

import io.evenkeel.api.memory.MemoryBudget.Share;
import java.util.List;

/**
 * A process's budgets. The fleet and the clients have 55% of the heap between them, and either alone at most 45%, so
 * neither can shut the other out. Requests always have 30%, and more in a process that holds little. The rest is the
 * collector's.
 */
public final class MemoryBudgets {
    private final long usable;
    private final MemoryBudget fleet = new MemoryBudget(Share.FLEET, () -> besides(clients()));
    private final MemoryBudget clients = new MemoryBudget(Share.CLIENTS, () -> besides(fleet()));
    private final MemoryBudget requests = new MemoryBudget(Share.REQUESTS, this::forRequests);
    private final MemoryBudget unsent;

    public MemoryBudgets(long heap) {
        usable = Math.max(heap - MemoryCosts.IDLE_PROCESS, heap / 2);
        // Outside the heap, in direct buffers. The JVM allows as many bytes of those as of heap.
        unsent = new MemoryBudget(Share.UNSENT, () -> heap / 2);
    }

    public static MemoryBudgets ofProcess() {
        return new MemoryBudgets(Runtime.getRuntime().maxMemory());
    }

    public MemoryBudget fleet() {
        return fleet;
    }

    public MemoryBudget clients() {
        return clients;
    }

    public MemoryBudget requests() {
        return requests;
    }

    public MemoryBudget unsent() {
        return unsent;
    }

    public List<MemoryBudget> all() {
        return List.of(fleet, clients, requests, unsent);
    }

    private long besides(MemoryBudget other) {
        // A fleet from Kubernetes cannot be refused, and may be past its limit.
        return Math.max(percent(10), Math.min(percent(45), percent(55) - other.used()));
    }

    private long forRequests() {
        return Math.max(percent(30), percent(60) - fleet.used() - clients.used());
    }

    private long percent(int percent) {
        return usable / 100 * percent;
    }
}
