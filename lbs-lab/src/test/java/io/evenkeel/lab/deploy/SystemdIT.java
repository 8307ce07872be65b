package io.evenkeel.lab.deploy;

import static io.evenkeel.lab.deploy.Tools.deployed;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Http;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Peer;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Program;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollDomainDatagramChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.unix.DomainDatagramPacket;
import io.netty.channel.unix.DomainSocketAddress;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** No systemd runs here, so this plays its part: it runs the unit's own lines, and hears the notifications. */
@ExtendWith(LabExtension.class)
final class SystemdIT {
    private final List<String> notifications = new CopyOnWriteArrayList<>();
    private Lab lab;
    private String unit;

    /** Not in the lab's folder, whose path is too long for a socket. */
    @TempDir
    Path run;

    @BeforeEach
    void install(Lab given) throws IOException {
        lab = given;
        Path home = Files.createDirectory(lab.newPath("opt"));
        for (String folder : List.of("bin", "lib")) {
            Files.createSymbolicLink(home.resolve(folder), Path.of(System.getProperty("evenkeel.home"), folder));
        }
        Files.createSymbolicLink(home.resolve("deploy"), deployed(""));
        unit = Files.readString(deployed("systemd/evenkeel@.service")).replace("/opt/evenkeel", home.toString());
    }

    @Test
    void systemdHasNothingToSayAboutTheUnit() throws IOException {
        Files.writeString(run.resolve("evenkeel@.service"), unit);

        // An unknown key or a bad value is only a warning.
        assertThat(Tools.run(
                        lab,
                        Peer.SYSTEMD_ANALYZE.program(),
                        "verify",
                        run.resolve("evenkeel@serve.service").toString()))
                .doesNotContain("evenkeel@");
    }

    @Test
    void aReloadFailsOnBadSettingsAndOtherwiseReturnsWithTheSuccessorInCharge() throws IOException {
        Files.createDirectory(run.resolve("evenkeel-serve"));
        HostPort http = Ports.free();
        Map<String, String> environment =
                new HashMap<>(Splitter.on(' ').withKeyValueSeparator('=').split(setting("Environment")));
        environment.put("NOTIFY_SOCKET", listen().toString());
        environment.put("EVENKEEL_JAVA_OPTS", System.getProperty("evenkeel.java.options", ""));
        environment.put("EVENKEEL_HTTP", http.toString());
        environment.put("EVENKEEL_XDS", Ports.free().toString());
        environment.put("EVENKEEL_REPORTS", Ports.free().toString());

        Program first = execute(setting("ExecStart"), environment);
        Lab.await("readiness").failFast(first::requireAlive).until(() -> !notifications.isEmpty());
        assertThat(notifications).containsExactly("MAINPID=" + first.pid() + "\nREADY=1\n");
        Http.body(Http.post(http, "/v1/reports", "{\"service\": \"cart\", \"address\": \"10.0.0.1:80\"}"), 202);
        Lab.await("a table").until(() -> Http.get(http, "/v1/services/cart").statusCode() == 200);
        String reload = setting("ExecReload").replace("$MAINPID", String.valueOf(first.pid()));

        environment.put("EVENKEEL_DRAIN", "soon");
        Program refused = execute(reload, environment);
        assertThat(refused.awaitExit()).isEqualTo(1);
        assertThat(refused.log()).contains("soon");
        first.requireAlive();

        environment.put("EVENKEEL_DRAIN", "1s");
        assertThat(execute(reload, environment).awaitExit()).isZero();
        assertThat(first.awaitExit()).isZero();
        Lab.await("a new main process").until(() -> mainPid() != first.pid());
        assertThat(Http.body(Http.get(http, "/v1/services/cart"), 200)).contains("10.0.0.1:80");

        ProcessHandle.of(mainPid()).orElseThrow().destroy();
        Lab.await("it to stop").until(() -> !Files.exists(Path.of(environment.get("EVENKEEL_TAKEOVER"))));
    }

    /** As the instance {@code serve} has it. */
    private String setting(String key) {
        return unit.lines()
                .filter(line -> line.startsWith(key + "="))
                .findFirst()
                .orElseThrow()
                .substring(key.length() + 1)
                .replace("%i", "serve")
                .replace("%t", run.toString());
    }

    private Program execute(String line, Map<String, String> environment) {
        Program program = lab.start("unit", environment, Splitter.on(' ').splitToList(line));
        ProcessHandle.of(program.pid())
                .ifPresent(script -> lab.own(() -> script.descendants().forEach(ProcessHandle::destroyForcibly)));
        return program;
    }

    private long mainPid() {
        return Long.parseLong(notifications.get(notifications.size() - 1).replaceAll("(?s)MAINPID=(\\d+).*", "$1"));
    }

    private Path listen() {
        Path socket = run.resolve("notify");
        EventLoopGroup loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        lab.own(() -> loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly());
        var unused = new Bootstrap()
                .group(loop)
                .channel(EpollDomainDatagramChannel.class)
                .handler(new SimpleChannelInboundHandler<DomainDatagramPacket>() {
                    @Override
                    protected void channelRead0(ChannelHandlerContext context, DomainDatagramPacket packet) {
                        notifications.add(packet.content().toString(UTF_8));
                        // A successor outlives the script that started it.
                        ProcessHandle.of(mainPid()).ifPresent(main -> lab.own(main::destroyForcibly));
                    }
                })
                .bind(new DomainSocketAddress(socket.toString()))
                .syncUninterruptibly();
        return socket;
    }
}
