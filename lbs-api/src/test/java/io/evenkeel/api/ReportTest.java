package io.evenkeel.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Timestamp;
import io.evenkeel.proto.v1.LoadReport;
import io.evenkeel.proto.v1.ReportBatch;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ReportTest {
    @Property(seed = "1", tries = 300)
    void reportsCrossTheWireUnchanged(@ForAll("batches") List<Report> reports) throws InvalidProtocolBufferException {
        assertThat(Report.fromBatch(
                        ReportBatch.parseFrom(Report.toBatch(reports).toByteString())))
                .isEqualTo(reports);
    }

    @Provide
    Arbitrary<List<Report>> batches() {
        Arbitrary<Double> figure =
                Arbitraries.doubles().between(0, Load.MAX_FIGURE).injectNull(0.3);
        Arbitrary<String> text = Arbitraries.of("", "a", "zürich", "😀", "x".repeat(Names.MAX_LENGTH));
        return Combinators.combine(
                        Arbitraries.of("cart", "9.a_B-"),
                        Arbitraries.of("10.0.0.1:80", "[2001:db8::1]:65535").map(Address::parse),
                        text,
                        text,
                        text,
                        Combinators.combine(figure, figure, figure, figure, figure, figure)
                                .as(Load::new),
                        Arbitraries.of(true, false),
                        Arbitraries.of(
                                        "0001-01-01T00:00:00Z",
                                        "1969-12-31T23:59:59.5Z",
                                        "1970-01-01T00:00:00Z",
                                        "9999-12-31T23:59:59.999999999Z")
                                .map(Instant::parse)
                                .injectNull(0.3))
                .as(Report::new)
                .list()
                .ofMaxSize(3);
    }

    @Test
    void aFigureOfZeroIsNotAMissingOne() {
        assertThat(Report.fromProto(valid().setCpu(0).build()).load())
                .isEqualTo(new Load(0.0, null, null, null, null, null));
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments("service", valid().clearService()),
                arguments("service", valid().setService("x".repeat(Names.MAX_LENGTH + 1))),
                arguments("address", valid().setAddress("web-7:80")),
                arguments("address", valid().setAddress("0.0.0.0:80")),
                arguments("hostname", valid().setHostname("a\nb")),
                arguments("zone", valid().setZone("x".repeat(Names.MAX_LENGTH + 1))),
                arguments("instance", valid().setInstance("a\0b")),
                arguments("cpu", valid().setCpu(Double.NaN)),
                arguments("gpu", valid().setGpu(-1)),
                arguments("utilization", valid().setUtilization(Double.POSITIVE_INFINITY)),
                arguments("inflight", valid().setInflight(Math.nextUp(Load.MAX_FIGURE))),
                arguments("rps", valid().setRps(Double.NEGATIVE_INFINITY)),
                arguments("eps", valid().setEps(-Double.MIN_VALUE)),
                arguments("time", valid().setTime(Timestamp.newBuilder().setSeconds(Long.MAX_VALUE))),
                arguments("time", valid().setTime(Timestamp.newBuilder().setNanos(-1))));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("mistakes")
    void oneBadFieldFailsTheBatchAndIsNamed(String field, LoadReport.Builder bad) {
        ReportBatch batch =
                ReportBatch.newBuilder().addReports(valid()).addReports(bad).build();
        assertThatThrownBy(() -> Report.fromBatch(batch))
                .isInstanceOf(InvalidValueException.class)
                .hasMessageStartingWith("reports[1]." + field + ": got");
    }

    @Test
    void theLimitOnReportsIsExact() {
        ReportBatch.Builder batch = ReportBatch.newBuilder()
                .addAllReports(Collections.nCopies(Limits.REPORTS_PER_REQUEST, valid().build()));
        assertThat(Report.fromBatch(batch.build())).hasSize(Limits.REPORTS_PER_REQUEST);
        assertThatThrownBy(() -> Report.fromBatch(batch.addReports(valid()).build()))
                .hasMessageContaining("at most " + Limits.REPORTS_PER_REQUEST);
    }

    private static LoadReport.Builder valid() {
        return LoadReport.newBuilder().setService("cart").setAddress("10.0.0.1:80");
    }
}
