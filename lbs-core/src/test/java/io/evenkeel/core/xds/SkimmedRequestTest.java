package io.evenkeel.core.xds;

import static org.assertj.core.api.Assertions.assertThat;

import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.ByteArrayInputStream;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.AlphaChars;
import net.jqwik.api.constraints.Size;

class SkimmedRequestTest {
    @Property(seed = "1", tries = 200)
    void theDigestDependsOnTheNamesAlone(
            @ForAll @Size(max = 3) List<@AlphaChars String> names,
            @ForAll @Size(max = 3) List<@AlphaChars String> others,
            @ForAll long nonce) {
        DiscoveryRequest bare =
                DiscoveryRequest.newBuilder().addAllResourceNames(names).build();
        DiscoveryRequest.Builder answer = bare.toBuilder()
                .setNode(Node.newBuilder().setId("n"))
                .setVersionInfo("v")
                .setTypeUrl("t")
                .setResponseNonce(Long.toString(nonce));

        SkimmedRequest same = skim(answer.build().toByteArray());
        SkimmedRequest other = skim(
                answer.clearResourceNames().addAllResourceNames(others).build().toByteArray());

        assertThat(same.nonce()).isEqualTo(nonce);
        assertThat(same.typeUrl().toStringUtf8()).isEqualTo("t");
        assertThat(same.namesDigest()).isEqualTo(skim(bare.toByteArray()).namesDigest());
        assertThat(same.namesDigest() == other.namesDigest()).isEqualTo(names.equals(others));
    }

    @Property(seed = "1", tries = 500)
    void anyBytesAreSkimmedOrRefusedAsInvalid(@ForAll @Size(max = 12) byte[] bytes) {
        try {
            assertThat(skim(bytes).bytes().toByteArray()).isEqualTo(bytes);
        } catch (StatusRuntimeException e) {
            assertThat(e.getStatus().getCode()).isEqualTo(Status.Code.INVALID_ARGUMENT);
        }
    }

    private static SkimmedRequest skim(byte[] bytes) {
        return SotwProtocol.SKIMMER.parse(new ByteArrayInputStream(bytes));
    }
}
