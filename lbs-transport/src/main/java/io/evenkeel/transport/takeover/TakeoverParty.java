package io.evenkeel.transport.takeover;

import io.evenkeel.api.Report;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.transport.listen.Sockets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeoutException;

/**
 * What is particular to one kind of process in a takeover. It plays both parts in its life: first the successor, and
 * later the one that is replaced. The defaults suit a process that runs no services.
 */
public interface TakeoverParty {
    /** Empty if it listens nowhere. */
    Optional<Sockets> sockets();

    default Optional<EmbeddedStore> embeddedStore() {
        return Optional.empty();
    }

    /** As the successor: blocks until it could serve. The message of a timeout tells the user why it cannot. */
    void prepare(Duration timeout) throws InterruptedException, TimeoutException;

    /** As the successor: runs the services that the old process has stopped, and blocks until it owns them. */
    default void adopt(List<Takeover.Service> checkpoints, Duration timeout)
            throws InterruptedException, TimeoutException {}

    /** As the successor: takes reports that reached the old process while it drained. */
    default void accept(List<Report> reports) {}

    /** As the old process: stops its services. */
    default List<Takeover.Service> suspend() throws InterruptedException {
        return List.of();
    }

    /** As the old process: runs them again, because the successor failed. */
    default void resume(List<Takeover.Service> checkpoints) throws InterruptedException {}

    /** As the old process: from now on, reports for the services that it had go to the successor. */
    default void divertReports(Successor successor) {}
}
