package io.evenkeel.core.trouble;

import com.google.common.collect.Lists;
import io.evenkeel.api.trouble.TroubleKind;
import io.evenkeel.api.trouble.Troubles;
import io.evenkeel.proto.v1.Event;
import io.evenkeel.proto.v1.TroubleStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Words the events of a trouble's life. */
final class TroubleEvents {
    private static final Set<String> KINDS =
            Stream.of(TroubleKind.values()).map(TroubleKind::word).collect(Collectors.toUnmodifiableSet());

    private TroubleEvents() {}

    static boolean isOfTrouble(Event event) {
        return KINDS.contains(event.getKind());
    }

    static Event began(TroubleStatus trouble, long now) {
        return of(trouble, now, Troubles.description(trouble)).setBegan(true).build();
    }

    static Event ended(TroubleStatus trouble, long now) {
        String names = isWhole(trouble) && trouble.getAffectedCount() > 0
                ? " (" + String.join(", ", names(trouble)) + ")"
                : "";
        return of(trouble, now, "Ended: " + Troubles.title(trouble.getKind()) + names + ".")
                .setBegan(false)
                .setLabel("ended")
                .build();
    }

    static Event notFoundAgain(Event began, long now) {
        return began.toBuilder()
                .setTime(now)
                .setBegan(false)
                .setLabel("ended")
                .setText("Ended, around the change of owner: " + Troubles.title(began.getKind()) + ".")
                .build();
    }

    /** What has joined or left a trouble that lasts. That is not known if more are affected than named. */
    static List<Event> changes(TroubleStatus before, TroubleStatus after, long now) {
        List<Event> events = new ArrayList<>();
        if (isWhole(before) && isWhole(after)) {
            String title = Troubles.title(after.getKind());
            after.getAffectedList().stream()
                    .filter(item -> !names(before).contains(item.getName()))
                    .forEach(item -> events.add(of(after, now, "Now among " + title + ": " + Troubles.line(item) + ".")
                            .build()));
            names(before).stream()
                    .filter(name -> !names(after).contains(name))
                    .forEach(name -> events.add(of(after, now, "No longer among " + title + ": " + name + ".")
                            .setLabel("ended")
                            .build()));
        }
        return events;
    }

    private static boolean isWhole(TroubleStatus trouble) {
        return trouble.getAffectedCount() == trouble.getTotalAffected();
    }

    private static List<String> names(TroubleStatus trouble) {
        return Lists.transform(trouble.getAffectedList(), TroubleStatus.AffectedItem::getName);
    }

    private static Event.Builder of(TroubleStatus trouble, long now, String text) {
        Event.Builder event = EventLog.event(now, trouble.getKind(), Troubles.title(trouble.getKind()), text);
        if (trouble.hasService()) {
            event.setService(trouble.getService());
        }
        return trouble.hasSubject() ? event.setSubject(trouble.getSubject()) : event;
    }
}
