package io.evenkeel.lab.takeover;

import io.evenkeel.api.Address;
import io.evenkeel.lab.harness.Server;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Two processes behind a balancer that takes turns, and that an operator can take one of them out of. */
final class Pair implements ReportLoad.Way {
    private final List<Server> servers;
    private final AtomicInteger turn = new AtomicInteger();

    /** Held for reading during each send. */
    private final ReadWriteLock sending = new ReentrantReadWriteLock();

    private List<Server> inRotation;

    /** Only their addresses are used, which successors keep. */
    Pair(List<Server> servers) {
        this.servers = List.copyOf(servers);
        inRotation = this.servers;
    }

    @Override
    public void send(Transport transport, Address endpoint, double cpu) throws IOException {
        sending.readLock().lock();
        try {
            transport.send(inRotation.get(turn.getAndIncrement() % inRotation.size()), endpoint, cpu);
        } finally {
            sending.readLock().unlock();
        }
    }

    void without(Server out, Runnable meanwhile) {
        rotate(servers.stream()
                .filter(server -> !server.http().equals(out.http()))
                .toList());
        meanwhile.run();
        rotate(servers);
    }

    /** The share of the pair that answers a new connection now, whatever the balancer believes. */
    double capacity() {
        return servers.stream().filter(Pair::answers).count() / (double) servers.size();
    }

    private void rotate(List<Server> next) {
        sending.writeLock().lock();
        try {
            inRotation = next;
        } finally {
            sending.writeLock().unlock();
        }
    }

    private static boolean answers(Server server) {
        try {
            Transport.HTTP.send(server, Address.parse("127.0.0.3:1"), 0);
            return true;
        } catch (IOException e) {
            return false;
        }
    }
}
