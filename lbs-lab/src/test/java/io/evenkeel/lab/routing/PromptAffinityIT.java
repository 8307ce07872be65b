package io.evenkeel.lab.routing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import io.evenkeel.api.HostPort;
import io.evenkeel.lab.harness.Envoy;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Ports;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.transport.http.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.ByteBufFlux;
import reactor.netty.DisposableServer;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.server.HttpServer;
import reactor.netty.resources.ConnectionProvider;

/** {@code affinity: prompt}, through two real Envoys that share nothing, with lists of messages as chat clients send them. */
@ExtendWith(LabExtension.class)
class PromptAffinityIT {
    private static final String SERVICE = "prompts";
    private static final int SERVERS = 6;
    private static final String SYSTEM = "You are a \"helpful\" assistant.\\ Réponds {en} [français]. ".repeat(1_000);

    private static final List<HttpClient> GATEWAYS = new ArrayList<>();
    private static final AtomicInteger TURNS = new AtomicInteger();
    private static final Sinks.One<String> LAST_TOKEN = Sinks.one();

    @BeforeAll
    static void start(Lab lab, Server serve) {
        List<HostPort> servers =
                Stream.generate(() -> startServer(lab)).limit(SERVERS).toList();
        serve.configure(
                SERVICE,
                "affinity: prompt\nstrategy: round_robin\nendpoints: "
                        + Json.write(servers.stream().map(HostPort::toString).toList()));
        Lab.await("the service").until(() -> serve.weights(SERVICE).size() == SERVERS);
        ConnectionProvider connections = ConnectionProvider.create("prompts");
        lab.own(connections::dispose);
        for (int i = 0; i < 2; i++) {
            HostPort gateway =
                    Envoy.start(lab, serve.xds(), "--services=" + SERVICE).address();
            GATEWAYS.add(HttpClient.create(connections)
                    .host(gateway.host())
                    .port(gateway.port())
                    .headers(headers -> headers.set("Host", SERVICE)));
        }
    }

    @Test
    void aConversationKeepsToOneServerFromItsFirstTurnBehindALongSystemPrompt() {
        List<Set<String>> homes = converse(30, 1, i -> "What is " + i + " squared?");

        assertThat(homes).allMatch(servers -> servers.size() == 1);
        assertThat(Set.copyOf(homes)).hasSizeGreaterThanOrEqualTo(SERVERS - 2);
    }

    @Test
    void conversationsThatShareAShortOrALongFirstMessageAreSpreadAndEachKeptTogether() {
        for (String opening : List.of("Hi", "Review this contract. ".repeat(100))) {
            // The first few show each Envoy that the opening is common.
            converse(20, 2, i -> opening);

            List<Set<String>> homes = converse(30, 2, i -> opening);

            assertThat(homes).allMatch(servers -> servers.size() == 1);
            assertThat(Set.copyOf(homes)).hasSizeGreaterThanOrEqualTo(SERVERS - 2);
        }
    }

    @Test
    void theFirstConversationsOfACommonOpeningSettleOnOneServerThoughEachEnvoySawOthersFirst() {
        String opening = "Summarise this report. ".repeat(400);

        assertThat(converse(40, 3, i -> opening)).allMatch(servers -> servers.size() == 1);
    }

    @Test
    void aCallerCannotHaveThePromptsOfAnotherServiceRead(Lab lab, Server serve) {
        HostPort server = startServer(lab);
        serve.configure("no-prompts", "endpoints: ['" + server + "']");
        Lab.await("the service").until(() -> serve.table("no-prompts").isPresent());
        HostPort envoy = Envoy.start(lab, serve.xds(), "--services=no-prompts").address();

        // The filter would hold the request until its body is complete.
        String answer = HttpClient.create()
                .headers(headers -> headers.set("Host", "no-prompts")
                        .set("x-evenkeel-prompt", "1")
                        .set("Content-Length", "9"))
                .post()
                .uri("http://" + envoy + "/early")
                .send(ByteBufFlux.fromString(Flux.concat(Mono.just("{"), Mono.never())))
                .responseContent()
                .asString()
                .blockFirst(Lab.PATIENCE);

        assertThat(answer).isEqualTo("early");
    }

