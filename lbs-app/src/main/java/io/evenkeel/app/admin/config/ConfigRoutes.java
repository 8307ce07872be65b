package io.evenkeel.app.admin.config;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Names;
import io.evenkeel.api.ServiceConfig;
import io.evenkeel.api.memory.MemoryCosts;
import io.evenkeel.api.memory.Reservation;
import io.evenkeel.config.admin.ConfigAdmin;
import io.evenkeel.config.admin.Diff;
import io.evenkeel.config.admin.Outcome;
import io.evenkeel.config.admin.RefusedException;
import io.evenkeel.config.backup.Backup;
import io.evenkeel.config.file.ServiceFileParser;
import io.evenkeel.config.merge.Snapshot;
import io.evenkeel.config.merge.Submission;
import io.evenkeel.db.ConditionFailedException;
import io.evenkeel.db.RoutingDb;
import io.evenkeel.db.UnreadableValueException;
import io.evenkeel.db.config.Revision;
import io.evenkeel.db.config.StoredJson;
import io.evenkeel.db.config.StoredService;
import io.evenkeel.db.config.StoredService.Accepted;
import io.evenkeel.db.settings.ConfigJson;
import io.evenkeel.transport.access.Caller;
import io.evenkeel.transport.access.Right;
import io.evenkeel.transport.http.ApiRequest;
import io.evenkeel.transport.http.ApiResponse;
import io.evenkeel.transport.http.HttpError;
import io.evenkeel.transport.http.Json;
import io.evenkeel.transport.http.Route;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The {@code /v1/config} routes. They work on the routing DB, so every role answers alike. */
public final class ConfigRoutes {

    /** Bytes of heap for each of a backup, besides the body: its lines, and the settings that they hold. */
    private static final long RESTORE_FACTOR = 1 + MemoryCosts.PARSED_FACTOR;

    private final RoutingDb db;
    private final ConfigAdmin admin;
    private final ServiceFileParser parser;
    private final Consumer<List<ServiceConfig>> requireRoom;

    /** {@code requireRoom} refuses, by throwing, settings whose services and endpoints this process could not hold. */
    public ConfigRoutes(
            RoutingDb db, ServiceFileParser parser, Consumer<List<ServiceConfig>> requireRoom, Clock clock) {
        this.requireRoom = requireRoom;
        this.db = db;
        this.admin = new ConfigAdmin(db, clock);
        this.parser = parser;
    }

    /** For a command that is given {@code --store}. */
    public static List<Route> local(RoutingDb db) {
        return new ConfigRoutes(db, InstalledStrategies.parser(), settings -> {}, Clock.systemUTC()).all();
    }

    /** Backup and restore are not under {@code /v1/config/}, where they would hide services of those names. */
    public List<Route> all() {
        return List.of(
                Route.get("/v1/config", Right.READ, guarded(request -> list())),
                Route.get("/v1/config/{service}", Right.READ, guarded(this::show)),
                Route.get("/v1/config/{service}/history", Right.READ, guarded(this::history)),
                Route.get("/v1/config-backup", Right.READ, guarded(request -> backup())),
                Route.upload("/v1/config", Right.OPERATE, PushBody.MAX_BYTES, guarded(this::push)),
                Route.post("/v1/config/{service}/rollback", Right.OPERATE, 0, guarded(this::rollback)),
                Route.post("/v1/config/{service}/transfer", Right.OPERATE, 0, guarded(this::transfer)),
                Route.delete("/v1/config/{service}", Right.OPERATE, guarded(this::purge)),
                Route.upload("/v1/config-restore", Right.OPERATE, Backup.MAX_BYTES, guarded(this::restore)));
    }

    private ApiResponse list() {
        Snapshot snapshot = admin.list();
        Reservation.current().grow(snapshot.services().size() * MemoryCosts.LISTED_ROW);
        TreeMap<String, ObjectNode> services = new TreeMap<>();
        snapshot.services().forEach((name, stored) -> services.put(name, summary(stored)));
        snapshot.unreadable()
                .forEach((name, problem) ->
                        services.put(name, summary(StoredService.none(name)).put("error", problem.getMessage())));
        ObjectNode json = Json.MAPPER.createObjectNode();
        json.putArray("services").addAll(services.values());
        return ApiResponse.listing(json);
    }

    /** A service that exists only by reporting is at revision 0, with the defaults. */
    private ApiResponse show(ApiRequest request) {
        String service = service(request);
        StoredService stored = admin.get(service);
        if (stored.isNone() && db.tables().get(service).isEmpty()) {
            throw admin.unknown(service);
        }
        ServiceConfig config = stored.config().orElse(ServiceConfig.defaults(service));
        return ApiResponse.json(200, summary(stored).set("config", ConfigJson.write(config)));
    }

