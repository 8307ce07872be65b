package io.evenkeel.proxy;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.google.common.collect.Maps;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Timestamp;
import io.evenkeel.api.InvalidValueException;
import io.evenkeel.api.Limits;
import io.evenkeel.api.Report;
import io.evenkeel.proto.v1.LoadReport;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Reads the body of {@code POST /v1/reports}: one report, an array of them, or one per line. The fields are those of
 * {@link LoadReport}. Protobuf's own JSON parser is too lax: it takes numbers in quotes, for one.
 */
public final class ReportJson {
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            // Python writes NaN bare. Reading it lets the refusal name the field.
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
            // Far above any field's limit. A longer text would be copied three times before that was checked.
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxStringLength(1 << 20).build())
            .build();
    private static final Map<String, FieldDescriptor> FIELDS =
            Maps.uniqueIndex(LoadReport.getDescriptor().getFields(), FieldDescriptor::getName);

    /** Also takes an offset without its colon, as strftime's {@code %z} writes it. */
    private static final DateTimeFormatter TIME = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
            .appendPattern("[XXX][XX]")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    private final JsonParser parser;
    private final List<Report> reports = new ArrayList<>();

    private ReportJson(JsonParser parser) {
        this.parser = parser;
    }

    /** Reads all of them, or throws an {@link InvalidValueException} that names the first bad field. */
    public static List<Report> read(InputStream body) {
        try (JsonParser parser = JSON.createParser(body)) {
            return new ReportJson(parser).all();
        } catch (JsonProcessingException e) {
            JsonLocation at = e.getLocation();
            throw new InvalidValueException(
                    at == null ? "body" : "body, line " + at.getLineNr() + ", column " + at.getColumnNr(),
                    e.getOriginalMessage(),
                    "JSON: a report, an array of reports, or one report per line");
        } catch (IOException e) {
            throw new InvalidValueException("body", String.valueOf(e.getMessage()), "JSON in UTF-8");
        }
    }

    private List<Report> all() throws IOException {
        if (parser.nextToken() == null) {
            throw new InvalidValueException(
                    "body",
                    "",
                    "a report, such as {\"service\": \"checkout\", \"address\": \"10.0.0.1:8080\", \"cpu\": 0.6}");
        }
        do {
            if (parser.currentToken() == JsonToken.START_ARRAY) {
                while (parser.nextToken() != JsonToken.END_ARRAY) {
                    add(true);
                }
            } else {
                add(!reports.isEmpty());
            }
        } while (parser.nextToken() != null);
        return reports;
    }

    private void add(boolean amongOthers) throws IOException {
        if (reports.size() == Limits.REPORTS_PER_REQUEST) {
            throw new InvalidValueException(
                    "reports",
                    "more than " + reports.size(),
                    "at most " + Limits.REPORTS_PER_REQUEST + " in a request");
        }
        if (parser.currentToken() != JsonToken.START_OBJECT) {
            throw new InvalidValueException(
                    amongOthers ? place() : "body", parser.getText(), "a report: a JSON object");
        }
        try {
            reports.add(Report.fromProto(fields()));
        } catch (InvalidValueException e) {
            throw amongOthers ? e.within(place()) : e;
        }
    }

    private String place() {
        return "reports[" + reports.size() + "]";
    }

    /** An unknown field is refused: a misspelt figure would otherwise pass for a heartbeat, and balance nothing. */
    private LoadReport fields() throws IOException {
        LoadReport.Builder report = LoadReport.newBuilder();
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            String name = parser.currentName();
            if (parser.nextToken() == JsonToken.VALUE_NULL) {
                continue;
            }
            FieldDescriptor field = FIELDS.get(name);
            if (field == null) {
                throw new InvalidValueException(
                        InvalidValueException.printable(name),
                        parser.getText(),
                        "only these fields: " + String.join(", ", FIELDS.keySet()));
            }
            if (field.isMapField()) {
                labels(report);
            } else {
                report.setField(field, value(field));
            }
        }
        return report.build();
    }

    private void labels(LoadReport.Builder report) throws IOException {
        require(parser.currentToken() == JsonToken.START_OBJECT, "labels", "an object, such as {\"version\": \"v2\"}");
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            String name = parser.currentName();
            require(
                    report.getLabelsCount() < Limits.LABELS_PER_REPORT,
                    "labels",
                    "at most " + Limits.LABELS_PER_REPORT + " labels");
            if (parser.nextToken() != JsonToken.VALUE_NULL) {
                report.putLabels(name, text("labels." + InvalidValueException.printable(name)));
            }
        }
    }

    private Object value(FieldDescriptor field) throws IOException {
        return switch (field.getJavaType()) {
            case STRING -> text(field.getName());
            case DOUBLE -> number(field.getName());
            case BOOLEAN -> flag(field.getName());
            case MESSAGE -> time(field.getName());
            default -> throw new IllegalStateException("no JSON form for " + field.getFullName());
        };
    }

    private String text(String field) throws IOException {
        require(parser.currentToken() == JsonToken.VALUE_STRING, field, "text in quotes");
        return parser.getText();
    }

    private double number(String field) throws IOException {
        require(parser.currentToken().isNumeric(), field, "a number, without quotes");
        return parser.getDoubleValue();
    }

    private boolean flag(String field) throws IOException {
        require(parser.currentToken().isBoolean(), field, "true or false, without quotes");
        return parser.getBooleanValue();
    }

    private Timestamp time(String field) throws IOException {
        try {
            // `date --rfc-3339` prints a space for the T, and `date -Ins` a comma for the point.
            Instant time = OffsetDateTime.parse(
                            parser.getText().replace(' ', 'T').replace(',', '.'), TIME)
                    .toInstant();
            return Timestamp.newBuilder()
                    .setSeconds(time.getEpochSecond())
                    .setNanos(time.getNano())
                    .build();
        } catch (DateTimeParseException e) {
            throw new InvalidValueException(
                    field, parser.getText(), "an RFC 3339 time with its offset, such as 2030-01-31T12:00:00Z");
        }
    }

    private void require(boolean holds, String field, String expected) throws IOException {
        if (!holds) {
            throw new InvalidValueException(field, parser.getText(), expected);
        }
    }
}
