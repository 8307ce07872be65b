package io.evenkeel.client.resolve;

import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.ListValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import io.evenkeel.api.Address;
import io.evenkeel.api.LibraryNames;
import io.evenkeel.client.pick.Pickers;
import io.evenkeel.client.resolve.proto.XdsProtos;
import io.grpc.Attributes;
import io.grpc.EquivalentAddressGroup;
import io.grpc.LoadBalancerRegistry;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Translates between xDS messages and what gRPC takes. What cannot be used throws IllegalArgumentException. */
final class XdsResources {
    private XdsResources() {}

    /** Announces the pickers that gRPC has found. A build that merges jars can lose their registration. */
    static XdsProtos.Node node(String id, String zone) {
        ListValue.Builder pickers = ListValue.newBuilder();
        LibraryNames.PICKERS.stream()
                .filter(name -> LoadBalancerRegistry.getDefaultRegistry().getProvider(name) != null)
                .forEach(name -> pickers.addValuesBuilder().setStringValue(name));
        return XdsProtos.Node.newBuilder()
                .setId(id)
                .setUserAgentName(LibraryNames.AGENT)
                .setLocality(XdsProtos.Node.Locality.newBuilder().setZone(zone))
                .setMetadata(Struct.newBuilder()
                        .putFields(
                                LibraryNames.PICKERS_KEY,
                                Value.newBuilder().setListValue(pickers).build()))
                .build();
    }

    static List<EquivalentAddressGroup> endpoints(ByteString assignment) throws InvalidProtocolBufferException {
        List<EquivalentAddressGroup> endpoints = new ArrayList<>();
        for (XdsProtos.Assignment.Group group :
                XdsProtos.Assignment.parseFrom(assignment).getGroupsList()) {
            for (XdsProtos.Assignment.Row row : group.getRowsList()) {
                XdsProtos.Assignment.Socket socket =
                        row.getEndpoint().getAddress().getSocket();
                Address address = Address.parse(
                        HostAndPort.fromParts(socket.getIp(), socket.getPort()).toString());
                endpoints.add(new EquivalentAddressGroup(
                        new InetSocketAddress(InetAddresses.forString(address.ip()), address.port()),
                        Attributes.newBuilder()
                                .set(Pickers.WEIGHT, row.getWeight().getValue())
                                .set(Pickers.PRIORITY, group.getPriority())
                                .build()));
            }
        }
        return List.copyOf(endpoints);
    }

    static Map<String, ?> serviceConfig(ByteString cluster) throws InvalidProtocolBufferException {
        Struct config = XdsProtos.Cluster.parseFrom(cluster)
                .getMetadata()
                .getEntriesMap()
                .get(LibraryNames.SERVICE_CONFIG_KEY);
        if (config == null) {
            throw new IllegalArgumentException("the cluster's metadata has no " + LibraryNames.SERVICE_CONFIG_KEY);
        }
        return json(config);
    }

    private static Map<String, ?> json(Struct struct) {
        Map<String, Object> object = new LinkedHashMap<>();
        struct.getFieldsMap().forEach((key, value) -> object.put(key, json(value)));
        return object;
    }

    private static Object json(Value value) {
        return switch (value.getKindCase()) {
            case STRING_VALUE -> value.getStringValue();
            case NUMBER_VALUE -> value.getNumberValue();
            case BOOL_VALUE -> value.getBoolValue();
            case STRUCT_VALUE -> json(value.getStructValue());
            case LIST_VALUE ->
                value.getListValue().getValuesList().stream()
                        .map(XdsResources::json)
                        .toList();
            case NULL_VALUE, KIND_NOT_SET -> throw new IllegalArgumentException("the service config holds a null");
        };
    }
}
