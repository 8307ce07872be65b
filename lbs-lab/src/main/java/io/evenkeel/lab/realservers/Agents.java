package io.evenkeel.lab.realservers;

import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Program;
import io.evenkeel.lab.harness.Server;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Evenkeel's side: an agent beside each server reports its CPU, and nothing else. */
final class Agents implements Discovery {
    static final String SERVICE = "evenkeel";

    private final Lab lab;
    private final Server serve;
    private final String interval;
    private final boolean hostnames;
    private final Map<WebServer, Program> agents = new HashMap<>();

    Agents(Lab lab, Server serve, Settings settings) {
        this.lab = lab;
        this.serve = serve;
        this.interval = settings.interval().toMillis() + "ms";
        this.hostnames = settings.hostnames();
        serve.configure(SERVICE, "interval: " + this.interval);
    }

    @Override
    public String cluster() {
        return SERVICE;
    }

    @Override
    public void add(WebServer server) {
        List<String> arguments = new ArrayList<>(List.of(
                "agent",
                "--reports=" + serve.reports(),
                "--service=" + SERVICE,
                "--address=" + server.address,
                "--pid-file=" + server.pidFile,
                "--interval=" + interval));
        if (hostnames) {
            arguments.add("--hostname=" + server.machine);
        }
        agents.put(server, Product.start(lab, arguments));
    }

    /** An agent that is stopped says goodbye. */
    @Override
    public void remove(WebServer server) {
        Objects.requireNonNull(agents.remove(server)).stop();
    }
}
