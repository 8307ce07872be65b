package io.evenkeel.control.strategy;

import io.evenkeel.api.Address;
import io.evenkeel.api.Load;
import io.evenkeel.control.law.Fleet;
import io.evenkeel.control.law.Law;
import io.evenkeel.control.membership.Member;
import io.evenkeel.control.membership.PerMember;
import io.evenkeel.core.control.Observation;
import io.evenkeel.core.control.Strategy;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** Runs a user's {@link Strategy.Weigher}, and shows it each member as an {@link Observation}. */
final class CustomStrategy implements Law {
    private final Strategy.Weigher weigher;
    private final PerMember<View> views = new PerMember<>();

    CustomStrategy(Strategy.Weigher weigher) {
        this.weigher = weigher;
    }

    @Override
    public void weigh(Fleet fleet, double share, double[] weights) {
        if (fleet.members().stream().anyMatch(Member::awaitsListing)) {
            // It may read the file's weights, which are not known yet.
            return;
        }
        List<View> all = views.of(fleet.members(), View::new);
        boolean[] news = fleet.news();
        for (int row = 0; row < all.size(); row++) {
            View view = all.get(row);
            view.measured = view.member.isMeasured(fleet.metrics());
            view.fresh = news[row];
            view.warmth = fleet.warmth()[row];
        }
        weigher.weigh(Collections.unmodifiableList(all), weights);
    }

    private static final class View implements Observation {
        final Member member;
        boolean measured;
        boolean fresh;
        double warmth;

        View(Member member) {
            this.member = member;
        }

        @Override
        public Address address() {
            return member.address();
        }

        @Override
        public String zone() {
            return member.zone();
        }

        @Override
        public Map<String, String> labels() {
            return member.labels();
        }

        @Override
        public double staticWeight() {
            return member.staticWeight();
        }

        @Override
        public Load load() {
            return member.reading().figures();
        }

        @Override
        public boolean isMeasured() {
            return measured;
        }

        @Override
        public boolean isFresh() {
            return fresh;
        }

        @Override
        public double warmth() {
            return warmth;
        }
    }
}
