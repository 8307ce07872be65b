package io.evenkeel.sources.lrs;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.ExtensionRegistryLite;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import io.envoyproxy.envoy.config.core.v3.Node;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterStats;
import io.envoyproxy.envoy.service.load_stats.v3.LoadStatsRequest;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * A {@code LoadStatsRequest} whose node is not parsed. Envoy repeats that in every report, with hundreds of extensions, and it
 * would cost far more than the figures do.
 */
record LoadStatsReport(ByteString node, List<ClusterStats> clusters) {
    static final MethodDescriptor.Marshaller<LoadStatsReport> MARSHALLER = new MethodDescriptor.Marshaller<>() {
        @Override
        public LoadStatsReport parse(InputStream message) {
            try {
                return skim(
                        message instanceof KnownLength
                                ? message.readNBytes(message.available())
                                : message.readAllBytes());
            } catch (IOException e) {
                throw Status.INVALID_ARGUMENT
                        .withDescription("request: got " + e.getMessage() + ", expected a LoadStatsRequest")
                        .asRuntimeException();
            }
        }

        @Override
        public InputStream stream(LoadStatsReport report) {
            throw new UnsupportedOperationException("only clients send load reports");
        }
    };

    /** Empty if the node is malformed. */
    String nodeId() {
        try {
            return Node.parseFrom(node).getId();
        } catch (IOException e) {
            return "";
        }
    }

    private static LoadStatsReport skim(byte[] message) throws IOException {
        CodedInputStream in = UnsafeByteOperations.unsafeWrap(message).newCodedInput();
        in.enableAliasing(true);
        ByteString node = ByteString.EMPTY;
        List<ClusterStats> clusters = new ArrayList<>();
        for (int tag; (tag = in.readTag()) != 0; ) {
            boolean delimited = WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED;
            switch (delimited ? WireFormat.getTagFieldNumber(tag) : 0) {
                case LoadStatsRequest.NODE_FIELD_NUMBER -> node = in.readBytes();
                case LoadStatsRequest.CLUSTER_STATS_FIELD_NUMBER ->
                    clusters.add(in.readMessage(ClusterStats.parser(), ExtensionRegistryLite.getEmptyRegistry()));
                default -> in.skipField(tag);
            }
        }
        return new LoadStatsReport(node, clusters);
    }
}
