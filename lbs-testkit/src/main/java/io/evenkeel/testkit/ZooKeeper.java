package io.evenkeel.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Debian's ZooKeeper, or else the official image. Its tick is the default, so that sessions expire as users see it. */
record ZooKeeper(Optional<Certificates> tls, List<String> settings) implements Product {
    private static final String IMAGE = "zookeeper:3.8.4";
    private static final String IMAGE_CLASSES = "/apache-zookeeper-3.8.4-bin/lib/*";
    private static final Path DEBIAN = Path.of("/usr/share/java/zookeeper.jar");

    /** What TLS and a log need, beyond what Debian's manifest names. */
    private static final String DEBIAN_EXTRAS = ":/usr/share/java/netty-codec.jar:/usr/share/java/netty-resolver.jar"
            + ":/usr/share/java/netty-transport-native-unix-common.jar:/usr/share/java/slf4j-simple.jar";

    @Override
    public String scheme() {
        return "zk";
    }

    @Override
    public Running start(MemberSlot slot, List<MemberSlot> cluster) throws IOException {
        Files.createDirectories(slot.data());
        Files.writeString(slot.data().resolve("myid"), Integer.toString(slot.id()));
        Path config = Files.write(slot.folder().resolve("zoo.cfg"), config(slot, cluster));
        boolean installed = Files.exists(DEBIAN);
        List<String> command = List.of(
                installed
                        ? Path.of(System.getProperty("java.home"), "bin", "java")
                                .toString()
                        : "java",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx512m",
                "-cp",
                installed ? DEBIAN + DEBIAN_EXTRAS : IMAGE_CLASSES,
                "org.apache.zookeeper.server.quorum.QuorumPeerMain",
                config.toString());
        return installed
                ? Running.process(command, slot.log())
                : Running.container(
                        IMAGE,
                        command,
                        Stream.concat(Stream.of(slot.folder()), tls.map(Certificates::folder).stream())
                                .toList());
    }

    private List<String> config(MemberSlot slot, List<MemberSlot> cluster) throws IOException {
        List<String> lines = new ArrayList<>(List.of(
                "tickTime=2000",
                "initLimit=10",
                "syncLimit=2",
                "preAllocSize=1024",
                "maxClientCnxns=0",
                "admin.enableServer=false",
                "dataDir=" + slot.data(),
                "clientPortAddress=127.0.0.1",
                "clientPort=" + plainPort(slot)));
        if (cluster.size() > 1) {
            cluster.forEach(s -> lines.add("server." + s.id() + "=127.0.0.1:" + s.peer() + ":" + s.election()));
        }
        if (tls.isPresent()) {
            Path both = Files.writeString(
                    slot.folder().resolve("server.pem"),
                    Files.readString(tls.get().serverKey())
                            + Files.readString(tls.get().serverCertificate()));
            lines.addAll(List.of(
                    "secureClientPortAddress=127.0.0.1",
                    "secureClientPort=" + slot.client(),
                    "serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory",
                    "ssl.keyStore.location=" + both,
                    "ssl.trustStore.location=" + tls.get().ca()));
        }
        lines.addAll(settings);
        return lines;
    }

    private int plainPort(MemberSlot slot) {
        return tls.isPresent() ? slot.status() : slot.client();
    }

    @Override
    public boolean serves(MemberSlot slot) {
        return MemberSlot.ask(plainPort(slot), "srvr").contains("Mode: ");
    }

    @Override
    public boolean leads(MemberSlot slot) {
        String status = MemberSlot.ask(plainPort(slot), "srvr");
        return status.contains("Mode: leader") || status.contains("Mode: standalone");
    }
}
