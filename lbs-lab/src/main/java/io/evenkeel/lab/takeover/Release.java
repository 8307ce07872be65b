package io.evenkeel.lab.takeover;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import java.util.List;

/** The ways to replace one process of a pair. */
enum Release {
    TAKEOVER("takeover") {
        @Override
        Server launch(Lab lab, String role, List<String> flags) {
            flags.addAll(List.of("--takeover", lab.newPath("s").getFileName().toString()));
            return Server.launch(lab, role, flags.toArray(String[]::new));
        }

        @Override
        Server replace(Server old, Pair pair) {
            return old.handOver();
        }
    },

    /** At its best: the balancer is told beforehand, and has nothing under way when the process stops. */
    ROLLING("rolling restart") {
        @Override
        Server launch(Lab lab, String role, List<String> flags) {
            return Server.launch(lab, role, flags.toArray(String[]::new));
        }

        @Override
        Server replace(Server old, Pair pair) {
            pair.without(old, () -> {
                old.program().stop();
                old.restart();
            });
            return old;
        }
    },

    /** The new process binds sockets of its own to the same ports, and the old one is stopped when that is ready. */
    REUSE_PORT("SO_REUSEPORT") {
        @Override
        Server launch(Lab lab, String role, List<String> flags) {
            return Server.launch(lab, List.of("-Devenkeel.reusePort=true"), role, flags.toArray(String[]::new));
        }

        @Override
        Server replace(Server old, Pair pair) {
            Server next = old.twin();
            // A probe could reach either process.
            Lab.await("the new process").until(() -> {
                next.program().requireAlive();
                return next.program().log().contains(" is ready in ");
            });
            old.program().stop();
            return next;
        }
    };

    private final String title;

    Release(String title) {
        this.title = title;
    }

    /** May add to the flags. */
    abstract Server launch(Lab lab, String role, List<String> flags);

    /** Returns once the old process has gone and the new one is ready. */
    abstract Server replace(Server old, Pair pair);

    @Override
    public String toString() {
        return title;
    }
}
