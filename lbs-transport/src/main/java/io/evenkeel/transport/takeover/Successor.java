package io.evenkeel.transport.takeover;

import io.evenkeel.api.Report;
import io.evenkeel.proto.v1.Takeover;
import io.evenkeel.proto.v1.Takeover.SaysCase;
import java.io.IOException;
import java.util.List;

/**
 * The process that has taken over, as the way for this one's last reports to reach the services that it had. Dialling
 * {@code --reports} would not do: a lone {@code serve} has no credentials that its own listener takes.
 */
public final class Successor {
    private final TakeoverConnection connection;

    Successor(TakeoverConnection connection) {
        this.connection = connection;
    }

    /** Blocks, and returns whether it took them. */
    public synchronized boolean forward(List<Report> reports) {
        try {
            connection.send(Takeover.newBuilder().setReports(Report.toBatch(reports)));
            return connection
                    .receive(TakeoverConnection.REPLY_TIMEOUT, SaysCase.TAKEN)
                    .getTaken();
        } catch (IOException e) {
            // A late answer would be taken for that of the next batch.
            connection.close();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return false;
    }
}