    @Test
    void aPlainPromptIsKeyedPastThePreambleThatAllShare() {
        String preamble = "Complete the text. ".repeat(500);
        IntFunction<String> text = i -> preamble + ("Story " + i + ". ").repeat(60);
        IntStream.range(100, 160).forEach(i -> serverOf(Map.of("prompt", text.apply(i))));

        List<String> homes = IntStream.range(0, 30)
                .mapToObj(i -> serverOf(Map.of("prompt", text.apply(i))))
                .toList();

        assertThat(Set.copyOf(homes)).hasSizeGreaterThanOrEqualTo(SERVERS - 2);
        assertThat(IntStream.range(0, 30)
                        .mapToObj(i -> serverOf(Map.of("prompt", text.apply(i) + "And then")))
                        .toList())
                .isEqualTo(homes);
    }

    @Test
    void theKeyDoesNotDependOnHowTheSameConversationIsWritten() {
        for (int i = 0; i < 10; i++) {
            String text = "Spelling " + i;
            assertThat(Stream.of(
                                    "{\"messages\":[{\"role\":\"user\",\"content\":\"%s\"}]}",
                                    " {\n\"stream\" : true, \"tools\": [{\"messages\": \"]\\\\\"}], \"messages\" : [ {\"content\" : \"%s\" , \"role\" : \"user\"} ], \"n\": 1}",
                                    "{\"messages\":[{\"role\":\"user\",\"content\":[{\"type\":\"text\",\"text\":\"%s\"}]},{\"role\":\"assistant\",\"content\":null,\"tool_calls\":[]}]}",
                                    "{\"input\":\"%s\"}",
                                    "{\"messages\":[{\"role\":\"user\",\"content\":\"other\"}],\"prompt_cache_key\":\"%s\"}",
                                    "{\"messages\":[{\"role\":\"user\",\"content\":\"%s\"}],\"image\":\""
                                            + "A".repeat(i == 0 ? 7 << 20 : 1) + "\"}")
                            .map(body -> serverOf(body.formatted(text), true))
                            .distinct())
                    .hasSize(1);
        }
    }

    @Test
    void whatIsNoPromptOrTooLargeArrivesWholeAndIsBalancedAsUsual() {
        String chat = Json.write(Map.of("messages", List.of(message("user", "One and the same"))));
        for (String body : List.of(
                "",
                "not JSON",
                "[1]",
                "{}",
                "{\"messages\": []}",
                chat.substring(0, 30),
                "{\"messages\": " + "[".repeat(600_000),
                // Past its budget of work.
                "{\"messages\":[{\"content\":[{\"x\":[" + "1,".repeat(500_000) + "1]}]}]}")) {
            assertThat(Stream.generate(() -> serverOf(body, true))
                            .limit(20)
                            .distinct()
                            .limit(2))
                    .hasSize(2);
        }
        assertThat(Stream.generate(() -> serverOf(chat, false))
                        .limit(20)
                        .distinct()
                        .limit(2))
                .hasSize(2);
        String huge = chat + " ".repeat(17 << 20);
        assertThat(Stream.generate(() -> serverOf(huge, true))
                        .limit(20)
                        .distinct()
                        .limit(2))
                .hasSize(2);
    }

    @Test
    void noDamageToABodyFailsItsRequest() {
        String body =
                "{\"messages\":[{\"role\":\"system\",\"content\":\"a\\\"b\"},{\"role\":\"user\",\"content\":[{\"text\":\"c\"},7]}],\"n\":1}";
        Random random = new Random(1);
        for (int i = 0; i < 200; i++) {
            StringBuilder damaged = new StringBuilder(body);
            damaged.setCharAt(random.nextInt(body.length()), "\"\\{}[],: x".charAt(random.nextInt(10)));
            damaged.deleteCharAt(random.nextInt(body.length()));
            assertThat(serverOf(damaged.toString(), true)).startsWith("127.0.0.1:");
        }
    }

