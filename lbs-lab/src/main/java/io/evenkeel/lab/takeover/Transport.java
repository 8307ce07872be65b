package io.evenkeel.lab.takeover;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.base.Throwables;
import io.evenkeel.api.Address;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.proto.v1.LoadReport;
import io.evenkeel.proto.v1.LoadReportingGrpc;
import io.evenkeel.proto.v1.ReportBatch;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.Socket;

/** The ways to send one report. Each opens a new connection, which is what a restart endangers, and never retries. */
enum Transport {
    HTTP {
        @Override
        void send(Server server, Address endpoint, double cpu) throws IOException {
            String body = json(endpoint, cpu);
            try (Socket socket = new Socket(server.http().host(), server.http().port())) {
                socket.setSoTimeout((int) Lab.PATIENCE.toMillis());
                socket.getOutputStream()
                        .write(("POST /v1/reports HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"
                                        + "Content-Type: application/json\r\nContent-Length: " + body.length()
                                        + "\r\n\r\n" + body)
                                .getBytes(UTF_8));
                String answer = new String(socket.getInputStream().readAllBytes(), UTF_8);
                if (!answer.startsWith("HTTP/1.1 202")) {
                    throw new IOException(answer.lines().findFirst().orElse("closed without an answer"));
                }
            }
        }
    },
    GRPC {
        @Override
        void send(Server server, Address endpoint, double cpu) throws IOException {
            ManagedChannel channel = Grpc.newChannelBuilderForAddress(
                            server.reports().host(), server.reports().port(), InsecureChannelCredentials.create())
                    .build();
            try {
                var unused = LoadReportingGrpc.newBlockingStub(channel)
                        .withDeadlineAfter(Lab.PATIENCE)
                        .report(ReportBatch.newBuilder()
                                .addReports(LoadReport.newBuilder()
                                        .setService(service())
                                        .setAddress(endpoint.toString())
                                        .setCpu(cpu))
                                .build());
            } catch (StatusRuntimeException e) {
                throw new IOException(Throwables.getRootCause(e).getMessage(), e);
            } finally {
                channel.shutdownNow();
            }
        }
    },
    UDP {
        @Override
        void send(Server server, Address endpoint, double cpu) throws IOException {
            HostPort to = HostPort.parse("--udp", server.flag("--udp"));
            byte[] body = json(endpoint, cpu).getBytes(UTF_8);
            try (DatagramSocket socket = new DatagramSocket()) {
                socket.send(new DatagramPacket(body, body.length, new InetSocketAddress(to.host(), to.port())));
            }
        }
    };

    abstract void send(Server server, Address endpoint, double cpu) throws IOException;

    String service() {
        return "over-" + Ascii.toLowerCase(name());
    }

    String json(Address endpoint, double cpu) {
        return "{\"service\": \"%s\", \"address\": \"%s\", \"cpu\": %s}".formatted(service(), endpoint, cpu);
    }
}
