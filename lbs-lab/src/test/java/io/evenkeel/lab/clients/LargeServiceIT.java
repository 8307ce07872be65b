package io.evenkeel.lab.clients;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.base.Ascii;
import io.evenkeel.lab.harness.BackendFarm;
import io.evenkeel.lab.harness.Client;
import io.evenkeel.lab.harness.ClientKind;
import io.evenkeel.lab.harness.Lab;
import io.evenkeel.lab.harness.LabExtension;
import io.evenkeel.lab.harness.Product;
import io.evenkeel.lab.harness.Server;
import io.evenkeel.lab.harness.Tally;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Real gRPC clients, on a service that is large enough for endpoints of like weight to share a locality. */
@ExtendWith(LabExtension.class)
class LargeServiceIT {
    private static final int ENDPOINTS = 300;
    private static final int CALLS = 2_000;

    @ParameterizedTest
    @EnumSource(names = {"JAVA", "PYTHON", "GO", "NODE"})
    void everyEndpointIsCalledByItsWeightAndStatusSaysWhatIsMissing(ClientKind kind, Lab lab, Server serve)
            throws IOException {
        List<String> addresses = lab.own(new BackendFarm(ENDPOINTS)).addresses();
        List<String> heavy = addresses.subList(0, ENDPOINTS / 2);
        String service = "large-" + Ascii.toLowerCase(kind.name());
        serve.configure(
                service,
                addresses.stream()
                        .map(address ->
                                "  - {address: '%s', weight: %d}".formatted(address, heavy.contains(address) ? 3 : 1))
                        .collect(Collectors.joining("\n", "strategy: static\nendpoints:\n", "")));
        Lab.await("the table").until(() -> serve.table(service).isPresent());
        Client client = kind.start(lab, serve.xds());

        Tally first = new Tally();
        Lab.await("every endpoint to answer").until(() -> {
            first.add(client.send(service, ENDPOINTS));
            return addresses.stream().allMatch(address -> first.served(address) > 0);
        });
        Tally then = client.send(service, CALLS);

        assertThat(first.failures()).isEmpty();
        // Five standard deviations.
        assertThat(heavy.stream().mapToInt(then::served).sum()).isCloseTo(CALLS * 3 / 4, within(100));
        Lab.await("status").untilAsserted(() -> {
            assertThat(client.send(service, 10).failures()).isEmpty();
            assertThat(Product.runHere("status", service, "--http=" + serve.http())
                            .out()
                            .replaceAll("\\s+", " "))
                    .contains("figures for each endpoint are missing");
        });
    }
}
