package io.evenkeel.app.server;

import io.evenkeel.api.Report;
import io.evenkeel.db.GroupMember;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.transport.listen.Sockets;
import io.evenkeel.transport.takeover.EmbeddedStore;
import io.evenkeel.transport.takeover.Successor;
import io.evenkeel.transport.takeover.TakeoverParty;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;

/** A server's part in takeovers. Its sockets, its embedded store and its worker's services change hands. */
record ServerTakeover(ProcessContext context, Optional<WorkerRole> worker, Optional<ProxyRole> proxy, GroupMember self)
        implements TakeoverParty {
    @Override
    public Optional<Sockets> sockets() {
        return Optional.of(context.sockets);
    }

    @Override
    public Optional<EmbeddedStore> embeddedStore() {
        return context.embeddedStore;
    }

    @Override
    public void prepare(Duration timeout) throws InterruptedException, TimeoutException {
        if (!context.readiness.await(timeout)) {
            throw new TimeoutException("the running process stays, because this one cannot serve: "
                    + context.readiness.unreadyReason().orElseThrow());
        }
    }

    @Override
    public void adopt(List<Takeover.Service> checkpoints, Duration timeout)
            throws InterruptedException, TimeoutException {
        resume(checkpoints);
        worker.ifPresent(role -> role.join(self));
        prepare(timeout);
        // Before the first connection, which may be a probe.
        context.readiness.serving().complete(null);
    }

    @Override
    public void accept(List<Report> reports) {
        proxy.orElseThrow().accept(reports);
    }

    @Override
    public List<Takeover.Service> suspend() throws InterruptedException {
        return worker.isPresent() ? worker.get().suspend() : List.of();
    }

    @Override
    public void resume(List<Takeover.Service> checkpoints) throws InterruptedException {
        if (worker.isPresent()) {
            worker.get().resume(checkpoints);
        }
    }

    @Override
    public void divertReports(Successor successor) {
        proxy.ifPresent(role -> role.divert(successor::forward));
    }
}