    private ApiResponse history(ApiRequest request) {
        List<Revision> history = admin.history(service(request));
        // Each is made as it is written, since all their trees together would be ten times the answer.
        List<ObjectNode> revisions =
                Lists.transform(IntStream.range(0, history.size()).boxed().toList(), i -> {
                    // The oldest revision that is kept has no predecessor, so it is set against the defaults.
                    ServiceConfig previous = i == 0
                            ? ServiceConfig.defaults(service(request))
                            : history.get(i - 1).config();
                    ObjectNode entry = StoredJson.write(history.get(i));
                    Diff.between(previous, history.get(i).config()).forEach(entry.putArray("diff")::add);
                    return entry;
                });
        return ApiResponse.listing(ImmutableMap.of("service", service(request), "revisions", Lists.reverse(revisions)));
    }

    private ApiResponse push(ApiRequest request) {
        boolean dryRun = isDryRun(request);
        Submission submission = PushBody.read(request.body(), parser);
        requireRoom.accept(submission.files().stream()
                .flatMap(file -> Stream.ofNullable(file.config()))
                .toList());
        ConfigAdmin.Pushed pushed = admin.push(submission, dryRun);
        ObjectNode json = outcomes(pushed.outcomes(), dryRun);
        pushed.errors().forEach(json.putArray("errors")::add);
        return ApiResponse.json(200, json);
    }

    private ApiResponse rollback(ApiRequest request) {
        String text = request.query("revision").orElse("");
        Long revision = Longs.tryParse(text);
        if (revision == null) {
            throw new InvalidValueException("revision", text, "the number of a revision in the service's history");
        }
        return ApiResponse.json(200, json(admin.rollback(service(request), revision, operator(request))));
    }

    private ApiResponse transfer(ApiRequest request) {
        return ApiResponse.json(
                200,
                json(admin.transfer(service(request), request.query("source").orElse(""))));
    }

    private ApiResponse purge(ApiRequest request) {
        return ApiResponse.json(200, json(admin.purge(service(request))));
    }

    private ApiResponse backup() {
        return ApiResponse.listing("application/jsonl", admin.backup()::writeTo);
    }

    private ApiResponse restore(ApiRequest request) {
        boolean dryRun = isDryRun(request);
        Reservation.current().grow(RESTORE_FACTOR * request.body().size());
        Backup backup = Backup.decode(request.body().toByteArray());
        requireRoom.accept(backup.services().stream()
                .map(service -> service.accepted().revision().config())
                .toList());
        ConfigAdmin.Restored restored = admin.restore(backup, operator(request), dryRun);
        ObjectNode json = outcomes(restored.outcomes(), dryRun);
        restored.others().forEach(json.putArray("not_in_backup")::add);
        return ApiResponse.json(200, json);
    }

    private static boolean isDryRun(ApiRequest request) {
        request.allowOnly("dry_run");
        return request.flag("dry_run");
    }

    private static ObjectNode outcomes(List<Outcome> outcomes, boolean dryRun) {
        ObjectNode json = Json.MAPPER.createObjectNode().put("dry_run", dryRun);
        ArrayNode services = json.putArray("services");
        outcomes.forEach(outcome -> services.add(json(outcome)));
        return json;
    }

    private static ObjectNode json(Outcome outcome) {
        ObjectNode json = summary(outcome.after())
                .put("error", outcome.error())
                .put("effect", outcome.effect().name().toLowerCase(Locale.ROOT));
        outcome.diff().forEach(json.putArray("diff")::add);
        return json;
    }

    private static ObjectNode summary(StoredService stored) {
        Accepted accepted = stored.accepted();
        return Json.MAPPER
                .createObjectNode()
                .put("service", stored.service())
                .put("revision", accepted == null ? 0 : accepted.revision().number())
                .put("source", accepted == null ? null : accepted.origin().source())
                .put("file", accepted == null ? null : accepted.origin().file())
                .put("held", accepted != null && accepted.held())
                .put("error", stored.error().orElse(null))
                .put(
                        "tombstoned_until",
                        stored.tombstonedUntil().map(Instant::toString).orElse(null));
    }

    private static String service(ApiRequest request) {
        return Names.requireName("service", request.segment("service"));
    }

    private static String operator(ApiRequest request) {
        return request.caller().equals(Caller.UNRESTRICTED)
                ? "operator"
                : "operator " + request.caller().name();
    }

    private static Route.Handler guarded(Route.Handler handler) {
        return request -> {
            try {
                return handler.handle(request);
            } catch (RefusedException e) {
                throw new HttpError(e.missing() ? 404 : 409, String.valueOf(e.getMessage()));
            } catch (ConditionFailedException e) {
                throw new HttpError(409, "someone else changed the configuration meanwhile; try again");
            } catch (UnreadableValueException e) {
                throw new HttpError(500, String.valueOf(e.getMessage()));
            }
        };
    }
}
