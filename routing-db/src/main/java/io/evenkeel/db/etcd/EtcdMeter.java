package io.evenkeel.db.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Doubles;
import io.etcd.jetcd.api.MaintenanceGrpc;
import io.etcd.jetcd.api.StatusRequest;
import io.etcd.jetcd.api.StatusResponse;
import io.evenkeel.db.store.Store;
import io.evenkeel.db.store.StoreTls;
import io.evenkeel.db.store.StoreUnavailableException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Measures the member that we talk to. No one source serves every etcd: its status has no quota before 3.6, and some
 * releases show it only to root. Its page of metrics has both, but is large, and need not be on the clients' port.
 */
final class EtcdMeter {
    private static final Logger log = LoggerFactory.getLogger(EtcdMeter.class);

    private static final long DEFAULT_QUOTA = 2L << 30;
    /** {@code dbSizeQuota}, which is newer than our stubs. */
    private static final int QUOTA_FIELD = 12;

    private static final int MAX_PAGE_BYTES = 4 << 20;

    private final EtcdClient client;
    private final Optional<StoreTls> tls;
    private final Supplier<String> page = Suppliers.memoizeWithExpiration(this::fetchPage, Duration.ofSeconds(5));
    private final Supplier<Long> quotaOnPage = Suppliers.memoizeWithExpiration(
            () -> figure("etcd_server_quota_backend_bytes").orElse(DEFAULT_QUOTA), Duration.ofMinutes(1));

    EtcdMeter(EtcdClient client, Optional<StoreTls> tls) {
        this.client = client;
        this.tls = tls;
    }

    /** Throws {@link StoreUnavailableException} if the member does not say. */
    EtcdUsage measure() {
        StatusResponse status;
        try {
            status = client.retrying((channel, deadline) -> MaintenanceGrpc.newBlockingStub(channel)
                    .withDeadline(deadline)
                    .status(StatusRequest.getDefaultInstance()));
        } catch (StoreUnavailableException e) {
            if (!EtcdClient.isDenied(e)) {
                throw e;
            }
            long used = figure("etcd_mvcc_db_total_size_in_use_in_bytes").orElseThrow(() -> e);
            return new EtcdUsage(used, quotaOnPage.get(), false);
        }
        long quota = status.getUnknownFields().getField(QUOTA_FIELD).getVarintList().stream()
                .filter(bytes -> bytes > 0)
                .findAny()
                .orElseGet(quotaOnPage);
        return new EtcdUsage(
                status.getDbSizeInUse(),
                quota,
                status.getErrorsList().stream().anyMatch(error -> error.contains("NOSPACE")));
    }

    private Optional<Long> figure(String name) {
        return page.get()
                .lines()
                .filter(line -> line.startsWith(name + " "))
                .findFirst()
                .map(line -> Doubles.tryParse(line.substring(name.length()).strip()))
                .filter(value -> value > 0)
                .map(Double::longValue);
    }

    /** Empty if it cannot be had. */
    private String fetchPage() {
        URI uri = URI.create((tls.isPresent() ? "https://" : "http://") + client.member() + "/metrics");
        try {
            URLConnection connection = uri.toURL().openConnection(Proxy.NO_PROXY);
            connection.setConnectTimeout((int) Store.TIMEOUT.toMillis());
            connection.setReadTimeout((int) Store.TIMEOUT.toMillis());
            if (connection instanceof HttpsURLConnection secure) {
                SSLContext context = SSLContext.getInstance("TLS");
                context.init(
                        tls.flatMap(StoreTls::keyManagers).orElse(null),
                        tls.flatMap(StoreTls::trustManagers).orElse(null),
                        null);
                secure.setSSLSocketFactory(context.getSocketFactory());
            }
            try (InputStream body = connection.getInputStream()) {
                return new String(ByteStreams.limit(body, MAX_PAGE_BYTES).readAllBytes(), UTF_8);
            }
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            log.debug("Cannot read {}", uri, e);
            return "";
        }
    }
}