    @Test
    void anAnswerStreamsThroughAsItIsWritten() {
        String chat = Json.write(Map.of("messages", List.of(message("user", "Stream"))));

        List<String> tokens = GATEWAYS.get(0)
                .post()
                .uri("/stream")
                .send(ByteBufFlux.fromString(Mono.just(chat)))
                .responseContent()
                .asString()
                .doOnNext(token -> LAST_TOKEN.tryEmitValue("last").isSuccess())
                .collectList()
                .block(Lab.PATIENCE);

        assertThat(tokens).containsExactly("first", "last");
    }

    /** Holds conversations of four turns, side by side, and gives the servers that each had from that turn on. */
    private static List<Set<String>> converse(int count, int fromTurn, IntFunction<String> opening) {
        List<List<Map<String, String>>> histories = IntStream.range(0, count)
                .<List<Map<String, String>>>mapToObj(
                        i -> new ArrayList<>(List.of(message("system", SYSTEM), message("user", opening.apply(i)))))
                .toList();
        List<List<String>> servers =
                Stream.<List<String>>generate(ArrayList::new).limit(count).toList();
        for (int turn = 1; turn <= 4; turn++) {
            for (int i = 0; i < count; i++) {
                servers.get(i).add(serverOf(Map.of("model", "m", "messages", histories.get(i))));
                histories.get(i).add(message("assistant", "How can I help?"));
                histories.get(i).add(message("user", "Question " + TURNS.get()));
            }
            // So that a conversation's next turn goes through the other Envoy.
            TURNS.incrementAndGet();
        }
        return servers.stream()
                .map(turns -> turns.stream().skip(fromTurn - 1).collect(Collectors.toSet()))
                .toList();
    }

    private static Map<String, String> message(String role, String content) {
        return Map.of("role", role, "content", content);
    }

    private static String serverOf(Map<String, Object> request) {
        return serverOf(Json.write(request), true);
    }

    /** It also checks that the server got the body as it was sent, and no header of ours. */
    private static String serverOf(String body, boolean withLength) {
        byte[] bytes = body.getBytes(UTF_8);
        String answer = GATEWAYS.get(TURNS.getAndIncrement() % 2)
                .post()
                .uri("/v1/chat/completions")
                .send((request, out) ->
                        out.sendByteArray(withLength ? Mono.just(bytes) : Flux.just(bytes, new byte[] {})))
                .responseContent()
                .aggregate()
                .asString()
                .block(Lab.PATIENCE);
        String digest = " " + Hashing.crc32c().hashBytes(bytes) + " []";
        assertThat(answer).endsWith(digest);
        return answer.replace(digest, "");
    }

    private static HostPort startServer(Lab lab) {
        HostPort address = Ports.free();
        DisposableServer server = HttpServer.create()
                .host(address.host())
                .port(address.port())
                .handle((request, response) -> request.uri().equals("/early")
                        ? response.sendString(Mono.just("early"))
                        : request.receive()
                                .aggregate()
                                .asByteArray()
                                .defaultIfEmpty(new byte[0])
                                .flatMap(body -> response.sendString(
                                                request.uri().equals("/stream")
                                                        ? Flux.concat(Mono.just("first"), LAST_TOKEN.asMono())
                                                        : Mono.just(address + " "
                                                                + Hashing.crc32c()
                                                                        .hashBytes(body) + " "
                                                                + request.requestHeaders().names().stream()
                                                                        .filter(name -> name.contains("evenkeel"))
                                                                        .toList()))
                                        .then()))
                .bindNow();
        lab.own(server::disposeNow);
        return address;
    }
}
