import com.google.protobuf.util.JsonFormat;
import com.linecorp.armeria.client.WebClient;
import com.linecorp.armeria.common.AggregatedHttpResponse;
import com.linecorp.armeria.xds.XdsBootstrap;
import com.linecorp.armeria.xds.client.endpoint.XdsHttpPreprocessor;
import io.envoyproxy.envoy.config.bootstrap.v3.Bootstrap;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Scanner;

/** Stock Armeria. For each line "SERVICE TIMEOUT_MS" it makes one request, and prints "ok BACKEND" or "failed REASON". */
public final class Client {
    public static void main(String[] args) throws Exception {
        Bootstrap.Builder bootstrap = Bootstrap.newBuilder();
        JsonFormat.parser().merge(Files.readString(Path.of(System.getenv("GRPC_XDS_BOOTSTRAP"))), bootstrap);
        XdsBootstrap xds = XdsBootstrap.of(bootstrap.build());
        Map<String, WebClient> clients = new HashMap<>();

        for (Scanner input = new Scanner(System.in); input.hasNext(); ) {
            WebClient client = clients.computeIfAbsent(
                    input.next(), service -> WebClient.of(XdsHttpPreprocessor.ofListener(service, xds)));
            try {
                AggregatedHttpResponse response = client.blocking()
                        .prepare()
                        .get("/")
                        .responseTimeoutMillis(Long.parseLong(input.next()))
                        .execute();
                System.out.println(
                        response.status().isSuccess() ? "ok " + response.contentUtf8() : "failed " + response.status());
            } catch (RuntimeException e) {
                System.out.println("failed " + e.toString().replace('\n', ' '));
            }
        }
        System.exit(0);
    }
}
