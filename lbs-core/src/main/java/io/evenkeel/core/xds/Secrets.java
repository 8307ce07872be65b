package io.evenkeel.core.xds;

import com.google.protobuf.UnknownFieldSet;
import io.envoyproxy.envoy.config.core.v3.DataSource;
import io.envoyproxy.envoy.config.core.v3.WatchedDirectory;
import io.envoyproxy.envoy.extensions.transport_sockets.tls.v3.Secret;
import io.envoyproxy.envoy.extensions.transport_sockets.tls.v3.TlsCertificate;
import io.evenkeel.api.SecretNames;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds xDS secrets, which hold nothing secret: each repeats the paths in {@linkplain SecretNames its name}, and no file
 * is opened here. They exist because Envoy reloads a renewed file only if a secret names it.
 */
final class Secrets {
    /** {@code WatchedDirectory.watch_modify}, which is newer than the library's protos. An older Envoy sees only moves. */
    private static final UnknownFieldSet WATCH_MODIFY = UnknownFieldSet.newBuilder()
            .addField(2, UnknownFieldSet.Field.newBuilder().addVarint(1).build())
            .build();

    private Secrets() {}

    /** Null for a name that is not one of ours. */
    static @Nullable EncodedResource find(String name, XdsVersion version) {
        List<String> parts = SecretNames.parts(name);
        Secret.Builder secret = Secret.newBuilder().setName(name);
        if (parts.size() == 2 && parts.get(0).equals(SecretNames.AUTHORITY)) {
            secret.getValidationContextBuilder()
                    .setTrustedCa(file(parts.get(1)))
                    .setWatchedDirectory(folderOf(parts.get(1)));
        } else if (parts.size() == 3 && parts.get(0).equals(SecretNames.IDENTITY)) {
            secret.setTlsCertificate(identity(parts.get(1), parts.get(2)).setWatchedDirectory(folderOf(parts.get(1))));
        } else {
            return null;
        }
        return EncodedResource.of(name, version, secret.build());
    }

    static TlsCertificate.Builder identity(String certificateFile, String keyFile) {
        return TlsCertificate.newBuilder()
                .setCertificateChain(file(certificateFile))
                .setPrivateKey(file(keyFile));
    }

    static DataSource file(String path) {
        return DataSource.newBuilder().setFilename(path).build();
    }

    /** The path is the client's, so this machine's rules for paths do not apply. */
    private static WatchedDirectory folderOf(String path) {
        return WatchedDirectory.newBuilder()
                .setPath(path.substring(0, path.lastIndexOf('/') + 1) + ".")
                .setUnknownFields(WATCH_MODIFY)
                .build();
    }
}
