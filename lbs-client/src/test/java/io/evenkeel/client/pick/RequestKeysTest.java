package io.evenkeel.client.pick;

import static org.assertj.core.api.Assertions.assertThat;

import io.evenkeel.api.AffinitySettings;
import io.evenkeel.api.AffinitySettings.KeySource;
import io.evenkeel.proto.v1.LoadReport;
import io.grpc.CallOptions;
import io.grpc.LoadBalancer.PickSubchannelArgs;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoUtils;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestKeysTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "COOKIE | id    | cookie | a=1; id=7;b=2    | 7",
                "COOKIE | id    | cookie | xid=1; id=\"7\"  | 7",
                "COOKIE | id    | cookie | Id=7; id=        |",
                "COOKIE | id    | other  | id=7             |",
                "HEADER | x-id  | x-id   | 7                | 7",
                "HEADER | x-id  | other  | 7                |",
                "HEADER | x!id  | other  | 7                |",
                "HEADER | :path | other  | 7                | /shop.Cart/Get"
            })
    void aKeyIsFoundWhereEnvoyFindsIt(KeySource kind, String name, String header, String value, String key) {
        Metadata headers = new Metadata();
        headers.put(Metadata.Key.of(header, Metadata.ASCII_STRING_MARSHALLER), value);

        assertThat(RequestKeys.reader(AffinitySettings.by(kind, name)).keyOf(call(headers)))
                .isEqualTo(key);
    }

    private static PickSubchannelArgs call(Metadata headers) {
        return new PickSubchannelArgs() {
            @Override
            public CallOptions getCallOptions() {
                return CallOptions.DEFAULT;
            }

            @Override
            public Metadata getHeaders() {
                return headers;
            }

            @Override
            public MethodDescriptor<?, ?> getMethodDescriptor() {
                MethodDescriptor.Marshaller<LoadReport> any = ProtoUtils.marshaller(LoadReport.getDefaultInstance());
                return MethodDescriptor.newBuilder(any, any)
                        .setType(MethodDescriptor.MethodType.UNARY)
                        .setFullMethodName("shop.Cart/Get")
                        .build();
            }
        };
    }
}
