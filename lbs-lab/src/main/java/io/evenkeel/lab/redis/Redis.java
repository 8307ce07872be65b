package io.evenkeel.lab.redis;

import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Program;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A real Redis server, and a connection to it that passes no proxy. */
record Redis(HostPort address, Program program, RedisConnection direct) {
    static Redis start(Lab lab, String... flags) {
        HostPort address = Ports.free();
        List<String> command = new ArrayList<>(List.of(
                Peer.REDIS_SERVER.program(),
                "--bind",
                address.host(),
                "--port",
                Integer.toString(address.port()),
                "--save",
                "",
                "--dbfilename",
                address.port() + ".rdb",
                "--repl-diskless-sync-delay",
                "0"));
        command.addAll(List.of(flags));
        Program program = lab.start("redis", Map.of(), command);
        RedisConnection direct = Lab.await("Redis to listen")
                .ignoreException(UncheckedIOException.class)
                .until(
                        () -> {
                            program.requireAlive();
                            return new RedisConnection(address);
                        },
                        connection -> true);
        return new Redis(address, program, lab.own(direct));
    }

    /** Returns once it has this server's data. */
    Redis replica(Lab lab) {
        Redis replica = start(lab, "--replicaof", address.host(), Integer.toString(address.port()));
        Lab.await("the replica to be in step")
                .ignoreException(UncheckedIOException.class)
                .until(() -> replica.direct.eval(
                                "return redis.call('info', 'replication'):find('master_link_status:up') or 0")
                        > 0);
        return replica;
    }
}
