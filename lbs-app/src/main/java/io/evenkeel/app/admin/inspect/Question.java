package io.evenkeel.app.admin.inspect;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.evenkeel.api.Address;
import io.evenkeel.api.Explanation;
import io.evenkeel.api.Load;
import io.evenkeel.api.ServiceStatus;
import io.evenkeel.core.worker.Trend;
import io.evenkeel.core.worker.Vitals;
import io.evenkeel.core.xds.Census;
import io.evenkeel.core.xds.ClientStatus;
import io.evenkeel.transport.http.Json;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What can be asked of a worker. The names of these records and of their components are spoken between releases: add to
 * them, but do not rename them.
 *
 * @param <A> the answer
 */
public sealed interface Question<A> {
    /** Does not block. */
    A putTo(Witness witness);

    /** Costs in proportion to the number of services and streams, whatever their size. */
    record Overview() implements Question<Overview.Answer> {
        public record Answer(Map<String, Vitals> services, int streams, int refusing) {}

        @Override
        public Overview.Answer putTo(Witness witness) {
            return new Overview.Answer(
                    witness.worker().vitals(),
                    witness.clients().streams(),
                    witness.clients().refusing());
        }
    }

    record Detail(String service) implements Question<Detail.Answer> {
        /** The first two are null if the worker does not run the service. */
        public record Answer(
                @Nullable Vitals vitals, @Nullable ServiceStatus status, List<Trend.Point> trend) {
            public Load loadOf(Address address) {
                return status == null ? Load.NONE : status.loads().getOrDefault(address, Load.NONE);
            }
        }

        @Override
        public Detail.Answer putTo(Witness witness) {
            return new Detail.Answer(
                    witness.worker().vitals(service).orElse(null),
                    witness.worker().status(service).orElse(null),
                    witness.worker().trend(service));
        }
    }

    record Why(String service, Address address) implements Question<Why.Answer> {
        public record Answer(@Nullable Explanation explanation) {}

        @Override
        public Why.Answer putTo(Witness witness) {
            return new Why.Answer(witness.worker().explain(service, address).orElse(null));
        }
    }

    /** Which clients have not acknowledged a service's table of this revision; {@code nodes} is the most to name. */
    record Behind(String service, long revision, int nodes) implements Question<Behind.Answer> {
        /** Not {@code complete} while there are clients that this worker cannot see. */
        public record Answer(Census.Lag lag, boolean complete) {}

        @Override
        public Behind.Answer putTo(Witness witness) {
            boolean complete = !witness.hasPredecessor().getAsBoolean();
            return new Behind.Answer(witness.clients().lag(service, revision, nodes), complete);
        }
    }

    /** {@code names} is the most resource names to list for each type; one Envoy may ask for thousands. */
    record Clients(Census.Query query, int names) implements Question<Clients.Answer> {
        /** In one answer, shared evenly among its clients. All the names of all streams could exhaust the heap. */
        private static final int MAX_NAMES = 100_000;

        /** Each client is a {@link ClientStatus} as the HTTP API shows it. */
        public record Answer(int total, List<ObjectNode> clients) {}

        @Override
        public Clients.Answer putTo(Witness witness) {
            Census.Page page = witness.clients().find(query);
            int each = Math.min(names, MAX_NAMES / Math.max(1, page.clients().size()));
            return new Clients.Answer(
                    page.total(),
                    page.clients().stream().map(client -> shorten(client, each)).toList());
        }

        private static ObjectNode shorten(ClientStatus status, int names) {
            ObjectNode client = Json.MAPPER.valueToTree(status);
            for (JsonNode holding : client.path("holdings")) {
                JsonNode all = holding.path("names");
                ArrayNode kept =
                        ((ObjectNode) holding).put("name_count", all.size()).putArray("names");
                all.valueStream().limit(names).forEach(kept::add);
            }
            return client;
        }
    }
}
