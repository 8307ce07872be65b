package io.evenkeel.transport.listen;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.evenkeel.api.HostPort;
import io.evenkeel.transport.access.AccessControl;
import io.evenkeel.transport.access.AccessOptions;
import io.evenkeel.transport.access.CredentialOptions;
import io.evenkeel.transport.access.CredentialReloader;
import io.evenkeel.transport.http.HttpError;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OriginCheckTest {
    /** Nothing is bound. A page whose name points at the server sends that name as its Host and its Origin. */
    @ParameterizedTest
    @CsvSource(textBlock = """
            0.0.0.0,   GET,  evil.example:18080,             false, false
            0.0.0.0,   HEAD, evil.example,                   false, false
            0.0.0.0,   GET,  svc.evil.example.,              false, false
            0.0.0.0,   POST, evil.example,                   true,  false
            0.0.0.0,   POST, evenkeel.example.com,           false, true
            0.0.0.0,   GET,  evenkeel:18080,                 false, true
            0.0.0.0,   GET,  evenkeel.lb.SVC,                false, true
            0.0.0.0,   PUT,  evenkeel.lb.svc.cluster.local., true,  true
            0.0.0.0,   GET,  [fd00::1]:18080,                false, true
            127.0.0.1, GET,  evenkeel,                       false, false
            127.0.0.1, POST, evil.example,                   false, false
            """)
    void anOpenServerAnswersNoNameThatAnotherSiteCouldOwn(
            String listener, String method, String host, boolean hasOrigin, boolean answered) {
        MeterRegistry meters = new SimpleMeterRegistry();
        CredentialReloader reloader = new CredentialReloader(meters);
        AccessControl open = new AccessOptions().load(new CredentialOptions().load(reloader), reloader, meters);
        OriginCheck check = new OriginCheck(ListenAddress.of("--http", new HostPort(listener, 0), open, true), open);
        HttpHeaders headers = new DefaultHttpHeaders().set("Host", host);
        if (hasOrigin) {
            headers.set("Origin", "http://" + host);
        }

        Throwable refusal = catchThrowable(() -> check.require(HttpMethod.valueOf(method), headers));

        if (answered) {
            assertThat(refusal).isNull();
        } else {
            assertThat(refusal).isInstanceOf(HttpError.class).hasMessageContaining("--allowed-hosts");
        }
    }
}
