package io.evenkeel.app.admin.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.Address;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.api.Suspicion;
import io.evenkeel.app.admin.inspect.Question.Detail;
import io.evenkeel.core.worker.Suspects;
import io.evenkeel.core.worker.Vitals;
import io.grpc.MethodDescriptor;
import java.io.ByteArrayInputStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class InspectionTest {
    private final MethodDescriptor<Question<Detail.Answer>, Detail.Answer> detail = Inspection.method(Detail.class);

    @Test
    void suspectsCrossTheWireUnchanged() {
        Map<Address, Suspicion> suspects = Map.of(Address.parse("[2001:db8::1]:80"), Suspicion.UNRESPONSIVE);
        Detail.Answer answer = new Detail.Answer(
                new Vitals(null, null, false, 0, null, null, 2, 0, Suspects.of(suspects), Duration.ZERO, null),
                new ServiceStatus(null, null, 0, Map.of(), Map.of(), null, null, null, suspects),
                List.of());

        assertThat(detail.parseResponse(detail.streamResponse(answer))).isEqualTo(answer);
    }

    @Test
    void anAnswerOfTheFirstReleaseIsReadWithoutThem() {
        Detail.Answer answer = detail.parseResponse(new ByteArrayInputStream("""
                {"vitals": {"frozen": false, "skippedRounds": 0, "inRotation": 1, "silent": 0, "tableDelay": "PT0S"},
                 "status": {"skippedRounds": 0, "loads": {"10.0.0.1:80": {"cpu": 0.5}}, "ages": {"10.0.0.1:80": "PT1S"}},
                 "trend": []}""".getBytes(UTF_8)));

        assertThat(answer.loadOf(Address.parse("10.0.0.1:80")).cpu()).isEqualTo(0.5);
        assertThat(answer.vitals().suspects()).isNull();
        assertThat(answer.status().suspects()).isEmpty();
    }
}
