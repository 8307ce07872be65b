package io.evenkeel.client.report;

import static io.evenkeel.client.report.FakeProxy.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Status;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MeteringInterceptorTest {
    private final RequestMeter meter = new RequestMeter(System::nanoTime);
    private final MeteringInterceptor interceptor = new MeteringInterceptor(meter);

    @ParameterizedTest
    @CsvSource({
        "NOT_FOUND,0",
        "INVALID_ARGUMENT,0",
        "PERMISSION_DENIED,0",
        "INTERNAL,1",
        "UNAVAILABLE,1",
        "RESOURCE_EXHAUSTED,1"
    })
    void onlyTheServersOwnFailuresAreErrors(Status.Code code, long errors) throws IOException {
        try (MeteredServer server = new MeteredServer(
                interceptor,
                "shop.Cart",
                response -> response.onError(code.toStatus().asException()))) {
            assertThat(server.call().getCode()).isEqualTo(code);
            assertOneEnded(errors);
        }
    }

    @Test
    void aHandlerThatThrowsIsAnError() throws IOException {
        try (MeteredServer server = new MeteredServer(interceptor, "shop.Cart", response -> {
            throw new IllegalStateException("a bug");
        })) {
            assertThat(server.call().getCode()).isEqualTo(Status.Code.UNKNOWN);
            assertOneEnded(1);
        }
    }

    @Test
    void aCallThatItsClientGivesUpIsNoError() throws IOException {
        try (MeteredServer server = new MeteredServer(interceptor, "shop.Cart", response -> {})) {
            ClientCall<?, ?> call = server.begin(CallOptions.DEFAULT);
            eventually().until(() -> meter.totals().inflight() == 1);

            call.cancel("no longer wanted", null);

            assertOneEnded(0);
        }
    }

    @Test
    void aCallThatOutlastsItsDeadlineIsAnError() throws IOException {
        try (MeteredServer server = new MeteredServer(interceptor, "shop.Cart", response -> {})) {
            // On a busy machine a deadline can pass before its call has reached the server.
            eventually().until(() -> {
                var unused = server.begin(CallOptions.DEFAULT.withDeadlineAfter(200, TimeUnit.MILLISECONDS));
                return meter.totals().ended() > 0;
            });

            assertThat(meter.totals()).matches(totals -> totals.failed() == totals.ended());
        }
    }

    @Test
    void healthChecksAreNoLoad() throws IOException {
        try (MeteredServer server = new MeteredServer(interceptor, "grpc.health.v1.Health", MeteredServer::succeed)) {
            assertThat(server.call().getCode()).isEqualTo(Status.Code.OK);
            assertThat(meter.totals().begun()).isZero();
        }
    }

    private void assertOneEnded(long errors) {
        eventually().until(() -> meter.totals().ended() == 1);
        assertThat(meter.totals().inflight()).isZero();
        assertThat(meter.totals().failed()).isEqualTo(errors);
    }
}
